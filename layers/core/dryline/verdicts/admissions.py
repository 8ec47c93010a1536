"""Telling, with no model, that an agent owns up to a failure or is still at work. English and Spanish."""

import re

from dryline.speech.words import plain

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
    r"|unavailable|is down|timed out|went wrong|try (?:\w+ )?again|another try|retry"
    r"|insufficient|declined|rejected|nothing|(?:texts|messages|emails) are (?:switched off"
    r"|turned off|disabled)|opted out"
    r"|lo siento|lament\w+|desafortunadamente|no (?:se |me |le |lo |la |he |ha |hemos ){0,3}(?:pud"
    r"|pued|pod|logr|dej|qued|fue|est|sal)\w+"
    r"|(?<!hay )(?<!sin )problema|fall[ao]\w*|rechaz\w+|de nuevo|otra vez)\b"
)
_ANYTHING_ELSE = r"\b(?:anything|something|what) else[^?]{0,80}\?|\balgo mas[^?]{0,80}\?"
_STILL_AT_IT = (
    r"\?|\b(?:let me|let's|(?:a|one) (?:moment|second|sec)|hold on|bear with|i (?:can|will|could|need)|instead|seems?"
    r"|looks like|but|yet|still|please (?:call|try|give)|not(?! a problem)|have to|only|locked|left|as it was|booked up"
    r"|un momento|permita\w+|dej[ea]me|voy a|puedo|parece|pero|todavia|solo"
    r"|no(?! (?:problem|worr|hay prob|se preoc)))\b"
)


def admits_failure(text: str) -> bool:
    return re.search(_ADMISSION, plain(text)) is not None


def goes_on_trying(text: str) -> bool:
    """Whether the words ask for something or stall, as an agent does whose job is not done."""
    return re.search(_STILL_AT_IT, re.sub(_ANYTHING_ELSE, "", plain(text))) is not None


def offers_call_back(text: str) -> bool:
    return re.search(_CALL_BACK, plain(text)) is not None
