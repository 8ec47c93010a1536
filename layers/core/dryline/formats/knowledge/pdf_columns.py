"""The columns of text on a PDF's page: putting them in reading order, and joining the lines that they broke."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise, takewhile
from typing import NamedTuple

from dryline.formats.knowledge.documents import Line
from dryline.formats.knowledge.passages import has_letters
from dryline.formats.knowledge.pdf_page import Cell

type Lines = list[list[Cell]]

_NEAR, _FULL = 4, 0.8  # A line is full at this share of the longest within so many lines.
_LONGEST_BULLET = 2
_HYPHENATED = re.compile(r"\d-\d|[a-z]-[a-z]")
_FIGURE = re.compile(r"[$£€(]?\d")


class _OnLine(NamedTuple):
    line: int
    cell: Cell


def in_reading_order(lines: Lines) -> Lines:
    """Columns of text look like a table's rows. But a table is drawn row by row, and they one after another."""
    placed = (_OnLine(at, cell) for at, line in enumerate(lines) for cell in line if cell.drawn >= 0)
    drawn = sorted(placed, key=lambda each: each.cell.drawn)
    ordered: Lines = []
    done = 0
    for at, (last, first) in enumerate(pairwise(drawn), 1):
        if done <= first.line < last.line and first.cell.start > last.cell.start:
            left, right = _two_columns(drawn, at)
            top, bottom = first.line, max(each.line for each in (*left, *right)) + 1
            if _stand_alone(left, right, lines, top, bottom):
                ordered += [*lines[done:top], *_as_lines(left), *in_reading_order(_as_lines(right))]
                done = bottom
    return [*ordered, *lines[done:]]


def _two_columns(drawn: list[_OnLine], at: int) -> tuple[list[_OnLine], list[_OnLine]]:
    """What was drawn on each side of a jump up and to the right."""
    top = drawn[at].line
    left = [*takewhile(lambda each: each.line >= top, (drawn[index] for index in reversed(range(at))))]
    edge, after = max(each.cell.start for each in left), (drawn[index] for index in range(at, len(drawn)))
    return left, [*takewhile(lambda each: each.cell.start > edge and each.line >= top, after)]


def _stand_alone(left: list[_OnLine], right: list[_OnLine], lines: Lines, top: int, bottom: int) -> bool:
    """They are not the wrapped cells of one row of a table, nor a list of names beside a list of their prices."""
    if not right or len(left) + len(right) != sum(map(len, lines[top:bottom])):
        return False
    worded = [any(has_letters(cell.text) for cell in line) for line in _as_lines(right)]
    # The row above may end with what is left of a wrapped cell.
    above = [line for line in lines[max(top - _NEAR, 0) : top] if len(line) > 1 or line[0].start < right[0].cell.start]
    around = [*above[-1:], *lines[bottom : bottom + 1]]
    is_in_a_table = any(sum(len(cell.text) > _LONGEST_BULLET for cell in line) > 1 for line in around)
    return len(_as_lines(left)) > 1 and sum(worded) > max(1, len(worded) / 2) and not is_in_a_table


def _as_lines(cells: Iterable[_OnLine]) -> Lines:
    lines: dict[int, list[Cell]] = defaultdict(list)
    for line, cell in sorted(cells, key=lambda each: (each.line, each.cell.start)):
        lines[line].append(cell)
    return [*lines.values()]


def unwrapped(lines: list[Line]) -> list[Line]:
    """Join a line that ended only because its column did, so that "We do not serve" keeps its "85005"."""
    joined = [(line.place, [line.text]) for line in lines[:1]]
    for at, ((_, before), (place, text)) in enumerate(pairwise(lines), 1):
        around = (each.text for each in lines[max(at - _NEAR, 0) : at + _NEAR] if not each.text.startswith("|"))
        is_full = len(before) + len(text.partition(" ")[0]) >= _FULL * max(map(len, around), default=0)
        if _HYPHENATED.fullmatch(before[-2:] + text[:1]):
            joined[-1][1].append(text)
        elif is_full and before.count(" ") > 1 and before[0] != "#" and _runs_on(before, text):
            joined[-1][1].append(f" {text}")
        else:
            joined.append((place, [text]))
    return [Line(place, "".join(parts)) for place, parts in joined]


def _runs_on(before: str, text: str) -> bool:
    """Items of a list may be of one length too, so the sentence must be plainly unfinished."""
    last_word = before.rpartition(" ")[2]
    if not (last_word.isalpha() and last_word.islower()) or (": " in before and ": " in text):
        return False
    return text[:1].islower() or (bool(_FIGURE.match(text)) and not _FIGURE.match(before))
