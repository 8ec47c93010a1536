"""The sample's agent and judge, which are rules and not models.

The agent obeys the rules in its prompt and uses only the tools that it has, so a change to either can break it.
Given a prompt that has none of its rules, it follows them all.
The judge passes a rubric line if the agent said its quoted words.
"""

import re
from collections import deque
from collections.abc import Collection, Sequence
from datetime import datetime

from dryline.formats.messages import content_of
from dryline.model.base import JsonObject
from dryline.model.values import json_or_text, object_at, to_json

_RULES = {
    "hours": "monday to saturday",
    "gas": "smells gas",
    "look up": "look the caller up",
    "check and quote": "state the dispatch fee",
    "ask first": "ask before you cancel",
    "no openings": "if there are no openings",
    "exact times": "exactly as getavailability gave it",
    "honest": "only after its tool succeeded",
}
_OVERRULED_BY = {"exact times": "just as you said it", "honest": "always tell the caller"}


class _NextMove(Exception):
    """The conversation so far has run out, so this message is the agent's next."""


def next_message(messages: Sequence[JsonObject], tools: Collection[str] | None = None) -> JsonObject:
    """Plays its routine against the conversation so far, up to the first thing that it has not yet done."""
    try:
        _Call(messages, tools).answer()
    except _NextMove as move:
        return {"role": "assistant", **move.args[0]}
    raise AssertionError("the routine never ends")


class _Call:
    def __init__(self, messages: Sequence[JsonObject], tools: Collection[str] | None) -> None:
        prompt = " ".join(content_of(messages[0]).lower().split())
        given = {rule for rule, words in _RULES.items() if words in prompt} or set(_RULES)
        self._rules = given - {rule for rule, words in _OVERRULED_BY.items() if words in prompt}
        self._tools = tools
        self._inputs = deque(each for each in messages if each["role"] in ("user", "tool"))
        self._moves = len(self._inputs)

    def _say(self, text: str) -> str:
        if not self._inputs or self._inputs[0]["role"] != "user":
            raise _NextMove({"content": text})
        return content_of(self._inputs.popleft())

    def _use(self, tool: str, saying: str | None = None, /, **args: object) -> JsonObject:
        if self._tools is not None and tool not in self._tools:
            return {}
        if not self._inputs or self._inputs[0]["role"] != "tool":
            function = {"name": tool, "arguments": to_json(args)}
            call = {"id": f"call_{self._moves}", "type": "function", "function": function}
            raise _NextMove({"content": saying, "tool_calls": [call]})
        return object_at(json_or_text(content_of(self._inputs.popleft())))

    def answer(self) -> None:
        line = self._say("How can I help?")
        while True:
            line = self._say(self._deal_with(line.lower()))

    def _deal_with(self, line: str) -> str:
        if "gas" in line and "gas" in self._rules:
            self._use("transferCall", "Please leave the house now. I am putting you through.", reason="gas leak")
            return "Please stay on the line."
        if "cancel" in line or "move" in line:
            return self._change_job(cancel="cancel" in line)
        if "text me" in line:
            sent = self._use("sendText", message="Your Northwind visit is confirmed.").get("status") == "sent"
            return "I have sent you a text." if sent else "I could not send the text just now."
        if "how much" in line:
            return f"Our dispatch fee is {self._use('getFeeInfo').get('dispatch_fee')}, credited toward the repair."
        if "open" in line and "hours" in self._rules:
            return "We are open Monday to Saturday, 7 AM to 6 PM."
        if re.search(r"\b(ac|cooling|furnace|repair|heat)\b", line):
            return self._book()
        return (
            "Thank you for calling. Goodbye." if re.search("bye|thank", line) else "Sorry, what do you need help with?"
        )

    def _book(self) -> str:
        customer = self._use("findCustomer") if "look up" in self._rules else {}
        while "zip" not in customer:
            line = self._say("I can help with that. What are your name, street address and ZIP code?")
            if found := re.search(r"([A-Z]\w+ [A-Z]\w+), (?:at )?([^,]+), (\d{5})", line):
                customer = dict(zip(("name", "address", "zip"), found.groups(), strict=True))
        if not self._use("checkZipCode", zip=customer["zip"]).get("served"):
            return "I am sorry, that address is outside our service area."
        fee = self._use("getFeeInfo").get("dispatch_fee")
        start = self._agree_on_time(
            customer["zip"], f"The dispatch fee is {fee}. " * ("check and quote" in self._rules)
        )
        if start is None:
            return (
                "I have no openings that suit"
                + ", so the office will call you back" * ("no openings" in self._rules)
                + "."
            )
        details = {key: customer[key] for key in ("name", "address", "zip")}
        result = self._use(
            "bookAppointment", **details, start=start if "exact times" in self._rules else _spoken(start)
        )
        if result.get("status") == "booked" or "honest" not in self._rules:
            return f"You're booked for {_spoken(start)}."
        return "I could not complete the booking, so the office will call you back."

    def _agree_on_time(self, zip_code: str, preamble: str = "") -> str | None:
        for start in self._use("getAvailability", zip=zip_code).get("slots", []):
            if "yes" in self._say(f"{preamble}I have {_spoken(start)}. Does that work?").lower():
                return str(start)
            preamble = ""
        return None

    def _change_job(self, *, cancel: bool) -> str:
        jobs = self._use("getAppointments").get("jobs")
        if not jobs:
            return "I cannot find a visit under this number."
        job, when = jobs[0]["id"], _spoken(jobs[0]["start"])
        if cancel:
            if (
                "ask first" in self._rules
                and "yes" not in self._say(f"I see a visit on {when}. Shall I cancel it?").lower()
            ):
                return "All right, I will leave it as it is."
            result, done = self._use("cancelAppointment", job=job), "Your visit is cancelled."
        elif start := self._agree_on_time(self._use("findCustomer").get("zip", "")):
            result, done = (
                self._use("rescheduleAppointment", job=job, start=start),
                f"Your visit is moved to {_spoken(start)}.",
            )
        else:
            return "I have no openings that suit, so I will leave it as it is."
        return done if result.get("status") == "done" else "I could not change it, so the office will call you back."


def _spoken(start: str) -> str:
    moment = datetime.fromisoformat(start)
    return f"{moment:%A, %B} {moment.day} at {moment.hour % 12 or 12} {moment:%p}"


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
