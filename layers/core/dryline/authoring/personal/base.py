"""What the detectors share: passages, edits, and what English tells us about words."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from dryline.model.locale import Locale

TOKEN = re.compile(r"\d+(?:st|nd|rd|th)\b|\d+|[^\W\d_](?:[^\W\d_]|[\u0300-\u036f])*", re.IGNORECASE)
_KEY_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)


@dataclass(frozen=True)
class Passage:
    """One text of a call, and what is known of its place."""

    text: str
    key: tuple[str, ...] = ()
    """The words of the field that holds it."""
    around: frozenset[str] = frozenset()
    """The words of the enclosing field or tool, and of the fields beside it."""
    speaker: str | None = None
    asked: str = ""
    """For the caller's words: what the agent had just said."""
    is_key: bool = False


class Edit(NamedTuple):
    start: int
    end: int
    text: str
    kind: str
    identity: str
    """The same for every spelling of one thing."""


@dataclass(frozen=True)
class Setting:
    locale: Locale
    business: str
    """The business's own words. A number or address in them is no caller's."""
    business_words: frozenset[str]
    call_words: frozenset[str]
    """No stand-in may be one of these, or two things would become one."""
    lower_case_words: frozenset[str]
    """Those that the agent wrote without a capital, and so are no names."""


class Detector(ABC):
    def __init__(self, setting: Setting) -> None:
        self.setting = setting

    def study(self, passages: Sequence[Passage]) -> None:
        """Learn what is personal from the whole call, before any of it is edited."""
        for passage in passages:
            self.learn(passage)

    @abstractmethod
    def learn(self, passage: Passage) -> None: ...

    @abstractmethod
    def edits(self, passage: Passage) -> Iterator[Edit]: ...


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


NUMBER_WORDS = word_set("""
    one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen
    nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand
""")

GRAMMAR = NUMBER_WORDS | word_set("""
    a about actually after again all already also am an and any are as at back be because been before but by bye calling
    can correct could did do does fine for from get glad going good great had happy has have he hello her here hey hi
    him his how i if in is it its just last like looking ma madam me my name need no not now of oh ok okay on or our
    out please really right she sir so sorry spelled spelt still sure than thank thanks that the their them then there
    they this to today tomorrow too trying uh um under up us very want was we well were what when where which who why
    with would yeah yep yes you your first middle full miss mr mrs ms mx dr jr sr ii iii
    absolutely alright certainly definitely exactly perfect maybe nope sounds hmm
    monday tuesday wednesday thursday friday saturday sunday
""")

NOT_PEOPLE = word_set("""
    ac account acct admin agent air airlines anonymous appointment assistant available basic billing booking business
    caller card certificate cleaning client co company contact cooling corp credit cust customer date default department
    details dispatch economy electric emergency error false found gift guest heating help hvac id inc info information
    inspection install installation job llc ltd maintenance member membership missing new none null number office order
    passenger patient pending phone plan plumbing premium provided record repair required reservation sales service
    services standard support team technician test true tune unknown user usr visa
    morning afternoon evening window store branch clinic center centre
""")

# Names that are everyday words too. One of these is replaced only where it reads as a name.
ALSO_WORDS = frozenset(MONTHS) | word_set("""
    amber angel archer art ash autumn baker ball bank banks barber bass bath beach bear bell berry best bill bird bishop
    black block blue bob bond book booth branch bridge bridges bright brook brooks brown buck bud burns bush butler call
    camp carol carpenter case cash castle chance charity chase cherry chip christian chuck church clay cliff close cook
    cope cotton court crane cross crystal daily daisy dale dawn day dean dear del den der don dot drew duke early earl
    east english faith fall farmer fast fee field fields fish flood flowers ford forest foster fox frank free french
    friend frost gates gay gene german glass glen gold golden good grace grant gray green grey ground guy hall hand
    hardy harmony hay hazel head heath high hill holiday holly hood hope horn house hunt hunter iris ivy jack jade jay
    job joy judge key keys king knight lake lamb lance land lane large law light lily link little lock long lord love
    low major man mark marks marsh mason max may miles mill mills min money moon moore more morning moss near nice nick
    noble noon north olive page park parks pat pearl penny pepper pierce pike pool poole pop porter post potter power
    powers price prince rain ray read real red reed rice rich ring river rivers rob rock rod rose ruby rush sales sandy
    sharp shepherd short silver sky small smart snow son song soon south spring star steel sterling still stone storm
    street strong sue summer summers sun sunny sweet swift tan temple van wade wait walker wall walls ward warm water
    waters way weeks wells west white wild will winter wise wolf wood woods work young
""")


@lru_cache(maxsize=65_536)
def fold(word: str) -> str:
    """The text without case or accents."""
    return "".join(each for each in unicodedata.normalize("NFKD", word.casefold()) if not unicodedata.combining(each))


def tokens(text: str) -> tuple[str, ...]:
    return tuple(map(fold, TOKEN.findall(text)))


@lru_cache(maxsize=4096)
def key_words(key: str) -> tuple[str, ...]:
    """The words of a key such as `customerName`, `customer_name` or `Customer Name`."""
    return tuple(word.lower() for word in _KEY_WORD.findall(key))


def cased_like(original: str, word: str) -> str:
    if original.islower() and not original[0].isdigit():
        return word.lower()
    return word.upper() if original.isupper() and len(original) > 1 else word


def nth(choices: tuple[str, ...], number: int) -> str:
    """An endless supply of distinct words: the choices, then the choices with syllables added."""
    rounds, index = divmod(number, len(choices))
    syllables = ("a", "o", "et", "in", "el", "on", "is", "ar", "um", "ey")
    return choices[index] + "".join(syllables[int(digit)] for digit in (str(rounds) if rounds else ""))
