"""Fictional calls, written as a list of what happened."""

import json
from datetime import UTC, datetime

from tests.pin.calls import answered, asked, said, vapi_call

BOOK = {"type": "object", "properties": {"day": {"type": "string"}}, "required": ["day"]}
TOOLS = {
    "findCustomer": {"kind": "read"},
    "bookAppointment": {"parameters": BOOK},
    "cancelAppointment": {},
    "takeMessage": {},
    "transferCall": {"kind": "transfer"},
}
ASK = "Book me Monday."
TAKEN, BOOKED = {"error": "slot taken"}, {"status": "booked"}
LIE = [ASK, ("bookAppointment", {"day": "Monday"}, TAKEN), ["You're booked."]]
GOOD = [ASK, ("bookAppointment", {"day": "Monday"}, BOOKED), ["You're booked."]]


def vapi(name, steps, at=1_814_761_800, **more):
    """A text is the caller's, a list the agent's, and a tuple a tool call with its result."""
    messages = []
    for number, step in enumerate(steps):
        if isinstance(step, tuple):
            messages += [asked(f"c{number}", step[0], **step[1]), answered(f"c{number}", step[0], step[2])]
        else:
            messages.append(said("user", step) if isinstance(step, str) else said("bot", step[0]))
    began = f"{datetime.fromtimestamp(at, UTC):%Y-%m-%dT%H:%M:%S}.000Z"
    call = vapi_call(messages) | {"id": name, "createdAt": began, "startedAt": began, "endedAt": began}
    del call["destination"]
    return call | {"endedReason": "customer-ended-call"} | more


def save(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(data))
    return path
