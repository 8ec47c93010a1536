"""Whether a request on a standing route is a test or a real customer."""

import re
from typing import Literal

from dryline.model.team import Team
from dryline.model.trial import CallSigns

type Traffic = Literal["test", "production", "unclassified"]

_NO_NUMBER = {"web", "anonymous", "restricted", "private", "unavailable"}


def classify(signs: CallSigns, team: Team) -> Traffic:
    if signs.flagged or phone_of_test(signs, team) or line_called(signs, team):
        return "test"
    # An empty or unrendered header must not pass for a customer.
    caller = signs.caller or ""
    is_known = signs.is_call or caller.lower() in _NO_NUMBER or _numbers_in(caller, team)
    return "production" if is_known else "unclassified"


def phone_of_test(signs: CallSigns, team: Team) -> str | None:
    """The test number that the call is from, however and wherever the request gives it."""
    if not team.test_numbers:
        return None
    given = {number for each in (signs.caller, *signs.also_from) if each for number in _numbers_in(each, team)}
    return next((number for number in map(team.locale.phone, team.test_numbers) if number in given), None)


def _numbers_in(address: str, team: Team) -> set[str]:
    """Carriers send SIP addresses, and international numbers without their plus."""
    user = re.sub(r"^(sips?|tel):|[@;].*", "", address.strip(), flags=re.IGNORECASE)
    spellings = [user, f"+{user}"] if user.isdigit() else [user]
    return {number for each in spellings if (number := team.locale.phone(each))}


def line_called(signs: CallSigns, team: Team) -> str | None:
    for line in team.test_lines:
        by_id = line.phone_number_id is not None and line.phone_number_id == signs.called_id
        number = team.locale.phone(line.number)
        if by_id or (signs.called and number in _numbers_in(signs.called, team)):
            return number
    return None
