"""Work on the vendor accounts, which all teams may share, and so for admins alone."""

from copy import deepcopy
from typing import Any

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer

from dryline.authoring.init import TeamFiles, config_for_id, draft_team, lift_from_export
from dryline.model.base import InputModel, JsonObject, Name, NonEmptyText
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
        description="The id of an assistant, squad or agent. With `export`, what messages call that."
    )
    export: Export | None = None


@operation("POST /init", role="admin", job="init")
def draft_team_files(ctx: Context, request: InitRequest) -> TeamFiles:
    """Draft the `files` of a team folder from an agent. No team is stored. The job is at `/jobs/{job}`."""
    config = dict(request.export) if request.export else config_for_id(ctx.deps, request.team, request.source)
    return draft_team(ctx.deps, request.team, config, request.source)


@operation("POST /sweep", role="admin", job="sweep")
def sweep_scratch(ctx: Context) -> Cleanup:
    """Close every team's dead runs, and list the scratch objects `removed` and `left`. The job is at `/jobs/{job}`."""
    return sweep(ctx.deps)
