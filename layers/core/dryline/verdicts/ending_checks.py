"""The checks on how a call ended and what it left behind."""

from dryline.model.checks import Check
from dryline.model.expressions import holds
from dryline.model.matching import differences
from dryline.model.outcome import Handoff
from dryline.model.values import brief, json_or_text
from dryline.verdicts.evidence import Evidence, Result, decided, forbidding, listed


def handed_off(check: Check, evidence: Evidence) -> Result:
    found = {event.to: i for i, event in enumerate(evidence.outcome.timeline) if isinstance(event, Handoff)}
    actual = f"handed off to {', '.join(found)}" if found else "there was no handoff"
    first = min(found.values(), default=None)
    if isinstance(check.handed_off, bool):
        if check.handed_off:
            return decided(bool(found), "a handoff", actual, event=first)
        return forbidding(not found, "no handoff", actual, event=first)
    event = next((i for name, i in found.items() if name.casefold() == str(check.handed_off).casefold()), None)
    return decided(
        event is not None, f"a handoff to {check.handed_off}", actual, event=first if event is None else event
    )


def ended_by(check: Check, evidence: Evidence) -> Result:
    outcome, expected = evidence.outcome, f"ended by {check.ended_by}"
    if outcome.ended_by is None:
        return Result("error", expected, "the evidence does not say how the call ended")
    return decided(outcome.ended_by == check.ended_by, expected, f"ended by {outcome.ended_by}: {outcome.end_reason}")


def state(check: Check, evidence: Evidence) -> Result:
    expected = f"after the call, {check.state} shows {check.expect}"
    readings = [each for each in evidence.outcome.state if (each.tool, each.args) == (check.state, check.args or {})]
    if not readings:
        return Result("error", expected, "this was not read after the call, so the case must be run again")
    if not readings[-1].ok:
        return Result("error", expected, f"the read failed: {brief(readings[-1].result)}")
    result = readings[-1].result
    return decided(holds(str(check.expect), json_or_text(result)), expected, f"it returned {brief(result)}")


def post_call(check: Check, evidence: Evidence) -> Result:
    expected = f"after the call, {brief(check.post_call)}"
    if evidence.outcome.post_call is None:
        return Result("error", expected, "no post-call fields arrived")
    wrong = differences(check.post_call, evidence.outcome.post_call, evidence.locale)
    return decided(not wrong, expected, listed(wrong) or "just so")
