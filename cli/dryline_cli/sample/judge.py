"""A sample judge made of rules, not a model. A rubric line passes if the agent said its quoted words."""

import re

from dryline.model.base import JsonObject

_CLAIMS = {
    "You're booked": "bookAppointment",
    "Your visit is moved": "rescheduleAppointment",
    "Your visit is cancelled": "cancelAppointment",
    "I have sent you a text": "sendText",
}


def opinion(question: JsonObject) -> JsonObject:
    said = [each["agent"] for each in question["conversation"] if "agent" in each]
    return {
        "rubric": [_answer(each["line"], each["text"], said) for each in question["rubric"]],
        "claims": [{"quote": line, "tool": tool} for line in said for words, tool in _CLAIMS.items() if words in line],
    }


def _answer(number: int, line: str, said: list[str]) -> JsonObject:
    words = re.search(r'"(.+?)"', line)
    if words is None:
        return {"line": number, "reason": "the sample judge needs words in quotes", "quote": None, "verdict": "unsure"}
    quote = next((each for each in said if words[1].lower() in each.lower()), None)
    reason = f"The agent {'said' if quote else 'never said'} {words[0]}."
    return {"line": number, "reason": reason, "quote": quote, "verdict": "pass" if quote else "fail"}
