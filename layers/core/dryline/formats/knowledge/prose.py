"""Markdown and plain text, sorted by their headings and else by what each paragraph holds."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise

from dryline.formats.knowledge.documents import NUMBERED, Line
from dryline.formats.knowledge.passages import BROAD, SENDS_WITH_NO_REASON, Passage, block_named, block_of_text
from dryline.formats.knowledge.tables import row_passage, table_passages
from dryline.model.knowledge import MONEY, Block, phones
from dryline.model.locale import Locale
from dryline.model.values import mentions

_BULLET = re.compile(r"(?:[-*+•]|\d{1,2}[.)])\s+")
_BARE_PRICE = re.compile(
    r"([^\d$£€]{1,80}?|[^$£€]{1,80}?(?=: \d+\.\d\d)) ?[:=\u2013\u2014-] (\d[\d,]*(?:\.\d\d?)?)(?: (ea|each|per \w+))?"
)
_RULE = re.compile(r"[-=|:+*_ ]{3,}")
_LEADER = re.compile(r"(?<=[^\s.…_|]) ?(?:(?:\. ?){4,}+|…{2,}+ ?|_{4,}+ ?)(?=\S)")  # As in "Gate fee ...... $40".
_NUMBER_ALONE = re.compile(r"(?i)(?:[-*•] )?(?:(?:call|dial|phone|tel|transfer to|or)[:.]? )?[+(]?\d[\d ().-]{6,20}")
_NAME_AND_NUMBER = re.compile(r"(?:[A-Z][\w.'’]{1,20} ?){1,3}[:,\u2013-]? [+(]?\d[\d ().-]{6,20}")
_QUOTED = re.compile(r"^(?:>(?: |$))+(?![$£€]|[\d,]+ )")  # As in a reply to an email, and not as in "> 50 lb".
_AREA_CODE = re.compile(r"\(\d{3}\)")
_ANSWER = re.compile(r"(?:A|R|Answer)[:.] ")
_LEADS_INTO_AN_AREA = (
    r"^(\d+ )?((areas|towns|cities|places) )?we (do not |don t )?(serve|go to)$|^(s[ií] |no )?(vamos a|atendemos)$"
)
_UNFINISHED = ("a", "an", "the", "to", "of", "and", "or", "with", "for", "if", "when", "that", "your", "our")
_PLAIN_HEADING = 7  # Below every level that Markdown has.
_MOST_HEADING_WORDS = 6
_MOST_JOINED = 5


def prose_passages(file: str, named: Block | None, source: Iterable[Line], locale: Locale) -> Iterator[Passage]:
    """The passages of Markdown or plain text. `named` is the block that the file's name stands for."""
    headings: dict[int, Block | None] = {}
    titles: dict[int, str] = {}
    block = _block_under(named, headings)
    lines = _with_contacts_joined(_with_numbers_joined(source, locale), locale)
    has_title = sum(line.text.startswith("# ") for line in lines) == 1
    for is_table, group in groupby(lines, lambda line: line.text.startswith("|")):
        if is_table:
            rows = (
                (place, text[1:].removesuffix("|").split("|")) for place, text in group if not _RULE.fullmatch(text)
            )
            for each in table_passages(file, block, rows, locale):
                yield each._replace(under=(*titles.values(), *each.under))
            continue
        for level, run in groupby(_paragraphs(list(group)), lambda each: each[1]):
            paragraphs = [line for line, _ in run]
            if not level:
                yield from _body_passages(file, block, paragraphs, tuple(titles.values()), locale)
                continue
            for place, text in paragraphs:
                headings = {above: each for above, each in headings.items() if above < level}
                titles = {above: titles[above] for above in headings} | {level: text}
                found = block_named(text) or ("zips" if mentions(text, _LEADS_INTO_AN_AREA) else None)
                # A document's title, such as "Acme Home Services", sorts nothing.
                headings[level] = None if has_title and level == 1 and found in BROAD else found
                block = _block_under(named, headings)
                yield Passage(file, block or "facts", text, is_heading=True, place=place)


def _with_numbers_joined(source: Iterable[Line], locale: Locale) -> list[Line]:
    """The lines, tidied. A phone number on a line of its own is joined to the line that says what it is for."""
    lines: list[Line] = []
    last, joined = None, 0
    for place, typed in source:
        text = _LEADER.sub(" " if typed.lstrip().startswith("|") else ": ", " ".join(_QUOTED.sub("", typed).split()))
        if last is not None and joined < _MOST_JOINED and _NUMBER_ALONE.fullmatch(text) and phones(text, locale):
            before = lines[last].text + ("," if lines[last].text[-1].isdigit() else "")
            lines[last] = Line(lines[last].place, f"{before} {text.lstrip('-*• ')}")
            joined += 1
            continue
        if text:
            is_label = text[0] not in "#|" and not _RULE.fullmatch(text)
            last, joined = len(lines) if is_label and not (len(text.split()) == 1 and block_named(text)) else None, 0
        lines.append(Line(place, text))
    return lines


