"""One conversation as a simulation test, in which ElevenLabs' model plays the caller and tools really run."""

from contextlib import suppress

from dryline.errors import DrylineError, Outage, SimulatorFault
from dryline.formats.messages import objects_in
from dryline.llm.caller import caller_fault
from dryline.model.base import JsonObject
from dryline.model.outcome import Usage, VendorVerdict, Verdict
from dryline.model.values import brief, counted, text_at, to_json
from dryline.platforms.elevenlabs.api import CONVAI, TEST, poll
from dryline.platforms.elevenlabs.recorded import adopt_transcript
from dryline.platforms.elevenlabs.trial_copy import TrialCopy
from dryline.platforms.scratch import create_scratch
from dryline.platforms.session import Session
from dryline.platforms.variables import caller_of
from dryline.platforms.vendor_api import VendorApi, segment
from dryline.speech.utterances import FAREWELL

MOST_TURNS = 50
_MOST_CONDITIONS = 30
_VERDICTS: dict[str | None, Verdict] = {"success": "pass", "failure": "fail"}
_SCENARIO = """\
You have phoned a business. Pursue your goal as your persona would, in short spoken sentences. Give a fact when you are
asked for it, and use no facts but these. When your goal is met, or clearly cannot be, say goodbye and end the call.

Your part, as JSON:
"""


def simulate(session: Session, api: VendorApi, copy: TrialCopy) -> None:
    case, caller = session.case, session.case.caller
    assert caller is not None
    part = {"persona": caller.persona, "goal": caller.goal, "facts": caller.facts, "your number": caller_of(session)}
    scenario = _SCENARIO + to_json(part)
    test = {
        "type": "simulation",
        "simulation_scenario": scenario,
        "success_conditions": case.rubric[:_MOST_CONDITIONS] or [f"The agent dealt properly with this: {caller.goal}"],
        "simulation_max_turns": case.turn_limit,
        "dynamic_variables": copy.variables,
        "tool_mock_config": {"mocking_strategy": "none"},
    }
    run = _run(session, api, copy, create_scratch(session, api, TEST, lambda name: test | {"name": name}))
    session.meter.add(Usage(requests=1, unpriced=1))
    reason = text_at(run, "condition_result", "rationale", "summary") or ""
    verdict = _VERDICTS.get(text_at(run, "condition_result", "result"), "error")
    session.vendor_verdict = VendorVerdict(vendor="elevenlabs", verdict=verdict, reason=reason)
    unfinished = run.get("status") not in ("passed", "failed") or not run.get("agent_responses")
    if run.get("agent_responses"):
        adopt_transcript(session, copy, run["agent_responses"])
    if unfinished or "Timed out after" in to_json(run.get("condition_result")):
        raise Outage(f"ElevenLabs did not finish the simulation ({run.get('status')}): {brief(reason)}")
    speech = session.speech
    for index, line in enumerate(speech):
        if line.role == "caller" and (fault := caller_fault(line.text, scenario, speech[:index])):
            raise SimulatorFault(f"ElevenLabs' simulated caller {fault}")
    last = [line for line in speech if line.role == "caller"][-1]
    if last.turn >= case.turn_limit and not FAREWELL.search(last.text):
        session.end("limit", f"the caller was still waiting after {counted(last.turn, 'turn')}")
    session.end("caller", "the caller hung up")


def _run(session: Session, api: VendorApi, copy: TrialCopy, test_id: str) -> JsonObject:
    started = api.post(f"{CONVAI}/agents/{segment(copy.agent_id)}/run-tests", {"tests": [{"test_id": test_id}]})
    if (invocation := text_at(started, "id")) is None:
        raise Outage("ElevenLabs gave the simulation no id")
    path = f"{CONVAI}/test-invocations/{segment(invocation)}"
    try:
        return _only_run(poll(session, api, path, lambda found: _only_run(found).get("status", "pending") != "pending"))
    except DrylineError:
        with suppress(DrylineError):
            api.post(f"{path}/cancel", {})
        raise


def _only_run(invocation: JsonObject) -> JsonObject:
    return next(iter(objects_in(invocation.get("test_runs"), "test_runs")), {})
