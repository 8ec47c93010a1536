"""Who places a voice trial's call and plays the caller on it: Dryline's own caller at Vapi, or Hamming."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

from dryline.deps import Deps
from dryline.errors import BadInput
from dryline.formats.messages import objects_in
from dryline.llm.caller import HANG_UP, briefing, caller_fault
from dryline.model.base import JsonObject
from dryline.model.case import Case
from dryline.model.outcome import Speech, VendorVerdict
from dryline.model.recorded import RecordedCall
from dryline.model.team import Team
from dryline.model.values import brief, text_at, to_json
from dryline.platforms.findings import only
from dryline.platforms.recorded import read_recorded_call
from dryline.platforms.session import Session
from dryline.platforms.vapi.api import VAPI
from dryline.platforms.vapi.phones import VapiPhones
from dryline.platforms.vapi.recorded import SILENCE, broke_off
from dryline.platforms.vapi.trial_copy import NO_CUSTOM_STORAGE
from dryline.platforms.vendor_api import Unconfirmed, Vendor, VendorApi, segment

_SCORED = ("COMPLETED", "FINISHED")
_BROKEN = ("FAILED", "CANCELED", "SCORING_FAILED")


@dataclass(frozen=True)
class CallProgress:
    """The call, as the caller's side sees it."""

    over: bool
    """It will not ring the line again, and has all its results."""
    fault: str | None = None
    """Why the call is no fair test."""
    timed_out: bool = False
    verdict: VendorVerdict | None = None
    recording_url: str | None = None
    cost: float | None = None


class Dialler(ABC):
    name: str
    vendor: Vendor
    ring_seconds: int
    """How long after a start the line may take to ring."""
    judges: bool = False
    """Whether a trial needs its verdict."""

    def __init__(self, deps: Deps, team: str) -> None:
        self.api = VendorApi(deps, self.vendor, team)

    @abstractmethod
    def check(self, team: Team) -> None:
        """Raise `BadInput` if it cannot place this team's calls."""

    @abstractmethod
    def ready(self, session: Session, number: str) -> Callable[[], str]:
        """What starts the call, by one request that is never repeated, and gives its id."""

    @abstractmethod
    def progress(self, call_id: str, case: Case) -> CallProgress: ...

    @abstractmethod
    def hang_up(self, call_id: str) -> None:
        """End the call, as far as the vendor has a way to."""

    @abstractmethod
    def may_ring(self, call_id: str) -> bool: ...


class HammingDialler(Dialler):
    name = "hamming"
    vendor = Vendor(
        "Hamming", "HAMMING", "https://app.hamming.ai/api/rest", "authorization", "Bearer ", answers_real_calls=False
    )
    ring_seconds = 900  # As long as Hamming's own client waits for a run.
    judges = True

    def check(self, team: Team) -> None:
        """Check the key, which is all that can be: the listings of agents and cases are not documented."""

    def ready(self, session: Session, number: str) -> Callable[[], str]:
        case = session.case.hamming_case_id
        body = {
            "agentId": session.team.voice.hamming_agent_id,
            "phoneNumbers": [number],
            "testConfigurations": [{"testCaseId": case}],
            "samplingCount": 1,
            "maxConcurrentCalls": 1,
        }

        def start() -> str:
            started = self.api.post_once("/test-runs/test-inbound-agent", body)
            if started.get("testCaseRuns") == []:
                raise BadInput(f"Hamming found no case {case} for the agent {body['agentId']}")
            if run := text_at(started, "testRunId"):
                return run
            raise Unconfirmed("Hamming gave the test run no id")

        return start

    def progress(self, call_id: str, case: Case) -> CallProgress:
        status = self._status(call_id)
        if status in _BROKEN:
            return CallProgress(over=True, fault=f"Hamming's test run {call_id} ended as {status}")
        if status not in _SCORED:
            return CallProgress(over=False)
        results = objects_in(self.api.get(f"/test-runs/{segment(call_id)}/results").get("results"), "results")
        statuses = {str(each.get("status")) for each in results}
        recording = text_at(results[0], "recordingUrl") if results else None
        if not results or statuses - {"PASSED", "FAILED"}:
            fault = f"Hamming's test run {call_id} finished with {' and '.join(sorted(statuses)) or 'no result'}"
            verdict = VendorVerdict(vendor=self.name, verdict="error", reason=fault)
            return CallProgress(over=True, fault=fault, verdict=verdict, recording_url=recording)
        passed = statuses == {"PASSED"}
        verdict = VendorVerdict(
            vendor=self.name, verdict="pass" if passed else "fail", reason=_failed_assertions(results), binding=True
        )
        return CallProgress(over=True, verdict=verdict, recording_url=recording)

    def hang_up(self, call_id: str) -> None:
        """Do nothing: Hamming has no known request that cancels a run."""

    def may_ring(self, call_id: str) -> bool:
        return self._status(call_id) not in ("SCORING", *_SCORED, *_BROKEN)

    def _status(self, call_id: str) -> str | None:
        return text_at(self.api.get(f"/test-runs/{segment(call_id)}/status"), "status")


