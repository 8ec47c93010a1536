"""A real call becomes a case."""

from collections.abc import Iterator
from typing import Any, ClassVar

from pydantic import Field

from dryline.authoring.pin import Pinner
from dryline.authoring.pin.case_file import pinned_text
from dryline.deps import Deps
from dryline.formats.recorded import RecordedCall, read_recorded_call
from dryline.model.base import JsonObject, Location, Name
from dryline.model.errors import Conflict
from dryline.model.team import Team
from dryline.platforms.registry import platform_named
from dryline.store.jobs import Job
from dryline.store.keys import Key
from dryline.web.access import needs
from dryline.web.jobs import Work, submit
from dryline.web.operations.cases import save_case
from dryline.web.own_copy import OwnCopy
from dryline.web.privileges import check_fetched_call


class PinRequest(OwnCopy):
    case: Name
    """The id of the new case."""
    call: Any = None
    """A Vapi call or report, an ElevenLabs conversation, or a list of OpenAI-style messages."""
    call_id: Name | None = None
    """In place of `call`: fetch it from the config's platform."""
    config: Name | None = None
    at_turn: int | None = Field(None, ge=1)
    scripted: bool = False
    keep_personal_data: bool = False
    save: bool = True
    """If false, or if the request brings its own copy of anything, the case is only returned."""

    def problems(self) -> Iterator[tuple[Location, str]]:
        if (self.call is None) == (self.call_id is None):
            yield (), "give either 'call' or 'call_id'"


@needs("editor")
def pin_call(deps: Deps, asker: Key, team: str, request: PinRequest) -> Job:
    """The job's result holds the `case`, its `version` if it was saved, `replaced`, `not_replaced` and `notes`."""
    deps.teams.as_written(team)
    own = request.own_copy()
    save = request.save and not own.as_written()
    if save and deps.teams.case_shelf(team).find(request.case):
        raise Conflict(f"case '{request.case}' already exists: choose another id")
    # Read here, so that a wrong file is refused at once and the job is given only what it needs.
    call = None if request.call is None else read_recorded_call(request.call, "call")
    choices = request.model_dump(exclude={"call", *OwnCopy.model_fields}) | {"save": save}
    return submit(deps, asker, team, _Pin(choices=choices, own=own, call=call))


class _Pin(Work):
    kind: ClassVar[str] = "pin"
    choices: JsonObject
    own: OwnCopy = Field(default_factory=OwnCopy)
    call: RecordedCall | None = None

    def do(self, deps: Deps, asker: Key, team: str) -> JsonObject:
        asked = PinRequest.model_construct(**self.choices)
        catalog = self.own.but(own_cases=[]).catalog(deps, asker, team)  # Pinning reads no case.
        call = self.call or _fetch(deps, asker, catalog.team, asked)
        pinned = Pinner(deps, catalog, asked.config).pin(
            call,
            asked.case,
            at_turn=asked.at_turn,
            keep_personal_data=asked.keep_personal_data,
            scripted=asked.scripted,
        )
        pinned_text(pinned, keep_personal_data=asked.keep_personal_data)  # A case that no folder could hold is refused.
        version = save_case(deps, asker, team, pinned.case).version if asked.save else None
        return dict(pinned) | {"case": pinned.case.as_written(), "version": version}


def _fetch(deps: Deps, asker: Key, team: Team, asked: PinRequest) -> RecordedCall:
    assert asked.call_id is not None
    call = platform_named(team.config(team.config_name(asked.config)).platform).fetch_call(deps, team, asked.call_id)
    check_fetched_call(asker, team, call)
    return read_recorded_call(call, f"call {asked.call_id}")
