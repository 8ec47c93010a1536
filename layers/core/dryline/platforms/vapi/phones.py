"""Vapi's phone numbers and calls. A line cannot pass variables to an assistant, so every copy is a stored squad."""

from contextlib import suppress
from secrets import token_urlsafe

from dryline.errors import NotFound, Outage
from dryline.formats.messages import objects_in
from dryline.formats.vapi_webhook import REPORT
from dryline.model.base import JsonObject
from dryline.model.config import Agent
from dryline.model.outcome import Attempt
from dryline.model.values import object_at, text_at
from dryline.platforms.allow_list import copy_allowed
from dryline.platforms.findings import only
from dryline.platforms.phones import REPORTS, Number, Phones, keep_signing_key
from dryline.platforms.recorded import read_recorded_call
from dryline.platforms.scratch import create_scratch
from dryline.platforms.session import Session, note_ending, require_arrival
from dryline.platforms.vapi.allowed import STRUCTURED_OUTPUT
from dryline.platforms.vapi.api import NO_RESULT, SQUAD, listed
from dryline.platforms.vapi.reading import prompt_of
from dryline.platforms.vapi.recorded import SILENCE, broke_off
from dryline.platforms.vapi.tools import every_tool, name_of, reaches_us
from dryline.platforms.vapi.trial_copy import as_members, trial_assistants, variables_for
from dryline.platforms.variables import joined_prompt, substituted
from dryline.platforms.vendor_api import segment
from dryline.store.phone_calls import PhoneCall, ScratchCopy

_WAYS_TO_DIAL = ("fallbackDestination", "hooks", "workflowId")
_FREE = "vapi"
_IN_A_REPORT = ("endedReason", "artifact", "analysis", "cost", "startedAt", "endedAt", "customer")


