"""The `--markdown` file: a summary short enough for a comment on a pull request."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from dryline.model.values import brief, counted
from dryline.reports.causes import causes_of
from dryline.reports.changes import agent_diff, conversation
from dryline.reports.fleet import extent
from dryline.reports.report import Report, overall_gate
from dryline.reports.text import explanation
from dryline.reports.wording import (
    case_totals,
    explaining_trial,
    gate_line,
    label,
    left_out,
    pass_k_line,
    spending,
    tested,
    worst_first,
)

MOST_CHARACTERS = 60_000  # GitHub refuses a comment of more than 65,536.
_MOST_LISTED = 50
_MOST_EXPLAINED = 10
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$!]")
_LINKABLE = re.compile(r"@|#|:(?=\S)|www(?=\.)", re.IGNORECASE)


def markdown_report(reports: Sequence[Report]) -> Iterator[str]:
    yield f"## Dryline: {overall_gate(reports)}\n\n"
    yield from within_a_comment(_blocks(sorted(reports, key=lambda report: report.result.gate == "pass")))


def within_a_comment(blocks: Iterable[str]) -> Iterator[str]:
    room = MOST_CHARACTERS
    for block in blocks:
        room -= len(block) + 2
        if room < 0:
            yield "The rest is in the HTML and JSON reports.\n"
            return
        yield f"{block}\n\n"


def _blocks(reports: Sequence[Report]) -> Iterator[str]:
    if len(reports) > 1 and (
        shared := [each for each in causes_of(each.result for each in reports) if len(each.teams) > 1]
    ):
        rows = [f"| {escaped(each.text)} | {escaped(extent(each))} |" for each in shared[:_MOST_EXPLAINED]]
        yield "### Causes that teams share"
        yield "\n".join(["| Cause | Where |", "|---|---|", *rows])
    shown: set[str] = set()
    for report in reports:
        result = report.result
        yield f"### {escaped(result.team)}, {escaped(tested(result))}"
        yield f"**Gate: {escaped(gate_line(result))}.** {case_totals(result)}."
        notable = [case for case in worst_first(result) if label(case) != "pass"]
        if notable:
            rows = [
                f"| {label(c)} | `{c.id}` | {escaped(c.title)} | {escaped(c.reason)} |" for c in notable[:_MOST_LISTED]
            ]
            yield "\n".join(["| Result | Case | Title | Why |", "|---|---|---|---|", *rows])
        if len(notable) > _MOST_LISTED:
            yield f"…and {counted(len(notable) - _MOST_LISTED, 'more case')}."
        yield from map(escaped, left_out(result))
        yield from _before_and_after(report, shown)
        explaining = ((case, row) for case in notable if (row := explaining_trial(case)) and row.status == "fail")
        for case, row in islice(explaining, _MOST_EXPLAINED):
            why = fenced(explanation(*report.evidence(row.trial)))
            yield f"<details><summary>Why <code>{case.id}</code> failed</summary>\n\n{why}\n\n</details>"
        if result.run:
            yield " · ".join(filter(None, [pass_k_line(result), f"run `{result.run}`", spending(result)]))


def _before_and_after(report: Report, shown: set[str]) -> Iterator[str]:
    """The agent's diff, unless another team has shown the same, and conversations that it broke."""
    changes = report.changes()
    if (diff := "\n".join(agent_diff(changes))) and diff not in shown:
        shown.add(diff)
        yield f"**What changed in the agent**\n\n{fenced(diff, 'diff')}"
    for each in changes.conversations:
        before, after = (fenced("\n".join(conversation(lines))) for lines in (each.before, each.after))
        both = f"Before:\n\n{before}\n\nAfter:\n\n{after}"
        yield f"<details><summary><code>{each.case}</code>, before and after</summary>\n\n{both}\n\n</details>"


def escaped(text: str) -> str:
    """Escape text for Markdown. A zero-width space keeps GitHub from making a mention, a link or an emoji of it."""
    return _LINKABLE.sub("\\g<0>\u200b", _MARKUP.sub(r"\\\g<0>", brief(text, 300)))


def fenced(text: str, language: str = "text") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"
