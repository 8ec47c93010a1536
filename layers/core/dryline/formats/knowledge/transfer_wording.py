"""Whether a rule plainly sends calls to its phone number.

A number can be anything: a fax, a supplier's, one that callers dial themselves. So this knows the few ways to write a
rule, and takes nothing else for one.
"""

import re

from dryline.model.values import mentions, words_of

PHONE = "\N{BLACK TELEPHONE}"
SENDS = (
    r"transfer\w*|escalat\w+|(send|sent|forward|pass|route|connect|patch|hand|roll|ring)(e?[ds])? (\w+ ){0,5}to"
    r"|goes to|(\w{3,}s|should|can|must) (\w+ ){0,6}go to|put (\w+ ){0,2}(through|thru)"
    r"|p[aá]s(ar|e|a|ale|enle|amos) (la llamada|con|al?)|transfi[eé]r\w+|comun[ií](que|ca)\w* (con|al?)"
)
FORBIDS = (
    r"(never|not|no|nunca|cannot|\w+n t) (be |ever |to |get )?(transfer\w*|transfier\w+|escalat\w+|forward\w*)"
    r"|(never|not|nunca|don t) (be put through"
    r"|(pass|pasar|route|connect|put|send) (\w+ )?(call\w*|them|llamadas|every\w+))"
    r"|transfer no$|^transfer no (?!heat|cool|hot|water|power|a ?c\b|air\b|show)[a-z]+"
)
_FORBIDS_OTHER_CALLS = rf"(?:{FORBIDS}) (?!(\w+ ){{0,3}}(it|there|him|her|that|this)\b)\w+"
_NO_CALL = (
    r"texts?|fax\w*|facsimile|photos?|e?mail\w*|whats ?app|checks"
    r"|(payments?|forms) (can|may|must|should)|send (the |all )?(payments?|invoices|forms|documents|paperwork)"
)
_NO_TARGET = (
    r"fax|old|former|previous|personal|private|privado|main (line|number|phone)|suppliers?|vendors? (line|rep)"
    r"|our (\w+ )?vendor|staff (use|only)|we need|own use|acct|outbound"
)
_REFERS = r"give|tell (?!(them|callers?) to (hold|wait|stay))|refer|themselves|(needs?|has|have|them) to call|que \w+n"
_WITHDRAWS = (
    r"not|never|\w+n t|cannot|stop|no (longer|more|se|transfer\w*)|ya no|nunca|nadie"
    r"|was|were|era|used to|formerly|previously|instead of tel|disconnected|shut off$|cancell?ed|retired"
)
# A reason may say "no heat" or "was bitten". It ends where the instruction begins.
_REASON = re.compile(rf"(?i)^[^{PHONE}]*(?::|->|=>|→|\?| [-\u2013\u2014] )|^\W*(?:if|when|for|si|para)\b[^{PHONE}]*?,")
_LEADS_TO_A_TARGET = re.compile(
    rf"(?:^|[,:(>→=\u2013\u2014-]|\b[A-Z][\w.'’]{{0,30}}(?: at| on)?"
    rf"|(?i:(?:^\W*|, |\b(?:then|and|or|please) )(?:call|dial|try|page|llam\w+)|\bgo to)"
    rf"\b[^{PHONE}]{{0,80}})[ *]{{0,4}}{PHONE}"
)
_MOST_LABEL_WORDS = 6


def is_a_plain_rule(sentences: list[str], heading: str) -> bool:
    """The sentences have `PHONE` for each number. The others, or the heading, may take a number back."""
    # "Don't transfer sales calls" is a rule of its own, and "Don't transfer" is about this one.
    beside = (each for each in sentences if PHONE not in each and not mentions(each, _FORBIDS_OTHER_CALLS))
    is_taken_back = any(map(_has_a_warning, [heading, *beside]))
    return all(_is_plain(each, is_taken_back=is_taken_back) for each in sentences if PHONE in each)


def _is_plain(sentence: str, *, is_taken_back: bool) -> bool:
    instruction = _REASON.sub("", sentence, count=1)
    if _has_a_warning(instruction):
        return False
    if mentions(before := sentence.partition(PHONE)[0].rpartition("?")[2], SENDS):
        return not mentions(instruction.partition(PHONE)[0], _NO_CALL)
    reason = sentence.removesuffix(instruction)
    if is_taken_back or mentions(reason, _NO_TARGET) or mentions(before, "i|been"):
        return False
    if reason or (_is_short(sentence) and not mentions(sentence, "is|from")):
        return True
    return _is_short(sentence.rpartition(PHONE)[2]) and _LEADS_TO_A_TARGET.search(sentence) is not None


def is_a_plain_row(reason: str, others: list[str], title: str) -> bool:
    says_no = any(mentions(cell, "^(n$|no(?! (one )?(answer|pick)))") for cell in others)
    return not (says_no or mentions(reason, f"^(?:{_NO_TARGET})$|fax") or any(map(_has_a_warning, [title, *others])))


def warns_of_its_number(sentence: str) -> bool:
    """Such as a number that callers are to dial themselves, or one that is no longer in use."""
    return _has_a_warning(_REASON.sub("", sentence, count=1))


def is_a_plain_item(item: str) -> bool:
    """Of a list of reasons with no numbers. "Injury cases: we don't take these" is none."""
    return not (_REASON.search(item) and warns_of_its_number(item))


def speaks_of_sending(text: str) -> bool:
    return mentions(text, SENDS) and not mentions(text, _NO_CALL)


def _is_short(text: str) -> bool:
    return len(words_of(text).split()) <= _MOST_LABEL_WORDS


def _has_a_warning(text: str) -> bool:
    return mentions(text.replace(PHONE, " tel "), f"{_WITHDRAWS}|{_REFERS}|{_NO_TARGET}")
