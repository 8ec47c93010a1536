"""One conversation under way: its evidence so far, taking turns, and dispatching its tool calls."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from dryline.deps import Deps
from dryline.dispatch.tool_calls import ToolCallHandler
from dryline.dispatch.trials import trial_url
from dryline.errors import AgentFault, BadInput, DrylineError, Outage
from dryline.llm.caller import SimulatedCaller, Utterance
from dryline.llm.client import ChatModel, Meter
from dryline.model.audio import Audio
from dryline.model.audio_settings import AudioSettings
from dryline.model.base import JsonObject
from dryline.model.case import Case
from dryline.model.config import Agent
from dryline.model.outcome import Attempt, EndedBy, Event, Speech, Usage, VendorVerdict
from dryline.model.team import Team
from dryline.model.trial import Answer, ToolCall
from dryline.model.values import brief, counted
from dryline.resolver.results import schema_violation
from dryline.speech.utterances import is_farewell
from dryline.store.trials import Journal

_SECONDS_TO_WRAP_UP = 45
_FAREWELLS_TO_END = 4


@dataclass
class Session:
    """One conversation under way. An adapter adds to it as it goes, so that a fault keeps the evidence so far."""

    deps: Deps
    team: Team
    agent: Agent
    case: Case
    journal: Journal
    token: str
    """Empty when a later step takes the session up again, since the store holds none."""
    public_url: str | None
    meter: Meter = field(default_factory=Meter)
    timeline: list[Event] = field(default_factory=list)
    turn: int = 0
    ended_by: EndedBy | None = None
    end_reason: str = ""
    prompt: str = ""
    """As the agent had it, with the case's context filled in."""
    prompt_hash: str = ""
    """Only where it is not that of `agent`'s prompt."""
    history: list[Event] = field(default_factory=list)
    vendor_verdict: VendorVerdict | None = None
    recording_url: str | None = None
    post_call: JsonObject | None = None
    audio_settings: AudioSettings = field(default_factory=AudioSettings)
    seed: str = ""
    """Differs between a case's trials, and not between runs."""
    audio: Audio | None = None
    seconds: float | None = None
    """How long the call took, if the vendor says."""
    error: str | None = None
    agent_fault: str | None = None
    person: Callable[[int], Utterance] | None = None
    """Gives each of the caller's lines, in place of the case."""
    check_cost: Callable[[Usage], None] = lambda usage: None
    """Raises if the run cannot pay for more of this conversation."""

    @property
    def id(self) -> str:
        """The trial's id, which is no secret."""
        return self.journal.trial.id

    @property
    def url(self) -> str:
        """Where the vendor sends this trial's tool calls."""
        if self.public_url is None:
            raise BadInput("this run has no public address for the vendor to send tool calls to")
        return trial_url(self.public_url, self.token)

    @property
    def speech(self) -> list[Speech]:
        return [event for event in self.timeline if isinstance(event, Speech)]

    def agent_said(self, text: str, latency_ms: float | None = None, *, before: int = 0) -> None:
        """Add the agent's words to the timeline, `before` so many of its latest events."""
        if text.strip():
            said = Speech(role="agent", text=text, turn=self.turn, latency_ms=latency_ms)
            self.timeline.insert(len(self.timeline) - before, said)

    def caller_said(self, text: str) -> None:
        self.turn += 1
        self.timeline.append(Speech(role="caller", text=text, turn=self.turn))

    def end(self, by: EndedBy, reason: str) -> None:
        """End the conversation. The first ending stands."""
        if self.ended_by is None:
            self.ended_by, self.end_reason = by, reason

    def fail(self, error: DrylineError) -> None:
        why = self.deps.secrets.hide(str(error))
        why = why.replace(self.token, "[token]") if self.token else why
        if isinstance(error, AgentFault):
            self.agent_fault = why
        else:
            self.error = why

    def dispatch(self, calls: Sequence[ToolCall], message: JsonObject | None = None) -> list[Answer]:
        """Answer calls that the platform hands to us instead of sending to `url`. Some reuse ids, so none is merged."""
        return ToolCallHandler(self.deps, self.journal, message).answer(calls, redeliverable=False)

    def call_tool(self, tool: str, args: JsonObject) -> Answer:
        """Have one of the agent's tool calls answered, and put it on the timeline."""
        call = ToolCall(tool=tool, args=args, turn=self.turn)
        [answer] = self.dispatch([call])
        self.timeline.append(Attempt(**dict(call), result=answer.result))
        return answer

    def take_turns(
        self,
        agent_replies: Callable[[str], None],
        take_floor: Callable[[Callable[[], Utterance]], Utterance] = lambda think: think(),
    ) -> None:
        """Play the caller until the call ends. `agent_replies` takes each line, and adds what the agent does.

        `take_floor` may have the caller think again, if the agent goes on meanwhile.
        """
        case = self.case
        assert case.caller is not None
        model = ChatModel(self.deps, self.team.id, self.team.models.caller, "caller") if case.caller.goal else None
        caller, lines = SimulatedCaller(case, model, self.meter), 0
        while self.ended_by is None:
            self.check_time()
            lines += 1
            said = take_floor(lambda: self.person(lines) if self.person else caller.speak(lines, self.speech))  # noqa: B023
            if said.text:
                # A caller who speaks and hangs up in one breath is still heard, and the agent gets its turn.
                self.caller_said(said.text)
                agent_replies(said.text)
                note_ending(self)
            if said.hangs_up:
                self.end("caller", "the caller hung up" if model or self.person else "the script ended")
            elif lines >= len(case.caller.script) and _only_farewells(self.speech[-_FAREWELLS_TO_END:]):
                self.end("caller", "both sides kept saying goodbye")
            elif lines >= case.turn_limit:
                self.end("limit", f"the caller was still waiting after {counted(lines, 'turn')}")

    def check_time(self) -> None:
        if self.deps.stopping.is_set():
            raise Outage("the run was interrupted")
        if self.deps.seconds_left() < _SECONDS_TO_WRAP_UP or self.deps.clock() > self.journal.trial.expires_at:
            raise Outage("the conversation ran out of time")
        self.check_cost(self.meter.usage)


