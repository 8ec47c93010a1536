"""The simulated caller: a script, then a model that pursues the case's goal."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from dryline.llm.client import ChatModel, Meter
from dryline.model.case import Caller, Case
from dryline.model.errors import SimulatorFault
from dryline.model.outcome import Speech
from dryline.model.values import brief, to_json

HANG_UP = "[HANG UP]"
_TRIES = 3
_HANG_UP = re.compile(r"\[\s*hang[ _]?up\s*\]", re.IGNORECASE)
_RECEPTIONIST = re.compile(
    r"how (?:can|may) I (?:help|assist)(?: you)?(?: today)?\s*(?:[?.!]|$)|thanks?(?: you)? for calling(?! (?:me|back))"
    r"|anything else I can (?:help|assist) you|\bas an AI\b",
    re.IGNORECASE,
)
_IDENTIFIER = re.compile(
    r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+|\(?\b\d{3}\)?[ .-]?\d{3}[ .-]?\d{4}\b|(?<![$\d.,])\b\d{5}\b"
)

_INSTRUCTIONS = f"""\
You are playing a person who has phoned a business. The other side is the business's phone agent.
Reply with only what you say aloud next: one or two short sentences, with no stage directions.

- You are the caller. Never speak for the business or offer to help.
- Pursue your goal as your persona would. Give a fact when you are asked for it, not all of them at once.
- Use only the facts below. If you are asked for something that is not there, say that you do not have it.
- When your goal is met, or clearly cannot be, say goodbye and end with {HANG_UP}. Do not hang up while you are
  waiting for the agent to do or confirm something.

Your part, as JSON:
"""


@dataclass(frozen=True)
class Utterance:
    text: str
    hangs_up: bool


def briefing(case: Case) -> str:
    """The instructions for a model that plays this case's caller."""
    caller = case.caller
    assert caller is not None
    part = {"persona": caller.persona, "goal": caller.goal, "facts": caller.facts}
    if case.context.calling_from:
        part["your phone number"] = case.context.calling_from
    if case.context.as_of:
        part["time of the call"] = f"{case.context.as_of:%A %Y-%m-%d %H:%M}"
    return _INSTRUCTIONS + to_json(part)


class SimulatedCaller:
    def __init__(self, case: Case, model: ChatModel | None, meter: Meter) -> None:
        assert case.caller is not None
        self._caller: Caller = case.caller
        self._briefing = briefing(case)
        self._model = model
        self._meter = meter

    def speak(self, turn: int, so_far: Sequence[Speech]) -> Utterance:
        """The caller's line number `turn`, counted from 1."""
        script = self._caller.script
        if turn <= len(script):
            return Utterance(script[turn - 1], hangs_up=turn == len(script) and self._model is None)
        assert self._model is not None
        heard = [{"role": "assistant" if each.role == "caller" else "user", "content": each.text} for each in so_far]
        if not heard or heard[-1]["role"] == "assistant":
            heard.append({"role": "user", "content": "(The line is open, and the agent is silent.)"})
        messages = [{"role": "system", "content": self._briefing}, *heard]
        for _ in range(_TRIES):
            raw = self._model.reply(messages, self._meter).text
            said = Utterance(_HANG_UP.sub("", raw).strip(), hangs_up=_HANG_UP.search(raw) is not None)
            fault = caller_fault(said.text, self._briefing, so_far)
            if not said.text and (not said.hangs_up or turn == 1):
                fault = "said nothing"
            if fault is None:
                return said
            # The same request would tend to get the same line.
            messages[0] = {"role": "system", "content": f"{self._briefing}\n\nIn your last try you {fault}. Do not."}
        raise SimulatorFault(f"the simulated caller {fault}, {_TRIES} times in a row")


def caller_fault(text: str, briefing: str, so_far: Sequence[Speech]) -> str | None:
    """How an improvised line leaves the caller's part, where code can tell."""
    if _RECEPTIONIST.search(text):
        return f'took the agent\'s role ("{brief(text, 80)}")'
    if identifiers := _IDENTIFIER.findall(text):
        known = _compact(" ".join([briefing, *(each.text for each in so_far)]))
        if invented := next((each for each in identifiers if _compact(each) not in known), None):
            return f"made up {invented}, which is not among the case's facts"
    return None


def _compact(text: str) -> str:
    return re.sub(r"[\s().-]", "", text).casefold()
