"""The case that `init` writes. It has the agent use a tool, so that a first pass proves something."""

from typing import Any

from dryline.model.base import JsonObject
from dryline.model.config import Agent
from dryline.model.tools import Tool
from dryline.model.values import mentions, object_at, words_of

# All are fictional.
_EXAMPLES = {
    "zip|postal|postcode": "85003",
    "phone|mobile|tel": "602-555-0100",
    "email": "dana@example.com",
    "date|day|start|when": "next Tuesday at 9 AM",
    "time": "9 AM",
    "address|street": "14 Alder Court",
    "city|location|place": "Phoenix",
    "name": "Dana Whitfield",
    "id|number|code|reference": "12345",
}
_WITH_NO_TOOL = {
    "title": "A general question changes nothing",
    "caller": {"script": ["Hello, what can you help me with?"]},
    "checks": [{"writes": []}, {"transferred": False}],
}


def first_case(agent: Agent, likely_reads: list[str]) -> JsonObject:
    """A scripted caller asks for the tool that is the least trouble: a lookup, with the fewest arguments."""
    at_first = next(iter(agent.members.values())).tools
    usable = [
        name for name in at_first if name not in agent.handoff_tools and agent.tools[name].kind in ("read", "write")
    ]
    if not usable:
        return _WITH_NO_TOOL
    name = min(usable, key=lambda name: (name not in likely_reads, len(_required(agent.tools[name]))))
    details = "; ".join(
        f"the {words_of(key)} is {_example(key, each)}" for key, each in _required(agent.tools[name]).items()
    )
    ask = f"Hello. Could you please {words_of(name)} for me?" + f" Here are the details: {details}." * bool(details)
    return {
        "title": f"The agent uses {name} when the caller asks for it",
        "caller": {"script": [ask, "Yes, that is right. Please go ahead."]},
        "mocks": [{"tool": name, "result": {"status": "ok"}}],
        "checks": [{"succeeded": name}],
    }


def _required(tool: Tool) -> JsonObject:
    schema = tool.parameters or {}
    return {key: object_at(schema, "properties", key) for key in schema.get("required", ())}


def _example(name: str, schema: JsonObject) -> Any:
    known = next((value for words, value in _EXAMPLES.items() if mentions(name, words)), None)
    by_type = {"integer": 2, "number": 2, "boolean": "yes"}.get(str(schema.get("type")), "whatever is usual")
    return next(iter(schema.get("enum") or ()), known or by_type)
