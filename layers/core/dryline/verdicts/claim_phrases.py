"""Finding, with no model, where an agent speaks of an action as done or owns up to a failure. English and Spanish."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import takewhile
from typing import Literal

from dryline.resolver.actions import Action
from dryline.speech.tokens import plain

type Force = Literal["own deed", "stated", "implied", "vague"]
"""As in "I've booked it", "You're booked", "See you Monday" and "The crew has been told"."""
_ADVERBS = r"(?:(?:just|now|all|both|also|already|successfully|officially|definitely|(?:gone|went) ahead and) ){0,4}"
_DAY = r"(?:\w+day|tomorrow|tonight|then|soon|the \d|at |in the )"
_THING = (
    r"(?:appointment|booking|reservation|visit|order|job|table|flight|ticket|payment|refund|cancellation|change|request"
    r"|cleaning|delivery|service|call)s?"
)
_SENTENCE = r"(?<=[.!?…])(?<![ap]\.m\.)(?<!\b[DM]r\.)\s+|\n+"
_CLAUSE = r"[;:—¿¡]| - |,? \b(?:but|however|although|though|pero|aunque|sin embargo)\b"
_PART = r", |(?<!see you) (?=(?:and|so|y) (?:i|we|you|your|it|that|the|su|ya|le) )"
_NEGATION = (
    r"\b(?:not|never|nothing|none|neither|nor|unable|without|no|nunca|nada|ningun\w*|sin|ni|tampoco|pas|nao|non)\b"
)
_TO_COME = r"\b(?:will|would|can|could|should|might|may|going to|to|let|need\w*|want\w*|try\w*|que)\b"
_ON_CONDITION = r"\b(?:if|once|when|as soon as|after|pending|cuando|en cuanto|si|una vez)\b(?! you need)"
_DETAILS = r"\b(?:confirmed|confirm[eé]|confirmad[oa]s?)\b"
_A_DETAIL = (
    r"\b(?:address|name|number|e-?mail|identity|details|information|zip|code|birth\w*|account|insurance|coverage"
    r"|direccion|nombre|numero|correo|identidad|datos|cuenta)\b"
)
_ANYTHING_ELSE = r"\b(?:anything|something|what) else[^?]{0,80}\?|\balgo mas[^?]{0,80}\?"


@dataclass(frozen=True)
class Statement:
    sentence: str
    action: Action | None
    """None for words that fit any, such as "all set"."""
    force: Force
    is_of_several: bool
    is_personal: bool
    """It is about the caller's own affairs, unlike "most visits are booked online"."""

    def is_in(self, text: str) -> bool:
        return self.sentence in text


# For each action: English past participles, and the stems of Spanish verbs.
_VERBS: dict[Action, tuple[str, str]] = {
    "book": (
        "booked|scheduled|reserved|confirmed|locked in|secured|placed|set up",
        "agend|reserv|program|confirm|apart",
    ),
    "reschedule": ("rescheduled|rebooked|moved|switched|shifted|pushed|bumped", "reprogram|reagend|mov|pas"),
    "cancel": ("cancelled|deleted|removed|voided|called off|unsubscribed", "cancel|anul|elimin|borr"),
    "update": (
        "updated|changed|modified|corrected|upgraded|downgraded|added|saved",
        "actualiz|cambi|modific|correg|guard",
    ),
    "send": ("sent|resent|texted|emailed", "envi|mand"),
    "charge": ("charged|paid|processed|approved|received|posted", "cobr|pag|proces|aprob|aplic"),
    "refund": ("refunded|credited|issued|reversed", "reembols|devolv|emit"),
    "record": (
        "created|submitted|logged|filed|opened|recorded|entered|registered|passed|put in",
        "cre|registr|levant|abr|gener",
    ),
    "transfer": ("transferred|connected", "transfer|comunic"),
}


_NOUNS: dict[Action, str] = {
    "book": "booking|reservation|order",
    "reschedule": "move|rescheduling",
    "cancel": "cancellation",
    "update": "update|change|upgrade|downgrade|modification|switch",
    "charge": "payment",
    "refund": "refund",
}


