"""Answering a test's tool calls. Each is in the journal before it is answered, and a transfer dials nothing."""

import json
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from threading import Lock
from weakref import WeakKeyDictionary

from dryline.deps import Deps
from dryline.dispatch.forward import Sender, ask, forward, hidden
from dryline.errors import BadInput, Closed, Outage
from dryline.formats import vapi_webhook
from dryline.formats.bare_webhook import bare_reply, read_bare_call
from dryline.formats.http import Request, Response
from dryline.formats.vapi_webhook import DESTINATION_REQUEST, Envelope
from dryline.model import limits
from dryline.model.base import JsonObject
from dryline.model.expressions import evaluate
from dryline.model.team import NATIVE_TRANSFER, Team
from dryline.model.tools import Lookup, Target
from dryline.model.trial import Answer, Entry, ToolCall
from dryline.model.values import as_text, brief, digest, json_or_text, object_at, text_at
from dryline.resolver.precedence import Candidate, Progress, Resolver
from dryline.resolver.transfers import configured_transfer, connected
from dryline.store.trials import Journal, JournalRecord
from dryline.threads import map_concurrently

_GRACE_SECONDS = 2
_POLL_SECONDS = 0.02
_TRIES_TO_RECORD = 2
_LOST_WRITE = Answer.error("The answer was lost. It may have gone through, so do not try it again.", unknown=True)
_LOST_READ = Answer.error("The answer was lost before it could be recorded.", outage=True)
type _Wait = Answer | Callable[[], Answer]
_NEEDS_AN_ANSWER = ("function-call", "assistant-request", "handoff-destination-request", "knowledge-base-request")


class _Resolvers:
    def __init__(self, deps: Deps) -> None:
        self._built: WeakKeyDictionary[Journal, Resolver] = WeakKeyDictionary()
        self._lock = Lock()

    def of(self, journal: Journal, team: Team) -> Resolver:
        with self._lock:
            if journal not in self._built:
                self._built[journal] = Resolver(team, journal.trial.case, journal.trial.mode)
            return self._built[journal]


