"""Takes the place of `spec.py` beside a front desk. In a soak its services fail, so it looks at their status."""

import json
import os

import httpx

SPEC = json.loads(os.environ["SOAK_DESK"])
_client = httpx.Client(verify=False, timeout=SPEC["timeout_seconds"])  # Loopback only, and certificates load slowly.


def production(tool, args=None, context=None):
    return _client.post(f"{SPEC['production']}/{tool}", json=args or {}).raise_for_status().json()


def ask_model(messages, tools):
    offered = [{"type": "function", "function": {"name": name}} for name in tools]
    request = {"model": "agent", "messages": messages, "tools": offered}
    reply = _client.post(f"{SPEC['model']}/chat/completions", json=request, headers={"authorization": "Bearer none"})
    return reply.raise_for_status().json()["choices"][0]["message"]