def _failed_assertions(results: list[JsonObject]) -> str:
    assertions = [each for result in results for each in objects_in(result.get("assertionResults"), "assertionResults")]
    failed = [each for each in assertions if each.get("status") == "FAILED"]
    return brief("; ".join(f"{each.get('assertionName')}: {each.get('reason') or 'failed'}" for each in failed), 1000)


class VapiDialler(Dialler):
    name = "vapi"
    vendor = VAPI
    ring_seconds = 120

    def check(self, team: Team) -> None:
        self._own_number(team)

    def _own_number(self, team: Team) -> str:
        wanted = team.voice.call_from
        if wanted is None:
            raise BadInput(
                "nobody can place the call: set voice.call_from to a Vapi number, "
                "or give voice.hamming_agent_id and each case's hamming_case_id"
            )
        for each in VapiPhones(self.api).numbers():
            if team.locale.same_phone(each.number, wanted):
                if not each.can_dial:
                    raise BadInput(
                        f"voice.call_from is {wanted}, a free Vapi number, which cannot place calls. "
                        "Use one that you imported, from Twilio for example"
                    )
                return each.id
        raise BadInput(f"voice.call_from is {wanted}, and the Vapi account has no such number")

    def ready(self, session: Session, number: str) -> Callable[[], str]:
        body = {
            "name": f"dryline-{session.journal.trial.id}",
            "phoneNumberId": self._own_number(session.team),
            "customer": {"number": number},
            "assistant": _assistant(session),
        }

        def start() -> str:
            if call := text_at(self.api.post_once("/call", body), "id"):
                return call
            raise Unconfirmed("Vapi gave the call no id")

        return start

    def progress(self, call_id: str, case: Case) -> CallProgress:
        report = VapiPhones(self.api).report(call_id)
        if report is None:
            return CallProgress(over=False)
        call = read_recorded_call(report, "the caller's call")
        return CallProgress(
            over=True,
            fault=_fault(call, case),
            timed_out=call.ended_by == "limit",
            recording_url=call.recording_url,
            cost=call.cost,
        )

    def hang_up(self, call_id: str) -> None:
        VapiPhones(self.api).hang_up(call_id)

    def may_ring(self, call_id: str) -> bool:
        return VapiPhones(self.api).report(call_id) is None


def _fault(call: RecordedCall, case: Case) -> str | None:
    # The agent's side tells a silence after a transfer from one that broke the call.
    if broke_off(call) and call.end_reason != SILENCE:
        return f"the caller's call ended with {call.end_reason or 'no reason'}"
    speech, part = [event for event in call.timeline if isinstance(event, Speech)], _instructions(case)
    for index, line in enumerate(speech):
        # In this call the assistant is our caller.
        if line.role == "agent" and (fault := caller_fault(line.text, part, speech[:index])):
            return f"the simulated caller {fault}"
    return None


def _instructions(case: Case) -> str:
    assert case.caller is not None
    lines = [briefing(case), f"Never say {HANG_UP} aloud: use the endCall tool. Use it too once you are transferred."]
    if script := case.caller.script:
        then = "pursue your goal" if case.caller.goal else "hear the answer out, and end the call"
        lines.append(f"First say these lines word for word, one a turn, and then {then}: {to_json(script)}")
    # Vapi would read a case's braces as a template.
    return "\n\n".join(lines).replace("{{", "{ {").replace("{%", "{ %")


def _assistant(session: Session) -> JsonObject:
    voice, agent = session.team.voice, session.agent
    is_greeted = bool(agent.members[agent.first_member(session.case.context.start_at)].first_message)
    own = {"messages": [{"role": "system", "content": _instructions(session.case)}], "tools": [{"type": "endCall"}]}
    opening = "assistant-waits-for-user" if is_greeted else "assistant-speaks-first-with-model-generated-message"
    return only({"voice": voice.caller_voice}, ("voice",)) | {
        "name": "Dryline caller",
        "model": only(voice.caller_model, ("provider", "model", "temperature", "reasoningEffort")) | own,
        "firstMessageMode": opening,
        "maxDurationSeconds": voice.max_seconds,
        # With no server of its own, its report would go to the organisation's, which is production.
        "server": {"url": f"{session.url}/vapi"},
        "serverMessages": [],
        "artifactPlan": NO_CUSTOM_STORAGE,
    }


_DIALLERS: dict[str, type[Dialler]] = {each.name: each for each in (HammingDialler, VapiDialler)}


def dialler_for(team: Team, case: Case) -> type[Dialler]:
    return HammingDialler if team.voice.hamming_agent_id and case.hamming_case_id else VapiDialler


def dialler_named(deps: Deps, name: str, team: str) -> Dialler:
    return _DIALLERS[name](deps, team)
