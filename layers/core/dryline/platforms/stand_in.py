"""A vendor's agent, to be run as a plain prompt."""

from dryline.deps import Deps
from dryline.model.config import Agent
from dryline.model.errors import BadInput
from dryline.model.team import Team
from dryline.platforms.registry import platform_named, platform_of_export


def load_stand_in(deps: Deps, team: Team, name: str) -> Agent:
    config = team.config(name)
    if config.definition is not None:
        platform = platform_of_export(config.definition)
        if platform is None:
            raise BadInput("its file is not a Vapi assistant or squad, nor an ElevenLabs agent")
    else:
        platform = "elevenlabs" if config.agent_id else "vapi"
    agent = platform_named(platform).load(deps, team, name)
    return agent.but(platform="prompt", model=config.model, stand_in=True, definition={})
