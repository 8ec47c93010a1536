"""A front desk with the spec's tools, as a function. The `http` tests serve the same loop."""

import json
from contextvars import ContextVar

from spec import SPEC, ask_model, production

import dryline

CONTEXT = ContextVar("context")
conversations = {}


def marked(name):
    return dryline.tool(name=name)(lambda **args: production(name, args, CONTEXT.get()))


TOOLS = {name: marked(name) for name in SPEC["tools"]}


def take_turn(messages, context, conversation, call_tool):
    history = conversations.setdefault(conversation, [{"role": "system", "content": context.get("prompt", "")}])
    history += messages[-1:] if len(history) > 1 else messages
    said, reply = [], {}
    while True:
        history.append(message := ask_model(history, [*TOOLS, "handoff"]))
        said += [message["content"]] if message.get("content") else []
        if not message.get("tool_calls"):
            return reply | {"text": " ".join(said)}
        for call in message["tool_calls"]:
            name, result = call["function"]["name"], "Done."
            if name == "handoff":
                history[0], reply = {"role": "system", "content": "Billing desk."}, {"handed_off": "Billing"}
            else:
                result = call_tool(name, json.loads(call["function"]["arguments"]))
            history.append({"role": "tool", "tool_call_id": call["id"], "content": result})


def reply(messages, context, conversation):
    CONTEXT.set(context)
    return take_turn(messages, context, conversation, lambda name, args: json.dumps(TOOLS[name](**args)))
