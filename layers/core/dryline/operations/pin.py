"""A real call becomes a case."""

from collections.abc import Iterator
from functools import lru_cache
from threading import Lock

from pydantic import Field

from dryline.authoring.pin import Pinned, Pinner, pinned_text
from dryline.errors import Conflict
from dryline.model.base import Location, Name, TextList
from dryline.model.recorded import RecordedCall
from dryline.model.team import Team
from dryline.operations.access import check_fetched_call
from dryline.operations.base import Context, operation
from dryline.operations.cases import save_case
from dryline.operations.overlay import TeamOverlay
from dryline.platforms.base import platform_named
from dryline.platforms.recorded import SentCall, read_recorded_call

_LOADING = Lock()
_pinner = lru_cache(maxsize=1)(Pinner)  # A command pins many calls for one folder, whose config is read once.


class PinRequest(TeamOverlay):
    reads = ("knowledge",)

    case: Name = Field(description="The id of the new case.")
    call: SentCall | None = Field(
        None, description="A Vapi call or report, an ElevenLabs conversation, or a list of OpenAI-style messages."
    )
    call_id: Name | None = Field(None, description="In place of `call`: fetch it from the config's platform.")
    config: Name | None = None
    at_turn: int | None = Field(None, ge=1)
    scripted: bool = False
    rubric: TextList = Field(default_factory=list, description="Lines that the call broke, which the case is to hold.")
    is_id_from_file: bool = Field(
        False, description="`case` is a file's name, and is changed if it could name the caller."
    )
    keep_personal_data: bool = False
    save: bool = Field(
        True, description="If false, or if the request brings its own copy of anything, the case is only returned."
    )

    def problems(self) -> Iterator[tuple[Location, str]]:
        if (self.call is None) == (self.call_id is None):
            yield (), "give either 'call' or 'call_id'"


class PinResult(Pinned):
    version: str | None
    """Of the case, if it was saved."""


def _require_free_id(ctx: Context, team: str, request: PinRequest) -> None:
    if request.save and not request.changes_anything and ctx.deps.teams.case_collection(team).find(request.case):
        raise Conflict(f"case '{request.case}' already exists: choose another id")


@operation("POST /teams/{team}/pin", role="editor", job="pin", precheck=_require_free_id)
def pin_call(ctx: Context, team: str, request: PinRequest) -> PinResult:
    """Turn a real call into a `case`, and say what personal data was `replaced` and `not_replaced`."""
    bundle = request.bundle(ctx, team)
    call = request.call or _fetch(ctx, bundle.team, request)
    with _LOADING:
        pinner = _pinner(ctx.deps, bundle, request.config)
    keep = request.keep_personal_data
    choices = request.model_dump(include={"at_turn", "keep_personal_data", "scripted", "rubric", "is_id_from_file"})
    pinned = pinner.pin(call, request.case, **choices)
    pinned_text(pinned, keep_personal_data=keep)  # A case that no folder could hold is refused.
    version = save_case(ctx, team, pinned.case).version if request.save and bundle.is_stored else None
    return PinResult(**dict(pinned), version=version)


def _fetch(ctx: Context, team: Team, request: PinRequest) -> RecordedCall:
    platform = platform_named(team.config(team.config_name(request.config)).platform)
    call = platform.fetch_call(ctx.deps, team, str(request.call_id))
    check_fetched_call(ctx.key, team, platform, call)
    return read_recorded_call(call, f"call {request.call_id}")
