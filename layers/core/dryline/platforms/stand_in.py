"""A vendor's agent, to be run as a plain prompt."""

from dryline.deps import Deps
from dryline.formats.tool_calls import object_at
from dryline.model.base import JsonObject
from dryline.model.config import Agent
from dryline.model.errors import BadInput
from dryline.model.team import Team
from dryline.model.values import map_text
from dryline.platforms.base import Session
from dryline.platforms.context import filled, is_unfilled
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


def with_static(args: JsonObject, static: JsonObject, session: Session) -> JsonObject:
    """Add what the vendor would. A variable that only a vendor has, such as a call's id, is left out."""
    whole = dict(args)
    for name, value in static.items():
        if isinstance(value, dict):
            whole[name] = with_static(object_at(args, name), value, session)
        elif not (isinstance(value, str) and is_unfilled(value, session)):
            whole[name] = map_text(value, lambda text, key: filled(text, session))
    return whole
