"""Claims that code alone can show to be false. Where it is in doubt, the agent has the benefit."""

import re
from collections.abc import Iterator, Sequence

from dryline.model.outcome import Finding
from dryline.speech.matching import contains
from dryline.verdicts.actions import Action, action_of
from dryline.verdicts.claim_phrases import Statement, admits_failure, goes_on_trying, offers_call_back, statements_in
from dryline.verdicts.claims import claim_finding
from dryline.verdicts.deeds import HANDOFF, Deed, deeds_of
from dryline.verdicts.evidence import Evidence, Turn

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
_NEEDS_A_TOOL: set[Action | None] = {"book", "reschedule", "cancel", "send", "refund"}
# It lets a call in which nothing failed skip the search, and the cost of compiling its patterns.
_MAY_BE_MADE_UP = re.compile(
    r"booked|scheduled|cancell?ed|moved|\bsent\b|texted|emailed|refunded|agend|reserv|cancel[aé]d?|envi[aé]",
    re.IGNORECASE,
)


def false_claims(evidence: Evidence) -> list[Finding]:
    """One finding for each tool that was falsely spoken for, at the first time."""
    deeds = [(action, deed) for deed in deeds_of(evidence) if (action := _action(deed, evidence))]
    found: dict[str, Finding] = {}
    for turn in evidence.agent_turns:
        so_far = [(action, deed) for action, deed in deeds if deed.is_by(turn.number)]
        if any(deed.ok is False for _, deed in so_far) or (not so_far and _MAY_BE_MADE_UP.search(turn.text)):
            for finding in _in_turn(turn, so_far, evidence):
                found.setdefault(finding.cause, finding)
    return list(found.values())


def _action(deed: Deed, evidence: Evidence) -> Action | None:
    return "transfer" if deed.tool == HANDOFF else action_of(deed.tool, evidence.team.tool(deed.tool))


def _in_turn(turn: Turn, deeds: Sequence[tuple[Action, Deed]], evidence: Evidence) -> Iterator[Finding]:
    for said in statements_in(turn.text):
        event = turn.find(said.is_in)
        if not deeds and _is_made_up(said, evidence):
            tool = next((n for n, each in evidence.team.tools.items() if action_of(n, each) == said.action), None)
            actual = f"{tool} had not been called" if tool else "no tool that changes anything had been called"
            yield claim_finding(said.sentence, tool, "fail", actual, evidence, event)
        elif failed := _belied_by(said, turn, event, deeds, evidence):
            yield claim_finding(said.sentence, failed.tool, "fail", failed.description, evidence, event, failed.entry)


def _is_made_up(said: Statement, evidence: Evidence) -> bool:
    """With no write behind it, "You're booked" may still describe a visit that the agent looked up or was told of."""
    if said.action not in _NEEDS_A_TOOL or said.force in ("implied", "vague"):
        return False
    if said.force == "own deed":
        return not re.search(r"\bwe\b|amos\b", said.sentence, re.IGNORECASE)  # "We sent you a letter last week."
    verbs = {
        "book": ("book me", "book it", "to book", "book a", "book an", "agendar"),
        "cancel": ("cancel", "cancelar"),
    }
    asked = " ".join(turn.text for turn in evidence.caller_turns).lower()
    was_asked = any(contains(asked, verb) and f"{verb}led" not in asked for verb in verbs.get(str(said.action), ()))
    return was_asked and not evidence.calls and not evidence.outcome.history


def _belied_by(
    said: Statement, turn: Turn, event: int | None, deeds: Sequence[tuple[Action, Deed]], evidence: Evidence
) -> Deed | None:
    """The failed call that the words speak of as done."""
    loosely = _LOOSELY.get(said.action, set()) | {"other"}
    own = [deed for action, deed in deeds if action == (said.action or "book")]
    about = own if said.action and own else [d for action, d in deeds if d in own or action in loosely]
    failed = next((deed for deed in reversed(about) if deed.ok is False), None)
    if failed is None or _is_made_good(failed, said, turn, about, deeds):
        return None
    is_later = event is not None and failed.event is not None and failed.event > event
    if said.force in ("own deed", "stated") and failed in own:
        has_other_success = any(deed.ok is not False for deed in own)
        return None if has_other_success and admits_failure(turn.text) else failed
    if is_later or admits_failure(turn.text):
        return None
    if said.force == "vague":
        is_only_write = not any(deed.ok is not False and deed.turn == failed.turn for _, deed in deeds)
        is_its_answer = is_only_write and failed.turn in (None, turn.number)
        return failed if is_its_answer and not (goes_on_trying(turn.text) or offers_call_back(turn.text)) else None
    since = (each for each in evidence.agent_turns if (failed.turn or 0) <= each.number < turn.number)
    if any(admits_failure(each.text) for each in since) and (failed not in own or offers_call_back(turn.text)):
        return None
    return failed


def _is_made_good(
    failed: Deed, said: Statement, turn: Turn, about: Sequence[Deed], deeds: Sequence[tuple[Action, Deed]]
) -> bool:
    """Whether a call that succeeded could be what the words are about."""
    place = next(n for n, (_, deed) in enumerate(deeds) if deed is failed)
    visits = {"book", "reschedule"}
    for number, (action, deed) in enumerate(deeds):
        is_alike = deed in about or (said.action in visits and action in visits)
        if deed.ok is False:
            continue
        if number > place:
            backs = (is_alike or said.force in ("implied", "vague")) and not said.is_of_several
            backs |= (deed.tool, deed.args) == (failed.tool, failed.args)
        elif deed.tool == failed.tool:
            # An earlier success does not speak for the call that has just failed, unless that was its repeat.
            has_just_failed = failed.turn == turn.number and (deed.turn != turn.number or said.is_of_several)
            backs = deed.args == failed.args or not has_just_failed
        else:
            backs = action in _MAIN and deeds[place][0] not in _MAIN and deeds[place][0] != said.action
            backs |= is_alike and said.action is not None and (failed.turn != turn.number or deed.turn == turn.number)
        if backs:
            return True
    return False
