"""ElevenLabs with phone numbers, and its post-call webhook."""

import json

from tests.fakes.elevenlabs import FakeElevenLabs, _Conversation
from tests.fakes.phones import Webhooks
from tests.fakes.vapi_calls import PAUSE_MS

_AUDIO = dict.fromkeys(("has_audio", "has_user_audio", "has_response_audio", "has_auxiliary_audio"), True)
_TIMING = {"metrics": {"convai_ttf_audio_since_silence": {"elapsed_time": PAUSE_MS / 1000}}}


class FakeElevenLabsWithPhones(FakeElevenLabs):
    def __init__(self, brain, network):
        super().__init__(brain)
        self.network = network
        self.webhooks = Webhooks("elevenlabs", self.http)
        self.extracted = {"is_booked": True}
        self.numbers = {}

    def add_number(self, number, agent_id):
        self.network.vendors[number] = self
        name = f"phnum_{len(self.numbers)}"
        self.numbers[name] = {"phone_number": number, "agent_id": agent_id}
        return name

    def handle(self, seen):
        match seen.method, seen.path.strip("/").split("/")[2:]:
            case "GET", ["phone-numbers"]:
                return [self._number(name) for name in self.numbers]
            case "GET", ["phone-numbers", name] if name in self.numbers:
                return self._number(name)
            case "PATCH", ["phone-numbers", name]:
                assert seen.json["agent_id"] in (None, *self.objects)
                self.numbers[name] |= seen.json
                return self._number(name)
            case "DELETE", ["agents", name]:
                assert name not in json.dumps(self.numbers), "a line still leads to it"
        return super().handle(seen)

    def _number(self, name):
        line = self.numbers[name]
        agent = line["agent_id"] and {
            "agent_id": line["agent_id"],
            "agent_name": self.objects[line["agent_id"]]["name"],
        }
        about = {"provider": "twilio", "label": "Test", "phone_number_id": name, "phone_number": line["phone_number"]}
        return about | {"assigned_agent": agent}

    def _variables_for(self, call, agent, settings):
        """Placeholders do not count on a phone call: only the initiation webhook gives values."""
        if not settings["overrides"]["enable_conversation_initiation_client_data_from_webhook"]:
            return {}
        url = settings["workspace_overrides"]["conversation_initiation_client_data_webhook"]["url"]
        about = {"caller_id": call.from_number, "agent_id": agent, "called_number": call.number, "call_sid": "c"}
        reply = self.http.post(url, json=about).raise_for_status().json()
        self.check("ConversationInitiationClientDataRequest-Input", reply)
        return reply["dynamic_variables"]

    def answer(self, call):
        [(line, agent)] = [(n, e["agent_id"]) for n, e in self.numbers.items() if e["phone_number"] == call.number]
        stored = self.objects[agent]
        if "dryline" not in stored.get("tags", ()):
            return agent, lambda said: True, lambda: None
        assert not stored["conversation_config"]["conversation"]["text_only"]
        variables = self._variables_for(call, agent, stored["platform_settings"])
        talk, name = _Conversation(self, agent, variables, lambda event: None), f"conv_{next(self._ids)}"
        phone = {"type": "twilio", "direction": "inbound", "phone_number_id": line, "stream_sid": "s", "call_sid": "c"}
        phone |= {"agent_number": call.number, "external_number": call.from_number}
        metadata = {"start_time_unix_secs": 1, "call_duration_secs": 42, "cost_fiat": 0.1, "phone_call": phone}
        record = {"agent_id": agent, "conversation_id": name, "metadata": metadata} | _AUDIO
        self.conversations[name] = record | {"status": "in-progress", "transcript": []}
        settings = stored["platform_settings"]
        hook = settings["workspace_overrides"]["webhooks"]
        assert hook["events"] == ["transcript"]
        url = self.objects[hook["post_call_webhook_id"]]["webhook_url"]

        def end():
            turns = [
                each | {"conversation_turn_metrics": _TIMING} if each["role"] == "agent" else each
                for each in talk.turns
            ]
            collected = {
                field: {"data_collection_id": field, "value": self.extracted.get(field), "rationale": ""}
                for field in settings.get("data_collection", ())
            }
            analysis = {"call_successful": "success", "transcript_summary": "", "data_collection_results": collected}
            ended = metadata | {"termination_reason": "Call ended by remote party"}
            done = record | {"status": "done", "transcript": turns, "analysis": analysis, "metadata": ended}
            event = {"type": "post_call_transcription", "event_timestamp": 43, "data": done}
            self.webhooks.send(url, "wsec_fictional", json.dumps(event).encode())
            self.conversations[name] = done

        return agent, talk.hear, end
