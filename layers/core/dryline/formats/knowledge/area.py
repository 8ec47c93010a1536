"""The service area. A ZIP is served, or not served, only where that is plain. Any other wording is left to a person."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import is_

from dryline.errors import BadInput
from dryline.formats.knowledge.area_wording import (
    EXCEPT,
    EXTRAS,
    PLACE_COLUMN,
    SERVES,
    WE_SERVE,
    Standing,
    is_a_name,
    is_a_place,
    of_clause,
    of_heading,
    of_label,
    signal_in,
    strongest,
    without_codes,
)
from dryline.formats.knowledge.documents import NUMBERED
from dryline.formats.knowledge.passages import (
    ADDRESS,
    SENTENCE_END,
    ZIP_WORDS,
    Passage,
    column_name,
    has_letters,
    is_under_an_area,
    lists_people,
)
from dryline.model import knowledge
from dryline.model.locale import Locale
from dryline.model.values import mentions, words_of

_WIDEST_RANGE = 1_000
_UNCLEAR = "It is not clear whether you serve this ZIP code. Write only “served” or “not served” beside it."
_SERVED_COLUMN = (
    r"do we (go|cover|service)|vamos|atendemos|served?|serviced|serviceable|covered|active|status|^(ok|go)$"
    r"|in (service )?area"
)
_NOTE_COLUMN = r"notes?|comments?|remarks?|details|restrictions?|notas?|comentarios?|observaciones"
_ROUTE_COLUMN = r"days?|d[ií]as?|time|start|eta|tech\w*|drivers?|routes?|teams?|crews?|equipo|communities"
_YES = re.compile(r"(yes|y|x|true|1|ok|s[ií]|active|served|serviced|covered|in area|)")
_NO = re.compile(r"(no|n|not|not any ?more|no longer|ya no|false|0|inactive|paused|excluded|out|outside)")
_COUNT = re.compile(r"\d+\+? (?:happy |local )?(?:customers|clients|homes|homeowners|households|families|people)\b")
_LABEL = re.compile(r"(?i)^(?:[^.!?]{1,80}|.{0,120}:|.{0,80}\b(?:following|these|below)\b.{0,40})$")
_STATE = re.compile(r", (?:[A-Z]{2}|[A-Z][a-z]+(?: [A-Z][a-z]+)?),? \d{5}")
_MOST_LABELS = 8
_MOST_DETAIL_WORDS = 4
_CLAUSE = re.compile(rf"(?i)\b(?=(?:but|{EXCEPT})\b|not \d)")


@dataclass(frozen=True)
class Area:
    served: list[str]
    excluded: list[str]
    unclear: list[str]
    files: dict[str, list[str]]
    """The served codes, by the file that has them."""


def read_area(passages: Sequence[Passage], locale: Locale) -> tuple[Area, list[Passage]]:
    """The area, and the passages again, with a doubt on each unclear row or sentence.

    A ZIP that is excluded or unclear in one place is so wherever else it stands. So whatever names a served one is
    read as part of the area too.
    """
    area, reviewed = _read(passages, locale)
    served = {*area.served}
    widened = [
        each._replace(also=(*each.also, "zips")) if _names_one_elsewhere(each, served, locale) else each
        for each in passages
    ]
    return (area, reviewed) if all(map(is_, widened, passages)) else _read(widened, locale)


def _names_one_elsewhere(passage: Passage, codes: set[str], locale: Locale) -> bool:
    """Outside the area's own passages, and not in an address."""
    if not codes or passage.is_in("zips") or codes.isdisjoint(knowledge.zips(passage.text, locale)):
        return False
    naming = (each for each in passage.parts() if not codes.isdisjoint(knowledge.zips(each, locale)))
    is_an_address = all(mentions(each, ADDRESS) or _STATE.search(each) for each in naming)
    return not (is_an_address or lists_people(" ; ".join(passage.cells)))


