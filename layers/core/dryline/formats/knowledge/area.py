"""The service area. A ZIP is served, or not served, only where that is plain. Any other wording is left to a person."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import Literal

from dryline.errors import BadInput
from dryline.formats.knowledge.passages import (
    SENTENCE_END,
    ZIP_WORDS,
    Passage,
    column_name,
    has_letters,
    is_under_an_area,
)
from dryline.model import knowledge
from dryline.model.locale import Locale
from dryline.model.values import mentions, words_of

type Standing = Literal["served", "excluded", "unclear"]

_WIDEST_RANGE = 1_000
_UNCLEAR = "It is not clear whether you serve this ZIP code. Write only “served” or “not served” beside it."
_SERVED_COLUMN = (
    r"do we (go|cover|service)|vamos|atendemos|served?|serviced|serviceable|covered|active|status|in (service )?area"
)
_NOTE_COLUMN = r"notes?|comments?|remarks?|details|restrictions?|notas?|comentarios?|observaciones"
_PLACE_COLUMN = r"towns?|city|county|state|area|zone|region|neighbou?rhood|name|ciudad"
_YES = re.compile(r"(yes|y|x|true|1|ok|s[ií]|active|served|serviced|covered|in area|)")
_NO = re.compile(r"(no|n|not|false|0|inactive|paused|excluded|out|outside)")
_SERVES = (
    rf"{ZIP_WORDS}|serv(e[sd]?|ing)|we service|service area|cover(s|ed|age)?|we (also )?(go|come|travel|work)"
    r"|atendemos|servimos|cubrimos|vamos|trabajamos"
)
_WE_SERVE = r"we (also )?(serve|cover|service)"
_REFUSES = (
    r"(not|no|never|don t|doesn t|cannot|can t|won t|tampoco) (\w+ ){0,2}?"
    r"(serv(e|ed|ing|iced)|cover(ed|age)?|go|travel|work|atendemos|servimos|cubrimos|vamos)"
    r"|(not|no|don t|longer) servic\w+|not in (the |our )?(service )?area|^(but )?(not|except)( for| in)?$"
    rf"|except( for| in)?( {ZIP_WORDS.replace('|', '| ')})?$"
    r"|we (do not|don t|never) \w+ (in|to)$|fuera de( la)? (zona|[aá]rea)"
    r"|exclud\w+|exclusions?|unserved|(outside|out) (of )?(the |our )?(service )?area|^outside$"
)
# Words that may take a ZIP out of the area, or may not.
_WARY = (
    r"no|not|never|\w+n t|cannot|except\w*|outside|unless|until|if|maybe|might|ask|anymore|used to|former(ly)?"
    r"|stop(ped)?|dropped|removed|closed|discontinued|suspended|paused|inactive|avoid|pending|soon|tbd|plan to"
    r"|competitors?|send them|refer\w*|elsewhere"
    r"|(may|will) (\w+ )?(serve|cover|go|add)|far|beyond|lejos|nunca|fuera|salvo|sin|pas|nicht|keine?"
)
_DAY = r"((mon|tues|wednes|thurs|fri|satur|sun|week|holi)days?|weekends?|nights?|evenings?|mornings?|after hours)"
_DAYS = rf"{_DAY}( (and |or |to |through )?{_DAY}){{0,9}}"
# When a ZIP is served, and at what price, says that it is served.
_CONDITION = re.compile(
    rf"\b(?:(except|excluding|not|no|closed|only)( service)?( on| at)? {_DAYS}( service| calls)?|{_DAYS} only"
    r"|(with )?no (\w+ ){0,2}(fees?|charges?|surcharges?))\b"
)
_SURCHARGE = r"add|adds|plus|extra|surcharge|fees?|charges?|minimum"
_PARTLY = rf"{_DAY}|unless|if|after|before|north|south|east|west"
_COUNT = re.compile(r"\d+\+? (?:happy |local )?(?:customers|clients|homes|homeowners|households|families|people)\b")
_LABEL = re.compile(r"(?i)^(?:[^.!?]{1,80}|.{0,120}:|.{0,80}\b(?:following|these|below)\b.{0,40})$")
_NUMBER = re.compile(r"^\d{1,2}[.)] ")
_IN_NO_NAME = r"we|us|our|them|for|too|only|other|others|rest"
_MOST_LABELS = 8
# "No" under one of these takes nothing away from a ZIP.
_EXTRAS = rf"{_SURCHARGE}|{_DAY}|permits?|tolls?|tax\w*|priority|same day|emergenc\w+|rural|remote"
_CLAUSE = re.compile(r"(?i)\b(?=but\b|except\b|excluding\b|not \d)")


@dataclass(frozen=True)
class Area:
    served: list[str]
    excluded: list[str]
    unclear: list[str]


def read_area(passages: Sequence[Passage], locale: Locale) -> tuple[Area, list[Passage]]:
    """The area, and the passages again, with a doubt on each unclear row or sentence.

    A ZIP that is excluded or unclear in one place is so wherever else it stands.
    """
    codes: dict[Standing, set[str]] = defaultdict(set)
    reviewed = []
    for passage, lead in _with_leads(passages, locale):
        if passage.doubt:
            codes["unclear"].update(knowledge.zips(passage.text, locale))
        if passage.doubt or not passage.is_in("zips"):
            reviewed.append(passage)
            continue
        plain = []
        for text in [passage.text] if passage.cells else SENTENCE_END.split(passage.text):
            part = replace(passage, text=text)
            found = list(_standings(part, lead, locale))
            is_unclear = any(standing == "unclear" for standing, _ in found)
            for standing, named in found:
                codes["unclear" if is_unclear and standing == "served" else standing].update(named)
            if is_unclear:
                reviewed.append(replace(part, doubt=_UNCLEAR))
            else:
                plain.append(text)
        if plain:
            reviewed.append(replace(passage, text=" ".join(plain)))
    excluded, unclear = codes["excluded"], codes["unclear"]
    return Area(sorted(codes["served"] - excluded - unclear), sorted(excluded), sorted(unclear - excluded)), reviewed


def _with_leads(passages: Sequence[Passage], locale: Locale) -> Iterator[tuple[Passage, Standing | None]]:
    """Each passage, with what a plain line above it, such as "Not covered", says of the ZIPs that follow."""
    lead: Standing | None = None
    has_listed = False
    labels: deque[str] = deque(maxlen=_MOST_LABELS)
    for before, passage in pairwise([*passages[:1], *passages]):
        if passage.is_heading or passage.file != before.file:
            lead = None
            labels.clear()
            has_listed &= passage.file == before.file
        if passage.is_in("zips") and knowledge.zips(passage.text, locale):
            said = next(filter(None, map(_of_label, reversed(labels))), None)
            above = [*labels] or [*passage.under[-1:]] * (
                before.is_heading and not any(map(column_name, passage.cells))
            )
            # A second list, under words that are neither "served" nor a place, may be of those that are not.
            is_strange = has_listed and not said and not all(_of_label(each) or _is_a_place(each) for each in above)
            lead = None if mentions(passage.text, _WE_SERVE) else "unclear" if is_strange else said or lead
            labels.clear()
            has_listed = True
        elif not passage.is_heading and not passage.cells and _LABEL.search(text := _NUMBER.sub("", passage.text)):
            labels.append(text)
        yield passage, lead


def _of_label(label: str) -> Standing | None:
    """None for a line that says nothing of the area, such as a town's name."""
    signal = _signal(label)
    return signal if signal != "served" and signal else "served" if mentions(label, _SERVES) else None


