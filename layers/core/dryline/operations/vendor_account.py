"""Work on the vendor accounts, which all teams may share, and so for admins alone."""

from copy import deepcopy
from typing import Any

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer

from dryline.authoring.init import (
    TeamFiles,
    config_for_entry,
    config_for_id,
    draft_mcp_team,
    draft_team,
    is_entry,
    lift_from_export,
)
from dryline.errors import BadInput
from dryline.model.base import InputModel, JsonObject, Name, NonEmptyText
from dryline.model.tools import Headers
from dryline.operations.access import NO_CODE
from dryline.operations.base import Context, operation
from dryline.platforms.cleanup import Cleanup
from dryline.runs.teardown import sweep


class Export(InputModel):
    definition: Any = None
    tool_definitions: list[Any] = Field(default_factory=list)

    @model_serializer(mode="wrap")
    def _without_credentials(self, serialize: SerializerFunctionWrapHandler) -> JsonObject:
        """An export without its credentials, which never leave the process that read it."""
        written: JsonObject = deepcopy(serialize(self))
        lift_from_export(written)
        return written


class InitRequest(InputModel):
    team: Name = Field(description="It need not exist. Its secrets are used.")
    source: NonEmptyText = Field(
        description="The id of an assistant, squad or agent, or an MCP server's address. With `export`, its name."
    )
    headers: Headers = Field(default_factory=dict, description="For an MCP server.")
    folder: str = Field(".", exclude=True, description="Where the files will be, to which an entry is relative.")
    export: Export | None = None


@operation("POST /init", role="admin", job="init")
def draft_team_files(ctx: Context, request: InitRequest) -> TeamFiles:
    """Draft the `files` of a team folder from an agent. No team is stored. The job is at `/jobs/{job}`."""
    deps, team, source = ctx.deps, request.team, request.source
    if request.export:
        return draft_team(deps, team, dict(request.export), source)
    if "://" in source:
        return draft_mcp_team(deps, team, source, request.headers)
    if not is_entry(source):
        return draft_team(deps, team, config_for_id(deps, team, source), source)
    if not ctx.in_process:
        raise BadInput(f"{source}: {NO_CODE}")
    return draft_team(deps, team, config_for_entry(source), source, request.folder)


@operation("POST /sweep", role="admin", job="sweep")
def sweep_scratch(ctx: Context) -> Cleanup:
    """Close every team's dead runs, and list the scratch objects `removed` and `left`. The job is at `/jobs/{job}`."""
    return sweep(ctx.deps)