def _read(passages: Sequence[Passage], locale: Locale) -> tuple[Area, list[Passage]]:
    codes: dict[Standing, set[str]] = defaultdict(set)
    by_file: dict[str, set[str]] = defaultdict(set)
    reviewed = []
    for passage, lead in _with_leads(passages, locale):
        if passage.doubt:
            codes["unclear"].update(knowledge.zips(passage.text, locale))
        if passage.doubt or not passage.is_in("zips"):
            reviewed.append(passage)
            continue
        plain = []
        for text in passage.parts():
            part = passage if text == passage.text else passage._replace(text=text)
            found = list(_standings(part, lead, locale))
            is_unclear = any(standing == "unclear" for standing, _ in found)
            for standing, named in found:
                codes["unclear" if is_unclear and standing == "served" else standing].update(named)
                by_file[passage.file].update(named)
            if is_unclear:
                reviewed.append(part._replace(doubt=_UNCLEAR))
            else:
                plain.append(text)
        if plain:
            text = " ".join(plain)
            reviewed.append(passage if text == passage.text else passage._replace(text=text))
    excluded, unclear = codes["excluded"], codes["unclear"]
    served = codes["served"] - excluded - unclear
    files = {file: sorted(within) for file, named in by_file.items() if (within := named & served)}
    return Area(sorted(served), sorted(excluded), sorted(unclear - excluded), files), reviewed


def _with_leads(passages: Sequence[Passage], locale: Locale) -> Iterator[tuple[Passage, Standing | None]]:
    """Each passage, with what a plain line above it, such as "Not covered", says of the ZIPs that follow."""
    lead: Standing | None = None
    has_listed = is_by_name = False
    labels: deque[str] = deque(maxlen=_MOST_LABELS)
    for before, passage in pairwise([*passages[:1], *passages]):
        if passage.is_heading or passage.file != before.file:
            lead = None
            labels.clear()
            has_listed &= passage.file == before.file
        if passage.is_in("zips") and knowledge.zips(passage.text, locale):
            said = next(filter(None, map(of_label, reversed(labels))), None)
            is_headed = before.is_heading and not any(map(column_name, passage.cells))
            above = labels or (passage.under[-1:] if is_headed else ())
            if not has_listed:
                is_by_name = bool(above) and not of_label(above[-1]) and is_a_place(above[-1], may_be_a_name=True)
            # A second list, under words that are neither "served" nor a place, may be of those that are not.
            is_known = (of_label(each) or is_a_place(each, may_be_a_name=is_by_name) for each in above)
            is_strange = has_listed and not said and not all(is_known)
            lead = None if mentions(_own_words(passage), WE_SERVE) else "unclear" if is_strange else said or lead
            labels.clear()
            has_listed = True
        elif not passage.is_heading and len(passage.cells) < 2:
            text = NUMBERED.sub("", _own_words(passage))
            labels += filter(_LABEL.search, [text])
        yield passage, lead


def _own_words(passage: Passage) -> str:
    """A row's text without the names of its columns."""
    return " ".join(passage.cells.values()) or passage.text


def _standings(passage: Passage, lead: Standing | None, locale: Locale) -> Iterator[tuple[Standing, list[str]]]:
    """Each list of ZIPs in a row or a sentence, and how it stands."""
    above = strongest(*map(of_heading, (passage.file, *passage.under)))
    above = "unclear" if (above, lead) == ("excluded", "served") else strongest(above, lead or "served")
    lists = [key for key in passage.cells if mentions(key, ZIP_WORDS)]
    lists = lists or [key for key, cell in passage.cells.items() if _is_a_list(key, cell, locale)]
    if lists:
        row = _of_row(passage, lists)
        stretches = [
            (clause, strongest(row, of_heading(key)))
            for key in lists
            for clause in _clauses(passage.cells[key], locale)
        ]
    else:
        text = _COUNT.sub(" ", _own_words(passage))
        stretches = [(each, "served") for part in SENTENCE_END.split(text) for each in _clauses(part, locale)]
    for clause, around in stretches:
        try:
            named = list(_with_ranges(clause, passage.file, locale))
        except BadInput:
            if passage.block == "zips":
                raise
            yield "unclear", []  # Among other text, it may be no range of ZIPs at all.
            continue
        own = of_clause(clause) if named else None
        # Outside a list of the area, "Licence 48213" is no town and its ZIP.
        is_aside = passage.block != "zips" and not mentions(" ".join([*passage.under[-1:], *lists, clause]), SERVES)
        is_aside = is_aside and not is_under_an_area(passage)
        if is_aside and own == "served" and passage.block != "services":
            yield "excluded" if above == "excluded" else "unclear", named
        elif own and not (is_aside and own == "served"):
            is_contradicted = above == "excluded" and own == "served" and mentions(clause, WE_SERVE)
            yield "unclear" if is_contradicted else strongest(above, around, own), named


