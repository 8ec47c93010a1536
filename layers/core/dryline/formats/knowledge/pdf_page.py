"""One page of a PDF as a person sees it: lines of cells, with superscripts raised and crossed-out text left out.

pypdf's layout mode keeps the spacing, but not where one piece of text ends, its size, or a line through it. Its plain
mode reports those, so the two are matched line by line.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from operator import attrgetter
from typing import Any, NamedTuple
from unicodedata import normalize

from dryline.formats.knowledge.documents import raised

_CELL = re.compile(r"\S+(?: {1,2}\S+)*")
_LIGATURES = {code: normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}  # Such as "ffi" in "office".
_SUPERSCRIPT = 0.85  # Of the size of the text before it, at most.
_THICKEST_STROKE = 2  # Points.
_MOST_STROKES = 200  # Through one line of text. More are a drawing.
_STRUCK = "\0"
_STRUCK_WORDS = re.compile(r"(?<!\S)\0+ |\0")


class Style(NamedTuple):
    size: float = 0
    is_bold: bool = False


class Cell(NamedTuple):
    """Its start and end are in characters from the left margin."""

    text: str
    start: int
    end: int
    drawn: int = -1
    """Its place in the order of drawing, if that is known."""
    style: Style = Style()
    """The plainest that it has."""


class _Run(NamedTuple):
    """Text that was drawn in one piece."""

    text: str
    x: float
    y: float
    size: float
    is_bold: bool
    drawn: int


class _Stroke(NamedTuple):
    y: float
    left: float
    right: float


class _Placed(NamedTuple):
    """A run within its line's layout text."""

    run: _Run
    start: int
    end: int
    gap: int


def page_lines(page: Any) -> list[list[Cell]]:
    layout = page.extract_text(extraction_mode="layout", layout_mode_space_vertically=False).splitlines()
    runs, strokes = _drawn(page)
    same_text: dict[str, list[list[_Run]]] = defaultdict(list)
    for row in reversed(_rows(runs)):
        same_text["".join(_letters(run.text) for run in row)].append(row)
    placed = [list(_place(line, rows.pop())) if (rows := same_text[_letters(line)]) else [] for line in layout]
    lines, columns = [], dict[float, int]()
    for line, (within, below) in zip(layout, pairwise([*placed, []]), strict=True):
        columns |= {each.run.x: each.start for each in (*below, *within) if each.gap > 2}
        cells = _cells(_as_seen(line, within, strokes), within, _narrow_gaps(within, below, columns))
        if len(cells) < 2:
            columns.clear()
        if any(cell.text for cell in cells):
            lines.append(cells)
    return lines


def _drawn(page: Any) -> tuple[list[_Run], list[_Stroke]]:
    runs: list[_Run] = []
    strokes: list[_Stroke] = []
    pen = (0.0, 0.0)

    def on_text(text: str, scale: list[float], at: list[float], font: Any, size: float) -> None:
        if text.strip():
            x, y = _on_page(at[4], at[5], scale)
            is_bold = "Bold" in str((font or {}).get("/BaseFont"))
            runs.append(_Run(text, round(x, 1), y, abs(size * at[3] * scale[3]), is_bold, len(runs)))

    def on_operator(operator: bytes, numbers: list[Any], scale: list[float], _: object) -> None:
        nonlocal pen
        match operator, numbers:
            case b"m" | b"l", [int() | float() as x, int() | float() as y]:
                start, pen = pen, _on_page(x, y, scale)
                (x1, y1), (x2, y2) = start if operator == b"l" else pen, pen
            case b"re", [int() | float() as x, int() | float() as y, int() | float() as w, int() | float() as h]:
                (x1, y1), (x2, y2) = _on_page(x, y, scale), _on_page(x + w, y + h, scale)
            case _:
                return
        if abs(y2 - y1) < _THICKEST_STROKE < abs(x2 - x1):
            strokes.append(_Stroke((y1 + y2) / 2, min(x1, x2), max(x1, x2)))

    page.extract_text(visitor_text=on_text, visitor_operand_before=on_operator, orientations=0)
    return runs, sorted(strokes)


