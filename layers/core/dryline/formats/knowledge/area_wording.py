"""What a heading, a label or a clause says of the ZIP codes that go with it."""

import re
from functools import lru_cache
from typing import Literal

from dryline.formats.knowledge.passages import ZIP_WORDS
from dryline.model import knowledge
from dryline.model.values import mentions, words_of

type Standing = Literal["served", "excluded", "unclear"]

PLACE_COLUMN = r"towns?|city|county|state|area|zone|region|neighbou?rhood|name|ciudad|zona|colonia|barrio"
_WE_WORK = (
    r"we (also |currently )?(serve|service|cover|go|come|travel|work|treat|book|visit|deliver|tow|clean|manage|install"
    r"|pick up|see|operate)"
)
_AREAS_THAT_WE = rf"({ZIP_WORDS}|areas?|towns|cities|places|where) (that )?we"
SERVES = (
    rf"{ZIP_WORDS}|serv(e[sd]?|ing)|we service|service area|cover(s|ed|age)?|we (also )?(go|come|travel|work)"
    rf"|({_WE_WORK}|now (booking|installing|delivering))( \w+){{0,3}} (in|to)"
    r"|atendemos|servimos|cubrimos|vamos|trabajamos|damos servicio|recogemos|limpiamos"
)
WE_SERVE = r"we (also )?(serve|cover|service)|^(s[ií] )?(vamos a|atendemos|cubrimos|servimos)"
_REFUSES = (
    r"(not|no|never|don t|doesn t|cannot|can t|won t|tampoco) (\w+ ){0,2}?"
    r"(serv(e|ed|ing|iced)|cover(ed|age)?|go|travel|work|atendemos|servimos|cubrimos|vamos|damos servicio)"
    r"|(not|no|don t|longer) servic\w+|not in (the |our )?(service )?area|^(but )?(not|except)( for| in)?$"
    rf"|except( for| in)?( {ZIP_WORDS.replace('|', '| ')})?$"
    r"|we (do not|don t|never) \w+ (in|to)$|fuera de( la)? (zona|[aá]rea)"
    r"|exclud\w+|exclusions?|unserved|(outside|out) (of )?(the |our )?(service )?area|^outside$"
)
# Words that may take a ZIP out of the area, or may not.
_WARY = (
    r"no|not|never|\w+n t|cannot|except\w*|outside|unless|until|if|maybe|might|ask|anymore|used to|former(ly)?"
    r"|stop(ped)?|dropped|removed|closed|discontinued|suspended|paused|inactive|avoid|pending|soon|tbd|plan to"
    r"|(?<!proud )(?<!happy )(?<!glad )(?<!pleased )to (serve|service|cover|add|expand)|would|could|next \w+"
    r"|competitors?|send them|refer\w*|elsewhere"
    r"|(may|will) (\w+ )?(serve|cover|go|add)|far|beyond|lejos|nunca|fuera|salvo|menos|aside from|sin|pas|nicht|keine?"
)
_DAY = r"((mon|tues|wednes|thurs|fri|satur|sun|week|holi)days?|weekends?|nights?|evenings?|mornings?|after hours)"
_DAYS = rf"{_DAY}( (and |or |to |through )?{_DAY}){{0,9}}"
# When a ZIP is served, and at what price, says that it is served.
_CONDITION = re.compile(
    rf"\b(?:(except|excluding|not|no|closed|only)( service)?( on| at)? {_DAYS}( service| calls)?|{_DAYS} only"
    r"|(with )?no (\w+ ){0,2}(fees?|charges?|surcharges?))\b"
)
EXCEPT = r"excepto?|excluding|minus|menos|salvo|apart from|other than"
_SURCHARGE = r"add|adds|plus|extra|surcharge|fees?|charges?|minimum"
_PARTLY = rf"{_DAY}|unless|if|after|before|north|south|east|west"
_IN_NO_NAME = r"we|us|our|them|for|too|only|other|others|rest"
# "No" under one of these takes nothing away from a ZIP.
EXTRAS = rf"{_SURCHARGE}|{_DAY}|permits?|tolls?|tax\w*|priority|same day|emergenc\w+|rural|remote"


def strongest(*standings: Standing) -> Standing:
    return "excluded" if "excluded" in standings else "unclear" if "unclear" in standings else "served"


def without_codes(text: str) -> str:
    """The words of a text, without its codes and what joins them."""
    return " ".join(re.sub(r"\b(?:\w*\d\w*|and|or|to(?= \d)|through|thru|y)\b", " ", words_of(text)).split())


def signal_in(text: str) -> Standing | None:
    """What a text's own words say of serving: a refusal, a warning, a condition, or nothing."""
    words = words_of(text)
    if mentions(words, rf"(closed|not|no|except)( service| on)? {_DAY} (to|through) {_DAY}"):
        return "unclear"  # That may be the whole week.
    rest = _CONDITION.sub(" ", words)
    if knowledge.amounts(text) and (mentions(rest, _SURCHARGE) or "+" in text):
        rest = re.sub(r"\b(?:outside|if)\b", "", rest) + " surcharge"
    if mentions(without_codes(rest), _REFUSES):
        # "We do not go there on Sundays" refuses less than the whole ZIP.
        return "unclear" if mentions(words, _PARTLY) else "excluded"
    if mentions(rest, _WARY):
        return "unclear"
    return "served" if rest != words else None


@lru_cache(maxsize=256)
def of_heading(heading: str) -> Standing:
    """What "we" do there must be known, since "Areas we turn down" has no word of refusal."""
    is_strange = mentions(heading, _AREAS_THAT_WE) and not mentions(heading, _WE_WORK)
    return signal_in(heading) or ("unclear" if is_strange else "served")


def of_label(label: str) -> Standing | None:
    """None for a line that says nothing of the area, such as a town's name."""
    if (signal := signal_in(label)) in ("excluded", "unclear"):
        return signal
    return "served" if mentions(label, f"{SERVES}|^(yes|ok|s[ií])$") else None


def of_clause(clause: str) -> Standing | None:
    """None for the business's own address."""
    if question := re.search(r"\d[^?\d]*\?(.*)", clause):
        return (signal_in(question[1]) or "served") if mentions(question[1], "^(a )?yes") else "unclear"
    if mentions(clause, rf"^(but not|not|{EXCEPT})") and not mentions(clause, _PARTLY):
        return "excluded"
    signal = signal_in(clause)
    if signal == "excluded":
        between_codes = re.sub(r"^\D*|\D*$", "", clause)
        says_both = mentions(clause, WE_SERVE) or signal_in(between_codes) == "excluded"
        return "unclear" if says_both else "excluded"
    if signal:
        return signal
    if mentions(clause, "office|located|address|mail|box|licen[cs]e|account") and not mentions(
        clause, "serves?|covers?"
    ):
        return None
    if mentions(clause, SERVES):
        return "served"
    return "served" if is_a_name(clause) else "unclear"


def is_a_place(label: str, *, may_be_a_name: bool) -> bool:
    """A name alone looks like any other word, such as "Nope"."""
    return mentions(label, PLACE_COLUMN) or (may_be_a_name and is_a_name(label) and not mentions(label, _IN_NO_NAME))


def is_a_name(text: str) -> bool:
    """Whether a text has only capitalised words, as the names of towns have."""
    words = re.findall(r"(?<![\w'’])[^\W\d_]+\b", text)
    return all(word[0].isupper() or word in ("and", "or", "to", "through", "thru", "of", "the", "y") for word in words)
