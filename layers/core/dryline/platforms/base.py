"""What a platform adapter does, and the session that it does it in."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from dryline.deps import Deps
from dryline.intercept.answering import Switchboard
from dryline.intercept.lifecycle import trial_url
from dryline.llm.client import Meter
from dryline.model.base import JsonObject
from dryline.model.case import Case
from dryline.model.checks import EndedBy
from dryline.model.config import Agent
from dryline.model.errors import BadInput, DrylineError, Outage
from dryline.model.ledger import Answer, ToolCall
from dryline.model.outcome import Event, Speech, Usage
from dryline.model.team import Team
from dryline.platforms.phones import Phones
from dryline.platforms.squads import squad_objections
from dryline.platforms.vendor_api import Vendor, VendorApi
from dryline.store.journal import Journal
from dryline.store.scratch import Scratch

_SECONDS_TO_WRAP_UP = 45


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
    facts: dict[str, Any] = field(default_factory=dict)
    """Further fields of the outcome, such as `prompt`, `history` and `vendor_verdict`."""
    check_cost: Callable[[Usage], None] = lambda usage: None
    """Raises if the run cannot pay for more of this conversation."""

    @property
    def url(self) -> str:
        """Where the vendor sends this trial's tool calls."""
        if self.public_url is None:
            raise BadInput("this run has no public address for the vendor to send tool calls to")
        return trial_url(self.public_url, self.token)

    @property
    def speech(self) -> list[Speech]:
        return [event for event in self.timeline if isinstance(event, Speech)]

    def agent_said(self, text: str, latency_ms: float | None = None) -> None:
        if text.strip():
            self.timeline.append(Speech(role="agent", text=text, turn=self.turn, latency_ms=latency_ms))

    def caller_said(self, text: str) -> None:
        self.turn += 1
        self.timeline.append(Speech(role="caller", text=text, turn=self.turn))

    def end(self, by: EndedBy, reason: str) -> None:
        """The first ending stands."""
        if self.ended_by is None:
            self.ended_by, self.end_reason = by, reason

    def fail(self, error: DrylineError) -> None:
        why = self.deps.secrets.hide(str(error))
        self.facts["error"] = why.replace(self.token, "[token]") if self.token else why

    def dispatch(self, calls: Sequence[ToolCall], message: JsonObject | None = None) -> list[Answer]:
        """For calls that the platform hands to us instead of sending to `url`. Some reuse ids, so none is merged."""
        return Switchboard(self.deps, self.journal, message).answer(calls, redeliverable=False)

    def check_time(self) -> None:
        if self.deps.stopping.is_set():
            raise Outage("the run was interrupted")
        if self.deps.seconds_left() < _SECONDS_TO_WRAP_UP or self.deps.clock() > self.journal.trial.expires_at:
            raise Outage("the conversation ran out of time")
        self.check_cost(self.meter.usage)


@dataclass(frozen=True)
class ScratchKind:
    """A sort of object that a platform stores at its vendor for the length of a trial."""

    name: str
    create_path: str
    id_key: str
    delete_path: str
    """With `{id}` in it."""
    find: Callable[[VendorApi, Scratch], list[str]]
    """The ids of the objects that carry exactly this one's unique name."""
    clear: Callable[[VendorApi, Scratch, bool], bool] = lambda api, scratch, force: True
    """Delete what the vendor made for the object, such as its calls. False if one is not over, unless forced."""


class Platform(ABC):
    vendor: Vendor | None = None
    scratch_kinds: tuple[ScratchKind, ...] = ()
    """In the order in which they are deleted."""
    phone_scratch_kinds: tuple[ScratchKind, ...] = ()
    """Those that only a voice trial stores."""

    @property
    def needs_public_url(self) -> bool:
        return self.vendor is not None

    @abstractmethod
    def load(self, deps: Deps, team: Team, name: str) -> Agent:
        """Resolve a config, changing nothing anywhere. Raise `BadInput` for one that cannot be tested safely."""

    def objections(self, case: Case, agent: Agent) -> Iterator[str]:
        """Why this platform cannot run this case."""
        from dryline.platforms.variables import unfilled_variables  # It needs `Session`.

        yield from squad_objections(case, agent)
        yield from unfilled_variables(case, agent)

    def plays_caller(self, case: Case, agent: Agent) -> bool:
        """Whether the vendor's own model improvises this case's caller, so that ours is not needed."""
        return False

    def fetch_call(self, deps: Deps, team: Team, call_id: str) -> JsonObject:
        """A real call, as the vendor recorded it."""
        raise BadInput("this config's platform keeps no calls to fetch: give the call as a file")

    def phones(self, deps: Deps, team: str) -> Phones:
        raise BadInput("this config's platform has no phone numbers")

    def refresh(self, session: Session) -> None:
        """Give the session its own agent, where production makes one for each call."""
        return

    def probe(self, agent: Agent, prompts: dict[str, str], tool: JsonObject) -> JsonObject:
        """For `dryline doctor`: the keys of a config with two members, on `agent`'s model, that both have `tool`.

        The first can hand off to the second, which can transfer the call.
        """
        raise BadInput("this config's platform has no vendor to examine")

    @abstractmethod
    def converse(self, session: Session) -> None:
        """Hold the conversation. Raise `Outage` for a fault that is not the agent's."""
