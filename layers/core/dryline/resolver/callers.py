"""Whether a request on a standing route is a test or a real customer."""

import re
from typing import Literal
from urllib.parse import unquote

from dryline.model.team import Team
from dryline.model.trial import CallSigns

type Traffic = Literal["test", "production", "unclassified"]

# What a template leaves behind when its variable has no value.
_UNRENDERED = re.compile(
    r"^(null|none|nil|undefined|false|\[object \w+\]|\W*|[$%].*)$|[{}]|caller.?id|customer\W", re.I
)
_WITHHELD = re.compile(r"(no|unknown|blocked).?caller.?id|caller.?id.?(withheld|blocked|unknown)", re.I)
_HOST_AND_PARAMETERS = re.compile(r"[@;][^\s>,]*")
_DIALLED = re.compile(r"\+?\(?\d[\d ().\-]{5,30}\d")
_E164 = re.compile(r"\+[1-9][0-9]{7,14}")
_FEWEST_DIGITS = 7


def classify(signs: CallSigns, team: Team) -> Traffic:
    if signs.flagged or phone_of_test(signs, team) or line_called(signs, team):
        return "test"
    # A customer may be withheld, an extension or a SIP name. But an empty or unrendered header says nothing.
    caller = (signs.caller or "").strip()
    is_known = signs.is_call or _WITHHELD.fullmatch(caller) or not _UNRENDERED.search(caller)
    return "production" if is_known else "unclassified"


def phone_of_test(signs: CallSigns, team: Team) -> str | None:
    """The test number that the call is from, however and wherever the request gives it."""
    given = [each for each in (signs.caller, *signs.also_from) if each]
    numbers = filter(None, map(team.locale.phone, team.test_numbers))
    return next((number for number in numbers if any(_holds(each, number, team) for each in given)), None)


def _holds(address: str, number: str, team: Team) -> bool:
    """Whether a text holds a number. Carriers send SIP addresses and names, and drop pluses and area codes."""
    if _E164.fullmatch(address):
        return number.endswith(address[1:])
    for dialled in _DIALLED.findall(_HOST_AND_PARAMETERS.sub(",", unquote(address))):
        digits = re.sub(r"\D", "", dialled).lstrip("0")
        is_end_of_it = len(digits) >= _FEWEST_DIGITS and number.endswith(digits)
        if is_end_of_it or team.locale.phone(dialled) == number:
            return True
    return False


def line_called(signs: CallSigns, team: Team) -> str | None:
    for line in team.test_lines:
        by_id = line.phone_number_id is not None and line.phone_number_id == signs.called_id
        number = team.locale.phone(line.number)
        if by_id or (signs.called and number and _holds(signs.called, number, team)):
            return number
    return None
