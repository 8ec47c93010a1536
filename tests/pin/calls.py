"""One fictional call, as each vendor would record it. Every person, number and address here is made up."""

import json

CALLER = "+16028675309"
ON_CALL = "+16025550199"
PROMPT = "You answer for Acme Heating. The caller is Dana Whitfield."
CUSTOMER = {"name": "Dana Whitfield", "phone": "(602) 867-5309", "email": "Dana.W@mail.example", "plan": "gold"}
BOOKING = {"name": "Dana Whitfield", "address": "4821 Alder Court", "zip": "85003"}
PERSONAL = ("dana", "whitfield", "867", "5309", "alder", "4821", "mail.example")


def said(role, text):
    return {"role": role, "message": text, "time": 1, "endTime": 2, "secondsFromStart": 1}


def asked(call_id, tool, **args):
    entry = {"id": call_id, "type": "function", "function": {"name": tool, "arguments": json.dumps(args)}}
    return {"role": "tool_calls", "toolCalls": [entry], "message": "", "time": 1, "secondsFromStart": 1}


def answered(call_id, tool, result):
    text = result if isinstance(result, str) else json.dumps(result)
    named = {"role": "tool_call_result", "toolCallId": call_id, "name": tool}
    return named | {"result": text, "time": 1, "secondsFromStart": 1}


def vapi_messages():
    return [
        {"role": "system", "message": PROMPT, "time": 1, "secondsFromStart": 0},
        said("bot", "Acme Heating, how can I help?"),
        said("user", "Hi, this is Dana Whitfield."),
        said("user", "My furnace is out."),
        asked("c1", "find", phone=CALLER),
        said("bot", "One moment."),
        answered("c1", "find", CUSTOMER),
        said("bot", "Thanks, Dana. Where are you?"),
        said("user", "4821 Alder Ct, 85003."),
        asked("c2", "book", **BOOKING),
        answered("c2", "book", "No result returned. If this is unexpected, see the troubleshooting guide."),
        asked("c3", "book", **BOOKING),
        answered("c3", "book", {"status": "booked", "fee": 89}),
        asked("c4", "cancel", job="J1"),
        answered("c4", "cancel", "Success."),
        said("bot", "You are booked."),
        said("user", "Now I smell gas."),
        asked("c5", "transferCall", destination=ON_CALL),
        answered("c5", "transferCall", "Transfer initiated."),
    ]


def _vapi_ending(messages):
    return {
        "startedAt": "2027-07-05T04:30:00.000Z",
        "endedAt": "2027-07-05T04:32:00.000Z",
        "endedReason": "assistant-forwarded-call",
        "destination": {"type": "number", "number": ON_CALL},
        "cost": 0.21,
        "customer": {"number": CALLER},
        "analysis": {"structuredData": {"is_booked": True}},
        "artifact": {
            "messages": messages or vapi_messages(),
            "recordingUrl": "https://storage.example.com/call.wav",
            "variableValues": {"now": "Jul 5, 2027", "customer": {"number": CALLER}, "firstName": "Dana"},
            "structuredOutputs": {"o1": {"name": "urgency", "result": "high"}},
        },
    }


_VAPI_CALL = {"id": "call-1", "orgId": "o", "createdAt": "2027-07-05T04:29:58Z", "updatedAt": "2027-07-05T04:29:58Z"}


def vapi_call(messages=None):
    return _VAPI_CALL | {"status": "ended"} | _vapi_ending(messages)


def vapi_report():
    stale = _VAPI_CALL | {"status": "queued", "cost": 0}
    return {"type": "end-of-call-report", "call": stale} | _vapi_ending(None)


def turn(role, message=None, **more):
    return {"role": role, "message": message, "time_in_call_secs": 1} | more


