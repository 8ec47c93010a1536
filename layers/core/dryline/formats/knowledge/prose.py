"""Markdown and plain text, sorted by their headings and else by what each paragraph holds."""

import re
from collections.abc import Iterator
from itertools import groupby

from dryline.formats.knowledge.entries import BROAD, Passage, block_named, block_of_text
from dryline.formats.knowledge.tables import row_passage, table_passages
from dryline.model.knowledge import Block
from dryline.model.locale import Locale
from dryline.model.values import mentions

_BULLET = re.compile(r"(?:[-*+•]|\d{1,2}[.)])\s+")
_BARE_PRICE = re.compile(r"([^\d$£€]{1,80}?) ?[:=\u2013\u2014-] (\d[\d,]*(?:\.\d\d?)?)")
_RULE = re.compile(r"[-=|:+*_ ]{3,}")
_PLAIN_HEADING = 7  # Below every level that Markdown has.
_MOST_HEADING_WORDS = 6


def prose_passages(file: str, named: Block | None, text: str, locale: Locale) -> Iterator[Passage]:
    """The passages of Markdown or plain text. `named` is the block that the file's name stands for."""
    headings: dict[int, Block | None] = {}
    block = _block_under(named, headings)
    has_title = len(re.findall(r"(?m)^# ", text)) == 1
    lines = (" ".join(line.split()) for line in text.splitlines())
    for is_table, group in groupby(lines, lambda line: line.startswith("|")):
        if is_table:
            rows = (line.strip("|").split("|") for line in group if not _RULE.fullmatch(line))
            yield from table_passages(file, block, rows, locale)
            continue
        for paragraph, level in _paragraphs(list(group)):
            if level:
                headings = {above: each for above, each in headings.items() if above < level}
                found = block_named(paragraph)
                # A document's title, such as "Acme Home Services", sorts nothing.
                headings[level] = None if has_title and level == 1 and found in BROAD else found
                block = _block_under(named, headings)
                yield Passage(file, block or "facts", paragraph, is_heading=True)
            else:
                yield from _paragraph_passages(file, block, paragraph, locale)


def _block_under(named: Block | None, headings: dict[int, Block | None]) -> Block | None:
    """The block below a heading, which sorts it except in a file with a narrow name. Facts fit nowhere else."""
    if named and named not in BROAD:
        return named
    block = next(filter(None, reversed(headings.values())), named)
    return None if block == "facts" else block


def _paragraph_passages(file: str, block: Block | None, paragraph: str, locale: Locale) -> Iterator[Passage]:
    """A paragraph's passages. Bare numbers mean something only where the block says what they are."""
    item = _BULLET.sub("", paragraph, count=1) if _BULLET.match(paragraph) else paragraph
    if block == "zips" and re.fullmatch(r"\d{3,6}([,; ]+\d{3,6})*[,.]?", item):
        for code in re.findall(r"\d+", item):
            yield row_passage(file, block, [("", code)], locale)
    elif block == "fees" and (priced := _BARE_PRICE.fullmatch(item)) and not mentions(item, "updated|effective|year"):
        yield row_passage(file, block, [("", priced[1]), ("", priced[2])], locale)
    else:
        yield Passage(file, block or block_of_text(paragraph, locale), paragraph)


def _paragraphs(lines: list[str]) -> Iterator[tuple[str, int]]:
    """The paragraphs, each with its level as a heading, or 0. A wrapped line is joined to the one before."""
    open_lines: list[str] = []
    for line, below in zip(lines, [*lines[1:], ""], strict=True):
        level = _heading_level(line, below)
        if open_lines and (level or not _continues(open_lines[-1], line)):
            yield " ".join(open_lines), 0
            open_lines = []
        if level:
            yield line, level
        elif line and not _RULE.fullmatch(line):
            open_lines.append(line)
    if open_lines:
        yield " ".join(open_lines), 0


def _continues(before: str, line: str) -> bool:
    if not line or _BULLET.match(line) or _RULE.fullmatch(line):
        return False
    last_word = before.rpartition(" ")[2]
    return before.endswith(",") or (len(before) > 60 and last_word.isalpha() and not line[0].isupper())


def _heading_level(line: str, below: str) -> int:
    if marks := re.match(r"(#{1,6}) ", line):
        return len(marks[1])
    if not line or _BULLET.match(line) or re.search(r"\d|\?", line) or len(line.split()) > _MOST_HEADING_WORDS:
        return 0
    is_marked = line.isupper() or line.endswith((":", "**")) or re.fullmatch(r"={3,}|-{3,}", below)
    is_bare_name = len(line.split()) <= 2 and line[-1].isalpha() and ":" not in line and block_named(line)
    return _PLAIN_HEADING if is_marked or is_bare_name else 0
