"""The reasons to transfer a call, each with its number."""

import re
from collections.abc import Sequence
from itertools import pairwise

from dryline.formats.knowledge.passages import (
    SENDS_WITH_NO_REASON,
    SENTENCE_END,
    TRIMMED,
    Passage,
    as_a_name,
    block_named,
    column_name,
    has_letters,
    is_a_total,
    name_in,
)
from dryline.formats.knowledge.transfer_disputes import disputes
from dryline.formats.knowledge.transfer_wording import (
    FORBIDS,
    PHONE,
    SENDS,
    is_a_plain_item,
    is_a_plain_row,
    is_a_plain_rule,
)
from dryline.model import knowledge
from dryline.model.knowledge import TransferReason
from dryline.model.locale import Locale
from dryline.model.values import mentions, words_of

_LISTED = re.compile(r"(?:[-*+•]|\d{1,2}[.)]) ")
_MOST_WORDS = 6
_FILLER = re.compile(r"\b(?:phone|number|tel|line|no|call|dial|transfer|to|at|on|or|and|\d+)\b")
_NO_TARGET_COLUMN = r"fax|private|personal|home"
_ASKS = r"^(ok|okay|can|may) (\w+ )?(transfer|send|put)"
_YES = r"^(yes|y|x|ok|s[ií]|always)"
_OF_OTHERS = r"company|vendors?|suppliers?|acct|their"
_KEEPS_THE_CALL = r"(take (a )?messages?|voice ?mail|hang up|decline|tomar (un )?(mensaje|recado))"
# A bare x is an extension only after a phone number, and not in "model X200".
_EXTENSION = re.compile(
    rf"(?:{PHONE}[ ,(\u2013-]{{0,4}}(?:x ?|#|,,|(?:then )?(?:press|option) )"
    r"|[(\u2013]? ?\bext(?:ensi[oó]n|n)?[.:]? ?#?)(\d{1,6}(?: or \d{1,6}){0,5})\b\)?",
    re.IGNORECASE,
)
_LEADS_TO_A_NUMBER = re.compile(rf"\( ?{PHONE} ?\)|(?:,| at| on| to| al)? ?{PHONE}")
_SAME_NUMBER = r"same (as above|number)|ditto|mismo n[uú]mero"
_FORMER_EXTENSION = re.compile(r"(?i)\b(?:instead of|not|was|formerly) (?:ext\w*\.? ?|x)\d+")
_GOES_ON = r"^(or|otherwise|then|else|after|at night|on \w+(days?|ends?)|backup|failing)|(no|not|t) (one )?answers?"
_PART_OF_A_NUMBER = re.compile(rf"{PHONE}/\d|\b8\d\d-[A-Z]{{3}}|(?<![\d$-])\d{{3}}-\d{{4}}\W*$")
_WRITE_IT_OUT = "It has part of a phone number, or one in letters. Write each number in full, in digits."
_POINTS_ELSEWHERE = "It points to another rule for its phone number. Write the number here too."
_MOST_NUMBERS = 10
_TWO_NUMBERS = "It has more than one phone number, and does not say when to use each."
_NO_REASON = "It has a phone number, and does not say which calls go there."
_BOTH_WAYS = "It has a number to transfer to, and also says not to transfer."


