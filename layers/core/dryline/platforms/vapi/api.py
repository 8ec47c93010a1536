"""Where Vapi is, and the stored objects that a config refers to."""

from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from urllib.parse import urlencode

from dryline.deps import Deps
from dryline.errors import BadInput, Outage
from dryline.formats.messages import objects_in
from dryline.model import limits
from dryline.model.base import JsonObject
from dryline.model.values import text_at
from dryline.platforms.base import CallPage
from dryline.platforms.scratch import Scratch, ScratchKind, delete
from dryline.platforms.vendor_api import Vendor, VendorApi, segment

VAPI = Vendor("Vapi", "VAPI", "https://api.vapi.ai", "authorization", "Bearer ")
NO_RESULT = "No result returned"
LONGEST_LIST = 1000
_CALLS_A_PAGE = 200
_CLOCK_SKEW_SECONDS = 300


def listed(api: VendorApi, path: str, since: float | None = None, **query: str) -> list[JsonObject]:
    """Every page of a list, which Vapi gives newest first. With `since`, only as far as a trial from then can reach."""
    if since is not None:
        query["createdAtGe"] = _time(since - _CLOCK_SKEW_SECONDS)
        query["createdAtLe"] = _time(since + limits.TRIAL_SECONDS + _CLOCK_SKEW_SECONDS)
    found: dict[object, JsonObject] = {}
    while True:
        answer = api.request("GET", f"{path}?{urlencode(query | {'limit': LONGEST_LIST})}")
        page = objects_in(answer.get("results", answer) if isinstance(answer, dict) else answer, f"Vapi's {path}")
        known = len(found)
        found |= {each.get("id"): each for each in page}
        if len(page) < LONGEST_LIST or len(found) == known:
            return list(found.values())
        query["createdAtLe"] = min(str(each.get("createdAt")) for each in page)


def calls_between(api: VendorApi, key: str, agent: str, since: float, until: float) -> Iterator[CallPage]:
    """Vapi has no cursor and promises no order, so each page is a span of time that is short enough to fit."""
    span = until - since
    while since < until:
        end = min(since + max(round(span), 1), until)
        limit = LONGEST_LIST if end - since <= 1 else _CALLS_A_PAGE
        query = {"createdAtGe": _time(since), "createdAtLt": _time(end), "limit": limit}
        query |= {} if key == "squadId" else {key: agent}  # It cannot filter by squad.
        page = objects_in(api.request("GET", f"/call?{urlencode(query)}"), "Vapi's /call")
        if len(page) < limit:
            yield CallPage([each for each in page if each.get(key) == agent], end)
            since, span = end, (end - since) * min(_CALLS_A_PAGE * 0.7 / max(len(page), 1), 4)
        elif limit == LONGEST_LIST:
            raise Outage(f"Vapi has more than {limit:,} calls in one second, and cannot list them")
        else:
            span = (end - since) / 4


def _time(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%dT%H:%M:%S}.000Z"


def _finder(path: str) -> Callable[[VendorApi, Scratch], list[str]]:
    def find(api: VendorApi, scratch: Scratch) -> list[str]:
        return [str(each["id"]) for each in listed(api, path, scratch.created_at) if each.get("name") == scratch.search]

    return find


def _delete_calls(api: VendorApi, squad: Scratch, force: bool) -> bool:
    """Delete the calls that a scratch squad answered, which hold what its tools read."""
    calls = [each for each in listed(api, "/call", squad.created_at) if each.get("squadId") == squad.id]
    over = [each for each in calls if force or each.get("status") == "ended"]
    for each in over:
        delete(api, f"/call/{segment(str(each['id']))}", {})
    return len(over) == len(calls)


def _find_calls(api: VendorApi, call: Scratch) -> list[str]:
    return [str(each["id"]) for each in listed(api, "/call", call.created_at) if each.get("squadId") == call.search]


UNOPENED_CALL = ScratchKind("call", "/call", "id", "/call/{id}", _find_calls, delete_body={})
"""One that was asked for, and whose socket we never learnt. It can appear after its squad has been deleted."""
SQUAD = ScratchKind("squad", "/squad", "id", "/squad/{id}", _finder("/squad"), _delete_calls)
CHAT = ScratchKind("chat", "/chat", "id", "/chat/{id}", _finder("/chat"))


class Stored:
    """Vapi's stored objects, from the team's files first. A key is needed only for what those do not hold."""

    def __init__(self, deps: Deps, team: str, tools: Sequence[JsonObject] = ()) -> None:
        self._deps = deps
        self._team = team
        self._known = {("tool", text_at(tool, "id")): tool for tool in tools}

    def fetch(self, kind: str, object_id: object) -> JsonObject:
        """Ask Vapi, whatever the team's files say."""
        try:
            return VendorApi(self._deps, VAPI, self._team).get(f"/{kind}/{segment(str(object_id))}")
        except BadInput as error:
            raise BadInput(f"cannot fetch {kind} {object_id}: {error}") from None

    def get(self, kind: str, object_id: object, version: str | None = None) -> JsonObject:
        key = kind, str(object_id)
        if key not in self._known:
            self._known[key] = self.fetch(kind, object_id)
        found = self._known[key]
        if version and found.get("latestVersion", version) != version:
            raise BadInput(
                f"{kind} {object_id} is pinned to version {version}, and Vapi gives out only the latest, "
                f"{found['latestVersion']}. Put the pinned one in a file"
            )
        return found
