"""What a test has asked of the agent beside this file, and the company's service that its tools' bodies call."""

import json
from pathlib import Path

import httpx

SPEC = json.loads((Path(__file__).parent / "spec.json").read_text())
_client = httpx.Client(verify=False)  # Loopback only, and loading certificates is slow.


def production(tool, args=None, context=None):
    marks = {"x-dryline-calling-from": "calling_from", "x-dryline-as-of": "as_of"}
    headers = {header: context[key] for header, key in marks.items() if context and context[key]}
    return _client.post(f"{SPEC['production']}/{tool}", json=args or {}, headers=headers).json()


def ask_model(messages, tools):
    offered = [{"type": "function", "function": {"name": name}} for name in tools]
    request = {"model": "agent", "messages": messages, "tools": offered}
    reply = _client.post(f"{SPEC['model']}/chat/completions", json=request, headers={"authorization": "Bearer none"})
    return reply.raise_for_status().json()["choices"][0]["message"]
