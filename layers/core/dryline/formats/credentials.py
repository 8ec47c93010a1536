"""Finding the credentials that a person typed into a team's files or an export, and putting names in their place."""

import re
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

from dryline.model.secrets import REFERENCE, is_credential_field, is_credential_header, is_credential_value
from dryline.model.values import as_text, digest, object_at, text_at

URL_FIELDS = {"url", "serverUrl", "sandbox_url", "base_url", "api_base", "notify_url", "assistant_request_url"}
_URL = re.compile(r"(\w+://)(?:([^/?#]*)@)?([^/?#]*)([^?#]*)(\?[^#]*)?(.*)", re.DOTALL)
_QUERY_CREDENTIALS = {"code", "sig", "pass", "pwd", "session"}
# Anyone who knows a chat tool's webhook can post to it, so less is needed to suspect its path.
_WEBHOOK_SECRET = re.compile(r"/(?=[^/]{16}|(?=[^/]{8})[^/]*\d)([^{}]+)$")
_WRAPPERS = ("value", "constant_value", "constantValue", "default", "const")


def _inline_name(path: str, value: str) -> str:
    return f"INLINE_{digest(path)[:8].upper()}"


def lift_credentials(data: Any, name_for: Callable[[str, str], str] = _inline_name) -> dict[str, str]:
    """Replace each credential typed into `data` with a `${NAME}`, and return the values by name."""
    names: dict[str, str] = {}

    def lift(path: str, value: str) -> str:
        if value not in names:  # One name for one value, so that addresses which were alike stay alike.
            names[value] = name_for(path, value)
        return f"${{{names[value]}}}"

    _lift_within(data, "", lift)
    return {name: value for value, name in names.items()}


def _lift_within(data: Any, path: str, lift: Callable[[str, str], str]) -> None:
    if not isinstance(data, dict | list):
        return
    on_the_wire = re.search(r"(headers(\.properties)?|query)$", path, re.IGNORECASE) and isinstance(data, dict)
    for key, value in list(data.items() if isinstance(data, dict) else enumerate(data)):
        here = f"{path}.{key}"
        # Vendors wrap some values: a header or a constant in a schema, a static parameter beside its key.
        wrapped = next((each for each in _WRAPPERS if each in object_at(value)), None)
        holder: Any = value if wrapped else data
        slot = wrapped or key
        text = as_text(holder[slot]) if type(holder[slot]) in (str, int) else None
        is_credential = is_credential_field(text_at(value, "key") or "") or (
            is_credential_header(str(key), text or "") if on_the_wire else is_credential_field(str(key))
        )
        # In a schema, a key is an argument's name, and only a value given under it can be a credential.
        if is_credential and text is not None and (wrapped or ".parameters.properties" not in here):
            if text and not REFERENCE.search(text) and "{{" not in text:
                holder[slot] = lift(here, text)
        elif key in URL_FIELDS and text:
            holder[slot] = lift_from_url(text, here, lift)
        elif key not in ("default_mocks", "global_mocks"):
            _lift_within(value, here, lift)


def lift_from_url(url: str, path: str, lift: Callable[[str, str], str]) -> str:
    """`url` with what `lift(path, value)` returns in place of each credential. The rest is left as it was typed."""
    if not (parts := _URL.fullmatch(url)):
        return url
    scheme, login, host, route, query, fragment = parts.groups("")
    if login:
        host = f"{login if '{' in login else lift(f'{path}.login', login)}@{host}"
    if path == ".notify_url":
        route = _WEBHOOK_SECRET.sub(lambda found: "/" + lift(f"{path}.path", found[1]), route)
    steps = [
        lift(f"{path}.{index}.path", step) if "{" not in step and is_credential_value(step) else step
        for index, step in enumerate(route.split("/"))
    ]

    def parameter(found: re.Match[str]) -> str:
        name, value = unquote(found[1]), found[2]
        if "{" not in value and (name.lower() in _QUERY_CREDENTIALS or is_credential_header(name, value)):
            return f"{found[1]}={lift(f'{path}.{found.start()}.{name}', value)}"
        return found[0]

    return scheme + host + "/".join(steps) + re.sub(r"(?<=[?&])([^=&]+)=([^&]+)", parameter, query) + fragment
