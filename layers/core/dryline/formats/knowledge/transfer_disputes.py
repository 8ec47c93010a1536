"""Files that send the same calls to different numbers, as an old set of rules and a new one do."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from dryline.formats.knowledge.passages import Passage
from dryline.formats.knowledge.rivals import name_rivals, no_file_has_all
from dryline.model.knowledge import TransferReason
from dryline.model.values import brief, mentions, words_of

_WHO_ANSWERS = re.compile(r"(?: to|[-=]>|[→:]) ?[A-Z][\w.'’]{0,30}(?: [A-Z][\w.'’]{0,30})?$")
_FILLER = re.compile(r"\b(?:transfer|send|an?|the|all|calls?|go|goes)\b")
_WHEN_OR_WHERE = r"hours|days?|daytime|\w*nights?|evenings?|week(day|end)s?|holidays?|branch|location|noche|sucursal"
_DISPUTED = (
    "The numbers disagree for “{}”: {}. Keep only the right one, or put each below a heading such as “After hours” "
    "or “Mesa branch”."
)


def disputes(reasons: Sequence[tuple[int, TransferReason]], passages: Sequence[Passage]) -> Iterator[tuple[int, str]]:
    """A doubt for the passage of each rule, given by its index, unless one file has all the numbers for its calls."""
    by_calls = defaultdict(list)
    for at, each in reasons:
        if each.number:
            by_calls[_calls(each.reason, passages[at].under)].append((at, each, each.number))
    for rivals in by_calls.values():
        if no_file_has_all((each.file, number) for _, each, number in rivals):
            where = name_rivals((number, each.where) for _, each, number in rivals)
            doubt = _DISPUTED.format(brief(rivals[0][1].reason, 80), where)
            yield from ((at, doubt) for at, *_ in rivals)


def _calls(reason: str, headings: Sequence[str]) -> tuple[str, ...]:
    """Which calls a rule is about, and when or where it holds."""
    about = " ".join(_FILLER.sub(" ", words_of(_WHO_ANSWERS.sub("", reason))).split()) or words_of(reason)
    return about, *(words_of(each) for each in headings if mentions(each, _WHEN_OR_WHERE))
