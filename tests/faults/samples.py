"""Sound, fictional input of each kind, using as many fields as it can."""

from tests.dispatch.rig import CUSTOMER, entry, phone_call, tool_calls
from tests.pin import calls
from tests.platforms.agents import ON_CALL, ZIP, agent, assistant, built_in, function, handoff, to_number, webhook

URL = "https://api.example.com/tools"
MODEL = {"name": "m", "base_url": "https://models.example.com/v1", "api_key": "${KEY}", "options": {"seed": 1}}
TEAM = {
    "id": "acme",
    "extends": ["field-service"],
    "cases": ["cases"],
    "timezone": "America/Phoenix",
    "region": "US",
    "dispatcher": {
        "url": URL,
        "sandbox_url": f"{URL}/sandbox",
        "headers": {"Authorization": "${KEY}"},
        "method": "post",
    },
    "webhook_secret": "${HOOK}",
    "test_numbers": [CUSTOMER],
    "test_lines": [{"number": ON_CALL, "phone_number_id": "p"}],
    "models": {"judge": MODEL | {"price": {"input": 1, "output": 2}, "timeout_seconds": 9}, "caller": "m"},
    "default_config": "next",
    "configs": {
        "live": {"platform": "prompt", "model": "m", "prompt_file": "prompt.md", "tools": ["find", "book", "transfer"]},
        "next": {"from": "live", "prompt": "Be brief.", "first_message": "Hello."},
    },
    "tools": {
        "find": {"kind": "read", "always_live": True, "volatile": ["key"], "url": f"{URL}/{{zip}}", "query": ["zip"]},
        "book": {"parameters": ZIP, "match_on": ["zip"], "ok_when": "status == 'booked'", "timeout_seconds": 3},
        "transfer": {
            "kind": "transfer",
            "resolve": {"tool": "find", "path": "n"},
            "destinations": [{"number": ON_CALL}],
        },
    },
    "default_mocks": [{"tool": "book", "result": {"status": "booked"}}],
    "suites": {"smoke": {"tags": ["booking"], "repeat": 2, "pass_rate": 0.5}},
    "schedules": [{"suite": "smoke", "cron": "0 3 * * ? *", "config": "live"}],
}
PATTERN = {"zip": {"regex": "8.*"}, "to": {"phone": ON_CALL}, "at": {"instant": "2027-07-04T09:00"}}
CASE = {
    "title": "A booking",
    "tags": ["booking"],
    "critical": True,
    "caller": {"persona": "Brisk", "goal": "Book", "facts": {"zip": "85003"}, "script": ["Hello."]},
    "max_turns": 5,
    "context": {"calling_from": CUSTOMER, "as_of": "2027-07-04T21:30", "variables": {"plan": "gold"}},
    "replay": [{"tool": "find", "args": {"zip": "85003"}, "result": {"n": ON_CALL}}],
    "mocks": [{"tool": "book", "when": PATTERN, "error": "Down", "times": 1, "delay_ms": 1, "after": "find"}],
    "checks": [
        {"succeeded": "book", "args": {"zip": "85003"}, "times": 1},
        {"order": ["find", "book"]},
        {"writes": [{"tool": "book", "args": PATTERN}]},
        {"transferred": ON_CALL},
        {"says": {"regex": "booked"}},
        {"never_says": "$89"},
        {"ended_by": "transfer"},
        {"state": "find", "args": {"zip": "85003"}, "expect": "length(jobs) == `1`"},
    ],
    "rubric": ["States the fee"],
}
HISTORY_CASE = {
    "history": [*calls.messages("Hello.", "Book it."), {"role": "user", "content": "Thanks."}],
    "checks": [{"never": "book"}],
}

ENVELOPES = [
    tool_calls(
        entry("find", {"zip": "1"}, "c1"),
        toolWithToolCallList=[function("find") | {"toolCall": entry("find", '{"zip": "1"}', "c1")}],
        artifact={"messages": [{"role": "user"}]},
        phoneNumber={"id": "p", "number": ON_CALL},
        **phone_call(CUSTOMER),
    ),
    {
        "message": {"type": "transfer-destination-request"}
        | {"functionCall": {"name": "transferCall", "parameters": {"destination": ON_CALL}}}
        | phone_call(CUSTOMER)
    },
]
RECORDED = {
    "vapi": calls.vapi_report(),
    "elevenlabs": calls.elevenlabs_conversation(),
    "messages": calls.messages("Hi.", "I'm Dana Whitfield.", args=calls.BOOKING, outcome=calls.CUSTOMER),
}

