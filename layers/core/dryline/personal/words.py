"""Ordinary words, in English and Spanish. Any other word could be someone's name."""

import gzip
import json
import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

WORD_LIST = Path(__file__).parent / "words.json.gz"
"""Made by scripts/word_list.py. words.txt has its credits."""

MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)

MESES = (
    *("enero", "febrero", "marzo", "abril", "mayo", "junio"),
    *("julio", "agosto", "septiembre", "octubre", "noviembre", "diciembre"),
)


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
    al bien bueno buenas buenos claro como con cual de del el ella en es esta este gracias hola la las le lo los me mi
    muy nombre para pero por que se senor senora senorita si soy su tu un una usted ya yo quien apellido llamo
    lunes martes miercoles jueves viernes sabado domingo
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
ALSO_GIVEN_NAMES = frozenset(MONTHS) | word_set("""
    amber angel archer art ash autumn bill bob brook brooks buck bud carol chance charity chase cherry chip christian
    chuck clay cliff crystal daisy dale dawn dean del don dot drew duke earl faith forest frank gene german glen grace
    grant guy harmony hazel heath holly hope hunter iris ivy jack jade jay joy lance lane lily mark mason max may miles
    min nick olive pat pearl penny pierce porter prince ray reed rich river rob rod rose ruby sandy sky sterling sue
    summer sunny van wade walker will
""")
ALSO_AFTER_WILL = word_set("book call close lock page park post read ring rush soon still wait warm work")
ALSO_WORDS = word_set("""
    baker ball bank banks barber bass bath beach bear bell berry best bird bishop black block blue bond booth branch
    bridge bridges bright brown burns bush butler camp carpenter case cash castle church cook cope cotton court crane
    cross daily day dear den der early east english fall farmer fast fee field fields fish flood flowers ford foster fox
    free french friend frost gates gay glass gold golden good gray green grey ground hall hand hardy hay head high hill
    holiday hood horn house hunt job judge key keys king knight lake lamb land large law light link little long lord
    love low major man marks marsh mill mills money moon moore more morning moss near nice noble noon north parks pepper
    pike pool poole pop potter power powers price rain real red rice rivers rock sales sharp shepherd short silver small
    smart snow son song south spring star steel stone storm street strong summers sun sweet swift tan temple wall walls
    ward water waters way weeks wells west white wild winter wise wolf wood woods young
""")
ALSO_WORDS |= ALSO_GIVEN_NAMES | ALSO_AFTER_WILL


@lru_cache(maxsize=65_536)
def fold(word: str) -> str:
    """The text without case or accents."""
    return "".join(each for each in unicodedata.normalize("NFKD", word.casefold()) if not unicodedata.combining(each))