def _is_a_list(key: str, cell: str, locale: Locale) -> bool:
    """Codes alone, or with words beside them in a column whose heading says how they stand."""
    is_headed = of_label(column_name(key)) or mentions(key, r"^we \w+ (in|to)$")
    has_codes = bool(knowledge.zips(cell.replace("-", " "), locale))
    return has_codes and bool(is_headed or not has_letters(without_codes(cell)))


def _clauses(sentence: str, locale: Locale) -> list[str]:
    """A sentence, split where it turns from some ZIPs to others."""
    clauses: list[list[str]] = []
    for each in _CLAUSE.split(sentence):
        if clauses and not knowledge.zips(each, locale):
            clauses[-1].append(each)
        else:
            clauses.append([each])
    return ["".join(each) for each in clauses]


def _of_row(passage: Passage, lists: list[str]) -> Standing:
    """What the rest of a row says of its ZIPs."""
    if any(_asks_if_served(column) and of_heading(column) == "served" for column in passage.blanks):
        return "unclear"
    others = [(column_name(key), cell) for key, cell in passage.cells.items() if key not in lists]
    # With no header, the first words are the town's name and any more are a note.
    unnamed = [at for at, (column, cell) in enumerate(others) if not column and len(cell) > 2 and has_letters(cell)]
    for at in unnamed[1:]:
        others[at] = ("Notes", others[at][1])
    is_affirmed = any(_asks_if_served(column) and _YES.fullmatch(words_of(cell)) for column, cell in others)
    answers = [words_of(cell) for column, cell in others if column and not mentions(column, EXTRAS)]
    # Such as "No" under both "Light duty" and "Heavy duty".
    says_only_no = bool({"no", "n"} & {*answers}) and not any(each and _YES.fullmatch(each) for each in answers)
    standings = (_of_cell(column, cell, is_affirmed=is_affirmed) for column, cell in others)
    return strongest("unclear" if says_only_no else "served", *standings)


def _asks_if_served(column: str) -> bool:
    return mentions(column, _SERVED_COLUMN) and not mentions(column, "towns?|city|cities|by|since|days?|areas")


def _of_cell(column: str, cell: str, *, is_affirmed: bool) -> Standing:
    words, is_verdict = words_of(cell), _asks_if_served(column)
    if is_verdict and of_heading(column) != "served":  # A column of "Not served".
        return "served" if words in ("no", "n", "false", "0") else "excluded" if _YES.fullmatch(words) else "unclear"
    is_note = is_verdict or mentions(column, _NOTE_COLUMN)
    if _NO.fullmatch(words):
        return "excluded" if is_verdict else "unclear" if (is_note or not column) and words != "0" else "served"
    if is_note and not words:
        return "served" if cell in ("✓", "✔", "✅") or (cell == "-" and not is_verdict) else "unclear"
    if signal := signal_in(cell):
        return signal
    if is_affirmed or _YES.fullmatch(words) or not (is_verdict or has_letters(cell)):
        return "served"
    is_a_detail = (
        "?" not in column and mentions(column, f"{EXTRAS}|{_ROUTE_COLUMN}") and len(words.split()) <= _MOST_DETAIL_WORDS
    )
    is_harmless = (is_a_name(cell) or mentions(column, PLACE_COLUMN) or is_a_detail) and of_heading(column) == "served"
    return "served" if is_harmless and not is_note else "unclear"


def _with_ranges(text: str, file: str, locale: Locale) -> Iterator[str]:
    if digits := knowledge.zip_digits(locale):
        span = re.compile(
            rf"\b(\d{{{digits}}}) ?(?:[-\u2013\u2014]|to|through|thru|al?|hasta(?: el)?) ?(\d{{{digits}}})\b"
        )
        for first, last in span.findall(text):
            if not 0 <= int(last) - int(first) <= _WIDEST_RANGE:
                raise BadInput(f"{file}: {first} to {last} must run upwards, over at most {_WIDEST_RANGE:,} codes")
            yield from (f"{code:0{digits}}" for code in range(int(first), int(last) + 1))
        text = span.sub(",", text)
    yield from knowledge.zips(re.sub(r"(?<=\d) (?=\d{4})", ",", text) if digits else text, locale)