def _is_a_place(label: str) -> bool:
    return mentions(label, _PLACE_COLUMN) or (_is_a_name(label) and not mentions(label, _IN_NO_NAME))


def _standings(passage: Passage, lead: Standing | None, locale: Locale) -> Iterator[tuple[Standing, list[str]]]:
    """Each list of ZIPs in a row or a sentence, and how it stands."""
    above = _strongest(*map(_of_heading, (passage.file, *passage.under)))
    above = "unclear" if (above, lead) == ("excluded", "served") else _strongest(above, lead or "served")
    lists = [key for key in passage.cells if mentions(key, ZIP_WORDS)]
    lists = lists or [key for key, cell in passage.cells.items() if _is_a_list(key, cell, locale)]
    if lists:
        row = _of_row(passage, lists)
        stretches = [
            (clause, _strongest(row, _of_heading(key)))
            for key in lists
            for clause in _clauses(passage.cells[key], locale)
        ]
    else:
        text = _COUNT.sub(" ", " ".join(passage.cells.values()) or passage.text)
        stretches = [(each, "served") for part in SENTENCE_END.split(text) for each in _clauses(part, locale)]
    for clause, around in stretches:
        try:
            named = list(_with_ranges(clause, passage.file, locale))
        except BadInput:
            if passage.block == "zips":
                raise
            yield "unclear", []  # Among other text, it may be no range of ZIPs at all.
            continue
        own = _of_clause(clause) if named else None
        # Outside a list of the area, "Licence 48213" is no town and its ZIP.
        is_aside = passage.block != "zips" and not mentions(" ".join([*passage.under[-1:], *lists, clause]), _SERVES)
        is_aside = is_aside and not is_under_an_area(passage)
        if is_aside and own == "served" and passage.block != "services":
            yield "excluded" if above == "excluded" else "unclear", named
        elif own and not (is_aside and own == "served"):
            is_contradicted = above == "excluded" and own == "served" and mentions(clause, _WE_SERVE)
            yield "unclear" if is_contradicted else _strongest(above, around, own), named