def request(request_id, tool, params, kind="webhook", **details):
    sent = {"type": "webhook", "method": "POST", "url": "https://api.example.com/t", "headers": {"X-Key": "<REDACTED>"}}
    return {
        "type": kind,
        "request_id": request_id,
        "tool_name": tool,
        "params_as_json": json.dumps(params),
        "tool_has_been_called": True,
        "tool_details": sent | details if kind == "webhook" else None,
    }


def result(request_id, tool, value, kind="webhook", **more):
    text = value if isinstance(value, str) else json.dumps(value)
    named = {"type": kind, "request_id": request_id, "tool_name": tool}
    return named | {"result_value": text, "is_error": False, "tool_has_been_called": True} | more


def elevenlabs_conversation():
    step = {
        "type": "nested_tools",
        "step_latency_secs": 1,
        "node_id": "n1",
        "is_successful": True,
        "requests": [request("r4", "book", BOOKING, body=json.dumps(BOOKING))],
        "results": [result("r4", "book", {"status": "booked", "fee": 89})],
    }
    transferred = {"result_type": "transfer_to_number_sip_success", "transfer_number": ON_CALL}
    find = request("r1", "find", {"phone": "unknown", "limit": 1}, query_params={"phone": CALLER, "limit": "1"})
    transcript = [
        turn("agent", "Acme Heating, how can I help?"),
        turn("user", "Hi, this is Dana Whitfield. My furnace is out."),
        turn("agent", tool_calls=[find]),
        turn("agent", "One moment."),
        turn("agent", tool_results=[result("r1", "find", CUSTOMER)]),
        turn("user", "I'm at 4821 Alder Ct, 85003."),
        turn("agent", tool_calls=[request("r2", "cancel", {}, body="job=J1"), request("r0", "fax", {}, kind=None)]),
        turn("agent", tool_results=[result("r2", "cancel", "Error code: 500", is_error=True)]),
        turn("agent", tool_results=[result("r0", "fax", "No such tool", kind=None, is_error=True)]),
        turn("agent", tool_calls=[request("r3", "notify_condition_1_met", {}, kind="workflow")]),
        turn("agent", tool_results=[result("r3", "notify_condition_1_met", "", "workflow", result={"steps": [step]})]),
        turn("user", "Now I smell gas."),
        turn("agent", tool_calls=[request("r5", "transfer_to_number", {"transfer_number": ON_CALL}, kind="system")]),
        turn("agent", tool_results=[result("r5", "transfer_to_number", transferred, "system", result=transferred)]),
    ]
    phone_call = {"type": "twilio", "direction": "inbound", "phone_number_id": "p", "stream_sid": "s", "call_sid": "c"}
    variables = {"firstName": "Dana", "system__time_utc": "2027-07-05T04:32:00Z", "secret__key": "hunter2hunter2"}
    return {
        "agent_id": "agent_1",
        "conversation_id": "conv_1",
        "status": "done",
        "transcript": transcript,
        "metadata": {
            "start_time_unix_secs": 1814761800,
            "call_duration_secs": 120,
            "cost": 900,
            "cost_fiat": 0.21,
            "phone_call": phone_call | {"agent_number": "+16025550111", "external_number": CALLER},
        },
        "analysis": {
            "call_successful": "success",
            "transcript_summary": "",
            "data_collection_results": {
                "is_booked": {"data_collection_id": "is_booked", "value": True, "rationale": ""}
            },
        },
        "conversation_initiation_client_data": {"dynamic_variables": variables},
    } | dict.fromkeys(("has_audio", "has_user_audio", "has_response_audio", "has_auxiliary_audio"), True)


def messages(*lines, tool="book", args=None, outcome="ok"):
    """OpenAI-style: the agent and the caller in turn, then one tool call."""
    talk = [{"role": ("assistant", "user")[n % 2], "content": line} for n, line in enumerate(lines)]
    call = {"id": "1", "type": "function", "function": {"name": tool, "arguments": json.dumps(args or {})}}
    text = outcome if isinstance(outcome, str) else json.dumps(outcome)
    return [*talk, {"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": "1", "content": text}]