# What people say and systems write, and dictionaries lack.
_INFORMAL = word_set("""
    ok okay uh uhh um umm hm hmm mm mhm mmhmm huh yeah yep yup nah nope ya y'all gonna wanna gotta gimme lemme kinda
    sorta dunno gotcha oops ugh whoa aw ah eh er erm bye don didn doesn isn aren wasn weren hasn haven hadn wouldn
    alrighty couldn shouldn ain ll ve re com org net gov edu www http https api url json html xml sql sms txt pdf app
    email emails voicemail online wifi login username callback autopay lockbox keypad walkthrough timestamp timeout
    datetime timezone utc gmt est edt cst cdt mst mdt pst pdt usd eur gbp mxn cad null nil uuid guid cvv cvc cvn ssn dob
    vin zip zipcode hvac ac eta apt ste dept appt acct addr amt qty ref conf cust exp num tel msg req res resp ext info
    ave blvd hwy pkwy cir trl jan feb mar apr jun jul aug sep sept oct nov dec mon tue tues wed thu thur thurs fri sat
    sun min mins hrs lbs mph kwh visa mastercard amex paypal venmo zelle gmail hotmail outlook yahoo icloud google
    english spanish espanol ingles christmas thanksgiving easter internet vapi elevenlabs twilio conv crm inc llc ltd
    endpoint webhook deluxe etc ids waitlist timeframe workaround reconfirm prepay copay autofill
    tech techs admin meds ortho intro signup walkin dropoff freon ductwork minisplit tankless upsell preauth telehealth
    xray bluetooth fyi asap okey yay nevermind sec approx config diag evac reservationist
    mr mrs ms mx dr jr sr sra srta ii iii arroba aja pues usted ustedes
""")
# A town says little about a caller, and an agent may act on it.
_PLACES = word_set("""
    alabama alaska arizona arkansas california colorado connecticut delaware florida hawaii idaho illinois indiana iowa
    kansas kentucky louisiana maine maryland massachusetts michigan minnesota mississippi missouri montana nebraska
    nevada hampshire jersey mexico york ohio oklahoma oregon pennsylvania rhode tennessee texas utah vermont wisconsin
    wyoming america american usa canada england britain ireland australia france germany spain italy india china japan
    europe san los las angeles francisco vegas chicago houston phoenix philadelphia dallas jacksonville columbus
    indianapolis seattle denver boston nashville detroit portland memphis louisville baltimore milwaukee albuquerque
    tucson fresno sacramento atlanta omaha raleigh miami oakland minneapolis tulsa tampa orleans cleveland honolulu
    newark pittsburgh cincinnati orlando scottsdale tempe brooklyn manhattan toronto vancouver montreal london
""")
_ENDINGS = (
    r"(?:(?:me|te|se|le|lo|la|nos)s?){0,2}$",
    r"(?:[aeo]s?|[ae]n|[aei]mos|[ai]d[oa]s?|(?:a|ie)ndo|io|i|[ai]ste|(?:a|ie)ron|(?:aba|ia)(?:s|n|mos)?"
    r"|[aei]r(?:e|a[sn]?|emos|ia(?:s|n|mos)?)|(?:ie|a)ra[sn]?|c?it[oa]s?|isim[oa]s?|amente|mente|s)$",
)
_IRREGULAR = word_set("""
    soy eres es son somos era eran fue fui fueron sea sean sido estoy estuvo estuve he ha han has hay haya hubo tengo
    tenga tengan tuve tuvo tendra tendria vengo venga vengan vino vendra voy va vas van vamos vaya iba digo diga digame
    dime dije dijo dijeron dicho hago haga hice hizo hecho hare hara pude pudo podra podria pongo ponga pongale puse
    puso quise quisiera doy dio deme dame veo vea visto salgo salga oigo oiga oye traigo traiga trajo sepa agradezco
    pon ten haz ven sal puesto abierto escrito roto vuelto mis sus tus esos esas estos estas unos unas veces
""")


@cache
def _lists() -> dict[str, frozenset[str]]:
    return {name: word_set(words) for name, words in json.loads(gzip.decompress(WORD_LIST.read_bytes())).items()}


@lru_cache(maxsize=65_536)
def is_ordinary(word: str, spanish: bool = False) -> bool:
    """Whether a folded word is an ordinary one: of English, or with `spanish` of either language."""
    known = (_lists()["english"], _lists()["rare"], GRAMMAR, ALSO_WORDS, _INFORMAL, _PLACES, MESES)
    forms = {word, word.removesuffix("s"), re.sub(r"^(?:re|un|non|pre)(?=\w{4})", "", word)} - _lists()["names"] | {
        word
    }
    if any(word in each for each in known) or any(
        form in known[0] or form in _INFORMAL for form in forms if len(form) > 5
    ):
        return True
    return spanish and _is_spanish(word)


@lru_cache(maxsize=65_536)
def is_also_a_name(word: str) -> bool:
    is_listed = word in ALSO_WORDS or word in _lists()["names"] or word in _lists()["rare"]
    return is_listed and not any(word in each for each in (GRAMMAR, NOT_PEOPLE, _INFORMAL, _PLACES, MONTHS, MESES))


def is_rare(word: str) -> bool:
    return word in _lists()["rare"] and is_also_a_name(word)


def _is_spanish(word: str) -> bool:
    """The list has only a dictionary's forms, so endings are taken off, and changes of stem undone."""
    known = _lists()["spanish"]
    if word in known or word in _IRREGULAR:
        return True
    if word in _lists()["names"]:
        return False
    forms = {word, re.sub(_ENDINGS[0], "", word, count=1)}
    stems = {form[:cut] for form in forms for cut in range(2, len(form)) if re.match(_ENDINGS[1], form[cut:])}
    stems |= {re.sub(r"qu$", "c", re.sub(r"gu$", "g", re.sub(r"c$", "z", stem))) for stem in stems}
    stems |= {new.join(stem.rsplit(old, 1)) for stem in stems for old, new in _CHANGES}
    endings = ("", "o", "a", "e", "ar", "er", "ir")
    return not forms.isdisjoint(known) or any(stem + ending in known for stem in stems for ending in endings)


_CHANGES = (("ie", "e"), ("ue", "o"), ("i", "e"))


def reads_as_spanish(words: Sequence[str]) -> bool:
    return sum(word in _SIGNS_OF_SPANISH for word in words) >= 2


_SIGNS_OF_SPANISH = word_set("que por para una es mi su gracias hola si esta quiero necesito usted numero tengo nombre")
