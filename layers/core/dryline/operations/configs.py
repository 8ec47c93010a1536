"""What a config tells its agent."""

from pydantic import Field

from dryline.authoring.variants import outline_of
from dryline.model.base import Record
from dryline.model.variant import Edit, Outline
from dryline.operations.base import Context, operation
from dryline.operations.teams import LoadedConfigs
from dryline.verdicts.edits import Difference


class Prompts(Record):
    prompts: dict[str, str] = Field(description="By member, or under '' for the only one. Empty if its code has them.")
    greetings: dict[str, str]
    model: str
    edits: list[Edit] = Field(description="How it differs from the live config.")


@operation("GET /teams/{team}/configs/{config}/prompts", role="viewer")
def get_prompts(ctx: Context, team: str, config: str) -> Prompts:
    """A config's prompts and greetings, as its platform has them now."""
    settings = ctx.deps.teams.as_written(team)

    def outline(name: str) -> Outline:
        loaded = ctx.deps.shared(LoadedConfigs).of(settings, settings.config_name(name))
        return outline_of(loaded.agent, loaded.team, settings.config(name))

    own, live = outline(config), settings.live_config
    edits = Difference(outline(live), own).edits if live and live != config else []
    return Prompts(prompts=own.prompts, greetings=own.greetings, model=own.model.partition(" ")[0], edits=edits)
