"""Posting one request to a model: retries, rate limits and the time left."""

import random
import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from threading import Lock
from typing import Any
from urllib.parse import SplitResult, urlsplit

import httpx

from dryline.deps import Deps, TooMuch
from dryline.errors import BadInput, Outage
from dryline.llm.apis import first_choice
from dryline.llm.quirks import Quirks, named_in
from dryline.llm.sdk import Transport
from dryline.model.base import JsonObject
from dryline.model.config import ModelSpec
from dryline.model.secrets import Secrets, is_credential_header
from dryline.model.values import as_text, brief, object_at, parse_json, text_at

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

    def url_of(self, path: str) -> str:
        """Another route of the same API."""
        return path.join(self.chat_url.rsplit("/chat/completions", 1))


def _written_url(deps: Deps, spec: ModelSpec) -> str:
    return spec.base_url or deps.environ.get("OPENAI_BASE_URL") or OPENAI_URL


def written_host(deps: Deps, spec: ModelSpec) -> str:
    """The model's host for messages: with any `${NAME}` still in it, and nothing else that could hold a secret."""
    return re.split(r"[/?]", _written_url(deps, spec).split("://", 1)[-1])[0].rpartition("@")[2]


def address_of(deps: Deps, secrets: Secrets, team: str, spec: ModelSpec) -> Address:
    """Where a model's requests go, with what credentials. Raises `BadInput` for a missing secret or a bad address."""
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


PATIENCE_SECONDS = 300
_LONGEST_GUESS_SECONDS = 30
_LONGEST_GAP_SECONDS = 2
_FORGET_AFTER_SECONDS = 60
_RETRY_DELAY = re.compile(r'"retryDelay":\s*"(\d+(?:\.\d+)?)s"')  # Gemini's, which sends no header.
# Not the word "quota": Gemini and Azure use it of a minute's allowance too.
_EXHAUSTED = re.compile(r"insufficient_quota|spend_limit|PerDay|per-day|limit: 0\b|Request too large")
_TRIES = 3
_FIRST_PAUSE_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 60
_SECONDS_TO_STORE = 5
_FAILED_MIDWAY = ("error", "insufficient_system_resource")


def is_rate_limit(status: int, body: str) -> bool:
    """Whether waiting a little would help. It would not for a spent balance, or a request above a minute's limit."""
    if status == 429:
        return not _EXHAUSTED.search(body)
    return status == 529 or (status == 503 and "overloaded" in body)


def pause_asked_for(headers: Mapping[str, str], body: str, now: float) -> float | None:
    """The seconds that a refusal asks us to wait."""
    with suppress(KeyError, ValueError):
        return max(0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0, parsedate_to_datetime(headers["retry-after"]).timestamp() - now)
    return float(found[1]) if (found := _RETRY_DELAY.search(body)) else None