class VapiPhones(Phones):
    agent_keys = ("assistantId", "squadId")

    def numbers(self) -> list[Number]:
        return [
            Number(str(each.get("id")), text_at(each, "number") or "", _objection(each), each.get("provider") != _FREE)
            for each in listed(self.api, "/phone-number")
        ]

    def routing(self, line_id: str) -> JsonObject:
        line = self.api.get(f"/phone-number/{segment(line_id)}")
        return {key: line.get(key) for key in self.agent_keys} | only(line, ("smsEnabled",))

    def route(self, line_id: str, routing: JsonObject) -> None:
        # Vapi refuses `provider`, which older loans hold. Without `smsEnabled`, it takes over the number's messages.
        change = {key: value for key, value in routing.items() if key in (*self.agent_keys, "smsEnabled")}
        self.api.request("PATCH", f"/phone-number/{segment(line_id)}", change)

    def name_behind(self, routing: JsonObject) -> str:
        with suppress(NotFound):
            if squad := routing["squadId"]:
                return text_at(self.api.get(f"/squad/{segment(squad)}"), "name") or ""
        return ""

    def extracted_fields(self, agent: Agent) -> set[str]:
        fields: set[str] = set()
        for assistant in agent.definition["assistants"].values():
            plan = object_at(assistant, "analysisPlan", "structuredDataPlan")
            if plan.get("enabled"):
                fields |= object_at(plan, "schema", "properties").keys()
            for output in self._structured_outputs(assistant):
                fields |= {str(output.get("name")), *object_at(output, "schema", "properties")}
        return fields

    def _structured_outputs(self, assistant: JsonObject) -> list[JsonObject]:
        """The structured outputs: the inline ones, and a copy of each stored one."""
        plan = object_at(assistant, "artifactPlan")
        ids = plan.get("structuredOutputIds") or ()
        stored = [self.api.get(f"/structured-output/{segment(str(each))}") for each in ids]
        copies = [copy_allowed(each, STRUCTURED_OUTPUT, lambda path: None) for each in stored]
        return copies + objects_in(plan.get("structuredOutputs"), "structuredOutputs")

    def store_copy(self, session: Session) -> ScratchCopy:
        assistants, key = trial_assistants(session), token_urlsafe(32)
        prompts = {
            name: substituted(prompt_of(each), variables_for(session, name)) for name, each in assistants.items()
        }
        session.prompt = joined_prompt(prompts)
        keep_signing_key(session.deps, session.token, "vapi", key)
        for name, assistant in assistants.items():
            _fit_for_a_phone(session, assistant, key)
            if outputs := self._structured_outputs(session.agent.definition["assistants"][name]):
                assistant["artifactPlan"]["structuredOutputs"] = outputs
        members = as_members(session, assistants, session.agent.first_member(session.case.context.start_at))
        squad = create_scratch(session, self.api, SQUAD, lambda name: {"name": name, "members": members})
        return ScratchCopy(id=squad, routing=dict.fromkeys(self.agent_keys) | {"squadId": squad})

    def arrivals(self, call: PhoneCall) -> list[str]:
        found = listed(self.api, "/call", call.placed_at, phoneNumberId=call.line_id)
        return [str(each.get("id")) for each in found if each.get("squadId") == call.scratch.id]

    def report(self, call_id: str) -> JsonObject | None:
        call = self.api.get(f"/call/{segment(call_id)}")
        if call.get("status") != "ended":
            return None
        about = only(call, ("id", "orgId", "type", "phoneNumberId", "customer", "createdAt", "updatedAt"))
        return {"message": {"type": REPORT, "call": about} | only(call, _IN_A_REPORT)}

    def hang_up(self, call_id: str) -> None:
        call = self.api.get(f"/call/{segment(call_id)}")
        if call.get("status") != "ended" and (url := text_at(call, "monitor", "controlUrl")):
            self.api.post_to_link(url, {"type": "end-call"})

    def adopt(self, session: Session, report: JsonObject, copy: ScratchCopy) -> None:
        recorded = read_recorded_call(report, "Vapi's report")
        tools = [tool for each in session.agent.definition["assistants"].values() for tool in each["model"]["tools"]]
        named = {name_of(tool): tool for tool in tools}
        session.timeline[:] = [
            event.replace(dispatched=reaches_us(event, named, session.agent)) if isinstance(event, Attempt) else event
            for event in recorded.plain_timeline
        ]
        require_arrival(session, [each for each in recorded.attempts if (each.result or "").startswith(NO_RESULT)])
        note_ending(session)
        # Silence after the caller's words is the agent's own, for the verdicts to judge.
        fell_silent = recorded.end_reason == SILENCE and [line.role for line in session.speech[-1:]] == ["caller"]
        if broke_off(recorded) and session.ended_by is None and not fell_silent:
            raise Outage(f"the call broke off: {recorded.end_reason or 'Vapi gave no reason'}")


def _objection(line: JsonObject) -> str | None:
    key = next((each for each in _WAYS_TO_DIAL if line.get(each)), None)
    return key and f"its {key} could put a test call through to a person: remove that in Vapi"


def _fit_for_a_phone(session: Session, assistant: JsonObject, key: str) -> None:
    signing = {"type": "hmac", "secretKey": key, "algorithm": "sha256"}
    longest = session.team.voice.max_seconds
    assistant |= {
        "server": {"url": f"{session.url}/{REPORTS}"},
        "serverMessages": ["tool-calls", REPORT],
        "credentials": [{"provider": "webhook", "authenticationPlan": signing}],
        "artifactPlan": object_at(assistant, "artifactPlan") | {"fullMessageHistoryEnabled": True},
        "maxDurationSeconds": min(assistant.get("maxDurationSeconds") or longest, longest),
    }
    if session.journal.trial.mode == "audio":  # Its sound of an office would blur where its speech starts.
        assistant |= {"clientMessages": ["transcript", "status-update", "user-interrupted"], "backgroundSound": "off"}
    for tool in every_tool(assistant):
        if tool["type"] == "function" and session.team.tool(name_of(tool)).kind == "end":
            # It became a function so that the ledger sees it, and it must still hang up.
            others = [each for each in tool.get("messages", ()) if each.get("type") != "request-complete"]
            last_words = {"type": "request-complete", "content": assistant.get("endCallMessage", "")}
            tool["messages"] = [*others, last_words | {"endCallAfterSpokenEnabled": True}]