def read_transfers(passages: Sequence[Passage], locale: Locale) -> tuple[list[TransferReason], list[Passage]]:
    """The reasons, and the passages again, with a doubt on each that does not say plainly where a call goes."""
    reasons: list[tuple[int, TransferReason]] = []
    reviewed: list[Passage] = []
    with_numbers = {each.file for each in passages if each.is_in("transfers") and knowledge.phones(each.text, locale)}
    for passage in (rule for each in passages for rule in _rules_of(each, locale)):
        # Beside rules with numbers, a line such as "Exported on Monday" is no reason.
        is_a_remark = passage.file in with_numbers and len(passage.cells) < 2 and not _LISTED.match(passage.text)
        is_a_remark = is_a_remark and not (knowledge.phones(passage.text, locale) or mentions(passage.text, SENDS))
        is_rule = passage.is_in("transfers") and not (passage.is_heading or passage.doubt or is_a_remark)
        found, doubt = _reasons_in(passage, locale) if is_rule else ([], "")
        extension = _extension(passage, locale) if len(found) == 1 else ""  # With two, each has the whole wording.
        if len(found) == 1 and not extension and any(map(str.isdigit, "".join(_extension_cells(passage, locale)))):
            found, doubt = [], _WRITE_IT_OUT
        for why, to in found:
            reason = TransferReason(reason=why, number=to, extension=extension, file=passage.file, place=passage.place)
            reasons.append((len(reviewed), reason))
        listed = frozenset(to for _, to in found if to)
        reviewed.append(passage._replace(doubt=doubt, listed=listed) if doubt or listed else passage)
    for at, doubt in dict(disputes(reasons, reviewed)).items():
        reviewed[at] = reviewed[at]._replace(doubt=doubt)
    return [each for at, each in reasons if not reviewed[at].doubt], reviewed


def _rules_of(passage: Passage, locale: Locale) -> list[Passage]:
    """In a paragraph, each further sentence with a number begins a rule, unless it goes on from the last."""
    if passage.cells or passage.doubt or passage.is_heading or not passage.is_in("transfers"):
        return [passage]
    rules: list[list[str]] = [[]]
    has_number = False
    for sentence in passage.parts():
        if knowledge.phones(sentence, locale):
            if has_number and not mentions(sentence, _GOES_ON):
                rules.append([])
            has_number = True
        rules[-1].append(sentence)
    return [passage._replace(text=" ".join(each)) for each in rules] if len(rules) > 1 else [passage]


def _extension_cells(passage: Passage, locale: Locale) -> list[str]:
    named = (cell for name, cell in passage.cells.items() if mentions(name, "ext|extension"))
    return [cell for cell in named if not knowledge.phones(cell, locale)]


def _extension(passage: Passage, locale: Locale) -> str:
    cells = _extension_cells(passage, locale)
    column = (found[1] for cell in cells if (found := re.fullmatch(r"[xX#]? ?(\d{1,6})", cell)))
    text = _FORMER_EXTENSION.sub(" ", knowledge.without_phones(passage.text, locale, PHONE))
    return " or ".join(sorted({*_EXTENSION.findall(text), *column}))


def _reasons_in(passage: Passage, locale: Locale) -> tuple[Sequence[tuple[str, str | None]], str]:
    """Each reason with its number, or else a doubt. A rule against transferring gives neither."""
    cells = {column: cell for column, cell in passage.cells.items() if not mentions(column, _NO_TARGET_COLUMN)}
    parts = [f"{column}: {cell}" for column, cell in cells.items()] or SENTENCE_END.split(passage.text)
    allowed = [each for each in parts if not mentions(each, FORBIDS)]
    text = " ; ".join(cells.values()) or " ".join(allowed)
    numbers = knowledge.phones(text, locale)
    heading = passage.under[-1] if passage.under else ""
    if mentions(heading, FORBIDS) or (cells and allowed != parts):
        return [], _BOTH_WAYS if numbers else ""
    if not numbers and mentions(text, _SAME_NUMBER):
        return [], _POINTS_ELSEWHERE
    if _PART_OF_A_NUMBER.search(knowledge.without_phones(text, locale, PHONE)):
        return [], _WRITE_IT_OUT
    named = name_in(cells, "reasons?|when|if|situation|trigger|motivo|handles|for")
    if numbers and not _is_plain(passage, cells, named, locale):
        return [], ""
    if not numbers and not _is_a_bare_reason(passage, text, forbids=allowed != parts):
        return [], ""
    reason = _without_numbers(named or _worded(allowed, locale) or text, locale)
    if is_a_total(reason):
        return [], ""
    if numbers and cells and mentions(next(iter(cells)), "^(weeks?( of)?|dates?|days?|semana)$"):
        return [], _NO_REASON  # A rota.
    if numbers and not _telling(reason) and not block_named(heading):
        reason = as_a_name(heading)
    elif numbers and mentions(reason, SENDS_WITH_NO_REASON) and heading and block_named(heading) != "transfers":
        reason = f"{as_a_name(heading)}: {reason}"
    if not has_letters(reason):
        return [], _NO_REASON if numbers else ""
    if len(numbers) < 2:
        return [(reason, next(iter(numbers), None))], ""
    labels = _labels(cells, text, numbers) if len(numbers) <= _MOST_NUMBERS else {}
    if not labels:
        return [], _TWO_NUMBERS
    if cells:
        return [(f"{reason} ({label})", number) for number, label in labels.items()], ""
    return [(text.strip(TRIMMED), number) for number in numbers], ""


