"""Files that send the same calls to different numbers, as an old set of rules and a new one do."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from dryline.formats.knowledge.passages import Passage
from dryline.model.knowledge import TransferReason
from dryline.model.values import brief, mentions, words_of

_WHO_ANSWERS = re.compile(r"(?: to|[-=]>|[→:]) ?[A-Z][\w.'’]{0,30}(?: [A-Z][\w.'’]{0,30})?$")
_FILLER = re.compile(r"\b(?:transfer|send|an?|the|all|calls?|go|goes)\b")
_WHEN_OR_WHERE = r"hours|days?|daytime|\w*nights?|evenings?|week(day|end)s?|holidays?|branch|location|noche|sucursal"
_MOST_RIVALS = 3
_DISPUTED = (
    "The numbers disagree for “{}”: {}. Keep only the right one, or put each below a heading such as “After hours” "
    "or “Mesa branch”."
)


def disputes(reasons: Sequence[tuple[int, TransferReason]], passages: Sequence[Passage]) -> Iterator[tuple[int, str]]:
    """A doubt for the passage of each rule, given by its index, unless one file has all the numbers for its calls."""
    by_calls = defaultdict(list)
    for at, each in reasons:
        if each.number:
            by_calls[_calls(each.reason, passages[at].under)].append((at, each))
    for rivals in by_calls.values():
        by_file = defaultdict(set)
        for _, each in rivals:
            by_file[each.file].add(each.number)
        different = {each.number: each for _, each in rivals}
        if set(different) not in by_file.values():
            where = "; ".join(f"{each.number} in {each.where}" for each in [*different.values()][:_MOST_RIVALS])
            doubt = _DISPUTED.format(brief(rivals[0][1].reason, 80), where)
            yield from ((at, doubt) for at, _ in rivals)


def _calls(reason: str, headings: Sequence[str]) -> tuple[str, ...]:
    """Which calls a rule is about, and when or where it holds."""
    about = " ".join(_FILLER.sub(" ", words_of(_WHO_ANSWERS.sub("", reason))).split()) or words_of(reason)
    return about, *(words_of(each) for each in headings if mentions(each, _WHEN_OR_WHERE))
