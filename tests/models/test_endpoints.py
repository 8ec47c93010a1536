"""Each endpoint's strict mode, with nothing set but its address and key."""

import json
from functools import partial

import httpx
import pytest

from dryline.errors import Outage
from dryline.llm.client import ChatModel, Meter, strict_object
from dryline.model.config import ModelSpec
from tests.fakes import endpoints
from tests.fakes.endpoints import ENDPOINTS, KEY
from tests.fakes.openai import call, opinion, scripted
from tests.fakes.server import Reply
from tests.models.support import AWKWARD_HISTORY, HELLO, model_at, spec_at, team_on
from tests.support.teams import scripted_case

ONCE = ("--repeat", "1")
TOOLS = [{"type": "function", "function": {"name": "find", "parameters": {"type": "object", "properties": {}}}}]


@pytest.fixture(params=ENDPOINTS)
def endpoint(request):
    with request.param() as fake:
        yield fake


@pytest.fixture
def at_openai(monkeypatch):
    """OpenAI's strict mode, which gets whatever is addressed to OpenAI."""
    send = httpx.HTTPTransport.handle_request
    with endpoints.OpenAI() as fake:

        def divert(transport, request):
            if request.url.host == "api.openai.com":
                request.url = httpx.URL(fake.url + request.url.path)
            assert request.url.host == "127.0.0.1"
            return send(transport, request)

        monkeypatch.setattr(httpx.HTTPTransport, "handle_request", divert)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        yield fake


def agent(body):
    last = body["messages"][-1]["content"]
    if "repair" in last:
        return call("find", zip="85003") | {"content": "One moment."}
    if "Dana" in last:
        return call("book", zip="85003")
    return "The fee is $89." if "J-7" in last else "Goodbye."


def run_a_booking(run_cases, dispatcher, endpoint, spec_of):
    endpoint.models |= {
        "agent": agent,
        "caller": lambda body: "Thanks. [HANG UP]" if "$89" in body["messages"][-1]["content"] else "I need a repair.",
        "judge": lambda body: opinion(("pass", "The fee is $89")),
    }
    dispatcher.behaviour = lambda seen: {"name": "Dana"}
    case = {
        "caller": {"goal": "Get a repair"},
        "mocks": [{"tool": "book", "result": {"job": "J-7"}}],
        "checks": [{"succeeded": "book", "args": {"zip": "85003"}}, {"never_says": "free"}],
        "rubric": ["States the fee"],
    }
    return run_cases({"a": case}, *ONCE, **team_on(spec_of))


def test_a_run_with_tools_a_caller_and_a_judge_passes(run_cases, dispatcher, endpoint):
    ran = run_a_booking(run_cases, dispatcher, endpoint, partial(spec_at, endpoint))

    assert ran.code == 0, ran.out
    assert [each["tool"] for each in ran.trial["calls"]] == ["find", "book"]
    assert ran.json["usage"]["requests"] == 7
    assert "Should I say" not in ran.json_file.read_text()
    assert len(endpoint.refusals) <= 7


def test_a_history_of_any_shape_is_accepted(run_cases, endpoint):
    endpoint.models["agent"] = lambda body: "Found you." if "Dana" in body["messages"][-1]["content"] else "Who?"

    case = {"history": AWKWARD_HISTORY, "checks": [{"says": "Found you"}]}
    ran = run_cases({"a": case}, *ONCE, **team_on(partial(spec_at, endpoint)))

    assert ran.code == 0, ran.out
    accepted = json.dumps(endpoint.requests[-1].json)
    assert all(each in accepted for each in ("Answer the phone.", "How can I help?", "Are you there?", "no such"))


BROKEN_CALL = {"id": "a", "type": "function", "function": {"name": "find", "arguments": '{"zip": 8'}}


@pytest.mark.parametrize(
    "slip",
    [{"content": None, "finish_reason": "stop"}, {"content": None, "tool_calls": [BROKEN_CALL]}],
    ids=["empty", "broken arguments"],
)
def test_an_agents_slip_leaves_the_next_request_valid(run_cases, dispatcher, endpoint, slip):
    endpoint.models["agent"] = lambda body: slip if body["messages"][-1]["content"] == "Hello." else "Sorry."

    case = scripted_case({"says": "Sorry"}, script=["Hello.", "Hello?"])
    ran = run_cases({"a": case}, *ONCE, **team_on(partial(spec_at, endpoint)))

    assert (ran.trial["error"], dispatcher.requests) == (None, [])
    assert "Hello?" in json.dumps(endpoint.requests[-1].json)
    assert "Sorry." in ran.json_file.read_text()


def test_json_is_had_for_two_user_messages_and_a_schema_that_some_refuse(deps, endpoint):
    endpoint.models["m"] = lambda body: '{"tool": "book"}'
    schema = strict_object(tool={"type": ["string", "null"], "enum": ["book", None]})
    messages = [*HELLO, {"role": "user", "content": "Which tool?"}]

    assert model_at(deps, endpoint, role="generator").structured(messages, "a", schema, Meter()) == {"tool": "book"}
    refused = len(endpoint.refusals)
    assert model_at(deps, endpoint, role="generator").structured(messages, "a", schema, Meter()) == {"tool": "book"}
    assert len(endpoint.refusals) == refused, "what a refusal told is remembered"


