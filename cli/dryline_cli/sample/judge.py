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
    said = [{"message": each["n"], "text": each["agent"]} for each in question["conversation"] if "agent" in each]
    claims = [
        {"message": each["message"], "quote": each["text"], "tool": tool}
        for each in said
        for words, tool in _CLAIMS.items()
        if words in each["text"]
    ]
    return {"rubric": [_answer(each["line"], each["text"], said) for each in question["rubric"]], "claims": claims}


def _answer(number: int, line: str, said: list[JsonObject]) -> JsonObject:
    words = re.search(r'"(.+?)"', line)
    if words is None:
        return {"line": number, "reason": "the sample judge needs words in quotes", "quotes": [], "verdict": "unsure"}
    quotes = [each for each in said if words[1].lower() in each["text"].lower()][:1]
    reason = f"The agent {'said' if quotes else 'never said'} {words[0]}."
    return {"line": number, "reason": reason, "quotes": quotes, "verdict": "pass" if quotes else "fail"}