def _strongest(*standings: Standing) -> Standing:
    return "excluded" if "excluded" in standings else "unclear" if "unclear" in standings else "served"


def _is_a_list(key: str, cell: str, locale: Locale) -> bool:
    """Codes alone, or with words beside them in a column whose heading says how they stand."""
    is_headed = _of_label(column_name(key)) or mentions(key, r"^we \w+ (in|to)$")
    return bool(knowledge.zips(cell.replace("-", " "), locale)) and bool(is_headed or not has_letters(_wording(cell)))


def _clauses(sentence: str, locale: Locale) -> list[str]:
    """A sentence, split where it turns from some ZIPs to others."""
    clauses: list[list[str]] = []
    for each in _CLAUSE.split(sentence):
        if clauses and not knowledge.zips(each, locale):
            clauses[-1].append(each)
        else:
            clauses.append([each])
    return ["".join(each) for each in clauses]


def _wording(text: str) -> str:
    """The words of a text, without its codes and what joins them."""
    return " ".join(re.sub(r"\b(?:\w*\d\w*|and|or|to(?= \d)|through|thru|y)\b", " ", words_of(text)).split())


def _signal(text: str) -> Standing | None:
    """What a text's own words say of serving: a refusal, a warning, a condition, or nothing."""
    words = words_of(text)
    if mentions(words, rf"(closed|not|no|except)( service| on)? {_DAY} (to|through) {_DAY}"):
        return "unclear"  # That may be the whole week.
    rest = _CONDITION.sub(" ", words)
    if knowledge.amounts(text) and (mentions(rest, _SURCHARGE) or "+" in text):
        rest = re.sub(r"\b(?:outside|if)\b", "", rest) + " surcharge"
    if mentions(_wording(rest), _REFUSES):
        # "We do not go there on Sundays" refuses less than the whole ZIP.
        return "unclear" if mentions(words, _PARTLY) else "excluded"
    if mentions(rest, _WARY):
        return "unclear"
    return "served" if rest != words else None


@lru_cache(maxsize=256)
def _of_heading(heading: str) -> Standing:
    return _signal(heading) or "served"


