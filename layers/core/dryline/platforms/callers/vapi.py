"""Dryline's own caller: a Vapi outbound call whose inline assistant plays the case's part."""

from collections.abc import Callable

from dryline.formats.recorded import RecordedCall, read_recorded_call
from dryline.formats.recorded.vapi import SILENCE, broke_off
from dryline.formats.tool_calls import text_at
from dryline.llm.caller import HANG_UP, briefing, caller_fault
from dryline.model.base import JsonObject
from dryline.model.case import Case
from dryline.model.errors import BadInput
from dryline.model.outcome import Speech
from dryline.model.team import Team
from dryline.model.values import to_json
from dryline.platforms.base import Session
from dryline.platforms.callers.base import Dialler, Progress
from dryline.platforms.findings import only
from dryline.platforms.squads import first_member
from dryline.platforms.vapi.api import VAPI
from dryline.platforms.vapi.phones import VapiPhones
from dryline.platforms.vapi.trial_copy import NO_CUSTOM_STORAGE
from dryline.platforms.vendor_api import Unconfirmed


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

    def progress(self, call_id: str, case: Case) -> Progress:
        report = VapiPhones(self.api).report(call_id)
        if report is None:
            return Progress(over=False)
        call = read_recorded_call(report, "the caller's call")
        return Progress(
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
    is_greeted = bool(agent.members[first_member(session.case, agent)].first_message)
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
