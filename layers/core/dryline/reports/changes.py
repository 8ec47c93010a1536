"""What differs between two runs, in words."""

from collections.abc import Iterator, Sequence

from dryline.model.audit import TranscriptLine
from dryline.model.values import brief, counted
from dryline.model.variant import Changes, Edit
from dryline.reports.text import TextLine

_MOST_CASES, _MOST_DIFF_LINES = 40, 200


def edit_lines(edit: Edit) -> list[str]:
    """An edit as a heading and the lines of a diff."""
    sides = [f"{mark} {brief(text, 600)}" for mark, text in (("-", edit.before), ("+", edit.after)) if text]
    return [" ".join(filter(None, [edit.what, edit.where and f"({edit.where})"])), *sides]


def agent_diff(changes: Changes) -> list[str]:
    lines = [*(changes.prompt_diff or ()), *(line for edit in changes.edits for line in edit_lines(edit))]
    more = len(lines) - _MOST_DIFF_LINES
    return [*lines[:_MOST_DIFF_LINES], *([f"…and {counted(more, 'more line')}"] if more > 0 else [])]


def conversation(lines: Sequence[TranscriptLine]) -> list[str]:
    return [f"{'>' if line.marked else ' '} {line.who:<7} {line.text}" for line in lines]


def toned(line: str) -> TextLine:
    return TextLine(f"  {line}", {"-": "fail", "+": "pass", ">": "marked"}.get(line[:1]))


def change_lines(changes: Changes) -> Iterator[TextLine]:
    """What `dryline diff` prints."""
    yield TextLine(
        f"{counted(changes.compared, 'case')} in both, and {len(changes.cases):,} with another result", bold=True
    )
    for case in changes.cases[:_MOST_CASES]:
        yield TextLine(f"  {f'{case.before} -> {case.after}':<22} {case.id}", case.after, toned=24)
    if len(changes.cases) > _MOST_CASES:
        yield TextLine(f"  …and {len(changes.cases) - _MOST_CASES:,} more")
    for what, cases in (("only in the second", changes.added), ("edited in between", changes.rewritten)):
        yield from [TextLine(f"  {what}: {brief(', '.join(cases))}")] * bool(cases)
    if changes.prompt_diff is not None:
        yield TextLine(
            "\nThe agent" if agent_diff(changes) else "\nNothing that Dryline can see of the agent differs.", bold=True
        )
    yield from map(toned, agent_diff(changes))
    for each in changes.conversations:
        for when, lines in (("before", each.before), ("after", each.after)):
            yield TextLine(f"\n{each.case}, {when}", bold=True)
            yield from map(toned, conversation(lines))