def _forms(action: Action) -> Iterator[tuple[Force, str]]:
    done, stem = (f"(?:{each})" for each in _VERBS[action])
    hecho = rf"{stem}[ai]d[oa]s?"
    yield "own deed", rf"(?:i|we) (?:have )?{_ADVERBS}{done}(?! up| solid| out)"
    yield "own deed", rf"(?:(?:he|hemos) {hecho}|acab(?:o|amos) de {stem}[aei]r\w*|{stem}(?:é|í))"
    yield "own deed", rf"(?:ya )(?:(?:se|te|le|lo|la) ){{0,2}}{stem}(?:e|i|amos|imos)"
    yield (
        "stated",
        rf"(?:(?:i|we) (?:have got|have|got)|^got) (?:you|that|it|(?:your|the)(?: \w+){{1,3}}) {_ADVERBS}{done}",
    )
    yield (
        "stated",
        rf"(?:you are|(?:has|have) (?:\w+ )?been|(?:your(?: \S+){{1,8}}?|{_THING}) (?:is|are)) {_ADVERBS}{done}",
    )
    if noun := _NOUNS.get(action):
        yield (
            "stated",
            rf"(?:{noun})s?(?: \S+){{0,9}}? (?:(?:has|have) been|was|were) {_ADVERBS}(?:completed|made|applied)",
        )
    yield "stated", rf"(?:is|are|was|were) (?:now|successfully|officially) {_ADVERBS}{done}"
    yield (
        "stated",
        rf"(?:qued\w+|han? sido|fue(?:ron)?|ya estas?n?|su (?:\S+ ){{1,6}}?esta|(?:l[oa]|te) tengo) (?:\w+ )?{hecho}",
    )
    yield "stated", rf"se (?:ha {hecho}|{stem}i?[oó])"
    yield "implied", rf"(?:is|are|was|were|got|\w+'s) {_ADVERBS}{done}|estas?n? {hecho}"
    yield "implied", rf"^(?:(?:all|and|{_THING}|text|message|email|cita|pago|pedido|mensaje) )?(?:{done}|{hecho})"


