"""The simulated caller: a script, then a model that pursues the case's goal."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from dryline.errors import SimulatorFault
from dryline.llm.client import ChatModel, Meter
from dryline.model.case import Caller, Case
from dryline.model.outcome import Speech
from dryline.model.values import brief, to_json
from dryline.speech.tokens import tokens_of

HANG_UP = "[HANG UP]"
_TRIES = 3
_HANG_UP = re.compile(r"\[\s*hang[ _]?up\s*\]", re.IGNORECASE)
_RECEPTIONIST = re.compile(
    r"how (?:can|may) I (?:help|assist)(?: you)?(?: today)?\s*(?:[?.!]|$)|thanks?(?: you)? for calling(?! (?:me|back))"
    r"|anything else I can (?:help|assist) you|\bas an AI\b|gracias por llamar\b(?!me| de vuelta)"
    r"|(?:en qu[eé]|c[oó]mo) (?:le |te )?puedo ayudar(?:l[eoa]|te)?(?: hoy)?\s*(?:[?.!]|$)",
    re.IGNORECASE,
)
_EMAIL = re.compile(r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+")
_DIGITS_IN_A_ZIP, _DIGITS_IN_A_PHONE = 5, (10, 11)

_INSTRUCTIONS = f"""\
You are playing a person who has phoned a business. The other side is the business's phone agent.
Reply with only what you say aloud next: one or two short sentences, with no stage directions.

- You are the caller. Never speak for the business or offer to help.
- Pursue your goal as your persona would. Give a fact when you are asked for it, not all of them at once.
- Speak the language of your first line or, if you have not spoken yet, that of your part below.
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
    if not (emails := _EMAIL.findall(text)) and not any(_identifiers_in(text)):
        return None
    known = [briefing, *(each.text for each in so_far), " ".join(each.text for each in so_far if each.role == "agent")]
    digits = " ".join(token.text for each in known for token in tokens_of(each))
    letters = " ".join("".join(token.text for token in tokens_of(each)).replace("dot", "") for each in known)
    invented = [each for each in emails if "".join(t.text for t in tokens_of(each)).replace("dot", "") not in letters]
    # Numbers said one after another can add up to the length of a phone number.
    invented += [whole for whole, parts in _identifiers_in(text) if any(part not in digits for part in parts)]
    return f"made up {invented[0]}, which is not among the case's facts" if invented else None


def _identifiers_in(text: str) -> Iterator[tuple[str, list[str]]]:
    """Each ZIP code and phone number, in digits or in words, with the groups that it was said in."""
    for token in tokens_of(text):
        if token.text.isdecimal() and not any(each.startswith("$") for each in token.also):
            groups = [token.text[start:end] for start, end in pairwise([0, *token.cuts, len(token.text)])]
            if len(token.text) in _DIGITS_IN_A_PHONE:
                is_a_date = any(re.fullmatch(r"(19|20)\d\d", group) for group in groups) and len(groups[0]) < 3
                yield from [] if is_a_date else [(token.text, groups if token.cuts else [token.text[-10:]])]
            else:
                yield from ((group, [group]) for group in groups if len(group) == _DIGITS_IN_A_ZIP)
