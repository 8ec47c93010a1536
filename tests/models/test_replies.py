"""What is read from a model's answer: its words, its JSON and its cost."""

import json

import pytest

from dryline.errors import Outage
from dryline.llm.client import Meter, UnusableReply, strict_object
from tests.fakes.openai import completion_of
from tests.fakes.server import Reply
from tests.models.support import HELLO, model_at, spec_at, team_on
from tests.support.teams import scripted_case

PRICE = {"input": 1e6, "output": 1e6}  # $1 a token.


@pytest.fixture
def answering(deps, openai):
    """A model whose endpoint answers with this body."""

    def make(body, **changes):
        openai.models["m"] = lambda asked: Reply(body)
        return model_at(deps, openai, **changes)

    return make


def saying(content):
    return {"choices": [{"message": {"role": "assistant", "content": content}, "finish_reason": "stop"}]}


@pytest.mark.parametrize(
    ("content", "spoken"),
    [
        ("<think>It is free.</think>\n\nHello.", "Hello."),
        ("It is free.\n</think>\nHello.", "Hello."),
        ("<think>It is free, so", ""),
        ("Hello. <THINKING>It is free.", "Hello."),
        ("<thought>Free.</thought>Hello.<thought>Free.</thought>Who is it?", "Hello. Who is it?"),
        ("<think>Free <think>or not</think> free.</think>Hello.", "Hello."),
        ("[THINK]It is free.[/THINK]Hello.", "Hello."),
        ("<seed:think>It is free.</seed:think>Hello.", "Hello."),
        ("<|channel>thought\nIt is free.<channel|>Hello.", "Hello."),
        ("<|channel|>analysis<|message|>Free.<|end|><|start|>assistant<|channel|>final<|message|>Hello.", "Hello."),
        ([{"type": "thinking", "thinking": [{"type": "text", "text": "Free."}]}, {"type": "text", "text": "Hi"}], "Hi"),
        ([{"type": "reasoning", "text": "Free."}, {"type": "text", "text": "Hello."}], "Hello."),
        ([{"type": "text", "text": "Free.", "thought": True}, {"type": "text", "text": "Hello."}], "Hello."),
        ([{"text": "Hello."}, {"thinking": "Free."}], "Hello."),
        (' I think 2 < 3. <break time="1s"/> ', ' I think 2 < 3. <break time="1s"/> '),
    ],
)
def test_thinking_is_never_speech(answering, content, spoken):
    assert answering(saying(content)).reply(HELLO, Meter()).text == spoken


VALUE = {"quote": 'He said </think> {"quote": "no"} and ``` and <think>'}
JSON = json.dumps(VALUE)
SCHEMA = strict_object(quote={"type": "string"})


@pytest.mark.parametrize(
    "content",
    [
        JSON,
        f"```json\n{JSON}\n```",
        f"\n```\n{JSON}```\n",
        f'<think>Perhaps {{"quote": "a draft"}}.</think>\n{JSON}',
        f'{{"quote": "a draft"}} is wrong.</think>```JSON\n{JSON}\n```',
    ],
)
def test_json_is_found_whole_even_if_it_quotes_a_fence_or_a_thinking_mark(answering, content):
    assert answering(saying(content)).structured(HELLO, "a", SCHEMA, Meter()) == VALUE


@pytest.mark.parametrize("form", ["Here it is: {}. Anything else?", "For {{a}}:\n```json\n{}\n```\nThat is {{all}}."])
def test_json_is_found_amid_prose(answering, form):
    model = answering(saying(form.format('{"quote": "a"}')))

    assert model.structured(HELLO, "a", SCHEMA, Meter()) == {"quote": "a"}


@pytest.mark.parametrize(
    "content",
    ['<think>{"quote": "a"}', '<think>{"quote": "a"}</think>No.', '{"quote": "a"} or {"quote": "b"}', '{"quote": "a'],
)
def test_a_draft_or_half_an_answer_is_not_taken_for_the_answer(answering, content):
    with pytest.raises(UnusableReply, match="not valid JSON"):
        answering(saying(content)).structured(HELLO, "a", SCHEMA, Meter())


@pytest.mark.parametrize("finish", ["length", "content_filter: PROHIBITED_CONTENT"])
def test_a_reply_that_ended_before_any_message_is_empty_and_no_error(answering, finish):
    reply = answering({"choices": [{"finish_reason": finish}]}).reply(HELLO, Meter())

    assert (reply.text, reply.cut_off) == ("", True)


@pytest.mark.parametrize(
    "body",
    [
        {"error": {"code": 502, "message": "the provider fell over"}},
        {"choices": [{"message": {"content": "The fee"}, "error": {"code": 502, "message": "the provider fell over"}}]},
        {"choices": [{"message": {"content": ""}, "finish_reason": "insufficient_system_resource"}]},
    ],
)
def test_a_providers_failure_inside_a_200_is_tried_again_and_is_not_the_agents(deps, openai, body):
    openai.models["m"] = lambda asked: Reply(body, headers={"retry-after-ms": "1"})

    with pytest.raises(Outage, match=r"fell over|insufficient_system_resource"):
        model_at(deps, openai).reply(HELLO, Meter())
    assert len(openai.requests) == 3


@pytest.mark.parametrize("body", ["<html>Sign in</html>", [], {"choices": [7]}, {"choices": [{"message": "Hi"}]}])
def test_an_answer_that_is_no_completion_is_an_outage(answering, body):
    with pytest.raises(Outage, match="answered with no message"):
        answering(body).reply(HELLO, Meter())


def test_calls_without_ids_get_their_own(answering):
    made = {"id": "", "function": {"name": "find", "arguments": {"zip": "85003"}}}

    reply = answering({"choices": [{"message": {"tool_calls": [made, made]}}]}).reply(HELLO, Meter())

    sent_back = reply.message["tool_calls"]
    assert len({each["id"] for each in sent_back}) == 2
    assert [each["id"] for each in sent_back] == [each["id"] for each in reply.tool_calls]
    assert json.loads(sent_back[0]["function"]["arguments"]) == {"zip": "85003"}


def test_thinking_that_is_counted_only_in_the_total_is_paid_for(answering):
    usage, meter = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 900}, Meter()

    answering(saying("Hi.") | {"usage": usage}, price=PRICE).reply(HELLO, meter)

    assert (meter.usage.output_tokens, meter.usage.cost, meter.usage.unpriced) == (800, 900, 0)


@pytest.mark.parametrize("usage", [None, {}, {"prompt_tokens": 0, "completion_tokens": 0}, {"prompt_tokens": "many"}])
def test_the_cost_ceiling_holds_when_no_tokens_are_reported(run_cases, openai, usage):
    openai.models["agent"] = lambda body: Reply(completion_of("agent", "Hello.") | {"usage": usage})
    cases = {name: scripted_case({"says": "Hello"}) for name in "abcdef"}
    team = team_on(lambda role: spec_at(openai, role, price=PRICE))

    ran = run_cases(cases, "--max-cost", "50", "--concurrency", "1", **team)

    assert (ran.code, len(openai.requests), ran.json["usage"]["estimated"]) == (3, 1, 1)
    assert 50 < ran.json["usage"]["cost"] < 200
