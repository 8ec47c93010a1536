"""Which sums in a sentence are plainly what a customer pays.

A sum can be anything: a wage, a rival's price, an insurer's limit. So this knows the few ways to state a price, and
takes nothing else for one.
"""

import re

from dryline.model import knowledge
from dryline.model.values import mentions

_SUM = "¤"
_MOST_CHARACTERS = 200  # Of what is read before each sum.
_MOST_LABEL_WORDS = 8
_FEE = r"(fees?|prices?|(sur)?charges?|rates?|deposits?|minimum|(re)?cargos?|tarifas?|precios?|dep[oó]sito|anticipo)"
_HEDGES = (
    r"( (now|still|just|only|usually|between|from|back to|unchanged at|an?|another|flat|extra|additional"
    r"|solo|un|una))*"
)
_STATES = (
    r"(?<!there )(is|are)( charged| assessed)?|it s|that s|costs|(?<=s )cost|runs?|remains?|stays?|comes? to"
    r"|available for"
    r"|(^|(?<=, ))add|adds|owes?|(you|customers?|clients?)( shall| will)? pays?|we (charge|add|bill|collect|require)"
    r"|(we|will|to) (bill|charge) you"
    rf"|(starts?|starting|begins?|stays?|billed|priced|charged) (at|from)|{_FEE} (of|del?)"
    r"|es de|son|cuestan?|cobramos|desde|empiezan? en"
)
_OFFERS = r"(^|\? |\band )(add|agregue|we (?!(will |ll )?(pay|buy|give))).* (for|por)"
_BEFORE_A_PRICE = re.compile(rf"(\b({_STATES})|{_OFFERS}){_HEDGES} $")
_GOES_ON = re.compile(rf"{_SUM}( [^{_SUM}]*)? (plus|then|or|and|(?<!up )to|with|m[aá]s|o|y|[,/+-]){_HEDGES} $")
_BEFORE_A_FEE = re.compile(
    r"(^|\b(there is|there s|is|pay|add|charge|requires?|carr(y|ies)|incurs?|plus|with|hay) )(an?|un) $"
)
_AFTER_A_FEE = re.compile(rf" (\w+ ){{0,3}}{_FEE}\b")
_STILL_HOLDS = re.compile(rf"{_AFTER_A_FEE.pattern} (is (waived|due|applied|credited|added)|applies|covers|includes)")
_ENDS_AN_ITEM = re.compile(
    rf" ?($|[,/+(-]|(per|an?|each|ea|flat|plus|and up|min\w*|extra|installed|days|nights|after|c u|cada|por|{_FEE})\b)"
)
_ENDS_NO_LABEL = re.compile(
    r"\b(an?|the|our|your|to|for|of|at|by|with|over|under|than|about|around|us|you|por|de|[aá]s"
    r"|\w+ed|charges|(want|ask|quote|pay|spend|make|earn)s?) $"
)
_IN_NO_LABEL = (
    r"^(an?|the)|i|we|our|my|you|he|she|they|others|some|most|many|me|us|them|is|are|has|have|may|can|will|gets?|saves?"
)
_DENIES = r"not|never|\w+n t|cannot|nunca|no cobramos"
_SUPPOSES = r"^if (\w+ ){1,3}(is|are|costs)$"
NO_CUSTOMERS = (
    r"expenses?|overhead|budget|petty cash|drawer|allowance|goals?|revenue|receivables?"
    r"|credit limit|unbilled|we pay|pagamos|gast(os|amos)|metas?"
    r"|competit\w+|price match\w*|suppliers?|vendors?|dealers?"
    r"|staff|employees?|trainees?|new hires?|payroll|wages?|salary|(your|our|starting|on call|tech) pay|per diem"
    r"|commissions?|spiffs?|bonus\w*|emplead[ao]s|sueldos?|bonos?|comisi[oó]n"
)
# Whatever its form, a sentence with one of these may be of another time, or of money that no customer pays.
_IN_NO_PRICE = (
    r"was|were|had|did|went|ago|used to|formerly|previously|originally|no longer|last (year|season)|ended|expired"
    rf"|discontinued|antes|era|ya no|{NO_CUSTOMERS}|start(ing)? at [\d ]+(an|per) hour|their|theirs|its own|average"
    r"|insured|bonded|liability|coverage|deductible|limit|worth|value|fines?|savings|credits?(?! cards?)|rebates?"
    r"|discounts?|descuentos?|coupons?|rewards?|\d+ (dollars |percent )?off(?! (peak|hours?|season|road|site))"
)


def plain_prices(sentence: str, *, may_be_an_item: bool) -> list[str]:
    """An item, such as "Mailbox lock $65", has no verb to say that it is a price."""
    sums = sorted(
        (found for pattern in (knowledge.MONEY, knowledge.PERCENT) for found in pattern.finditer(sentence)),
        key=re.Match.start,
    )
    if not sums or mentions(sentence, _IN_NO_PRICE):
        return []
    marked = knowledge.PERCENT.sub(_SUM, knowledge.MONEY.sub(_SUM, sentence.replace(_SUM, " ").removeprefix("- ")))
    pieces = [*map(_words, marked.split(_SUM))]
    prices: list[str] = []
    before, follows_a_price = "", False
    for found, piece, following in zip(sums, pieces, pieces[1:], strict=False):
        before = f"{before} {piece} ".lstrip()[-_MOST_CHARACTERS:].replace("  ", " ")
        after = f" {following}"
        is_item = may_be_an_item and not prices and _is_an_item(before, after, is_a_sentence=sentence[-1] in ".;")
        goes_on = follows_a_price and _GOES_ON.search(f"{_SUM} {piece} "[-_MOST_CHARACTERS:].replace("  ", " "))
        is_price = is_item or goes_on or _is_stated(before, after)
        if follows_a_price := bool(is_price and not mentions(before.rpartition(",")[2], f"{_DENIES}|{_SUPPOSES}")):
            prices += knowledge.amounts(found[0])
        before += _SUM
    return prices


def _words(text: str) -> str:
    """With the marks that part one price from the next."""
    marks = re.sub(r"(?<=\w)-(?=[^\W\d])", " ", text).replace("\u2013", "-").replace("\u2014", "-")
    return " ".join(re.findall(r"[^\W_]+|[,:/+(=?-]", marks.lower()))


def _is_stated(before: str, after: str) -> bool:
    """Such as "costs $89", "there is an $89 fee" or "the $89 fee is waived"."""
    is_a_fee = (not before or _BEFORE_A_FEE.search(before)) and _AFTER_A_FEE.match(after)
    return bool(is_a_fee or _BEFORE_A_PRICE.search(before) or (before == "the " and _STILL_HOLDS.match(after)))


def _is_an_item(before: str, after: str, *, is_a_sentence: bool) -> bool:
    label = before.rpartition("?")[2]
    if label.strip() in ("", "yes ,") or label.endswith((": ", "- ", "= ")):
        return True
    if is_a_sentence:  # Then its last word before the sum is most likely a verb.
        return False
    is_a_clause = mentions(label, _IN_NO_LABEL) or _ENDS_NO_LABEL.search(label) or mentions(after, _DENIES)
    return not is_a_clause and len(label.split()) <= _MOST_LABEL_WORDS and _ENDS_AN_ITEM.match(after) is not None