def note_ending(session: Session) -> None:
    """End the session after a connected transfer or a hang-up, as on a phone."""
    if session.agent.platform != "prompt":
        session.journal.catch_up()  # The vendor's calls may have reached another process.
    for entry in session.journal.entries:
        if entry.ok and entry.kind == "transfer":
            session.end("transfer", f"transferred to {entry.destination}" if entry.destination else "transferred")
        elif entry.ok and entry.kind == "end":
            session.end("agent", "the agent hung up")


def _only_farewells(last: list[Speech]) -> bool:
    return len(last) == _FAREWELLS_TO_END and all(is_farewell(each.text) for each in last)


def require_arrival(session: Session, unanswered: Iterable[Attempt]) -> None:
    """Raise `Outage` if a sound call is not in the ledger: every tool points at us, so it was lost on the way.

    `unanswered` are the calls for which the vendor says that it got no good answer.
    """
    session.journal.catch_up()
    entries = session.journal.entries
    advice = f"Check that {urlsplit(session.url).netloc} is up and can be reached from the internet"
    missing = Counter[str]()
    missing.subtract(entry.tool for entry in entries)
    for event in session.timeline:
        if isinstance(event, Attempt) and _was_sound(session, event):
            missing[event.tool] += 1
            if missing[event.tool] > 0:
                raise Outage(f"a call to {event.tool} never reached Dryline ({brief(event.result or '')}). {advice}")
    failed = Counter(attempt.tool for attempt in unanswered if _was_sound(session, attempt))
    delayed = {mock.tool for mock in session.case.mocks + session.team.default_mocks if mock.delay_ms}
    for tool in (failed - Counter(entry.tool for entry in entries if not entry.ok)).keys() - delayed:
        raise Outage(f"Dryline answered a call to {tool}, but the answer never reached the agent. {advice}")


def _was_sound(session: Session, attempt: Attempt) -> bool:
    if not attempt.dispatched or attempt.unreadable or attempt.tool not in session.agent.tools:
        return False
    return not schema_violation(attempt.args, session.team.tool(attempt.tool))
