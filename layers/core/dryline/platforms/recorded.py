"""Real calls: reading one in any platform's format, and turning it into an outcome that can be judged."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator

from dryline.errors import BadInput, TooLarge
from dryline.formats.messages import read_messages, unwrapped
from dryline.formats.vapi_webhook import destination_in
from dryline.model import limits
from dryline.model.base import JsonObject
from dryline.model.outcome import Outcome, Speech, Usage
from dryline.model.recorded import RecordedAttempt, RecordedCall
from dryline.model.team import Team
from dryline.model.tools import Kind
from dryline.model.trial import Entry
from dryline.model.validation import validated
from dryline.model.values import dotted, object_at, text_at
from dryline.platforms.base import all_platforms
from dryline.resolver.results import is_good, schema_violation
from dryline.resolver.transfers import configured_transfer

_ALREADY_READ = "dryline_call"


def read_recorded_call(data: Any, where: str, *, timed: bool = True) -> RecordedCall:
    """Read a real call from parsed JSON, which `where` names in errors. One that never connected has no timeline."""
    try:
        call = _read(data, timed)
    except BadInput as error:
        raise BadInput(f"{where}: {error}") from None
    if len(call.attempts) > limits.CALLS_PER_TRIAL:
        raise TooLarge(f"{where}: the call has more than {limits.CALLS_PER_TRIAL:,} tool calls")
    if sum(len(each.text) for each in call.timeline if isinstance(each, Speech)) > limits.SPOKEN_CHARACTERS:
        raise TooLarge(f"{where}: more than {limits.SPOKEN_CHARACTERS:,} characters are said in the call")
    return call


def read_for_audit(data: Any, where: str) -> RecordedCall:
    call = read_recorded_call(data, where, timed=False)
    if call.lacks_its_messages and call.is_over:
        raise BadInput(f"{where}: this is a summary, without the call's messages and tool calls. Fetch the whole call")
    return call


def _read(data: Any, timed: bool) -> RecordedCall:
    for platform in all_platforms():
        if found := platform.read_call(data):
            return found.replace(audio=audio) if timed and (audio := platform.timings(data)) else found
    if isinstance(data, list):
        if not data or not all(isinstance(each, dict | list) and "role" not in each for each in data):
            return read_messages(data)
        if len(data) == 1 and isinstance(data[0], dict):
            return _read(data[0], timed)
        raise BadInput(f"none of these {len(data):,} items is a message with a 'role'. Give one call at a time")
    if "messages" in (call := unwrapped(data)):
        return read_messages(call["messages"], text_at(call, "id") or "")
    if isinstance(call.get("call"), dict | list):
        return _read(call["call"], timed)
    raise BadInput(
        "expected a Vapi call or end-of-call report, an ElevenLabs conversation, or a list of OpenAI-style messages"
    )


@dataclass(frozen=True)
class CallForCase:
    where: str
    case: str
    call: RecordedCall


def call_for_case(data: Any, where: str) -> CallForCase:
    case = text_at(data, "case")
    if case is None or "call" not in data:
        raise BadInput(f'{where}: expected {{"case": ID, "call": …}}')
    return CallForCase(where, case, _received(data["call"], where))


def outcome_of(call: RecordedCall, team: Team, case_id: str, trial_id: str) -> Outcome:
    timeline = call.plain_timeline
    ledger = [entry for attempt in call.attempts if (entry := entry_for(attempt, call, team))]
    transferred = any(entry.kind == "transfer" and entry.ok for entry in ledger)
    return Outcome(
        id=trial_id,
        team=team.id,
        case=case_id,
        platform=call.platform,
        mode="voice" if call.caller or call.recording_url else "chat",
        timeline=timeline,
        ledger=ledger,
        prompt=call.prompt,  # With no hash: its variables are filled in, so it would match no template's.
        post_call=call.post_call,
        recording_url=call.recording_url,
        audio=call.audio,
        usage=Usage(cost=call.cost or 0),
        started_at=call.started_at.timestamp() if call.started_at else 0,
        seconds=call.seconds,
        ended_by=call.ended_by or ("transfer" if transferred else None),
        end_reason=call.end_reason,
        error=None if timeline else f"the recording holds no conversation. {call.end_reason}".strip(),
    )


def entry_for(attempt: RecordedAttempt, call: RecordedCall, team: Team) -> Entry | None:
    """A recorded attempt's ledger entry. None for what the platform kept to itself, unless that ended the call."""
    tool = team.tool(attempt.tool)
    kind: Kind = "transfer" if attempt.destination else tool.kind
    result = attempt.result or ""
    if attempt.answered:
        ok = not attempt.is_error and is_good(result, tool)
    elif kind == "transfer":
        ok = bool(attempt.destination) or (
            not attempt.is_error and (call.ended_by == "transfer" or not call.end_reason)
        )
    elif kind == "end" or attempt.dispatched:
        ok = kind == "end" and not attempt.is_error
    else:
        return None
    destination = None
    if kind == "transfer" and ok:
        asked = configured_transfer(attempt.sent_args, tool, team.locale)
        destination = attempt.destination or destination_in(result) or call.transferred_to or asked.destination
    return Entry(
        tool=attempt.tool,
        args=attempt.sent_args,
        id=attempt.id,
        turn=attempt.turn,
        unreadable=attempt.unreadable,
        result=result,
        ok=ok and not attempt.unreadable,
        is_error=attempt.is_error,
        unknown=kind == "write" and not attempt.answered,
        destination=destination,
        kind=kind,
        source="live",
        why="as recorded in production",
        invalid=attempt.unreadable or schema_violation(attempt.args, tool),
    )


def _received(sent: Any, where: str = "call") -> RecordedCall:
    if isinstance(sent, RecordedCall):
        return sent
    if read := object_at(sent, _ALREADY_READ):
        return validated(RecordedCall, read, lambda place: f"{where}: {dotted(place)}")
    return read_recorded_call(sent, where)


def as_read(call: RecordedCall) -> JsonObject:
    """A call for a request or a job. It is far smaller than a vendor's record, and has none of its credentials."""
    return {_ALREADY_READ: call.model_dump(mode="json", exclude_none=True)}


SentCall = Annotated[RecordedCall, PlainValidator(_received, json_schema_input_type=Any), PlainSerializer(as_read)]
