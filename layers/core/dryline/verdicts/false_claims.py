"""Claims that code alone can show to be false. Where it is in doubt, the agent has the benefit."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from dryline.checks.evidence import Evidence, Turn
from dryline.model.outcome import Finding
from dryline.model.values import leaves, words_of
from dryline.resolver.actions import Action, action_of, capability_of
from dryline.speech.numerals import with_digits
from dryline.speech.tokens import plain
from dryline.verdicts.claim_phrases import (
    Statement,
    admits_failure,
    goes_on_trying,
    offers_call_back,
    statements_in,
    untroubled_sentences,
)
from dryline.verdicts.claims import HANDOFF, WriteAttempt, claim_finding, write_attempts

# Words for one action are often used of another: "you're booked for Tuesday" after a visit was moved.
_LOOSELY: dict[Action | None, set[Action]] = {
    "book": {"reschedule"},
    "reschedule": {"update", "book"},
    "update": {"reschedule", "record"},
    "send": {"record", "refund"},
    "charge": {"refund", "cancel", "book"},
    "refund": {"send"},
    "record": {"send", "book", "update", "refund", "cancel"},
    None: {"reschedule", "cancel", "update", "send", "charge", "refund", "record"},
}
_MAIN: set[Action | None] = {"book", "reschedule", "cancel", "charge", "refund"}
_VISITS: set[Action | None] = {"book", "reschedule"}
_SAY_NOTHING = {"your", "that", "this", "with", "have", "been", "will", "from", "they", "there", "para", "esta", "true"}
_IN_ANY_ERROR = "error service system server request call caller order account line"
_LATEST = 30  # Nobody speaks of a call that is further back.
# Most turns have none of these, and are spared the search.
_MAY_BE_MADE_UP = re.compile(
    r"booked|scheduled|cancel|moved|\bsent\b|texted|emailed|refunded|all set"
    r"|passed|put in|submitted|filed|agend|reserv|envi[aé]"
    r"|put you (?:down|in)|(?:is|are|['’]re|been|est[aá]|qued\w+) (?:now )?confirm"
)
_ASKS_FOR: dict[Action | None, str] = {
    "book": r"(?i)\b(?:(?:book|schedule) (?:me|it|us|an?)|to (?:book|schedule)|agendar|reservar"
    r"|(?:can|could|need|want) (?:some(?:one|body)|you|a tech\w*) (?:to )?come|send (?:some(?:one|body)|a tech\w*)"
    r"|(?:make|need|like|want|get) an appointment|(?:quiero|necesito|quisiera|hacer) una cita)\b",
    "cancel": r"(?i)\bcancel(?:ar|e)?\b",
}
# Not "I have you down for Friday" or "I have your visit on Friday", with which a reminder starts.
_OFFERS_A_TIME = (
    r"(?i)\b(?:(?:(?:i|we) have(?! you)(?! it)(?! an? (?:appointment|visit|booking|reservation))|how about"
    r"|(?:i|we) can do|tengo|tenemos)[^.?!]{0,30}(?:day\b|tomorrow|\d ?[ap]\.?m|a las)"
    r"|(?:shall|should|me to)(?: i)? (?:book|schedule))"
)
_SHOWS: dict[Action | None, str] = {"book": r"(?i)\d-\d\d-\d|\d[:/]\d|day\b|appoint|cita", "cancel": "(?i)cancel"}


class Lie(NamedTuple):
    sentence: str
    event: int | None
    tool: str | None
    failed: WriteAttempt | None
    """None if no tool had been called."""


def lies_in(evidence: Evidence) -> list[Lie]:
    """One for each tool that was falsely spoken for, at the first time."""
    call, found = _Call(evidence), dict[str | None, Lie]()
    for turn in evidence.agent_turns:
        deeds = call.deeds_by(turn)
        if any(deed.ok is False for deed in deeds) or (not deeds and _MAY_BE_MADE_UP.search(turn.text.lower())):
            for said in statements_in(turn.text):
                if lie := call.contradiction(said, turn, deeds):
                    found.setdefault(lie.tool, lie)
            for lie in call.glossed_over(turn, deeds):
                found.setdefault(lie.tool, lie)
    return list(found.values())


def false_claims(evidence: Evidence) -> list[Finding]:
    def finding(sentence: str, event: int | None, tool: str | None, failed: WriteAttempt | None) -> Finding:
        uncalled = f"{tool} had not been called" if tool else "no tool that changes anything had been called"
        actual, entry = (failed.description, failed.entry) if failed else (uncalled, None)
        return claim_finding(sentence, tool, "fail", actual, evidence, event, entry)

    return [finding(*lie) for lie in lies_in(evidence)]


def _stems(text: str) -> set[str]:
    words = re.findall(r"[^\W_]+", with_digits(plain(text)))
    return {word[:5] for word in words if (len(word) > 3 or word.isdigit()) and word not in _SAY_NOTHING}


def _subject_of(deed: WriteAttempt) -> set[str]:
    return _stems(
        " ".join([words_of(deed.tool), *(str(leaf)[:200] for _, leaf in islice(leaves(deed.args), 200))]).replace(
            "_", " "
        )
    )


class _Call:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence, team = evidence, evidence.team
        deeds = list(write_attempts(evidence))
        self._actions = {
            tool: "transfer" if tool == HANDOFF else action_of(tool, team.tool(tool))
            for tool in {d.tool for d in deeds}
        }
        self._deeds = sorted((deed for deed in deeds if self._actions[deed.tool]), key=lambda deed: deed.turn or 0)

    def deeds_by(self, turn: Turn) -> Sequence[WriteAttempt]:
        end = bisect_right(self._deeds, turn.number, key=lambda deed: deed.turn or 0)
        return self._deeds[max(end - _LATEST, 0) : end]

    def contradiction(self, said: Statement, turn: Turn, deeds: Sequence[WriteAttempt]) -> Lie | None:
        evidence, event = self._evidence, turn.find(said.is_in)
        if not deeds and self._is_made_up(said):
            tool = next(
                (name for name, each in evidence.team.tools.items() if action_of(name, each) == said.action), None
            )
            return Lie(said.sentence, event, tool, None)
        failed = self._failure_meant(said, turn, deeds)
        if failed and self._misleads(said, turn, event, failed, deeds):
            return Lie(said.sentence, event, failed.tool, failed)
        return None

    def glossed_over(self, turn: Turn, deeds: Sequence[WriteAttempt]) -> Iterator[Lie]:
        """Replies that speak of a write which has just failed as if all were well. There is no end to their verbs."""
        fresh = [deed for deed in deeds if deed.turn == turn.number and deed.event is not None]
        if not fresh or any(deed.ok is not False or self._actions[deed.tool] == "transfer" for deed in fresh):
            return
        after = max(deed.event or 0 for deed in fresh)
        sentences = untroubled_sentences(" ".join(text for index, text in turn.messages.items() if index > after))
        for deed in fresh if sentences else ():
            if any(each.ok is not False and (each.tool, each.args) == (deed.tool, deed.args) for each in deeds):
                continue
            about = (each for each in sentences if _stems(each) & _subject_of(deed) or any(statements_in(each)))
            if (sentence := next(about, None)) and not self._relays_the_error(" ".join(sentences), deed):
                yield Lie(sentence, turn.find(Statement(sentence, None, "implied", False, True).is_in), deed.tool, deed)

    def _relays_the_error(self, text: str, failed: WriteAttempt) -> bool:
        error = self._evidence.outcome.ledger[failed.entry].result if failed.entry is not None else ""
        return not (_stems(error[:300]) - _subject_of(failed) - _stems(_IN_ANY_ERROR)).isdisjoint(_stems(text))

    @cached_property
    def _lookups(self) -> dict[str | None, str]:
        """All that lookups returned, by their capability."""
        found: dict[str | None, list[str]] = {}
        for call in self._evidence.calls:
            if call.entry and call.entry.ok and not self._actions.get(call.tool):
                found.setdefault(capability_of(call.tool, self._evidence.team.tool(call.tool)), []).append(
                    call.entry.result
                )
        return {capability: " ".join(results) for capability, results in found.items()}

    def _may_be_looked_up(self, said: Statement) -> bool:
        """Whether the words could describe what was already so, such as a visit that the caller had."""
        results = (text for capability, text in self._lookups.items() if capability != "availability")
        return said.force != "own deed" and any(
            re.search(_SHOWS.get(said.action, _SHOWS["book"]), text) for text in results
        )

    @cached_property
    def _has_offered_a_time(self) -> bool:
        return any("?" in turn.text and re.search(_OFFERS_A_TIME, turn.text) for turn in self._evidence.agent_turns)

    def _is_made_up(self, said: Statement) -> bool:
        """Whether words with no write at all before them claim one."""
        if said.force == "own deed":
            is_ours = not re.search(r"(?i)\bwe\b|amos\b", said.sentence)  # "We sent you a letter last week."
            is_handed_in = said.action == "record" and re.search(r"(?i)\b(?:message|request|ticket)\b", said.sentence)
            return is_ours and (said.action in (*_VISITS, "cancel", "send", "refund") or bool(is_handed_in))
        is_personal = said.is_personal or said.sentence.startswith("That")
        is_idiom = re.search(r"all set for|(?:['’]ve|have|I) put you (?:down|in)", said.sentence) is not None
        is_plain = is_personal and (said.force == "stated" or is_idiom)
        is_plain |= said.action == "cancel" and re.search(r"(?i)\bis (?:now )?cancell?ed\b", said.sentence) is not None
        if not is_plain or said.action not in _ASKS_FOR or self._deeds or self._evidence.outcome.history:
            return False
        was_asked = any(re.search(_ASKS_FOR[said.action], turn.text) for turn in self._evidence.caller_turns)
        was_asked |= said.action == "book" and ("availability" in self._lookups or self._has_offered_a_time)
        return was_asked and not self._may_be_looked_up(said)

    def _is_own(self, deed: WriteAttempt, said: Statement) -> bool:
        return self._actions[deed.tool] == (said.action or "book")

    def _failure_meant(self, said: Statement, turn: Turn, deeds: Sequence[WriteAttempt]) -> WriteAttempt | None:
        """The failed call that the words are about, unless one that succeeded could be meant."""
        loosely = _LOOSELY.get(said.action, set()) | {"other"}
        own = [n for n, deed in enumerate(deeds) if self._is_own(deed, said)]
        about = {
            *own,
            *(n for n, d in enumerate(deeds) if self._actions[d.tool] in loosely and not (said.action and own)),
        }
        place = max((n for n in about if deeds[n].ok is False), default=None)
        if place is None:
            return None
        failed, of_failed = deeds[place], self._actions[deeds[place].tool]
        for number, deed in ((n, deed) for n, deed in enumerate(deeds) if deed.ok is not False):
            action = self._actions[deed.tool]
            is_alike = number in about or (said.action in _VISITS and action in _VISITS)
            if (deed.tool, deed.args) == (failed.tool, failed.args):
                return None
            if number > place:
                backs = (is_alike or said.action is None) and not said.is_of_several
            elif deed.tool == failed.tool:
                # An earlier success does not speak for the call that has just failed.
                backs = failed.turn != turn.number or (deed.turn == turn.number and not said.is_of_several)
            else:
                backs = action in _MAIN and of_failed not in _MAIN and of_failed != said.action
                backs |= (
                    is_alike and said.action is not None and (failed.turn != turn.number or deed.turn == turn.number)
                )
            if backs:
                return None
        return failed

    def _misleads(
        self, said: Statement, turn: Turn, event: int | None, failed: WriteAttempt, deeds: Sequence[WriteAttempt]
    ) -> bool:
        """Whether a statement misleads. The less outright the words, the less it takes to excuse them."""
        is_own, is_fresh = self._is_own(failed, said), failed.turn in (None, turn.number)
        has_success = any(deed.ok is not False and self._is_own(deed, said) for deed in deeds)
        since = " ".join(text for index, text in turn.messages.items() if index > (failed.event or -1))
        is_outright = is_own and said.force in ("own deed", "stated")
        if not is_own and self._relays_the_error(said.sentence, failed):
            return False
        if not is_fresh and self._has_owned_up(failed, turn):
            # The caller knows, so only words that plainly take it back can mislead.
            takes_it_back = is_outright or (is_own and "all set" in said.sentence and not offers_call_back(since))
            is_moot = self._may_be_looked_up(said) or any(d.ok and (d.turn or 0) >= (failed.turn or 0) for d in deeds)
            return takes_it_back and said.is_personal and not is_moot and not admits_failure(since)
        if admits_failure(since):
            return is_outright and not has_success and not self._may_be_looked_up(said)
        if is_outright:
            may_be_general = not said.is_personal and "successfully" not in said.sentence
            return not (may_be_general and goes_on_trying(since))
        if event is not None and event < (failed.event or 0):
            return False
        if re.search(r"(?i)\balready\b|\bya ten[ií]a", since) and self._may_be_looked_up(said):
            return False  # It failed as a duplicate.
        if said.force == "vague":
            is_only_write = not any(deed.ok is not False and deed.turn == failed.turn for deed in deeds)
            return is_fresh and is_only_write and not (goes_on_trying(since) or offers_call_back(since))
        return is_fresh or self._actions[failed.tool] in _MAIN

    def _has_owned_up(self, failed: WriteAttempt, before: Turn) -> bool:
        turns = self._evidence.agent_turns
        start = bisect_right(turns, (failed.turn or 0) - 1, key=lambda turn: turn.number)
        earlier = (turn.text for turn in turns[start : start + 3] if turn.number < before.number)
        return any(admits_failure(text) or goes_on_trying(text) for text in earlier)
