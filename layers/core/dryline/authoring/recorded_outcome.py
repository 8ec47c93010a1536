"""A production call as an outcome, so that it can be judged like a trial."""

from dryline.formats.recorded import RecordedAttempt, RecordedCall
from dryline.formats.vapi_webhook import destination_in
from dryline.model.ledger import Entry
from dryline.model.outcome import Outcome, Usage
from dryline.model.team import Team
from dryline.model.tools import Kind
from dryline.resolver.results import is_good, schema_violation
from dryline.resolver.transfers import configured_transfer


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
        usage=Usage(cost=call.cost or 0),
        started_at=call.started_at.timestamp() if call.started_at else 0,
        seconds=call.seconds,
        ended_by=call.ended_by or ("transfer" if transferred else None),
        end_reason=call.end_reason,
        error=None if timeline else f"the recording holds no conversation. {call.end_reason}".strip(),
    )


def entry_for(attempt: RecordedAttempt, call: RecordedCall, team: Team) -> Entry | None:
    """None for what the platform kept to itself, unless that ended or transferred the call."""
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