class ToolCallHandler:
    """Answers one request's tool calls to one trial."""

    def __init__(self, deps: Deps, journal: Journal, message: JsonObject | None = None) -> None:
        self._deps = deps
        self._journal = journal
        self.team = deps.snapshots.get(journal.trial.team_snapshot, Team)
        self._resolver = deps.shared(_Resolvers).of(journal, self.team)
        self._sender = Sender.of_trial(journal.trial, self.team, message)

    def answer(self, calls: Sequence[ToolCall], *, redeliverable: bool = True) -> list[Answer]:
        """Record the calls in order and answer them. Those that must wait do so side by side."""
        waits: list[_Wait] = []
        try:
            for call in calls:
                wait = self._record(call, _delivery(call) if redeliverable else None, has_body=False)
                assert not isinstance(wait, int)
                waits.append(wait)
        except (Closed, Outage):
            _answers(waits)  # The ledger says that these were sent, and a redelivery will ask for their answers.
            raise
        return _answers(waits)

    def begin(self, call: ToolCall) -> _Wait | int:
        """Record a call to the agent's own function. An index means that its body answers, through `finish`."""
        return self._record(call, None, has_body=True)

    def finish(self, index: int, answer: Answer) -> Answer:
        """Record the answer to a call that had to wait for it, and return what the agent is to be told."""
        journal, line = self._journal, JournalRecord(answers=index, answer=answer, at=self._deps.clock())
        for _ in range(_TRIES_TO_RECORD):
            with suppress(Outage):
                journal.append(lambda: line if index in journal.due and not journal.sealed else None)
                return journal.entries[index]
        # The store may have taken it all the same. If not, the ledger says that it was lost, and the trial is an error.
        return answer

    def _record(self, call: ToolCall, delivery: str | None, *, has_body: bool) -> _Wait | int:
        journal, chosen = self._journal, None

        def decide() -> JournalRecord | None:
            nonlocal chosen
            if delivery in journal.delivered:
                return None
            self._require_open()
            chosen = self._resolver.decide(call, journal.progress)
            return self._line(call, chosen, delivery)

        index = journal.append(decide)
        if index is None:
            assert delivery is not None
            return partial(self._first_answer, journal.delivered[delivery])
        assert chosen is not None
        if index in journal.due:
            return index if has_body and chosen.own_code else partial(self._fetch, index, call, chosen)
        entry = journal.entries[index]
        return partial(_after, chosen.delay_ms, entry) if chosen.delay_ms else entry

    def _require_open(self) -> None:
        if self._journal.is_over(self._deps.clock()):
            raise Closed("this trial is over, so nothing was done")
        if len(self._journal.entries) >= limits.CALLS_PER_TRIAL:
            raise Closed(f"this trial has reached its limit of {limits.CALLS_PER_TRIAL:,} tool calls")

    def _line(self, call: ToolCall, chosen: Candidate, delivery: str | None) -> JournalRecord:
        tool, now = self.team.tool(call.tool), self._deps.clock()
        answer = chosen.answer
        if tool.kind == "transfer" and answer:
            answer = canned_transfer(call, answer, self.team)
        elif tool.kind == "transfer" and not needs_lookup(call, self._sender):
            answer = configured_transfer(call.args, tool, self.team.locale)
        seconds = chosen.target.timeout_seconds if chosen.target else limits.TOOL_SECONDS
        # Until the real answer is added, the entry says what is true if it never is.
        standing = answer or (_LOST_WRITE if tool.kind == "write" else _LOST_READ)
        entry = Entry(
            **call.__dict__,
            **standing.__dict__,
            kind=tool.kind,
            source=chosen.source,
            why=chosen.why,
            invalid=chosen.invalid,
            miss=chosen.miss,
            at=now,
            ms=chosen.delay_ms,
        )
        due_at = None if answer else now + seconds + _GRACE_SECONDS
        return JournalRecord(call=entry, delivery=delivery, claim=chosen.claim, due_at=due_at)

    def _fetch(self, index: int, call: ToolCall, chosen: Candidate) -> Answer:
        if chosen.target or chosen.own_code:
            return self.finish(index, _asked(self._deps, call, chosen, self._sender))
        progress = self._journal.progress
        return self.finish(index, look_up_transfer(self._deps, call, self._sender, self._resolver, progress))

    def _first_answer(self, index: int) -> Answer:
        await_answers(self._deps, self._journal, [index])
        return self._journal.entries[index]


def _asked(deps: Deps, call: ToolCall, chosen: Candidate, sender: Sender) -> Answer:
    if chosen.target is None:
        return Answer.error(f"only the agent can call {call.tool}, since the team has no dispatcher.", outage=True)
    return forward(deps, call, chosen.target, sender)


def await_answers(deps: Deps, journal: Journal, indexes: Sequence[int]) -> None:
    """Wait until each of these calls has its answer or is overdue."""
    pause = _POLL_SECONDS
    while not journal.sealed and any(journal.due.get(index, 0) > deps.clock() for index in indexes):
        time.sleep(pause)
        pause = min(pause * 2, 0.5)
        journal.catch_up()
    if any(index in journal.due for index in indexes):
        journal.catch_up()


def _answers(waits: Sequence[_Wait]) -> list[Answer]:
    slow = [wait for wait in waits if not isinstance(wait, Answer)]
    late = iter(map_concurrently(lambda wait: wait(), slow, len(slow)) if slow else ())
    return [wait if isinstance(wait, Answer) else next(late) for wait in waits]


def _after(delay_ms: int, answer: Answer) -> Answer:
    time.sleep(delay_ms / 1000)
    return answer


def _delivery(call: ToolCall) -> str | None:
    if call.id is None:
        return None
    return digest(json.dumps([call.id, call.turn, call.tool, call.args], sort_keys=True))