def _of_clause(clause: str) -> Standing | None:
    """None for the business's own address."""
    if question := re.search(r"\d[^?\d]*\?(.*)", clause):
        return (_signal(question[1]) or "served") if mentions(question[1], "^(a )?yes") else "unclear"
    if mentions(clause, r"^(but not|not|except|excluding)") and not mentions(clause, _PARTLY):
        return "excluded"
    signal = _signal(clause)
    if signal == "excluded":
        between_codes = re.sub(r"^\D*|\D*$", "", clause)
        says_both = mentions(clause, _WE_SERVE) or _signal(between_codes) == "excluded"
        return "unclear" if says_both else "excluded"
    if signal:
        return signal
    if mentions(clause, "office|located|address|mail|box") and not mentions(clause, "serves?|covers?"):
        return None
    if mentions(clause, _SERVES):
        return "served"
    return "served" if _is_a_name(clause) else "unclear"


def _is_a_name(text: str) -> bool:
    """Whether a text has only capitalised words, as the names of towns have."""
    words = re.findall(r"(?<![\w'’])[^\W\d_]+\b", text)
    return all(word[0].isupper() or word in ("and", "or", "to", "through", "thru", "of", "the", "y") for word in words)


def _of_row(passage: Passage, lists: list[str]) -> Standing:
    """What the rest of a row says of its ZIPs."""
    if any(_asks_if_served(column) and _of_heading(column) == "served" for column in passage.blanks):
        return "unclear"
    others = [(column_name(key), cell) for key, cell in passage.cells.items() if key not in lists]
    # With no header, the first words are the town's name and any more are a note.
    unnamed = [at for at, (column, cell) in enumerate(others) if not column and len(cell) > 2 and has_letters(cell)]
    for at in unnamed[1:]:
        others[at] = ("Notes", others[at][1])
    is_affirmed = any(_asks_if_served(column) and _YES.fullmatch(words_of(cell)) for column, cell in others)
    answers = [words_of(cell) for column, cell in others if column and not mentions(column, _EXTRAS)]
    # Such as "No" under both "Light duty" and "Heavy duty".
    says_only_no = bool({"no", "n"} & {*answers}) and not any(each and _YES.fullmatch(each) for each in answers)
    standings = (_of_cell(column, cell, is_affirmed=is_affirmed) for column, cell in others)
    return _strongest("unclear" if says_only_no else "served", *standings)


def _asks_if_served(column: str) -> bool:
    return mentions(column, _SERVED_COLUMN) and not mentions(column, "towns?|city|cities|by|since|days?|areas")


def _of_cell(column: str, cell: str, *, is_affirmed: bool) -> Standing:
    words, is_verdict = words_of(cell), _asks_if_served(column)
    if is_verdict and _of_heading(column) != "served":  # A column of "Not served".
        return "served" if words in ("no", "n", "false", "0") else "excluded" if _YES.fullmatch(words) else "unclear"
    is_note = is_verdict or mentions(column, _NOTE_COLUMN)
    if _NO.fullmatch(words):
        return "excluded" if is_verdict else "unclear" if (is_note or not column) and words != "0" else "served"
    if is_note and not words:
        return "served" if cell in ("✓", "✔", "✅") or (cell == "-" and not is_verdict) else "unclear"
    if signal := _signal(cell):
        return signal
    if is_affirmed or _YES.fullmatch(words) or not (is_verdict or has_letters(cell)):
        return "served"
    return "served" if not is_note and (_is_a_name(cell) or mentions(column, _PLACE_COLUMN)) else "unclear"


def _with_ranges(text: str, file: str, locale: Locale) -> Iterator[str]:
    if digits := knowledge.zip_digits(locale):
        span = re.compile(rf"\b(\d{{{digits}}}) ?(?:[-\u2013\u2014]|to|through|thru) ?(\d{{{digits}}})\b")
        for first, last in span.findall(text):
            if not 0 <= int(last) - int(first) <= _WIDEST_RANGE:
                raise BadInput(f"{file}: {first} to {last} must run upwards, over at most {_WIDEST_RANGE:,} codes")
            yield from (f"{code:0{digits}}" for code in range(int(first), int(last) + 1))
        text = span.sub(",", text)
    yield from knowledge.zips(re.sub(r"(?<=\d) (?=\d{4})", ",", text) if digits else text, locale)