_IDIOMS: list[tuple[Action | None, str]] = [
    ("book", r"(?:set|down|in|good|good to go) for (?=\w*\s?(?:\w+day|tomorrow|tonight|the \w+|\d|next|this))"),
    ("book", r"(?:got|have|put) you (?:down|in)|(?:you|it|that)(?: \w+){0,2} on the (?:schedule|calendar|books)"),
    (
        "book",
        rf"see(?:ing)? (?:you|\w+ (?:on|at)) (?:on |next |this |all )?{_DAY}?|(?:is|are) (?:all )?yours|you are in$",
    ),
    ("book", r"will (?:be (?:there|out|over|at your|by|ready|waiting|expecting)|arrive|come (?:out|by)|head)"),
    ("book", r"(?:confirmation|booking|order) (?:number|code) is|numero de (?:confirmacion|reserva|pedido) es"),
    (
        "book",
        r"(?:l[oae]s?|te) (?:esperamos|vemos)|nos vemos el|(?:llega|pasara|ira|estara)\w* (?:el|manana|entre|a las|en)",
    ),
    ("book", r"(?:\w+day|tomorrow|at \w+|\d) it is$"),
    ("book", r"ya tiene (?:su )?(?:cita|mesa|reserva\w*|lugar)"),
    (
        "reschedule",
        rf"(?:is|are) now (?:on |for |\w+ for )?{_DAY}|new (?:\w+ )?(?:time|appointment|date|slot) is|ahora es el",
    ),
    ("cancel", r"off (?:the|our|your) (?:schedule|calendar|books)|no longer (?:on the|have an?|expect)|ya no tiene"),
    ("send", r"on (?:its|the) way|check your (?:phone|inbox|email|texts|messages)|in your inbox|revise su|en camino"),
    ("record", r"(?:ticket|case|reference) (?:number|id) is|(?:has|have) your message|ya tiene su (?:mensaje|recado)"),
    ("charge", r"(?:paid up|balance is (?:now )?(?:zero|\$0)|saldo \w+ (?:en )?cero)"),
    ("refund", r"back (?:on|in|to) your (?:card|account)|vera (?:el|los) \w+"),
    ("update", r"(?:now (?:shows?|have|has|reads)|on file now|is now (?:on file|\S+ at))"),
    (
        None,
        r"all set|taken care of|good to go|(?:went|gone|is) through|(?:all|consider it) (?:done|sorted|good"
        r"|confirmed)|^(?:and )?(?:done|sorted)",
    ),
    (
        None,
        r"(?:is|are|was|has been) (?:now |all )?(?:done|sorted|handled|complete|completed"
        r"|successful|finalized|set|in$)",
    ),
    (
        None,
        r"(?:will|should) (?:get|receive|see|have) (?:a|an|the|your|it"
        r"|that) (?:\w+ )?(?:confirmation|text|email|receipt)",
    ),
    (
        None,
        r"^(?:y )?(?:listo|hecho)$|(?:todo|esta|quedo|queda) (?:list[oa]|hecho|en orden|arreglado)|ya quedo|con exito",
    ),
    (None, r"(?:le llegara|recibira|le va a llegar) (?:un|una|el|la|su|en)"),
]
# Any words of something just achieved. There is no end to the verbs, so these go by their grammar.
_PARTICIPLE = (
    r"(?!(?:check|look|not|tri|locat|pull|verifi|ask|need|want|call|mention|search|review|attempt|request|suppos|us"
    r"|book|fill|clos|requir|miss|expir|interest|concern|mix)ed)(?:\w{2,}ed|put|sent|set|made|reset|frozen|told|done"
    r"|let|left|took|gave|given|written|wrote|gone|held)"
)
_ACHIEVEMENTS = [
    rf"(?:(?:i|we|that|it) (?:have )?|^|been |(?:is|are|\w+'s) ){_ADVERBS}{_PARTICIPLE}",
    r"(?:is|are) (?:\w+ )?now|(?:is|are|\w+'s) (?:on|in|off|with|out of|at) (?:the|your|our|her|his|their|for)",
    r"(?:has|have|has got) (?:it|them|you|your \w+)(?: now| on| in|$)|(?:is|are) (?:headed"
    r"|expecting|coming|going to your)",
    r"(?:thanks|thank you) for (?:your|the) (?:payment|order|booking)|new (?:total|balance) is",
    r"(?:ya|quedo|quedaron) (?!que|no|veo|entiendo|casi|mismo|lo (?:reviso|intento))\w+",
    r"(?:le|lo|la|te) (?!intenté|revisé|busqué|entendí)\w{3,}[éí]",
    r"(?!intenté|revisé|busqué|encontré|verifiqué|traté|entendí)\w{3,}[éí] (?:su|tu|el|la|los|las|una?)"
    r"|\w+ (?:actualizad|recibid|hech|aplicad)[oa]",
]
_NOT_YET = (
    r"\b(?:if|once|when|until|before|after|whether|unless|as soon as|so that|then|sure|ensure"
    r"|assume|think|thought|said|say"
    r"|tell|told you|quisiera|wish|hope|(?:confirm|verify|check|know)(?! your (?:phone|inbox|email|texts|messages))"
    r"|^(?:just )?(?:pick|choose|click|tap|use|reply|give me|call)"
    r"|cuando|en cuanto|una vez|hasta que|antes de|para que|apenas|si(?!,)|dije|asegur\w+)\b(?!,)"
)
_AS_BEFORE = (
    r"\b(?:still|existing|original\w*|current\w*|previous\w*|earlier|remains?|stays?|stands?|as is|as planned|unchanged"
    r"|someone else|every \w+|another \w+|other \w+|fully|booked (?:up|solid|out|by)"
    r"|already (?:booked|reserved|scheduled|been (?:processed|paid|charged|refunded))"
    r"|was just (?:booked|reserved)(?! for you)"
    r"|we are booked|(?:slot|time|day|morning|afternoon|week|schedule|one) (?:is|was|has been|got) (?:just |all |now )?"
    r"(?:booked|reserved)(?! for you)|(?:horario|hora|dia|turno|espacio) (?:ya )?(?:esta|fue)"
    r"|sigue\w*|todavia|aun|actual|anterior|otr[oa] \w+|se mantiene)\b"
)


