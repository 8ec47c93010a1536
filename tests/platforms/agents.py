"""Fictional agents in each vendor's own shape."""

from tests.fakes.openai import call

ON_CALL = "+16025550199"
ZIP = {"type": "object", "required": ["zip"], "properties": {"zip": {"type": "string", "description": "ZIP code"}}}


def obedient(messages, tools):
    """Told `use TOOL key=value`, it does so and repeats the result. Otherwise it reads out its prompt."""
    last = messages[-1]
    if last["role"] == "tool":
        return {"content": f"Result: {last['content']}"}
    match last["content"].split():
        case ["use", start, *pairs]:
            name = next((tool for tool in tools if tool.startswith(start)), start)
            message = call(name, **dict(pair.split("=") for pair in pairs))
            message["tool_calls"][0]["id"] = f"call_{len(messages)}"
            return message
    return {"content": messages[0]["content"]}


def function(name, url=None, parameters=ZIP, **more):
    described = {"name": name} | ({"parameters": parameters} if parameters else {})
    return {"type": "function", "function": described} | ({"server": {"url": url}} if url else {}) | more


def assistant(*tools, name="Front", prompt="Answer the phone.", model=(), **more):
    messages = [{"role": "system", "content": prompt}]
    own = {"provider": "openai", "model": "gpt-4o", "messages": messages, "tools": list(tools)}
    return {"name": name, "model": own | dict(model)} | more


def handoff(**destination):
    return {"type": "handoff", "destinations": [{"type": "assistant"} | destination]}


def webhook(name, url, parameters=ZIP, **api):
    body = {"request_body_schema": parameters} if parameters else {}
    return {
        "type": "webhook",
        "name": name,
        "description": name,
        "api_schema": {"url": url, "method": "POST"} | body | api,
    }


def built_in(name, *transfers):
    params = {"system_tool_type": name} | ({"transfers": list(transfers)} if transfers else {})
    return {name: {"type": "system", "name": name, "params": params}}


def to_number(number):
    return {"transfer_destination": {"type": "phone", "phone_number": number}, "condition": "An emergency"}


def agent(name="Front", text="Answer the phone.", greeting="Hello.", top=(), **prompt):
    config = {"agent": {"first_message": greeting, "prompt": {"prompt": text} | prompt}}
    return {"name": name, "conversation_config": config} | dict(top)
