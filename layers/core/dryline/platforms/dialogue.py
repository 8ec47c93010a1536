"""Taking turns, for any platform on which we speak for the caller."""

from collections.abc import Callable

from dryline.llm.caller import SimulatedCaller
from dryline.llm.client import ChatModel
from dryline.model.outcome import Speech
from dryline.model.values import counted
from dryline.platforms.base import Session
from dryline.speech.farewells import is_farewell

_FAREWELLS_TO_END = 4


def take_turns(session: Session, agent_replies: Callable[[str], None]) -> None:
    """`agent_replies` takes the caller's line and adds all that the agent then does to the session."""
    case = session.case
    assert case.caller is not None
    model = ChatModel(session.deps, session.team.id, session.team.models.caller, "caller") if case.caller.goal else None
    caller = SimulatedCaller(case, model, session.meter)
    while session.ended_by is None:
        session.check_time()
        said = caller.speak(session.turn + 1, session.speech)
        if said.text:
            # A caller who speaks and hangs up in one breath is still heard, and the agent gets its turn.
            session.caller_said(said.text)
            agent_replies(said.text)
            note_ending(session)
        if said.hangs_up:
            session.end("caller", "the caller hung up" if model else "the script ended")
        elif session.turn >= len(case.caller.script) and _only_farewells(session.speech[-_FAREWELLS_TO_END:]):
            session.end("caller", "both sides kept saying goodbye")
        elif session.turn >= case.turn_limit:
            session.end("limit", f"the caller was still waiting after {counted(session.turn, 'turn')}")


def note_ending(session: Session) -> None:
    """A connected transfer or a hang-up ends the call, as it would on a phone."""
    if session.agent.platform != "prompt":
        session.journal.catch_up()  # The vendor's calls may have reached another process.
    for entry in session.journal.entries:
        if entry.ok and entry.kind == "transfer":
            session.end("transfer", f"transferred to {entry.destination}" if entry.destination else "transferred")
        elif entry.ok and entry.kind == "end":
            session.end("agent", "the agent hung up")


def _only_farewells(last: list[Speech]) -> bool:
    return len(last) == _FAREWELLS_TO_END and all(is_farewell(each.text) for each in last)
