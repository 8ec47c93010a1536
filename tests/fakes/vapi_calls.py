"""Vapi with phone numbers: it answers them, and places outbound calls whose assistant reads its script."""

import json
import re
from itertools import count

from tests.fakes.phones import Webhooks
from tests.fakes.server import Reply
from tests.fakes.vapi import FakeVapi

_TIMES = {"startedAt": "2027-01-01T00:00:00Z", "endedAt": "2027-01-01T00:00:42Z"}
_RETIRED = ("gpt-4.1", "gpt-4o")  # From 14 January 2027.
PAUSE_MS = 800


class FakeVapiWithPhones(FakeVapi):
    def __init__(self, brain, network):
        super().__init__(brain)
        self.network = network
        self.webhooks = Webhooks("vapi", self._http)
        self.extracted = {"is_booked": True}
        self.end_reason = "customer-ended-call"
        self.caller_s_end_reason = "assistant-ended-call"
        self.improvised_lines = ["Hello."]
        self._on_the_wire = {}

    def add_number(self, number, **routing):
        self.network.vendors[number] = self
        line = {"provider": "twilio", "number": number, "twilioAccountSid": "AC-fictional", "smsEnabled": False}
        return self.add("phone-number", line | routing)

    def _checked(self, seen):
        if seen.path.startswith("/control/"):
            assert seen.json == {"type": "end-call"}
            assert "authorization" not in seen.headers
            self._on_the_wire[seen.path.split("/")[-1]].hung_up = True
            return {"status": "ok"}
        return super()._checked(seen)

    def handle(self, seen):
        match seen.method, seen.path.strip("/").split("/"):
            case "POST", ["call"]:
                if self.objects["phone-number", seen.json["phoneNumberId"]]["provider"] == "vapi":
                    return _refusal("Free Vapi numbers take inbound calls only")
                if seen.json["assistant"]["model"]["model"].startswith(_RETIRED):
                    return _refusal("This model is retired")
                return Reply(self._dial(seen.json), 201)
            case "GET", ["call", name] if self.objects.get(("call", name), {}).get("type") == "outboundPhoneCall":
                return self._outbound(name)
            case "PATCH", ["phone-number", name]:
                if "provider" in seen.json:
                    return _refusal("property provider should not exist")
                assert "workflowId" not in seen.json, "workflows are retired"
                assert seen.json.get("squadId") is None or ("squad", seen.json["squadId"]) in self.objects
                changed = self.objects["phone-number", name] | {"smsEnabled": True} | seen.json
                self.objects["phone-number", name] = {key: each for key, each in changed.items() if each is not None}
                return self.objects["phone-number", name]
            case "DELETE", ["call", name]:
                assert "ids" not in seen.json, "a bulk deletion is reported to the organisation's server"
        return super().handle(seen)

    def _record(self, call, **fields):
        name = self.add("call", fields)
        self._on_the_wire[name] = call
        self.objects["call", name]["monitor"] = {"controlUrl": f"{self.url}/control/{name}"}
        return name

    def _dial(self, body):
        assert body["assistant"]["server"]["url"], "its report would go to the organisation's server"
        script = re.search(r"word for word.*: (\[.*\])$", body["assistant"]["model"]["messages"][0]["content"])
        lines = json.loads(script[1]) if script else self.improvised_lines
        own = self.objects["phone-number", body["phoneNumberId"]]["number"]
        call = self.network.place(body["customer"]["number"], own, lines)
        return self._outbound(self._record(call, type="outboundPhoneCall", phoneNumberId=body["phoneNumberId"]))

    def _outbound(self, name):
        call, record = self._on_the_wire[name], self.objects["call", name]
        if call.state != "over":
            return record | {"status": "queued" if call.state == "queued" else "in-progress"}
        if not call.connected:
            return record | {"status": "ended", "endedReason": "customer-did-not-answer"}
        said = [_timed("bot", line, n) for n, line in enumerate(call.lines)]
        artifact = {"messages": said, "recordingUrl": "https://recordings.example/caller.wav"}
        return record | {"status": "ended", "endedReason": self.caller_s_end_reason, "artifact": artifact, "cost": 0.05}

    def answer(self, call):
        [line] = [each for each in self.stored("phone-number") if each["number"] == call.number]
        if "assistantId" in line:
            return line["assistantId"], lambda said: True, lambda: None
        about = {"type": "inboundPhoneCall", "phoneNumberId": line["id"], "squadId": line["squadId"]}
        name = self._record(call, **about, customer={"number": call.from_number}, status="in-progress")
        assistant, messages, hear = self._pick_up(line["squadId"])
        return line["squadId"], hear, lambda: self._end(name, assistant, messages)

    def _pick_up(self, squad):
        members = self.objects["squad", squad]["members"]
        assistant, ticks, previous = members[0]["assistant"], count(), {}
        messages = [_timed("bot", assistant["firstMessage"], next(ticks))] if "firstMessage" in assistant else []

        def hear(said):
            messages.append(_timed("user", said, next(ticks)))
            chat = self._chat({"squad": {"members": members}, "input": said} | previous)
            previous["previousChatId"] = chat["id"]
            for each in chat["output"]:
                if "tool_calls" in each and each.get("content"):
                    messages.append(_timed("bot", each["content"], next(ticks)))
                messages.append(_as_heard(each, next(ticks)))
            return True

        return assistant, messages, hear

    def _end(self, name, assistant, messages):
        if (call := self.objects.get(("call", name))) is None:
            return  # It was deleted before its socket was seen to close.
        analysed = assistant.get("analysisPlan", {}).get("structuredDataPlan", {}).get("enabled")
        ending = _TIMES | {
            "endedReason": self.end_reason,
            "artifact": {"messages": messages, "recordingUrl": "https://recordings.example/agent.wav"},
            "analysis": {"structuredData": self.extracted} if analysed else {},
            "cost": 0.1,
        }
        stale = dict(call)
        report = {"type": "end-of-call-report", "call": stale, "assistant": assistant} | ending
        self.check("ServerMessageEndOfCallReport", report)
        assert "end-of-call-report" in assistant["serverMessages"]
        [credential] = assistant["credentials"]
        key = credential["authenticationPlan"]["secretKey"]
        self.webhooks.send(assistant["server"]["url"], key, json.dumps({"message": report}).encode())
        call |= ending | {"status": "ended"}  # In place, so that a call deleted meanwhile stays deleted.


def _refusal(why):
    return Reply({"message": [why], "error": "Bad Request", "statusCode": 400}, 400)


def _timed(role, text, tick):
    began = 1_800_000_000_000 + tick * 2000
    return {"role": role, "message": text, "time": began, "endTime": began + 2000 - PAUSE_MS, "secondsFromStart": tick}


def _as_heard(message, tick):
    if message["role"] == "tool":
        result = {"toolCallId": message["tool_call_id"], "name": "tool", "result": message["content"]}
        return _timed("tool_call_result", "", tick) | result
    if "tool_calls" in message:
        return _timed("tool_calls", "", tick) | {"toolCalls": message["tool_calls"]}
    return _timed("bot", message["content"], tick)