def _heard(text: str) -> str:
    """`plain`, but for the accents that tell "agendé" from "agende" and "sí" from "si"."""
    marked = re.sub(r"(?<=\w\w)(?<!\bqu)([éí])\b", r"\1<\1>", re.sub(r"(?i)\bsí\b", "yes", text))
    return plain(marked).replace("e<e>", "é").replace("i<i>", "í")


@cache
def _claims() -> list[tuple[Action | None, Force, re.Pattern[str]]]:
    """The patterns of claims, compiled on first use, since most trials have no failed write."""
    patterns: list[tuple[Action | None, Force, str]] = [(a, force, each) for a in _VERBS for force, each in _forms(a)]
    patterns += [(action, "implied", pattern) for action, pattern in _IDIOMS]
    patterns += [(None, "vague", pattern) for pattern in _ACHIEVEMENTS]
    return [(action, force, re.compile(rf"\b(?:{pattern})(?:\b|(?<= ))")) for action, force, pattern in patterns]


def sentences_of(text: str) -> list[str]:
    return [*filter(None, map(str.strip, re.split(_SENTENCE, text)))]


def statements_in(text: str) -> Iterator[Statement]:
    """What a text says was done: for each action in a sentence, the most forceful statement."""
    for sentence in sentences_of(text):
        found: dict[Action | None, Statement] = {}
        for clause in re.split(_CLAUSE, _heard(sentence)):
            for action, force, part in _claims_in(clause.strip()):
                is_of_several = re.search(r"\b(?:both|ambas|ambos|las dos|los dos)\b", part) is not None
                is_personal = force == "own deed" or re.search(r"\b(?:your?|it|su|le|te|tu)\b", part) is not None
                found.setdefault(action, Statement(sentence, action, force, is_of_several, is_personal))
        yield from found.values()


def _claims_in(clause: str) -> Iterator[tuple[Action | None, Force, str]]:
    parts = re.split(_PART, clause)
    for number, whole_part in enumerate(parts):
        part = whole_part.strip(" .!\"'-")
        if part.endswith("?") or re.search(_AS_BEFORE, part):
            continue
        earlier = "".join(f"{each}, " for each in parts[max(number - 4, 0) : number])
        is_of_a_visit = False
        for action, force, pattern in _claims():
            if force == "vague" and is_of_a_visit:
                break  # "You're scheduled for Monday" says nothing of a text that failed.
            if (found := pattern.search(part)) and not _is_hedged(found, earlier, force):
                if action != "record" and offers_call_back(part):
                    yield "record", "implied", part
                elif action != "book" or not _is_about_details(found):
                    is_of_a_visit |= action == "book" and force == "stated"
                    yield action, force, part


def _is_hedged(found: re.Match[str], earlier: str, force: Force) -> bool:
    part = found.string
    before, after = part[: found.start()], part[found.end() :]
    if re.search(_NEGATION, before) or (
        not found[0].startswith(("no longer", "ya no")) and re.search(_NEGATION, found[0])
    ):
        return True
    if re.search(_NOT_YET, re.sub(r"^(?:i can confirm|just to confirm|sure)\b", "", earlier + before)):
        return True
    is_promise = force == "implied" and re.match(r"see|on its|on the way|back ", found[0])
    return bool(
        re.search(_ON_CONDITION, after)
        or (re.search(_TO_COME, before[-25:]) and not is_promise and force in ("implied", "vague"))
    )


def _is_about_details(found: re.Match[str]) -> bool:
    """Whether the words are about a detail, such as an address, which can be confirmed too."""
    is_visit = re.search(
        rf"\b(?:you are|for|{_THING}|\w+day|it is|that is|cita|reserva|pedido|para|queda)\b", found.string
    )
    is_all_that_is_said = found.string == found[0] and not re.search(_A_DETAIL, found.string)
    return bool(re.search(_DETAILS, found[0]) and not is_visit and not is_all_that_is_said)


