"""Work on the vendor accounts, which all teams may share, and so for admins alone."""

from typing import Any, ClassVar

from pydantic import Field

from dryline.authoring.init import Draft, draft_from
from dryline.deps import Deps
from dryline.model.base import Authored, Line, Name
from dryline.runs.cleanup import Cleanup
from dryline.runs.sweep import sweep_in_detail
from dryline.store.jobs import Job
from dryline.store.keys import Key
from dryline.web.access import needs
from dryline.web.jobs import NO_TEAM, Work, submit


class Export(Authored):
    definition: Any = None
    tool_definitions: list[Any] = Field(default_factory=list)


class InitRequest(Authored):
    team: Name
    """It need not exist. Its secrets are used."""
    source: Line
    """The id of an assistant, squad or agent. With `export`, what messages call that."""
    export: Export | None = None


@needs("admin")
def draft_team_files(deps: Deps, asker: Key, request: InitRequest) -> Job:
    """No team is stored. The job, at `/jobs/{job}`, gives the `files` of a team folder."""
    return submit(deps, asker, NO_TEAM, _Init(request=request))


@needs("admin")
def sweep_scratch(deps: Deps, asker: Key) -> Job:
    """For every team. The job, at `/jobs/{job}`, lists the scratch objects that were `removed` and those `left`."""
    return submit(deps, asker, NO_TEAM, _Sweep())


class _Init(Work):
    kind: ClassVar[str] = "init"
    request: InitRequest

    def do(self, deps: Deps, asker: Key, team: str) -> Draft:
        asked = self.request
        return draft_from(deps, asked.team, asked.source, dict(asked.export) if asked.export else None)


class _Sweep(Work):
    kind: ClassVar[str] = "sweep"

    def do(self, deps: Deps, asker: Key, team: str) -> Cleanup:
        return sweep_in_detail(deps)
