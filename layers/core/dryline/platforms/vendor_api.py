"""A vendor's REST API: its key, its retries, and how much of an account tests may use at once."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass
from threading import Semaphore
from typing import Any
from urllib.parse import quote, urlencode

from dryline.deps import Deps
from dryline.dispatch.transport import NoAnswer, Outgoing, exchange
from dryline.errors import BadInput, NotFound, Outage
from dryline.llm.endpoint import pause_asked_for
from dryline.model.base import JsonObject
from dryline.model.values import brief, digest, json_or_text, to_json

TRIES = 5
FIRST_PAUSE_SECONDS = 1.0
REQUEST_SECONDS = 30.0
REQUESTS_AT_ONCE = 20
_LONGEST_PAUSE_SECONDS = 60
_LARGEST_ANSWER = 64 * 2**20  # A page of whole calls.
_MOST_OBJECTS = 3_000_000  # An empty one takes twenty times its size in memory.
_LINES_FOR_TESTS = 4  # A Vapi account has 10 unless it buys more, and real callers need them too.


@dataclass(frozen=True)
class Vendor:
    name: str
    prefix: str
    """Of its settings, such as `VAPI` in `VAPI_API_KEY`."""
    base_url: str
    key_header: str
    key_scheme: str = ""
    answers_real_calls: bool = True
    """Whether tests share the account's lines with real callers."""

    @property
    def key_name(self) -> str:
        return f"{self.prefix}_API_KEY"


class Unconfirmed(Outage):
    """The request failed, and may have been carried out all the same."""


class _Caps:
    def __init__(self, deps: Deps) -> None:
        self._made: dict[str, Semaphore] = {}

    def of(self, account: str, size: int) -> Semaphore:
        return self._made.setdefault(account, Semaphore(size))


def segment(object_id: str) -> str:
    """An id, escaped as one step of a path."""
    if not object_id.strip("."):
        raise BadInput(f"{object_id!r} is not an id")
    return quote(object_id, safe="")


class VendorApi:
    def __init__(self, deps: Deps, vendor: Vendor, team: str) -> None:
        """Prepare a team's requests. Raises `BadInput` if the key or a setting is missing or wrong."""
        self.vendor = vendor
        self._deps = deps
        self._base_url = (deps.environ.get(f"{vendor.prefix}_BASE_URL") or vendor.base_url).rstrip("/")
        key = deps.secrets.require(team, vendor.key_name)
        self._headers = {vendor.key_header: vendor.key_scheme + key}
        self.account = digest(self._base_url + key)[:8]
        width = deps.environ.get(f"{vendor.prefix}_CONCURRENCY") or str(_LINES_FOR_TESTS)
        if not width.isdecimal() or int(width) < 1:
            raise BadInput(f"{vendor.prefix}_CONCURRENCY must be a whole number above 0, not {brief(width, 20)!r}")
        self.concurrency = int(width)
        """How many of the account's lines all runs may hold between them."""
        self._requests = deps.shared(_Caps).of(self.account, max(self.concurrency, REQUESTS_AT_ONCE))

    def get(self, path: str, **query: str | int) -> JsonObject:
        return self._object(self.request("GET", f"{path}?{urlencode(query)}" if query else path), path)

    def post(
        self, path: str, body: JsonObject, *, seconds: float = 0, harmless: Callable[[], bool] = lambda: False
    ) -> JsonObject:
        """Post JSON. After a 5xx it is sent again only if `harmless` says so, and after a lost answer never."""
        return self._object(self.request("POST", path, body, seconds=seconds, harmless=harmless), path)

    def post_once(self, path: str, body: JsonObject) -> JsonObject:
        """Post a request that makes a phone ring: it is not sent again, whatever the answer."""
        return self._object(self.request("POST", path, body, most_tries=1), path)

    def post_to_link(self, url: str, body: JsonObject) -> None:
        """Post to an address that the vendor gave out. It carries its own authority, so the key stays here."""
        outgoing = Outgoing("POST", url, {"content-type": "application/json"}, to_json(body).encode())
        try:
            exchange(self._deps, outgoing, REQUEST_SECONDS)
        except NoAnswer as error:
            raise Outage(f"{self.vendor.name} {error}") from None

    def request(
        self,
        method: str,
        path: str,
        body: JsonObject | None = None,
        *,
        seconds: float = 0,
        harmless: Callable[[], bool] = lambda: True,
        most_tries: int | None = None,
    ) -> Any:
        headers = self._headers | ({} if body is None else {"content-type": "application/json"})
        content = b"" if body is None else to_json(body).encode()
        outgoing = Outgoing(method, self._base_url + path, headers, content, _LARGEST_ANSWER)
        what = f"{method} {path.partition('?')[0]}"
        tries = 0
        while True:
            tries += 1
            pause = FIRST_PAUSE_SECONDS * 2 ** (tries - 1) * random.uniform(0.5, 1)
            try:
                with self._requests:
                    reply = exchange(self._deps, outgoing, seconds or REQUEST_SECONDS)
            except NoAnswer as error:
                why, maybe_done = f"{self.vendor.name} {error}, on {what}", error.maybe_received
                may_repeat = method != "POST" or not maybe_done
            else:
                text = reply.body.decode(errors="replace")
                if text.count("{") + text.count("[") > _MOST_OBJECTS:
                    raise Unconfirmed(f"{self.vendor.name} answered {what} with over {_MOST_OBJECTS:,} objects")
                if reply.status < 300:
                    return json_or_text(text)
                why = f"{self.vendor.name} answered {what} with HTTP {reply.status}: "
                why += brief(self._deps.secrets.hide(text), 400)
                if reply.status < 500 and reply.status not in (408, 429):
                    raise self._refusal(reply.status, why)
                maybe_done = reply.status != 429
                may_repeat = not maybe_done or harmless()
                pause = max(pause, pause_asked_for(reply.headers, "", self._deps.clock()) or 0)
            too_long = pause > min(_LONGEST_PAUSE_SECONDS, self._deps.seconds_left())
            if tries == (most_tries or TRIES) or too_long or not may_repeat:
                raise (Unconfirmed if maybe_done else Outage)(why)
            time.sleep(pause)

    def _refusal(self, status: int, why: str) -> BadInput:
        if status in (401, 403):
            return BadInput(f"{why}. Check {self.vendor.key_name}")
        return NotFound(why) if status == 404 else BadInput(why)

    def _object(self, value: Any, path: str) -> JsonObject:
        if not isinstance(value, dict):
            shown = brief(self._deps.secrets.hide(to_json(value)), 80)
            raise Unconfirmed(f"{self.vendor.name} answered {path} with {shown}, not a JSON object")
        return value