def _is_plain(passage: Passage, cells: dict[str, str], reason: str, locale: Locale) -> bool:
    heading = " ".join(passage.under[-1:])
    if len(passage.cells) > 1:
        is_unanswered = any(mentions(column, f"{_ASKS}|reasons?|calls") for column in passage.blanks)
        is_refused = any(mentions(column, _ASKS) and not mentions(cell, _YES) for column, cell in cells.items())
        if is_unanswered or is_refused or mentions(" ".join(cells), _OF_OTHERS):
            return False
        return is_a_plain_row(reason, [each for each in cells.values() if each != reason], heading)
    text = knowledge.without_phones(" ".join(cells.values()) or passage.text, locale, PHONE)
    return is_a_plain_rule(SENTENCE_END.split(_FORMER_EXTENSION.sub("", text)), heading)


def _is_a_bare_reason(passage: Passage, text: str, *, forbids: bool) -> bool:
    """With no number, a reason is an item of a list, or says to transfer. Any other sentence is a remark."""
    if mentions(text, f"{SENDS}|call the") and mentions(text, "to|if|when|for|through|al?|si|con|^transfer"):
        return True
    cells = passage.cells.values()
    if forbids or mentions(text, f"{_KEEPS_THE_CALL}$") or any(mentions(each, f"^{_KEEPS_THE_CALL}") for each in cells):
        return False
    is_short = text[-1:].isalpha() and len(text.split()) <= _MOST_WORDS and ":" not in text
    return bool(len(cells) > 1 or _LISTED.match(text) or is_short) and is_a_plain_item(text)


def _worded(sentences: list[str], locale: Locale) -> str:
    """The sentence with the number, if it gives the reason too."""
    own = [each for each in sentences if knowledge.phones(each, locale)]
    reason = _without_numbers(own[0], locale) if len(own) == 1 else ""
    needs_more = not _telling(reason) or mentions(reason, f"{SENDS_WITH_NO_REASON}|^(call|send) ")
    return "" if needs_more else own[0]


def _labels(cells: dict[str, str], text: str, numbers: dict[str, str]) -> dict[str, str]:
    """What tells each number from the others: its column, or else the words around it. Empty if nothing does."""
    columns = {
        number: next((key for key, cell in cells.items() if spelling in cell), "")
        for number, spelling in numbers.items()
    }
    if len(set(columns.values())) == len(numbers):
        labels = {
            number: f"{column_name(key)} {cells.get(key, '').replace(numbers[number], '')}".strip(TRIMMED)
            for number, key in columns.items()
        }
        return labels if len(set(map(_telling, labels.values()))) == len(numbers) else {}
    between = (text.partition(first)[2].partition(second)[0] for first, second in pairwise(numbers.values()))
    if not all(map(_telling, between)):
        return {}
    # Whether a word goes with the number before or after it would be a guess, so each is given the whole wording.
    return {number: cells.get(columns[number], text) for number in numbers}


def _telling(label: str) -> str:
    """The words of a label that say more than "phone number 2"."""
    return " ".join(_FILLER.sub(" ", words_of(label)).split())


def _without_numbers(text: str, locale: Locale) -> str:
    rest = _EXTENSION.sub(PHONE, knowledge.without_phones(text, locale, PHONE))
    rest = _LEADS_TO_A_NUMBER.sub(" ", " ".join(rest.split()))
    return re.sub(r" (?=[,.](?: |$))", "", " ".join(as_a_name(rest).split()))
