"""Where Vapi is, and the stored objects that a config refers to."""

from collections.abc import Sequence
from datetime import UTC, datetime
from urllib.parse import urlencode

from dryline.deps import Deps
from dryline.formats.recorded.fields import objects_in
from dryline.formats.tool_calls import text_at
from dryline.model.base import JsonObject
from dryline.model.errors import BadInput
from dryline.platforms.base import ScratchKind
from dryline.platforms.vendor_api import Vendor, VendorApi, segment
from dryline.store.scratch import Scratch

VAPI = Vendor("Vapi", "VAPI", "https://api.vapi.ai", "authorization", "Bearer ")
NO_RESULT = "No result returned"
_LONGEST_LIST = 1000
_CLOCK_SKEW_SECONDS = 300


def listed(api: VendorApi, path: str, since: float | None = None, **query: str) -> list[JsonObject]:
    if since is not None:
        query["createdAtGe"] = f"{datetime.fromtimestamp(since - _CLOCK_SKEW_SECONDS, UTC):%Y-%m-%dT%H:%M:%SZ}"
    return objects_in(api.request("GET", f"{path}?{urlencode(query | {'limit': _LONGEST_LIST})}"), f"Vapi's {path}")


def _find_squad(api: VendorApi, scratch: Scratch) -> list[str]:
    return [str(each["id"]) for each in listed(api, "/squad", scratch.created_at) if each.get("name") == scratch.name]


SQUAD = ScratchKind("squad", "/squad", "id", "/squad/{id}", _find_squad)


class Stored:
    """A key is needed only for what the team's files do not hold."""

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
