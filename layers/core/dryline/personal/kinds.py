"""What kind of number stands at a place, going by its field or by the words before it."""

import re
from functools import lru_cache

from dryline.personal.base import Passage
from dryline.personal.words import fold

CARD, SECURITY_CODE, EXPIRY = CARD_DATA = ("card number", "security code", "expiry date")
BIRTH_DATE, PHONE, ADDRESS, ZIP = "birth date", "phone number", "address", "ZIP"
SOCIAL_SECURITY, DOOR_CODE, OTHER_NUMBER, GOODS = "Social Security number", "door code", "other number", "goods"

# At one place the first wins, so "ZIP code" is no code.
_SIGNS = {
    ZIP: r"zip(?: ?code)?|post(?:al)? ?code|codigo postal",
    GOODS: r"(?:error|status|promo|coupon|discount|http|area) code|flight(?: number)?|sku|model|product id|item ids?"
    r"|slot(?: id)?|part number|version|http",
    SECURITY_CODE: r"cv[vcn]2?|csc|cid|sec(?:urity)? code|codigo (?:de )?seguridad|(?:three|3|tres) digit\w*"
    r"|on the back|de atras|al reverso",
    EXPIRY: r"exp|expir\w*|(?:good|valid) (?:thru|through|until)|venc\w*|caduc\w*|mm ?yy",
    BIRTH_DATE: r"dob|birth\w*|born|bday|naci\w*|nac|cumpleanos",
    SOCIAL_SECURITY: r"ssn4?|ss|social|itin|tax id",
    CARD: r"cards?|cc|pan|visa|master ?card|amex|american express|debit|tarjeta",
    OTHER_NUMBER: r"(?:confirmation|booking|reservation|reference|record) code|account|acct|member|policy|licen[sc]e"
    r"|plate|tag|vin|passport|mrn|cuenta|poliza|placas?|licencia|routing|meter|ending|ends|last ?(?:four|4)|termina\w*",
    DOOR_CODE: r"codes?|pin|pass ?(?:code|word)|combo|combination|lock ?box|key ?pad|gate|alarm|access|buzzer|codigo"
    r"|clave|porton|alarma|padlock|punch|buzz|entry|marcar|candado",
    PHONE: r"phones?|telephone|tel|mobile|cell|fax|call ?back|ani|msisdn|telefono|celular|reach (?:me|you|her|him)"
    r"|(?:good|best) number",
    ADDRESS: r"apartment|apt|unit|suite|ste|lot|room|box|house number"
    r"|lote|townhouse|condo|apartamento|departamento|depto",
}
_KINDS = tuple(_SIGNS)
_SIGN = re.compile(rf"\b(?:{'|'.join(f'({pattern})' for pattern in _SIGNS.values())})\b")
_CARD_SIGN = re.compile(_SIGNS[CARD])
_REACH = 70
_VAGUE = ("ending", "ends", "last", "termina")  # Of whatever was named before.


@lru_cache(maxsize=4096)
def speaks_of_a_card(text: str) -> bool:
    lower = text.lower()
    return bool(_CARD_SIGN.search(lower)) and any(_kind_of(found) == CARD for found in _SIGN.finditer(lower))


def _kind_of(sign: re.Match[str]) -> str:
    return _KINDS[(sign.lastindex or 1) - 1]


@lru_cache(maxsize=4096)
def last_kind_in(text: str) -> str:
    kind = ""
    for found in _SIGN.finditer(fold(text)):
        if not (kind and found[0].startswith(_VAGUE)):
            is_of_a_card = kind in CARD_DATA and found[0] in ("code", "codigo", "pin")
            kind = SECURITY_CODE if is_of_a_card else _kind_of(found)
    return kind


@lru_cache(maxsize=4096)
def kind_of_field(key: tuple[str, ...]) -> str:
    kind = last_kind_in(" ".join(key))
    return GOODS if key == ("code",) else OTHER_NUMBER if kind in (CARD, PHONE) and key[-1] == "id" else kind


def kind_at(passage: Passage, start: int, *, lingering: bool = True) -> str:
    """The kind that the words before a place name, else its field, else the question that it answers. Or nothing."""
    kind = last_kind_in(passage.text[max(start - _REACH, 0) : start]) or kind_of_field(passage.key)
    if kind in ("", OTHER_NUMBER) and passage.key[-1:] in (("month",), ("year",), ("number",), ("4",), ("four",)):
        kind = next((each for each in (EXPIRY, CARD) if each in map(last_kind_in, passage.around)), kind)
        kind = CARD if kind == EXPIRY and passage.key[-1] not in ("month", "year") else kind
    if not lingering and not kind:
        is_asked = passage.speaker == "caller" and re.search(rf"\b(?:{_SIGNS[BIRTH_DATE]})\b", fold(passage.asked))
        return BIRTH_DATE if is_asked else ""
    return kind or passage.topic