def _on_page(x: float, y: float, matrix: list[float]) -> tuple[float, float]:
    return x * matrix[0] + y * matrix[2] + matrix[4], x * matrix[1] + y * matrix[3] + matrix[5]


def _rows(runs: list[_Run]) -> list[list[_Run]]:
    """As the layout groups them: runs less than a letter's height apart are one line."""
    rows: list[list[_Run]] = []
    for run in sorted(runs, key=attrgetter("y"), reverse=True):
        if not rows or rows[-1][0].y - run.y >= min(rows[-1][0].size, run.size):
            rows.append([])
        rows[-1].append(run)
    return [sorted(row, key=attrgetter("x")) for row in rows]


def _letters(text: str) -> str:
    return "".join(text.split())


def _place(line: str, row: list[_Run]) -> Iterator[_Placed]:
    offsets = [at for at, letter in enumerate(line) if not letter.isspace()]
    taken, end = 0, offsets[0]
    for run in row:
        start, before = offsets[taken], end
        taken += len(_letters(run.text))
        yield _Placed(run, start, end := offsets[taken - 1] + 1, start - before)


def _as_seen(line: str, placed: list[_Placed], strokes: list[_Stroke]) -> str:
    letters = list(line)
    for before, (run, start, end, gap) in pairwise(placed):
        is_small = run.size < _SUPERSCRIPT * before.run.size
        if is_small and not gap and line[start - 1 : end].isdecimal():
            letters[start:end] = raised(line[start:end])
    for run, start, end, _ in placed:
        if _is_struck(run, strokes):
            letters[start:end] = re.sub(r"\S", _STRUCK, line[start:end])
    return "".join(letters)


def _is_struck(run: _Run, strokes: list[_Stroke]) -> bool:
    """A stroke passes through its middle. No letter is much narrower than a quarter of its height."""
    low, high = (bisect_left(strokes, (run.y + run.size * height,)) for height in (0.15, 0.55))
    middle, least_end = run.x + run.size / 2, run.x + len(run.text.strip()) * run.size / 4
    return any(each.left < middle and each.right > least_end for each in strokes[low : min(high, low + _MOST_STROKES)])


def _narrow_gaps(placed: list[_Placed], below: list[_Placed], columns: dict[float, int]) -> dict[int, int]:
    """Where a cell touches the one before it, or nearly does: its place in the text, and that of its column.

    A change of font also starts a run. So it takes a column that starts there or, in a line that has other cells,
    a gap that was not typed.
    """
    wide, spaced, wide_below = (sum(each.gap > n for each in row) for row, n in ((placed, 2), (placed, 0), (below, 2)))
    narrowest = 1 if spaced == wide_below else 2
    return {
        start: columns.get(run.x, start)
        for before, (run, start, _, gap) in pairwise(placed)
        if gap <= 2 and (run.x in columns or (wide and gap >= narrowest and not before.run.text.endswith(" ")))
    }


def _cells(line: str, placed: list[_Placed], cuts: dict[int, int]) -> list[Cell]:
    cells = []
    for span in pairwise([0, *cuts, len(line)]):
        for found in _CELL.finditer(line, *span):
            start, text = cuts.get(found.start(), found.start()), _STRUCK_WORDS.sub("", found[0]).strip()
            first, last = (bisect_right(placed, at, key=attrgetter("start")) for at in (found.start(), found.end() - 1))
            runs = [each.run for each in placed[first - 1 : last]]
            style = min((Style(round(run.size, 1), run.is_bold) for run in runs), default=Style())
            drawn = runs[0].drawn if runs else -1
            cells.append(Cell(text.translate(_LIGATURES), start, start + len(found[0]), drawn, style))
    return cells