_SERVER = {"url": URL, "headers": {"Authorization": "fictional-key"}, "timeoutSeconds": 5}
_FRONT = assistant(
    function("book", server=_SERVER) | {"parameters": [{"key": "shop", "value": "7"}]},
    {
        "type": "apiRequest",
        "name": "find",
        "method": "GET",
        "url": f"{URL}/{{{{zip}}}}",
        "body": ZIP,
        "headers": {"properties": {"X-Shop": {"type": "string", "value": "7"}}},
    },
    {"type": "transferCall", "destinations": [{"type": "number", "number": ON_CALL, "description": "Gas"}]}
    | {"function": {"name": "transfer", "parameters": ZIP}},
    handoff(assistantName="Billing", description="Bills", assistantOverrides={"firstMessage": "Billing."}),
    {"type": "query", "function": {"name": "search"}},
    model={"toolIds": [], "toolRefs": [], "functions": [{"name": "old", "serverUrl": URL}]},
    firstMessage="Hello.",
    variableValues={"shop": "7"},
    forwardingPhoneNumber=ON_CALL,
    hooks=[{"on": "call.ending", "do": [{"type": "say", "exact": "Bye."}, {"type": "tool", "tool": function("log")}]}],
)
_FIND = webhook(
    "find",
    f"{URL}/{{id}}",
    request_headers={"Authorization": {"secret_id": "s"}, "X-Shop": "7"},
    path_params_schema={"id": {"type": "string", "dynamic_variable": "shop"}},
    query_params_schema=ZIP,
)
_BUILT_IN = built_in("transfer_to_number", to_number(ON_CALL)) | built_in("end_call")
_WORKFLOW = {
    "nodes": {
        "start": {"type": "start", "edge_order": ["e"]},
        "more": {"type": "override_agent", "label": "More", "additional_prompt": "Ask.", "additional_tool_ids": []},
        "phone": {"type": "phone_number"} | to_number(ON_CALL),
    },
    "edges": {"e": {"source": "start", "target": "more", "forward_condition": {"type": "unconditional"}}},
}
EXPORTS = {
    "vapi": {
        "members": [
            {"assistant": _FRONT, "assistantOverrides": {"model": {"temperature": 0}, "tools:append": []}},
            {
                "assistant": assistant(name="Billing"),
                "assistantDestinations": handoff(assistantName="Front")["destinations"],
            },
        ],
        "membersOverrides": {"firstMessage": "Hi."},
    },
    "elevenlabs": agent(
        top={"workflow": _WORKFLOW, "platform_settings": {"data_collection": {"booked": {"type": "boolean"}}}},
        tools=[_FIND, {"type": "client", "name": "show", "parameters": ZIP}],
        built_in_tools=_BUILT_IN,
        tool_ids=[],
        llm="gpt-4o",
        knowledge_base=[{"type": "text", "name": "FAQ", "id": "k"}],
    ),
}
KNOWLEDGE = {
    "fees": [{"service": "Repair", "fee": "$89"}, {"service": "Tune-up", "fee": 120}],
    "service area": {"zips": ["85003", 85004, "85006-85009"]},
    "transfers": [{"name": "On call", "number": ON_CALL}],
    "hours": "# Hours\nMonday to Saturday",
}

_STATELESS = {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}
MCP_REQUESTS = [
    {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    for method, params in {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {}},
        "tools/call": {"name": "find", "arguments": {"zip": "85003"}, "_meta": _STATELESS},
    }.items()
]
_MCP_TOOLS = {
    "tools/list": {"tools": [{"name": "find", "description": "Finds.", "inputSchema": ZIP}], "nextCursor": None},
    "tools/call": {"content": [{"type": "text", "text": "1"}], "structuredContent": {"result": 1}, "isError": False},
}
MCP_REPLIES = {
    "stateless": {"server/discover": {"supportedVersions": ["2026-07-28"]}} | _MCP_TOOLS,
    "handshake": {"initialize": {"protocolVersion": "2025-06-18"}} | _MCP_TOOLS,
}
SOCKET_EVENTS = {
    "media_stream": [
        {"event": "media", "streamSid": "MZ1", "media": {"payload": "EJAQkA=="}},
        {"event": "mark", "mark": {"name": "hello"}},
        {"event": "clear"},
    ],
    "vapi": [
        {"type": "transcript", "role": "assistant", "transcriptType": "final", "transcript": "Hello."},
        {"type": "user-interrupted"},
        {"type": "status-update", "status": "ended", "endedReason": "assistant-ended-call"},
    ],
    "elevenlabs": [
        {"type": kind, f"{kind}_event": event}
        for kind, event in {
            "conversation_initiation_metadata": {"conversation_id": "c"}
            | {"user_input_audio_format": "pcm_16000", "agent_output_audio_format": "pcm_16000"},
            "ping": {"event_id": 1},
            "audio": {"audio_base_64": "EJAQkA==", "event_id": 2},
            "agent_response": {"agent_response": "Hello there."},
            "interruption": {"event_id": 3},
            "agent_response_correction": {
                "original_agent_response": "Hello there.",
                "corrected_agent_response": "Hello",
            },
        }.items()
    ],
}
UPLOAD = (
    b'--b\r\nContent-Disposition: form-data; name="_token"\r\n\r\nabc\r\n'
    b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.csv"; filename*=utf-8\'\'a.csv\r\n'
    b"Content-Type: text/csv\r\n\r\nRepair,89\r\n--b--\r\n"
)
TRANSCRIPT = {
    "text": "Hello.",
    "segments": [{"avg_logprob": -0.2, "no_speech_prob": 0.1}],
    "logprobs": [{"token": "Hello", "logprob": -0.1}],
    "usage": {"input_tokens": 9, "output_tokens": 2},
}
