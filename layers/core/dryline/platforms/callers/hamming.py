"""Hamming dials the line, plays its own version of the case, and judges its own assertions."""

from collections.abc import Callable

from dryline.formats.recorded.fields import objects_in
from dryline.formats.tool_calls import text_at
from dryline.model.base import JsonObject
from dryline.model.case import Case
from dryline.model.errors import BadInput
from dryline.model.outcome import VendorVerdict
from dryline.model.team import Team
from dryline.model.values import brief
from dryline.platforms.base import Session
from dryline.platforms.callers.base import Dialler, Progress
from dryline.platforms.vendor_api import Unconfirmed, Vendor, segment

_SCORED = ("COMPLETED", "FINISHED")
_BROKEN = ("FAILED", "CANCELED", "SCORING_FAILED")


class HammingDialler(Dialler):
    name = "hamming"
    vendor = Vendor(
        "Hamming", "HAMMING", "https://app.hamming.ai/api/rest", "authorization", "Bearer ", answers_real_calls=False
    )
    ring_seconds = 900  # As long as Hamming's own client waits for a run.
    judges = True

    def check(self, team: Team) -> None:
        """Its key is all that can be checked: the listings of agents and cases are not documented."""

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

    def progress(self, call_id: str, case: Case) -> Progress:
        status = self._status(call_id)
        if status in _BROKEN:
            return Progress(over=True, fault=f"Hamming's test run {call_id} ended as {status}")
        if status not in _SCORED:
            return Progress(over=False)
        results = objects_in(self.api.get(f"/test-runs/{segment(call_id)}/results").get("results"), "results")
        statuses = {str(each.get("status")) for each in results}
        recording = text_at(results[0], "recordingUrl") if results else None
        if not results or statuses - {"PASSED", "FAILED"}:
            fault = f"Hamming's test run {call_id} finished with {' and '.join(sorted(statuses)) or 'no result'}"
            verdict = VendorVerdict(vendor=self.name, verdict="error", reason=fault)
            return Progress(over=True, fault=fault, verdict=verdict, recording_url=recording)
        passed = statuses == {"PASSED"}
        verdict = VendorVerdict(
            vendor=self.name, verdict="pass" if passed else "fail", reason=_failed_assertions(results), binding=True
        )
        return Progress(over=True, verdict=verdict, recording_url=recording)

    def hang_up(self, call_id: str) -> None:
        """Hamming has no known request that cancels a run."""

    def may_ring(self, call_id: str) -> bool:
        return self._status(call_id) not in ("SCORING", *_SCORED, *_BROKEN)

    def _status(self, call_id: str) -> str | None:
        return text_at(self.api.get(f"/test-runs/{segment(call_id)}/status"), "status")


def _failed_assertions(results: list[JsonObject]) -> str:
    assertions = [each for result in results for each in objects_in(result.get("assertionResults"), "assertionResults")]
    failed = [each for each in assertions if each.get("status") == "FAILED"]
    return brief("; ".join(f"{each.get('assertionName')}: {each.get('reason') or 'failed'}" for each in failed), 1000)
