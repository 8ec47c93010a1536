"""ElevenLabs' phone numbers, and the conversations that come in on them."""

from contextlib import suppress
from functools import partial

from dryline.errors import NotFound, Outage
from dryline.formats.messages import objects_in
from dryline.model.base import JsonObject
from dryline.model.config import Agent
from dryline.model.values import object_at, text_at
from dryline.platforms.elevenlabs.api import CONVAI, OVER, TRANSCRIPTION, conversations_of
from dryline.platforms.elevenlabs.recorded import adopt_transcript
from dryline.platforms.elevenlabs.trial_copy import TrialCopy, store_copy
from dryline.platforms.phones import Number, Phones, keep_signing_key
from dryline.platforms.session import Session
from dryline.platforms.vendor_api import segment
from dryline.store.phone_calls import PhoneCall, ScratchCopy

_NUMBERS = f"{CONVAI}/phone-numbers"


class ElevenLabsPhones(Phones):
    agent_keys = ("agent_id",)

    def numbers(self) -> list[Number]:
        found = objects_in(self.api.request("GET", _NUMBERS), "ElevenLabs' phone numbers")
        return [Number(str(each.get("phone_number_id")), text_at(each, "phone_number") or "") for each in found]

    def routing(self, line_id: str) -> JsonObject:
        assigned = object_at(self.api.get(f"{_NUMBERS}/{segment(line_id)}"), "assigned_agent")
        return {key: assigned.get(key) for key in ("agent_id", "branch_id", "environment")}

    def route(self, line_id: str, routing: JsonObject) -> None:
        self.api.request("PATCH", f"{_NUMBERS}/{segment(line_id)}", routing)

    def name_behind(self, routing: JsonObject) -> str:
        with suppress(NotFound):
            if agent := routing["agent_id"]:
                return text_at(self.api.get(f"{CONVAI}/agents/{segment(agent)}"), "name") or ""
        return ""

    def extracted_fields(self, agent: Agent) -> set[str]:
        return {field for fields in agent.definition["data_collection"].values() for field in fields}

    def store_copy(self, session: Session) -> ScratchCopy:
        longest = {"text_only": False, "max_duration_seconds": max(session.team.voice.max_seconds, 60)}
        keep_key = partial(keep_signing_key, session.deps, session.token, "elevenlabs")
        copy = store_copy(session, self.api, longest, keep_key)
        return ScratchCopy(
            id=copy.agent_id, routing={"agent_id": copy.agent_id, "branch_id": None}, members=copy.member_of_id
        )

    def arrivals(self, call: PhoneCall) -> list[str]:
        return [str(each.get("conversation_id")) for each in conversations_of(self.api, call.scratch.id)]

    def report(self, call_id: str) -> JsonObject | None:
        conversation = self.api.get(f"{CONVAI}/conversations/{segment(call_id)}")
        return {"type": TRANSCRIPTION, "data": conversation} if conversation.get("status") in OVER else None

    def hang_up(self, call_id: str) -> None:
        """Do nothing: ElevenLabs has no request that ends a phone call."""

    def adopt(self, session: Session, report: JsonObject, copy: ScratchCopy) -> None:
        conversation = object_at(report, "data")
        if conversation.get("transcript"):
            adopt_transcript(session, TrialCopy(copy.id, copy.members, {}), conversation["transcript"])
        if conversation.get("status") == "failed":
            reason = text_at(conversation, "metadata", "termination_reason")
            raise Outage(f"the call broke off: {reason or 'ElevenLabs gave no reason'}")
