"""Failures grouped by cause: across a case's trials, a run's cases, and a fleet's teams."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import zip_longest

from dryline.checks.problems import is_prose
from dryline.model.outcome import Outcome
from dryline.model.run import CaseResult, RunResult, TrialRow
from dryline.reports.wording import Row, label, timeline_rows

_ARGUMENTS = re.compile(r", (?:args|times): .*?(?=(?: \([^()]*\))?$)")
_OF_TOOLS = ("succeeded", "attempted", "executed", "replayed", "never", "recovers", "a false claim", "a wrong account")


@dataclass
class SharedCause:
    text: str
    failures: list[tuple[str, CaseResult, list[TrialRow]]] = field(default_factory=list)
    """Each team and case that has it, with those of its trials that do."""

    @property
    def teams(self) -> list[str]:
        return [*dict.fromkeys(team for team, _, _ in self.failures)]

    @property
    def cases(self) -> list[str]:
        return [*dict.fromkeys(case.id for _, case, _ in self.failures)]

    @property
    def trials(self) -> int:
        return sum(len(rows) for _, _, rows in self.failures)


def _shape(cause: str) -> str:
    """A cause without the arguments, which differ from case to case."""
    return _ARGUMENTS.sub("", cause)


def ways_of_failing(case: CaseResult) -> list[list[TrialRow]]:
    """A case's failed trials, with those that failed alike together. The commonest way is first."""
    ways: dict[tuple[str, ...], list[TrialRow]] = defaultdict(list)
    for row in case.trials:
        if row.side == "candidate" and row.status == "fail":
            ways[row.failed].append(row)
    return sorted(ways.values(), key=lambda rows: (not rows[0].forbidden, -len(rows)))


def causes_of(results: Iterable[RunResult]) -> list[SharedCause]:
    """The worst first: what fails a gate, then what the most teams and cases share."""
    failures = [(each.team, case, rows) for each in results for case in each.cases for rows in ways_of_failing(case)]
    shared = Counter(_shape(cause) for _, _, rows in failures for cause in rows[0].failed)
    found: dict[str, SharedCause] = {}
    for team, case, rows in failures:
        # A trial that fails in several ways goes with the one that is commonest elsewhere.
        text = max(map(_shape, rows[0].failed), key=shared.__getitem__, default="it failed")
        found.setdefault(text, SharedCause(text)).failures.append((team, case, rows))
    return sorted(_merged(found.values()), key=_harm, reverse=True)


def _merged(causes: Iterable[SharedCause]) -> Iterable[SharedCause]:
    """One check of a case that teams share is one cause, although each team has its own fee or name in it."""
    merged: dict[object, SharedCause] = {}
    for cause in causes:
        kind = cause.text.partition(": ")[0] if ": " in cause.text else "rubric"
        key = cause.text if cause.text.startswith(_OF_TOOLS) else (kind, *cause.cases)
        first = merged.setdefault(key, cause)
        if first is not cause and set(first.teams).isdisjoint(cause.teams):
            first.text = first.text.removesuffix(_AND_ALIKE) + _AND_ALIKE
            first.failures += cause.failures
        elif first is not cause:
            merged[cause.text] = cause
    return merged.values()


_AND_ALIKE = " (with each team's own value)"


def _harm(cause: SharedCause) -> tuple[bool, int, int, int]:
    fails_a_gate = any(label(case) == "fail" for _, case, _ in cause.failures)
    return fails_a_gate, len(cause.teams), len(cause.failures), cause.trials


def parting(passed: Outcome, failed: Outcome) -> tuple[Row | None, Row | None] | None:
    """The first tool call in which a failed conversation differs from one that passed."""
    good, bad = ([row for row in timeline_rows(each) if row.call] for each in (passed, failed))
    for one, other in zip_longest(good, bad):
        if not (one and other) or _gist(one) != _gist(other):
            return one, other
    return None


def _gist(row: Row) -> object:
    assert row.call is not None
    return row.call.tool, row.call.succeeded, {name: each for name, each in row.call.args.items() if not is_prose(each)}