class Pace:
    """When requests to one model may start. A refusal pauses them all and spaces them out; answers close the gap."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._next_at = 0.0
        self._gap = 0.0
        self._slowed_at = 0.0
        self._refused_since: float | None = None

    def take_turn(self, now: float) -> float:
        """Ask to start a request. Returns 0 if it may, or else the seconds to wait before asking again."""
        with self._lock:
            if now < self._next_at:
                return self._next_at - now
            if now > self._next_at + _FORGET_AFTER_SECONDS:
                self._gap, self._refused_since = 0, None
            self._next_at = now + self._gap if self._gap else 0
            return 0

    def note_answer(self) -> None:
        with self._lock:
            self._refused_since = None
            self._gap = self._gap * 0.8 if self._gap > 0.001 else 0

    def note_refusal(self, sent_at: float, now: float, pause: float | None) -> bool:
        """Note a rate limit, and say whether to try again: not if nobody has been answered for too long."""
        with self._lock:
            if self._refused_since is None:
                self._refused_since = now
            refused_for = now - self._refused_since
            pause = pause or min(max(1, refused_for), _LONGEST_GUESS_SECONDS)
            if refused_for + pause > PATIENCE_SECONDS:
                return False
            if sent_at >= self._slowed_at:  # Requests that were already under way tell nothing new.
                self._slowed_at, self._gap = now, min(max(2 * self._gap, pause / 20), pause, _LONGEST_GAP_SECONDS)
            self._next_at = max(self._next_at, now + pause)
            return True


class Refused(Outage):
    """The endpoint will not take the request as it is written."""

    def __init__(self, why: str, body: str) -> None:
        super().__init__(why)
        self.body = body


@dataclass(frozen=True)
class Answer:
    data: Any
    seconds: float
    """Of the request that was answered, without the waits before it."""
    content: bytes


@dataclass(frozen=True)
class _Failure:
    why: str
    status: int = 0
    """0 if there was no answer."""
    body: str = ""
    pause: float | None = None


@dataclass(frozen=True)
class Post:
    url: str
    body: bytes
    timeout_seconds: float
    label: str
    """The model, as a message names it."""
    on_timeout: Callable[[], None]
    form: JsonObject | None = None
    """If set, `body` is a WAV file, which is uploaded with these fields."""


class Endpoint:
    """One model at one address, and what this process has learned of it."""

    def __init__(self, deps: Deps, headers: dict[str, str]) -> None:
        self.quirks: Quirks = frozenset()
        self._deps = deps
        self._transport = deps.shared(Transport)
        self._headers = headers
        self._pace = Pace()

    def send(self, post: Post) -> Answer:
        """Send a request, waiting out rate limits and retrying passing faults. Raises `Refused` or another `Outage`."""
        clock, faults = self._deps.clock, 0
        while True:
            while wait := self._pace.take_turn(clock()):
                self._wait(wait, f"{post.label} is under a rate limit")
            sent_at = clock()
            result = self._attempt(post)
            if isinstance(result, Answer):
                self._pace.note_answer()
                return result
            why, status = f"{post.label} {result.why}", result.status
            if is_rate_limit(status, result.body):
                if not self._pace.note_refusal(sent_at, clock(), result.pause):
                    raise Outage(why)
            # Some servers refuse with a 404, or with a 500 when it is their chat template that objects.
            elif status in (400, 422) or (status in (404, 500) and named_in(result.body)):
                raise Refused(why, result.body)
            else:
                pause = result.pause or _FIRST_PAUSE_SECONDS * 2**faults * random.uniform(0.75, 1)
                faults += 1
                may_pass = status in (0, 408, 409) or status >= 500
                if not may_pass or faults == _TRIES or pause > _LONGEST_PAUSE_SECONDS:
                    raise Outage(why)
                self._wait(pause, why)

    def _wait(self, seconds: float, why: str) -> None:
        if seconds > self._deps.seconds_left() - _SECONDS_TO_STORE:
            raise Outage(f"{why}, and there is no time left to wait")
        if self._deps.stopping.wait(seconds):
            raise Outage(f"the run was interrupted: {why}")

    def _attempt(self, post: Post) -> Answer | _Failure:
        deps = self._deps
        seconds = min(post.timeout_seconds, max(1, deps.seconds_left() - _SECONDS_TO_STORE))
        started = time.perf_counter()
        try:
            reply = self._transport.post(post.url, post.body, self._headers, seconds, post.form)
        except httpx.ReadTimeout:
            post.on_timeout()
            return _Failure(f"did not answer within {seconds:.3g} s")
        except TooMuch as cause:
            raise Outage(f"{post.label} {cause}") from None
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as cause:
            return _Failure(f"could not be reached ({deps.secrets.hide(str(cause))})")
        took = time.perf_counter() - started
        try:
            data = parse_json(reply.content, "its reply")
        except BadInput:
            data = reply.text
        error = _error_in(data)
        if reply.is_success and not error:
            return Answer(data, took, reply.content)
        status = _status_of(error) if reply.is_success else reply.status_code
        detail = _shortened(deps.secrets.hide(_detail(error or data)))
        pause = pause_asked_for(reply.headers, reply.text, deps.clock())
        return _Failure(f"answered HTTP {status}: {detail}", status, reply.text, pause)


def _error_in(data: Any) -> Any:
    """The error in a reply. Gemini wraps it in a list. OpenRouter answers 200, with it in the body or the choice."""
    data = data[0] if isinstance(data, list) and data else data
    choice = first_choice(data)
    finish = choice.get("finish_reason")
    return object_at(data).get("error") or choice.get("error") or (finish if finish in _FAILED_MIDWAY else None)


def _status_of(error: Any) -> int:
    code = text_at(error, "code") or ""
    return int(code) if re.fullmatch(r"[45]\d\d", code) else 429 if code == "rate_limit_exceeded" else 500


def _detail(error: Any) -> str:
    """An error's message. OpenRouter's own says only that the provider failed, and gives the provider's beside it."""
    said = [text_at(error, "message"), text_at(error, "metadata", "raw")]
    return ": ".join(filter(None, said)) or (as_text(error) if error else "no detail")


def _shortened(detail: str) -> str:
    """A long error, keeping its end: a chat template's complaint comes after its source."""
    return brief(detail.rpartition("Jinja Exception:")[2], 300)