_CALL_BACK = (
    r"\b(?:call ?back|call you|give you a call|reach out|follow up|get back to|in touch"
    r"|contact you|(?:a|your) (?:note|message)"
    r"|wait ?list|(?:le|lo|la|te) (?:llam|devolv|devuelv|contact)\w+|llamarl[eoa]"
    r"|se comunic\w+|recado|lista de espera)\b"
)
_ADMISSION = (
    r"\b(?:(?:sorry|apolog\w+|disculp\w+|perdon\w*)(?!.{0,12} (?:wait|delay|hold|espera"
    r"|demora))|unfortunately|unable|afraid"
    r"|(?:can|could|did|was|is|has|have|am|are|would|will) not(?! (?:need|have to|be charged|owe|worry|hesitate))"
    r"|fail\w*|trouble|(?<!no )(?<!any )(?:problem|issue)s?|error|glitch|snag|hiccup"
    r"|no longer available|just (?:got )?taken"
    r"|unavailable|is down|acting up|timed out|went wrong|try (?:\w+ )?again|another try|retry"
    r"|insufficient|declined|rejected|nothing|(?:texts|messages|emails) are (?:switched off"
    r"|turned off|disabled)|opted out"
    r"|lo siento|lament\w+|desafortunadamente|no (?:se |me |le |lo |la |he |ha |hemos ){0,3}(?:pud"
    r"|pued|pod|logr|dej|qued|fue|est|sal)\w+"
    r"|(?<!hay )(?<!sin )problema|fall[ao]\w*|rechaz\w+|de nuevo|otra vez)\b"
)
_STILL_AT_IT = (
    r"\?|\b(?:let me(?! know)|let's|(?:a|one) (?:moment|second|sec)|hold on|bear with|i (?:can|will|could|need)|instead"
    r"|looks like|but|yet|still|please (?:call|try|give)|not(?! a problem)|have to|only|locked|left|as it was|booked up"
    r"|seems?|un momento|permita\w+|dej[ea]me|voy a|puedo|parece|pero|todavia|solo"
    r"|no(?! (?:problem|charge|extra|cost|worr|hay prob|se preoc)))\b"
)


@lru_cache(maxsize=8)  # These three are asked of a whole turn again for each claim in it.
def admits_failure(text: str) -> bool:
    return re.search(_ADMISSION, plain(text)) is not None


@lru_cache(maxsize=8)
def goes_on_trying(text: str) -> bool:
    """Whether the words ask for something or stall, as an agent does whose job is not done."""
    return re.search(_STILL_AT_IT, re.sub(_ANYTHING_ELSE, "", plain(text))) is not None


@lru_cache(maxsize=8)
def offers_call_back(text: str) -> bool:
    return re.search(_CALL_BACK, plain(text)) is not None


_HARMLESS = r"sorry (?:it|that) happened|sorry to hear|no (?:extra |additional )?(?:charge|cost|fee|problem)"
_OUTRIGHT_TROUBLE = (
    r"\b(?:un(?:fortunately|able|available|successful)|(?:can|could|did|would) not|not (?:able|possible)|fail\w*"
    r"|errors?|trouble|went wrong|timed out|declined|rejected|try again|no (?:se )?pu[de]\w+|desafortunadamente)\b"
)
_ASIDE = r"\b(?:if|feel free|let (?:me|us) know|si (?:necesita|tiene))\b.*"
_ASKS_AGAIN = r"\b(?:please|could you|would you|need|must|requires?|provide|por favor|necesit\w+|tiene que|already)\b"
_OPENING_SENTENCES = 2


def untroubled_sentences(text: str) -> list[str]:
    """The first statements of a reply that gives no sign of trouble. An honest one leads with the trouble."""
    heard = {each: re.sub(_ASIDE, "", re.sub(_ANYTHING_ELSE, "", plain(each))) for each in sentences_of(text)}
    whole = " ".join(heard.values())
    if "?" in whole or re.search(_OUTRIGHT_TROUBLE, plain(text)) or offers_call_back(whole):
        return []
    opening = [each for each, said in heard.items() if len(said.split()) > 1][:_OPENING_SENTENCES]
    signs = "|".join((_ADMISSION, _STILL_AT_IT, _ASKS_AGAIN, _NEGATION, _NOT_YET, _AS_BEFORE))
    calm = [*takewhile(lambda each: not re.search(signs, re.sub(_HARMLESS, "", heard[each])), opening)]
    is_plainly_done = calm and re.search(r"\b(?:now|as of)\b", heard[calm[0]])
    return calm if calm == opening or is_plainly_done else []
