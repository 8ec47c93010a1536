"""Who places the call of a voice trial, and plays the caller on it."""

from dryline.deps import Deps
from dryline.model.case import Case
from dryline.model.team import Team
from dryline.platforms.callers.base import Dialler, Progress
from dryline.platforms.callers.hamming import HammingDialler
from dryline.platforms.callers.vapi import VapiDialler

__all__ = ["Dialler", "Progress", "dialler_for", "dialler_named"]

_DIALLERS: dict[str, type[Dialler]] = {each.name: each for each in (HammingDialler, VapiDialler)}


def dialler_for(team: Team, case: Case) -> type[Dialler]:
    return HammingDialler if team.voice.hamming_agent_id and case.hamming_case_id else VapiDialler


def dialler_named(deps: Deps, name: str, team: str) -> Dialler:
    return _DIALLERS[name](deps, team)
