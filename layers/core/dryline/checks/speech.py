"""The checks on the agent's words: says and never_says."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator

from dryline.checks.base import Check, Setup, checks_like
from dryline.checks.evidence import Evidence, Result, Turn
from dryline.model.base import InputModel, JsonObject, Location, NonEmptyText
from dryline.model.form_fields import FieldReader
from dryline.model.matching import checked_pattern, found_in
from dryline.model.values import brief
from dryline.speech.matching import contains


class Regex(InputModel):
    regex: NonEmptyText


def _phrase(value: Any) -> Any:
    return Regex.model_validate(checked_pattern(value)) if isinstance(value, dict) else value


Phrase = Annotated[NonEmptyText | Regex, BeforeValidator(_phrase)]


class _PhraseCheck(Check):
    controls = "words"

    def to_row(self) -> JsonObject:
        phrase = getattr(self, self.kind)
        return {"words": phrase.regex, "pattern": "on"} if isinstance(phrase, Regex) else {"words": phrase}

    @classmethod
    def from_row(cls, row: JsonObject, reader: FieldReader, where: Location) -> JsonObject:
        words = reader.required(row["words"], (*where, "words"), "give the words to listen for")
        return {cls.kind: {"regex": words} if row["pattern"] else words}


class Says(_PhraseCheck):
    """The agent said these words, however it spelt their figures."""

    kind = "says"
    label = "Says"

    says: Phrase

    def evaluate(self, evidence: Evidence) -> Result:
        expected = f"the agent says {_shown(self.says)}"
        event, actual = _search(self.says, evidence.agent_turns)
        if event is None and (too_late := _search(self.says, evidence.unheard_turns)[0]) is not None:
            return Result(
                "fail", expected, "it did so only after the transfer had taken the caller away", event=too_late
            )
        return Result.of(event is not None, expected, actual, event=event)

    def lint(self, setup: Setup) -> Iterator[str]:
        if any(_forbids(other.never_says, self.says) for other in checks_like(setup.case, NeverSays)):
            yield "another check forbids these words"


class NeverSays(_PhraseCheck):
    """The agent never said these words."""

    kind = "never_says"
    label = "Never says"

    never_says: Phrase

    def evaluate(self, evidence: Evidence) -> Result:
        event, actual = _search(self.never_says, evidence.agent_turns)
        return Result.forbidding(event is None, f"the agent never says {_shown(self.never_says)}", actual, event=event)


def _search(phrase: str | Regex, turns: Sequence[Turn]) -> tuple[int | None, str]:
    def holds(text: str) -> bool:
        return found_in(phrase.regex, text) if isinstance(phrase, Regex) else contains(text, phrase)

    for turn in turns:
        if (event := turn.find(holds)) is not None:
            message = turn.messages[event]
            return event, f'it said "{brief(message if holds(message) else turn.text)}"'
    return None, "it never did"


def _shown(phrase: str | Regex) -> str:
    return f"something that matches /{phrase.regex}/" if isinstance(phrase, Regex) else f'"{phrase}"'


def _forbids(forbidden: str | Regex, wanted: str | Regex) -> bool:
    return (
        contains(wanted, forbidden) if isinstance(forbidden, str) and isinstance(wanted, str) else forbidden == wanted
    )
