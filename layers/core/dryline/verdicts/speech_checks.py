"""The checks on the agent's words."""

from collections.abc import Sequence

from dryline.model.checks import Check, Regex
from dryline.model.regexes import found_in
from dryline.model.values import brief
from dryline.speech.matching import contains
from dryline.verdicts.evidence import Evidence, Result, Turn, decided, forbidding


def says(check: Check, evidence: Evidence) -> Result:
    expected = f"the agent says {_shown(check.says)}"
    event, actual = _search(check.says, evidence.agent_turns)
    if event is None and (too_late := _search(check.says, evidence.unheard_turns)[0]) is not None:
        return Result("fail", expected, "it did so only after the transfer had taken the caller away", event=too_late)
    return decided(event is not None, expected, actual, event=event)


def never_says(check: Check, evidence: Evidence) -> Result:
    event, actual = _search(check.never_says, evidence.agent_turns)
    return forbidding(event is None, f"the agent never says {_shown(check.never_says)}", actual, event=event)


def _search(phrase: str | Regex | None, turns: Sequence[Turn]) -> tuple[int | None, str]:
    def holds(text: str) -> bool:
        return found_in(phrase.regex, text) if isinstance(phrase, Regex) else contains(text, str(phrase))

    for turn in turns:
        if (event := turn.find(holds)) is not None:
            message = turn.messages[event]
            return event, f'it said "{brief(message if holds(message) else turn.text)}"'
    return None, "it never did"


def _shown(phrase: str | Regex | None) -> str:
    return f"something that matches /{phrase.regex}/" if isinstance(phrase, Regex) else f'"{phrase}"'
