"""Conversations written as OpenAI-style messages, and their verdicts."""

import json
from pathlib import Path

from dryline.checks.evidence import Evidence
from dryline.model.case import Case
from dryline.model.team import Team
from dryline.platforms.recorded import outcome_of, read_recorded_call
from dryline.verdicts.trial import verdicts_of

TOOLS = {"find": {"kind": "read"}, "book": {}, "cancel": {}, "transferCall": {"kind": "transfer"}}
TEAM = Team(id="acme", timezone="America/Phoenix", tools=TOOLS)
ONCE = ("--repeat", "1")


def caller(text):
    return [{"role": "user", "content": text}]


def agent(text):
    return [{"role": "assistant", "content": text}]


def tool(name, result="ok", **args):
    call = {"id": "c", "type": "function", "function": {"name": name, "arguments": json.dumps(args)}}
    return [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": "c", "content": result}]


def messages(*parts):
    return [message for part in (caller("Hello."), *parts) for message in part]


def outcome(*parts, **changes):
    return outcome_of(read_recorded_call(messages(*parts), "call"), TEAM, "a", "t").replace(**changes)


def with_entry(of, index=0, **changes):
    return of.replace(ledger=[entry.replace(**changes) if n == index else entry for n, entry in enumerate(of.ledger)])


def judged(of, *checks, opinion=None, **case):
    case = Case.model_validate({"id": "a", "caller": {"goal": "Help"}, "checks": list(checks)} | case)
    return verdicts_of(case, Evidence(of, TEAM), opinion)


def write_calls(path, calls):
    path.write_text("".join(json.dumps({"case": case, "call": call}) + "\n" for case, call in calls), encoding="utf-8")
    return path


def labelled(name):
    return [
        json.loads(line) for line in (Path(__file__).parent / "data" / name).read_text(encoding="utf-8").splitlines()
    ]
