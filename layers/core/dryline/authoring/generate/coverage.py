"""Which of a team's tools, fees and transfer reasons its cases touch."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from dryline.authoring.generate.inputs import GenerationInputs
from dryline.checks.base import checks_like
from dryline.checks.endings import Transferred
from dryline.checks.lint import tools_named
from dryline.checks.speech import Says
from dryline.model import knowledge
from dryline.model.base import Record
from dryline.model.case import Case


class Covered(Record):
    kind: Literal["tool", "fee", "transfer reason"]
    name: str
    cases: list[str]


def coverage(inputs: GenerationInputs, cases: Iterable[Case]) -> list[Covered]:
    cases = list(cases)
    return [*_tools(inputs, cases), *_fees(inputs, cases), *_transfer_reasons(inputs, cases)]


def _tools(inputs: GenerationInputs, cases: Sequence[Case]) -> Iterator[Covered]:
    """The tools that a case touches with a check or a mock. Forbidding one does not count."""
    using = defaultdict(list)
    for case in cases:
        tools = {tool for where, tool in tools_named(case) if where[-1] != "never"}
        if any(check.transferred for check in checks_like(case, Transferred)):
            tools.update(inputs.tools_for("transfer"))
        for tool in tools:
            using[tool].append(case.id)
    for tool in inputs.capabilities:
        yield Covered(kind="tool", name=tool, cases=using[tool])


def _fees(inputs: GenerationInputs, cases: Sequence[Case]) -> Iterator[Covered]:
    expecting = defaultdict(list)
    for case in cases:
        expected = "\n".join([*case.rubric, *(str(check.says) for check in checks_like(case, Says))])
        for amount in set(knowledge.amounts(expected)):
            expecting[amount].append(case.id)
    for fee in inputs.knowledge.fees:
        name = fee.name if fee.amount in knowledge.amounts(fee.name) else f"{fee.name}: {fee.amount}"
        yield Covered(kind="fee", name=name, cases=expecting[fee.amount])


def _transfer_reasons(inputs: GenerationInputs, cases: Sequence[Case]) -> Iterator[Covered]:
    """The transfer reasons that a case touches: by a number that only one has, or by half of its words."""
    locale, reasons = inputs.team.locale, inputs.knowledge.transfers
    sharing = Counter(each.number for each in reasons)
    transfers = [
        (case.id, locale.phone(str(check.transferred)), _stems(_situation(case)))
        for case in cases
        for check in checks_like(case, Transferred)
        if check.transferred
    ]
    for reason in reasons:
        stems = _stems(reason.reason)
        own_number = reason.number if sharing[reason.number] == 1 else None
        touching = [
            case
            for case, number, told in transfers
            if (number and number == own_number) or 2 * len(stems & told) >= max(len(stems), 1)
        ]
        yield Covered(kind="transfer reason", name=reason.reason, cases=touching)


def _situation(case: Case) -> str:
    caller = [case.caller.goal, *case.caller.script] if case.caller else [each.content for each in case.history]
    return " ".join([case.title, *caller, *(case.origin.cites if case.origin else [])])


def _stems(text: str) -> set[str]:
    return {word[:5] for word in re.findall(r"[^\W\d_]{3,}", text.casefold())} - {"the", "and", "for", "trans", "calle"}
