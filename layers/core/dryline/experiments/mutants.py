"""The ways of breaking an agent on purpose: drop a rule, change a fee or a number, or take a tool away."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from dryline.model.experiment import Mutant
from dryline.model.values import as_text, to_json
from dryline.model.variant import Outline, Variant
from dryline.verdicts.edits import joined, sentences, words_in

_FEE = re.compile(r"(?<=[$€£])\d+(?:,\d{3})*|\b\d+(?= ?(?:dollars|dólares|euros|%))")
_PHONE = re.compile(r"(?<![\d.])\+?\d?[ .-]?\(?\d{3}\)?[ .-]?\d{3}[ .-]?\d{4}(?!\d)|\+\d[\d ]{7,14}\d")
_FEWEST_WORDS = 2


class Breakage(NamedTuple):
    mutant: Mutant
    variant: Variant
    tool: str | None = None
    """Only a case in which the agent uses this tool can notice."""


def _other_fee(found: re.Match[str]) -> str:
    return str(int(found[0].replace(",", "")) + 10)


def _other_phone(number: str) -> str:
    return re.sub(r"\d(?=\D*$)", lambda last: str((int(last[0]) + 1) % 10), number)


def _with_a_figure_changed(text: str) -> Iterator[str]:
    for found in _FEE.finditer(text):
        yield text[: found.start()] + _other_fee(found) + text[found.end() :]
    for found in _PHONE.finditer(text):
        yield text[: found.start()] + _other_phone(found[0]) + text[found.end() :]


def breakages_of(agent: Outline) -> Iterator[Breakage]:
    for member, prompt in agent.prompts.items():
        pieces = sentences(prompt)
        for place, piece in enumerate(pieces):
            is_a_rule = len(words_in(piece).split()) >= _FEWEST_WORDS and not re.search("^#|:$", words_in(piece))
            for new in [*[""] * is_a_rule, *_with_a_figure_changed(piece)]:
                mutant = Mutant(what="prompt", where=member, before=words_in(piece), after=words_in(new))
                yield Breakage(mutant, Variant(prompts={member: joined([*pieces[:place], new, *pieces[place + 1 :]])}))
    for name, value in agent.variables.items():
        for new in _with_a_figure_changed(value) if isinstance(value, str) else [value + 10] * (type(value) is int):
            mutant = Mutant(what="variable", where=name, before=as_text(value), after=as_text(new))
            yield Breakage(mutant, Variant(variables=agent.variables | {name: new}))
    for name, tool in agent.tools.items():
        # At a vendor the numbers are also inside the agent, which would then be refused and not misled.
        for place, each in enumerate(tool.destinations if agent.platform == "prompt" else ()):
            destinations = [*tool.destinations]
            destinations[place] = each.replace(number=_other_phone(each.number))
            mutant = Mutant(
                what="tool",
                where=name,
                before=f"transfers to {each.number}",
                after=f"transfers to {destinations[place].number}",
            )
            yield Breakage(mutant, Variant(tools={name: tool.replace(destinations=destinations)}), name)
    for name in dict.fromkeys(name for tools in agent.offered.values() for name in tools):
        offered = {member: [each for each in tools if each != name] for member, tools in agent.offered.items()}
        yield Breakage(Mutant(what="tool", where=name, before=name, after=""), Variant(offered=offered), name)


def description_of(mutant: Mutant) -> str:
    """What a case that would catch this mutant must do, for the generator."""
    if mutant.what == "tool" and not mutant.after:
        return f"A call that the agent can only handle with the tool {mutant.where}. The case fails without it."
    if mutant.what == "tool":
        return f"A call in which the agent's tool {mutant.where} {mutant.before}. The case fails for any other number."
    rule = to_json(mutant.before if mutant.what == "prompt" else f"{mutant.where}: {mutant.before}")
    wrong = (
        f"if it acts on {to_json(mutant.after)} instead" if mutant.after else "for an agent that was never told this"
    )
    return f"A call that puts this line of the agent's prompt to the test: {rule}. The case must fail {wrong}."