def answer_bare(deps: Deps, journal: Journal, request: Request, name: str) -> Response:
    handler = ToolCallHandler(deps, journal)
    [answer] = handler.answer([read_bare_call(request, name, handler.team.tool(name))])
    return bare_reply(answer)


def answer_envelope(deps: Deps, journal: Journal, envelope: Envelope) -> Response:
    handler = ToolCallHandler(deps, journal, envelope.message)
    if envelope.type == "tool-calls":
        calls = envelope.calls()
        return Response.json(vapi_webhook.reply(calls, handler.answer(calls)))
    if envelope.type == DESTINATION_REQUEST:
        [answer] = handler.answer([_transfer_in(envelope, handler.team)])
        # Vapi dials any `destination` that it is given, so `error` is the only reply that leaves the phone alone.
        return Response.json({"error": answer.result})
    if envelope.type in _NEEDS_AN_ANSWER:
        raise BadInput(f"a trial cannot answer a message of type {envelope.type}")
    return Response.json({})


def _transfer_in(envelope: Envelope, team: Team) -> ToolCall:
    """The tool call that a destination request stands for. The message need not name its tool."""
    transfers = [name for name, tool in team.tools.items() if tool.kind == "transfer"]
    likeliest_first = [text_at(envelope.message, "functionCall", "name"), NATIVE_TRANSFER, *transfers]
    name = next((each for each in likeliest_first if each and each in transfers), NATIVE_TRANSFER)
    return ToolCall(tool=name, args=object_at(envelope.message, "functionCall", "parameters"), turn=envelope.turn)


_NOBODY_TO_ASK = Answer.error(
    "The transfer failed: 'resolve: dispatcher' needs a dispatcher with 'dialect: vapi'.", outage=True
)


def _dispatcher_to_ask(call: ToolCall, sender: Sender) -> Target | None:
    """Whom to ask where a transfer goes. Production is asked only where the team says that this changes nothing."""
    team, tool = sender.team, sender.team.tool(call.tool)
    target = None
    if tool.resolve == "dispatcher":
        target = team.sandbox(call.tool) or team.production(call.tool)
    elif sender.message.get("type") == vapi_webhook.DESTINATION_REQUEST and not tool.destinations:
        target = team.sandbox(call.tool)
    # A plain dispatcher would take any request to the tool's address as an order to transfer.
    return target if target and target.dialect == "vapi" else None


def needs_lookup(call: ToolCall, sender: Sender) -> bool:
    return bool(sender.team.tool(call.tool).resolve or _dispatcher_to_ask(call, sender))


def canned_transfer(call: ToolCall, answer: Answer, team: Team) -> Answer:
    """Give a recorded or mocked transfer its destination: where its result says, else where the agent sent it."""
    configured = configured_transfer(call.args, team.tool(call.tool), team.locale)
    return answer.replace(destination=vapi_webhook.destination_in(answer.result) or configured.destination)


def look_up_transfer(deps: Deps, call: ToolCall, sender: Sender, resolver: Resolver, progress: Progress) -> Answer:
    lookup = sender.team.tool(call.tool).resolve
    if isinstance(lookup, Lookup):
        # The lookup is ours, not the agent's: mocks apply to it, but it uses none up and has no ledger entry.
        read = ToolCall(tool=lookup.tool, args=call.args)
        chosen = next(filter(progress.allows, resolver.candidates(read)))
        found = chosen.answer or _asked(deps, read, chosen, sender)
        value = evaluate(lookup.path, json_or_text(found.result))
        destination = as_text(value) if isinstance(value, str | int) and value else None
    elif target := _dispatcher_to_ask(call, sender):
        found = ask(deps, vapi_webhook.destination_request(call, sender.message), target, sender)
        found = found.replace(result=hidden(deps, found.result, sender))
        destination = vapi_webhook.destination_in(found.result)
    else:
        return _NOBODY_TO_ASK
    if found.ok and destination:
        return connected(destination)
    return Answer.error(f"The transfer failed: no destination was found in {brief(found.result)}", outage=found.outage)
