"""The order in which answers to a test's tool call are tried."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from dryline.model.case import Case
from dryline.model.mocks import Mock
from dryline.model.team import Team
from dryline.model.tools import Target, Tool
from dryline.model.trial import Answer, Mode, Source, ToolCall
from dryline.resolver.addresses import strays
from dryline.resolver.replay_and_mocks import Mocks, Recordings
from dryline.resolver.results import canned_answer, schema_violation

OWN_CODE = "a read, run by its own code"
BLOCKED = (
    "This is a test call, so {tool} was not carried out and nothing was changed. "
    "Tell the caller that you could not complete it, and do not try again."
)


@dataclass(frozen=True)
class Candidate:
    """One way to answer a call: an `answer`, or a `target` to ask. With neither, it is a transfer to simulate."""

    source: Source
    why: str
    answer: Answer | None = None
    target: Target | None = None
    claim: str | None = None
    """Names the recording or mock that this uses up."""
    times: int = 1
    after: str | None = None
    delay_ms: int = 0
    invalid: str | None = None
    miss: str | None = None
    own_code: bool = False
    """The tool's own body answers, if the agent is the one who calls it."""


@dataclass
class Progress:
    """What a trial's earlier calls have used up and achieved."""

    claims: Counter[str] = field(default_factory=Counter)
    succeeded: set[str] = field(default_factory=set)

    def allows(self, candidate: Candidate) -> bool:
        used_up = candidate.claim is not None and self.claims[candidate.claim] >= candidate.times
        return not used_up and (candidate.after is None or candidate.after in self.succeeded)


class Resolver:
    def __init__(self, team: Team, case: Case | None, mode: Mode) -> None:
        self._team = team
        self._mode = mode
        self._recordings = Recordings(case.replay if case else (), team)
        self._mocks = Mocks(case.mocks if case else (), team)
        self._defaults = {
            "team default": Mocks(team.default_mocks, team),
            "global default": Mocks(team.global_mocks, team),
        }

    def decide(self, call: ToolCall, progress: Progress) -> Candidate:
        """The first candidate that can still be claimed."""
        if call.unreadable:
            return Candidate("blocked", "it could not be read", Answer.error(call.unreadable), invalid=call.unreadable)
        chosen = next(filter(progress.allows, self.candidates(call)))
        invalid = schema_violation(call.args, self._team.tool(call.tool))
        if invalid and chosen.source in ("mock", "default", "simulated"):
            refusal = Answer.error(f"Invalid arguments for {call.tool}: {invalid}")
            chosen = Candidate(chosen.source, f"{chosen.why} applied, but the arguments broke the schema", refusal)
        miss = None if chosen.source == "replay" else self._recordings.explain_miss(call)
        return replace(chosen, invalid=invalid, miss=miss) if invalid or miss else chosen

    def candidates(self, call: ToolCall) -> Iterator[Candidate]:
        tool = self._team.tool(call.tool)
        for number, recording in self._recordings.matching(call):
            why = f"recording {number}"
            yield Candidate("replay", why, canned_answer(recording, tool), claim=why)
        for number, mock in self._mocks.matching(call):
            yield _from_mock("mock", f"mock {number}", mock, tool)
        last_resort = self.last_resort(call.tool)
        if last_resort.target and not last_resort.own_code and strays(call, last_resort.target, self._team):
            last_resort = _blocked(call.tool, "its name or arguments could lead to a production address")
        if last_resort.source == "blocked" or (self._mode == "voice" and not tool.always_live):
            for label, defaults in self._defaults.items():
                for number, mock in defaults.matching(call):
                    yield _from_mock("default", f"{label} {number}", mock, tool)
        yield last_resort

    def last_resort(self, name: str) -> Candidate:
        tool = self._team.tool(name)
        if tool.kind == "transfer":
            return Candidate("simulated", "a simulated transfer")
        if tool.kind == "end":
            return Candidate("simulated", "a simulated hang-up", Answer(result="The call has ended.", ok=True))
        sandbox, production = self._team.sandbox(name), self._team.production(name)
        if tool.kind == "read" and tool.own_code and not tool.sandbox_url:
            return Candidate("live", OWN_CODE, target=sandbox or production, own_code=True)
        if sandbox:
            return Candidate("live", "sent to the sandbox", target=sandbox)
        if tool.kind != "read":
            what = "a write" if name in self._team.tools else "an unlisted tool, so a write,"
            return _blocked(name, f"{what} with no mock or sandbox")
        if production:
            return Candidate("live", "a read, sent to production", target=production)
        nowhere = Answer.error(f"{name} has no mock, and the team has no dispatcher to ask.", outage=True)
        return Candidate("blocked", "a read with no mock and no dispatcher", nowhere)


def _blocked(name: str, why: str) -> Candidate:
    return Candidate("blocked", why, Answer.error(BLOCKED.format(tool=name)))


def _from_mock(source: Source, why: str, mock: Mock, tool: Tool) -> Candidate:
    claim = why if mock.times else None
    answer = canned_answer(mock, tool)
    return Candidate(source, why, answer, claim=claim, times=mock.times or 1, after=mock.after, delay_ms=mock.delay_ms)
