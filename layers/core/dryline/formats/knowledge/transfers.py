"""The reasons to transfer a call, each with its number."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from dryline.formats.knowledge.passages import (
    SENDS_WITH_NO_REASON,
    SENTENCE_END,
    TRIMMED,
    Passage,
    block_named,
    column_name,
    has_letters,
    is_a_total,
    name_in,
)
from dryline.model import knowledge
from dryline.model.knowledge import TransferReason
from dryline.model.locale import Locale
from dryline.model.values import mentions, words_of

_FORBIDS = (
    r"(never|not|no|nunca|cannot|\w+n t) (be |ever |to |get )?(transfer\w*|transfier\w+|escalat\w+|forward\w*)"
    r"|(never|not|nunca|don t) (be put through"
    r"|(pass|pasar|route|connect|put|send) (\w+ )?(call\w*|them|llamadas|every\w+))"
    r"|transfer no$|^transfer no [a-z]+"
)
_FORBIDS_IT = rf"(?:{_FORBIDS}) (\w+ ){{0,3}}(it|there|him|her|(that|this) (number|line))"
_FILLER = re.compile(r"\b(?:phone|number|tel|line|no|call|dial|transfer|to|at|on|or|and|\d+)\b")
_NOT_A_TARGET = (
    r"fax|(not|never|\w+n t) (give|share|dial|use)|used to|no longer|disconnected|(old|former) (number|line)"
    r"|stop \w+ing (\w+ )?calls|no (se )?(da|dar|use|usar)"
)
_FORMER_NUMBER = (
    r"(was|formerly|previously|instead of) tel|(our|the) (old|former|previous) (\w+ ){0,3}tel"
    r"|tel (was|is|has been) (\w+ )?(cancel\w+|retired|dead|closed|gone)"
)
_REFERS = (
    r"give (them|callers?|the (caller|customer))|(needs?|has|have|them) (to )?call"
    r"|refer (them|callers?|to)|(private|personal) (cell|line|number)"
    r"|tell (them|callers?) to (?!hold|wait|stay)(\w+ ){0,6}call|que (llamen?|manden?)"
    r"|(celular|n[uú]mero) (personal|privado)"
    r"|(if|when) we need|our (\w+ )?(supplier|vendor)"
)
_TRANSFERS = r"transfer\w*|escalat\w+"
_NO_TARGET_COLUMN = r"fax|private|personal|home"
_KEEPS_THE_CALL = r"take (a )?messages?|voice ?mail|hang up|decline|tomar (un )?(mensaje|recado)"
_PHONE = "\N{BLACK TELEPHONE}"
# A bare x is an extension only after a phone number, and not in "model X200".
_EXTENSION = re.compile(
    rf"(?:{_PHONE}[ ,(\u2013-]{{0,4}}(?:x ?|#|,,|(?:then )?(?:press|option) )"
    r"|[(\u2013]? ?\bext(?:ensi[oó]n|n)?[.:]? ?#?)(\d{1,6}(?: or \d{1,6}){0,5})\b\)?",
    re.IGNORECASE,
)
_LEADS_TO_A_NUMBER = re.compile(rf"\( ?{_PHONE} ?\)|(?:,| at| on| al)? ?{_PHONE}")
_SAME_NUMBER = r"same (as above|number)|ditto|mismo n[uú]mero"
_COURTESY = r"^(please|thanks?|por favor|gracias)"
_FORMER_EXTENSION = re.compile(r"(?i)\b(?:instead of|not|was|formerly) (?:ext\w*\.? ?|x)\d+")
_GOES_ON = r"^(or|otherwise|then|else|after|at night|on \w+(days?|ends?)|backup|failing)|(no|not|t) (one )?answers?"
_PART_OF_A_NUMBER = re.compile(rf"{_PHONE}/\d|\b8\d\d-[A-Z]{{3}}|(?<![\d$-])\d{{3}}-\d{{4}}\W*$")
_WRITE_IT_OUT = "It has part of a phone number, or one in letters. Write each number in full, in digits."
_MAY_BE_NO_RULE = "It has a phone number, and it is not clear that calls should be sent there."
_MOST_NUMBERS = 10
_TWO_NUMBERS = "It has more than one phone number, and does not say when to use each."
_NO_REASON = "It has a phone number, and does not say which calls go there."
_BOTH_WAYS = "It has a number to transfer to, and also says not to transfer."


def read_transfers(passages: Sequence[Passage], locale: Locale) -> tuple[list[TransferReason], list[Passage]]:
    """The reasons, and the passages again, with a doubt on each that does not say plainly where a call goes."""
    reasons: list[TransferReason] = []
    reviewed = []
    with_columns = {each.file for each in passages if any(map(column_name, each.cells))}
    for passage in (rule for each in passages for rule in _rules_of(each, locale)):
        # Such as "Exported on Monday", on a sheet beside the table.
        is_a_remark = passage.file in with_columns and [*map(column_name, passage.cells)] == [""]
        is_a_remark = is_a_remark and not knowledge.phones(passage.text, locale)
        is_rule = passage.is_in("transfers") and not (passage.is_heading or passage.doubt or is_a_remark)
        found, doubt = _reasons_in(passage, locale) if is_rule else ([], "")
        extension = _extension(passage, locale) if len(found) == 1 else ""  # With two, each has the whole wording.
        if len(found) == 1 and not extension and any(map(str.isdigit, "".join(_extension_cells(passage, locale)))):
            found, doubt = [], _WRITE_IT_OUT
        reasons += [TransferReason(reason=why, number=to, extension=extension, file=passage.file) for why, to in found]
        reviewed.append(replace(passage, doubt=doubt) if doubt else passage)
    return reasons, reviewed


def _rules_of(passage: Passage, locale: Locale) -> list[Passage]:
    """A paragraph is several rules if each sentence has its own number and does not go on from the last."""
    if passage.cells or passage.doubt or passage.is_heading or not passage.is_in("transfers"):
        return [passage]
    sentences = SENTENCE_END.split(passage.text)
    stand_alone = (len(knowledge.phones(each, locale)) == 1 and not mentions(each, _GOES_ON) for each in sentences)
    return [replace(passage, text=each) for each in sentences] if len(sentences) > 1 and all(stand_alone) else [passage]


def _extension_cells(passage: Passage, locale: Locale) -> list[str]:
    named = (cell for name, cell in passage.cells.items() if mentions(name, "ext|extension"))
    return [cell for cell in named if not knowledge.phones(cell, locale)]


def _extension(passage: Passage, locale: Locale) -> str:
    cells = _extension_cells(passage, locale)
    column = (found[1] for cell in cells if (found := re.fullmatch(r"[xX#]? ?(\d{1,6})", cell)))
    text = _FORMER_EXTENSION.sub(" ", knowledge.without_phones(passage.text, locale, _PHONE))
    return " or ".join(sorted({*_EXTENSION.findall(text), *column}))


def _reasons_in(passage: Passage, locale: Locale) -> tuple[Sequence[tuple[str, str | None]], str]:
    """Each reason with its number, or else a doubt. A rule against transferring gives neither."""
    cells = {column: cell for column, cell in passage.cells.items() if not mentions(column, _NO_TARGET_COLUMN)}
    parts = [f"{column}: {cell}" for column, cell in cells.items()] or SENTENCE_END.split(passage.text)
    allowed = [each for each in parts if not mentions(each, _FORBIDS)]
    text = " ; ".join(cells.values()) or " ".join(allowed)
    numbers = knowledge.phones(text, locale)
    heading = passage.under[-1] if passage.under else ""
    if mentions(heading, _FORBIDS) or (cells and allowed != parts):
        return [], _BOTH_WAYS if numbers else ""
    with_numbers = [text] if cells else [each for each in allowed if knowledge.phones(each, locale)]
    if numbers and any(_may_be_no_target(each, text if cells else passage.text) for each in with_numbers):
        return [], _MAY_BE_NO_RULE
    if numbers and mentions(knowledge.without_phones(text, locale, " tel "), _FORMER_NUMBER):
        return [], _MAY_BE_NO_RULE
    points_elsewhere = not numbers and mentions(text, _SAME_NUMBER)
    if points_elsewhere or _PART_OF_A_NUMBER.search(knowledge.without_phones(text, locale, _PHONE)):
        return [], _WRITE_IT_OUT
    keeps_the_call = allowed != parts or any(mentions(cell, f"^(?:{_KEEPS_THE_CALL})") for cell in cells.values())
    keeps_the_call = keeps_the_call or (
        not cells and mentions(text, f"(?:{_KEEPS_THE_CALL})$|{_COURTESY}(?!.* (to|al|call|for|if|when))")
    )
    if keeps_the_call and not numbers and not mentions(text, _TRANSFERS):
        return [], ""  # "Never transfer sales calls. Take a message."
    reason = _without_numbers(name_in(cells, "reasons?|when|if|situation|trigger|motivo|handles") or text, locale)
    if is_a_total(reason):
        return [], ""
    if numbers and cells and mentions(next(iter(cells)), "^(weeks?( of)?|dates?|days?|semana)$"):
        return [], _NO_REASON  # A rota.
    if numbers and not _telling(reason) and not block_named(heading):
        reason = heading.strip(f"#{TRIMMED}")
    elif numbers and mentions(reason, SENDS_WITH_NO_REASON) and heading and block_named(heading) != "transfers":
        reason = f"{heading.strip(f'#{TRIMMED}')}: {reason}"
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


def _may_be_no_target(sentence: str, paragraph: str) -> bool:
    """Unless a number's own sentence says to transfer, any warning beside it may be about that number."""
    if mentions(sentence, _TRANSFERS):
        return mentions(sentence, _NOT_A_TARGET)
    forbids_it = mentions(paragraph, _FORBIDS_IT) or any(
        mentions(each, f"(?:{_FORBIDS})$") for each in SENTENCE_END.split(paragraph)
    )
    return forbids_it or mentions(paragraph, _NOT_A_TARGET) or mentions(sentence, _REFERS)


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
    rest = _EXTENSION.sub(_PHONE, knowledge.without_phones(text, locale, _PHONE))
    rest = _LEADS_TO_A_NUMBER.sub(" ", " ".join(rest.split()))
    return re.sub(r" (?=[,.](?: |$))", "", " ".join(rest.strip(TRIMMED).split()))
