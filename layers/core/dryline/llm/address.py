"""Where a model's requests go, and with what credentials."""

import re
from dataclasses import dataclass
from urllib.parse import SplitResult, urlsplit

from dryline.deps import Deps
from dryline.errors import BadInput
from dryline.model.config import ModelSpec
from dryline.model.secrets import Secrets, is_credential_header

OPENAI_URL = "https://api.openai.com/v1"
_OPENAI_HOST = re.compile(r"(\w+\.)?api\.openai\.com")
_OPENAI_SETTINGS = {"openai-organization": "OPENAI_ORG_ID", "openai-project": "OPENAI_PROJECT_ID"}
_AZURE_DEPLOYMENT = re.compile(r"(.*/openai)/deployments/([^/]+)")


@dataclass(frozen=True)
class Address:
    chat_url: str
    responses_url: str
    headers: tuple[tuple[str, str], ...]
    is_openai: bool
    names_responses: bool
    """It was written with `/responses` at its end."""
    deployment: str | None
    """Azure's Responses API takes this in the body, as the model's name."""


def _written_url(deps: Deps, spec: ModelSpec) -> str:
    return spec.base_url or deps.environ.get("OPENAI_BASE_URL") or OPENAI_URL


def written_host(deps: Deps, spec: ModelSpec) -> str:
    """For messages: with any `${NAME}` still in it, and nothing else that could hold a secret."""
    return re.split(r"[/?]", _written_url(deps, spec).split("://", 1)[-1])[0].rpartition("@")[2]


def address_of(deps: Deps, secrets: Secrets, team: str, spec: ModelSpec) -> Address:
    """Raises `BadInput` if a secret is missing, or the address is not one."""
    url = secrets.expand_url(team, _written_url(deps, spec))
    parts = _split(url, spec)
    path = parts.path.rstrip("/").removesuffix("/chat/completions").removesuffix("/responses")
    responses = parts._replace(path=f"{path}/responses")
    if deployment := _AZURE_DEPLOYMENT.fullmatch(path):
        query = "&".join(each for each in parts.query.split("&") if not each.startswith("api-version="))
        responses = parts._replace(path=f"{deployment[1]}/v1/responses", query=query)
    return Address(
        chat_url=parts._replace(path=f"{path}/chat/completions").geturl(),
        responses_url=responses.geturl(),
        headers=tuple(_headers(deps, secrets, team, spec, parts._replace(path=path)).items()),
        is_openai=_OPENAI_HOST.fullmatch(parts.hostname or "") is not None,
        names_responses=parts.path.rstrip("/").endswith("/responses"),
        deployment=deployment[2] if deployment else None,
    )


def _split(url: str, spec: ModelSpec) -> SplitResult:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts
    except ValueError:
        pass
    setting = f"the base_url of {spec.name}, {spec.base_url}," if spec.base_url else "OPENAI_BASE_URL"
    raise BadInput(f"{setting} must be a whole address, such as {OPENAI_URL}")


def _headers(deps: Deps, secrets: Secrets, team: str, spec: ModelSpec, base: SplitResult) -> dict[str, str]:
    own = {name.lower(): value for name, value in secrets.expand_all(team, spec.headers).items()}
    headers = {"content-type": "application/json"}
    is_default = base.geturl() == OPENAI_URL
    if is_default or not spec.base_url:
        headers |= {name: deps.environ[each] for name, each in _OPENAI_SETTINGS.items() if deps.environ.get(each)}
    if spec.api_key:
        key = secrets.expand(team, spec.api_key)
    elif "authorization" in own:
        return headers | own
    # The OpenAI key goes only where the environment sends it, never to another address in a team's file.
    elif is_default or (not spec.base_url and deps.secrets.find(team, "OPENAI_API_KEY")):
        key = secrets.require(team, "OPENAI_API_KEY")
    else:
        key = ""
    if key or not any(map(is_credential_header, own)):
        headers |= {"api-key": key} if "api-version=" in base.query else {"authorization": f"Bearer {key or 'none'}"}
    return headers | own