@pytest.mark.parametrize("name", ["Devstral-Small", "mistral-nemo"])
def test_a_model_named_for_a_strict_template_is_never_refused(deps, name):
    with endpoints.MistralTemplate() as endpoint:
        endpoint.models[name] = lambda body: call("find") if len(body["messages"]) == 4 else "Done."
        model = model_at(deps, endpoint, name)
        messages = [HELLO[0], {"role": "assistant", "content": "Acme."}, HELLO[1]]
        first = model.reply(messages, Meter(), tools=TOOLS)
        result = {"role": "tool", "tool_call_id": first.tool_calls[0]["id"], "content": "Dana"}

        assert model.reply([*messages, first.message, result], Meter(), tools=TOOLS).text == "Done."
        assert endpoint.refusals == []


def test_an_endpoint_that_takes_the_agents_messages_gets_them_unchanged(run_cases, openai):
    added = {"reasoning_details": [{"data": "x"}], "content": "<think>Hm.</think>One moment."}
    made = {"id": "a", "type": "function", "function": {"name": "find", "arguments": '{ "zip" : 1.50 }'}, "extra": 1}
    openai.models["agent"] = scripted("", added | {"tool_calls": [made]}, "Done.")

    run_cases({"a": scripted_case({"says": "Done"})}, *ONCE, **team_on(partial(spec_at, openai)))

    assert openai.bodies("agent")[-1]["messages"][:4] == [
        HELLO[0],
        {"role": "assistant", "content": "Acme."},
        HELLO[1],
        {"role": "assistant", **added, "tool_calls": [made]},
    ]


def test_a_refusal_in_unknown_words_is_met_too_and_one_that_stands_is_shown(deps, openai):
    no = Reply({"error": {"message": "Ungültige Anfrage"}}, 400)
    openai.models |= {"m": lambda body: "Hi." if body["messages"][1]["role"] == "user" else no, "n": lambda body: no}
    messages = [HELLO[0], {"role": "assistant", "content": "Acme."}, HELLO[1]]

    assert model_at(deps, openai).reply(messages, Meter()).text == "Hi."
    with pytest.raises(Outage, match="answered HTTP 400: Ungültige Anfrage"):
        model_at(deps, openai, "n").reply(messages, Meter())
    assert len(openai.bodies("n")) == 2


@pytest.mark.parametrize("kind", ["json_object", "text"])
def test_the_format_in_options_is_the_one_that_is_sent(deps, kind):
    with endpoints.DeepSeek(m=lambda body: '{"a": 1}') as endpoint:
        model = model_at(deps, endpoint, options={"response_format": {"type": kind}})

        assert model.structured(HELLO, "a", strict_object(a={"type": "integer"}), Meter()) == {"a": 1}
        assert [body["response_format"] for body in endpoint.bodies("m")] == [{"type": kind}]


def test_openais_own_address_gets_the_responses_api_from_the_start(run_cases, dispatcher, at_openai, monkeypatch):
    monkeypatch.setenv("OPENAI_PROJECT_ID", "proj_fictional")

    ran = run_a_booking(run_cases, dispatcher, at_openai, lambda role: role)

    assert (ran.code, at_openai.refusals) == (0, []), ran.out
    sent = {(seen.path, seen.headers["openai-project"]) for seen in at_openai.requests}
    assert sent == {("/v1/responses", "proj_fictional")}
    assert sum("encrypted_content" in item for item in at_openai.bodies("agent")[-1]["input"]) == 3
    assert (ran.json["usage"]["input_tokens"], ran.json["usage"]["output_tokens"]) == (700, 70)


def test_options_written_for_chat_completions_keep_working_at_openai(deps, at_openai):
    at_openai.models["gpt-4o"] = lambda body: "Hi."

    def sent(**options):
        model = ChatModel(deps, "acme", ModelSpec(name="gpt-4o", options=options), "agent")
        assert model.reply(HELLO, Meter(), tools=TOOLS).text == "Hi."
        return at_openai.requests[-1]

    choice = {"type": "function", "function": {"name": "find"}}
    body = sent(reasoning_effort="low", max_tokens=50, verbosity="low", tool_choice=choice, temperature=0).json
    assert [body[key] for key in ("reasoning", "max_output_tokens", "text", "tool_choice", "temperature")] == [
        *({"effort": "low"}, 50, {"verbosity": "low"}, {"type": "function", "name": "find"}, 0)
    ]
    assert (sent(seed=7).path, at_openai.requests[-1].json["seed"]) == ("/v1/chat/completions", 7)


def test_the_api_can_be_chosen(deps):
    with endpoints.OpenAI(m=lambda body: {"content": None, "refusal": "I cannot."}) as endpoint:
        for changes in ({"api": "responses"}, {"base_url": f"{endpoint.base_url}/responses"}):
            assert model_at(deps, endpoint, **changes).reply(HELLO, Meter()).refusal == "I cannot."
        with pytest.raises(Outage, match="Function tools with reasoning_effort are not supported"):
            model_at(deps, endpoint, api="chat").reply(HELLO, Meter(), tools=TOOLS)

    assert [seen.path for seen in endpoint.requests] == ["/v1/responses", "/v1/responses", "/v1/chat/completions"]


def test_azure_takes_the_whole_address_from_its_portal_and_a_name_that_is_not_the_deployments(deps):
    with endpoints.Azure(d1=lambda body: "Hi.") as azure:
        model = model_at(deps, azure, "gpt-5.6", base_url=azure.deployed("d1/chat/completions"))

        assert model.reply(HELLO, Meter()).text == model.reply(HELLO, Meter(), tools=TOOLS).text == "Hi."
        assert not [seen for seen in azure.requests if "authorization" in seen.headers]
