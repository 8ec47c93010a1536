"""The headings of a PDF: short lines that stand alone, larger or bolder than its text."""

import re
from collections import Counter
from collections.abc import Sequence

from dryline.formats.knowledge.passages import has_letters
from dryline.formats.knowledge.pdf_page import Cell, Style

_LARGER = 1.1
_MOST_WORDS, _DEEPEST = 10, 6
_NO_HEADING = re.compile(r"[.,;]$|(?!20\d\d\b)(?<!\d)\d")  # A year is the only figure that a heading has.


def heading_levels(lines: Sequence[list[Cell]]) -> list[int]:
    """Each line's level, from 1 for the most prominent, or 0."""
    characters: Counter[Style] = Counter()
    for cell in (cell for line in lines for cell in line if cell.style.size):
        characters[cell.style] += len(cell.text)
    if not characters:
        return [0] * len(lines)
    # In a short document, headings may have more letters than the rest.
    body = max(characters, key=lambda style: (not style.is_bold, characters[style]))
    styles = [Style(), *(line[0].style if len(line) == 1 else Style() for line in lines), Style()]

    def is_heading(at: int, text: str) -> bool:
        before, own, after = styles[at : at + 3]
        stands_out = own.size >= _LARGER * body.size or (own.is_bold and not body.is_bold and own.size >= body.size)
        is_short = len(text.split()) <= _MOST_WORDS and has_letters(text) and not _NO_HEADING.search(text)
        return stands_out and own not in (before, after) and is_short

    found = {at: line[0].style for at, line in enumerate(lines) if is_heading(at, line[0].text)}
    ranks = {style: min(rank, _DEEPEST) for rank, style in enumerate(sorted({*found.values()}, reverse=True), 1)}
    return [ranks[found[at]] if at in found else 0 for at in range(len(lines))]
