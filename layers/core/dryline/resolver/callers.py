"""Whether a request on a standing route is a test or a real customer."""

from typing import Literal

from dryline.model.team import Team
from dryline.model.trial import CallSigns

type Traffic = Literal["test", "production", "unclassified"]

_NO_NUMBER = {"web", "anonymous", "restricted", "private", "unavailable"}


def classify(signs: CallSigns, team: Team) -> Traffic:
    locale = team.locale
    caller = locale.phone(signs.caller) if signs.caller else None
    from_test_phone = caller is not None and any(caller == locale.phone(number) for number in team.test_numbers)
    if signs.flagged or from_test_phone or line_called(signs, team):
        return "test"
    # An empty or unrendered header must not pass for a customer.
    return "production" if signs.is_call or caller or (signs.caller or "").lower() in _NO_NUMBER else "unclassified"


def line_called(signs: CallSigns, team: Team) -> str | None:
    for line in team.test_lines:
        by_id = line.phone_number_id is not None and line.phone_number_id == signs.called_id
        if by_id or (signs.called and team.locale.same_phone(signs.called, line.number)):
            return team.locale.phone(line.number)
    return None