def _with_contacts_joined(lines: list[Line], locale: Locale) -> list[Line]:
    """Two lines that stand apart, such as "Gas smell" above "Dana: 602-555-0199", are one rule."""
    joined: list[Line] = []
    for _, group in groupby(lines, lambda line: bool(line.text)):
        run = [*group]
        if len(run) == 2 and _NAME_AND_NUMBER.fullmatch(run[1].text) and phones(run[1].text, locale):
            reason = run[0].text
            is_plain = reason[0].isalpha() and reason[-1].islower() and not phones(reason, locale)
            if is_plain and block_named(reason) in (None, "services"):
                run = [Line(run[0].place, f"{reason}, {run[1].text}")]
        joined += run
    return joined


def _body_passages(
    file: str, block: Block | None, paragraphs: list[Line], under: tuple[str, ...], locale: Locale
) -> Iterator[Passage]:
    """The passages between two headings. A list stays together, under the sentence that leads into it."""
    runs = [(is_list, list(run)) for is_list, run in groupby(paragraphs, lambda each: bool(_BULLET.match(each.text)))]
    lead: Passage | None = None
    for at, (is_list, run) in enumerate(runs, 1):
        above = (*under, lead.text) if lead else under
        passages = [
            each._replace(place=place, under=(*above, before) if block == "services" and before[-1:] == "?" else above)
            for (_, before), (place, text) in pairwise([Line("", ""), *run])
            for each in _paragraph_passages(file, block, text, locale)
        ]
        if is_list and block is None:
            passages = _kept_together(passages, lead, locale)
        lead = passages.pop() if not is_list and at < len(runs) and run[-1].text.endswith(":") else None
        yield from passages
        if lead:
            yield lead._replace(is_heading=not phones(lead.text, locale))


def _kept_together(items: list[Passage], lead: Passage | None, locale: Locale) -> list[Passage]:
    """The items of an unsorted list. One that its own words would sort elsewhere is in both places."""
    if any(each.block == "transfers" for each in items):  # Its neighbours need not repeat the word.
        items = [each._replace(block="transfers") if phones(each.text, locale) else each for each in items]
    usual = Counter(each.block for each in items).most_common(1)[0][0]
    home = lead.block if lead and lead.block != "facts" else usual if usual == "programs" else "facts"
    if len({each.block for each in items}) == 1 and home == "facts":
        return items
    return [each._replace(block=home, also=() if each.block in (home, "facts") else (each.block,)) for each in items]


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
        yield row_passage(file, block, [("", each) for each in priced.groups()], locale)
    else:
        yield Passage(file, block or block_of_text(paragraph, locale), paragraph)


def _paragraphs(lines: list[Line]) -> Iterator[tuple[Line, int]]:
    """The paragraphs, each with its level as a heading, or 0. A wrapped line is joined to the one before."""
    open_lines: list[str] = []
    start = ""
    texts = ["", *(each.text for each in lines), ""]
    for above, (place, line), below in zip(texts, lines, texts[2:], strict=False):
        level = _heading_level(above, line, below)
        if open_lines and not (_continues(open_lines, line) and (not level or line[0].islower())):
            yield Line(start, " ".join(open_lines)), 0
            open_lines = []
        if level and not open_lines:
            yield Line(place, line), level
        elif line and not _RULE.fullmatch(line):
            start = start if open_lines else place
            open_lines.append(line)
    if open_lines:
        yield Line(start, " ".join(open_lines)), 0


def _continues(paragraph: list[str], line: str) -> bool:
    if not line or _BULLET.match(line) or _RULE.fullmatch(line):
        return False
    before = paragraph[-1]
    last_word = before.rpartition(" ")[2]
    if before.endswith(",") or last_word in _UNFINISHED or (_AREA_CODE.fullmatch(last_word) and line[0].isdigit()):
        return True
    if re.search(r"\d{4}[^?]{0,40}\?$", before) and mentions(line, "^(a )?(yes|no)"):  # "Do you serve 02140?"
        return True
    if line.startswith(("->", "=>", "→")) and not re.search(r"\d{4}", before):
        return True
    if before.endswith(":") and mentions(line, SENDS_WITH_NO_REASON):
        return True
    if before.endswith("?") and MONEY.search(line) and (MONEY.match(line) or _ANSWER.match(line)):
        return True
    ends_a_sentence = line[0].islower() and (line.endswith(".") or bool(_BULLET.match(paragraph[0])))
    return last_word.isalpha() and (ends_a_sentence or (len(before) > 60 and not line[0].isupper()))


def _heading_level(above: str, line: str, below: str) -> int:
    if marks := re.match(r"(#{1,6}) ", line):
        return len(marks[1])
    # Such as "2. SERVICE AREA", which is no item of a list.
    if (number := NUMBERED.match(line)) and not (NUMBERED.match(above) or NUMBERED.match(below)):
        line = line[number.end() :]
    if not line or _BULLET.match(line) or re.search(r"\d|\?", line) or len(line.split()) > _MOST_HEADING_WORDS:
        return 0
    is_marked = line.partition("(")[0].isupper() or line.endswith((":", "**")) or re.fullmatch(r"={3,}|-{3,}", below)
    is_short = len(line.split()) <= (2 if above or not below else 3) and line[-1].isalpha() and ":" not in line
    is_bare_name = is_short and (block_named(line) or (not above and line.endswith(" area")))
    return _PLAIN_HEADING if is_marked or is_bare_name else 0
