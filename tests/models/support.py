"""A fictional team whose conversations make every kind of request, and a model to ask directly."""

from dryline.llm.client import ChatModel
from dryline.model.config import ModelSpec
from tests.fakes.endpoints import KEY

HELLO = [{"role": "system", "content": "Answer the phone."}, {"role": "user", "content": "Hello."}]


def earlier_call(tool, result, said=""):
    """With an id that is always the same, as in some recorded calls."""
    call = {"id": "call_1", "function": {"name": tool, "arguments": {"zip": "85003"}}}
    return [
        {"role": "assistant", "content": said, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "call_1", "content": result},
    ]


AWKWARD_HISTORY = [
    {"role": "assistant", "content": "Acme."},
    {"role": "assistant", "content": "How can I help?"},
    {"role": "user", "content": "Hello."},
    {"role": "user", "content": "Are you there?"},
    *earlier_call("find", "no such customer"),
    {"role": "user", "content": "Try again."},
    {"role": "assistant", "content": ""},
    {"role": "user", "content": "Please."},
    {"role": "assistant", "content": "Of course."},
    *earlier_call("find", "Dana", said="One moment."),
]


def spec_at(endpoint, name, **changes):
    base_url = endpoint.deployed(name) if hasattr(endpoint, "deployed") else endpoint.base_url
    return {"name": name, "base_url": base_url, "api_key": KEY} | changes


def model_at(deps, endpoint, name="m", role="agent", **changes):
    return ChatModel(deps, "acme", ModelSpec.model_validate(spec_at(endpoint, name, **changes)), role)


def team_on(spec_of):
    """The keys of a team whose models are all `spec_of(role)`, and whose agent speaks first."""
    live = {"platform": "prompt", "model": spec_of("agent"), "prompt": "Answer the phone.", "first_message": "Acme."}
    return {"models": {role: spec_of(role) for role in ("caller", "judge", "generator")}, "configs": {"live": live}}
