"""Every kind of request, to a real `llama-server`. Any small model will do: only acceptance is tested."""

import json
import os

import httpx
import pytest

from dryline.llm.client import ChatModel, Meter, strict_object
from dryline.model.config import ModelSpec
from tests.fakes.server import FakeServer, Reply
from tests.generate.conftest import PIANO_KNOWLEDGE, PIANO_TOOLS
from tests.models.support import AWKWARD_HISTORY, HELLO, team_on
from tests.pin import calls
from tests.support.teams import prompt_team, scripted_case, write_team

URL = os.environ.get("LLAMA_SERVER_URL", "")
pytestmark = pytest.mark.skipif(not URL, reason="needs LLAMA_SERVER_URL, such as http://127.0.0.1:8080/v1")


@pytest.fixture
def relay():
    """Passes requests on, and keeps each one's model and status in `answers`."""

    def forward(seen):
        answer = httpx.post(f"{URL}/chat/completions", json=seen.json, timeout=300, trust_env=False)
        server.answers.append((seen.json["model"], answer.status_code))
        return Reply(answer.content, answer.status_code)

    with FakeServer(forward) as server:
        server.answers = []
        yield server


def spec_at(relay, tokens=12):
    options = {"max_tokens": tokens, "temperature": 0}
    return lambda role: {"name": role, "base_url": relay.url, "timeout_seconds": 300, "options": options}


def last_statuses(relay):
    """A strict template may refuse a request's first form."""
    return dict(relay.answers)


def test_the_agent_the_caller_and_the_judge(run_cases, relay):
    cases = {
        "goal": {
            "caller": {"script": ["Hello."], "goal": "Get a repair"},
            "max_turns": 2,
            "checks": [{"never": "book"}],
        },
        "history": {"history": AWKWARD_HISTORY, "checks": [{"never": "book"}]},
        "judged": scripted_case(rubric=["Greets the caller"], script=["Hello.", "Goodbye."]),
    }

    ran = run_cases(cases, "--repeat", "1", "--concurrency", "1", **team_on(spec_at(relay)))

    assert last_statuses(relay) == {"agent": 200, "caller": 200, "judge": 200}
    assert "answered HTTP" not in ran.json_file.read_text()


def test_the_generator(dryline, relay, openai, dispatcher, tmp_path):
    team = prompt_team(openai, dispatcher, tools=PIANO_TOOLS, **team_on(spec_at(relay)))
    folder = write_team(tmp_path / "harbour", team)
    (folder / "knowledge").mkdir()
    (folder / "knowledge/handbook.txt").write_text(PIANO_KNOWLEDGE["handbook.txt"])

    ran = dryline("generate", folder, "--recipe", "new-customer-booking")

    assert last_statuses(relay) == {"generator": 200}, ran.out + ran.err
    assert "answered HTTP" not in ran.out + ran.err


def test_the_describer_of_a_pinned_call(dryline, relay, openai, dispatcher, tmp_path):
    folder = write_team(tmp_path / "team", prompt_team(openai, dispatcher, **team_on(spec_at(relay))))
    (tmp_path / "call.json").write_text(json.dumps(calls.vapi_call()))

    dryline("pin", folder, tmp_path / "call.json")

    assert last_statuses(relay) == {"generator": 200}


def test_json_that_fits_its_schema_comes_back(deps, relay):
    model, meter = ChatModel(deps, "acme", ModelSpec(**spec_at(relay, tokens=200)("judge")), "judge"), Meter()

    answer = model.structured(HELLO, "a", strict_object(verdict={"type": "string", "enum": ["pass", "fail"]}), meter)

    assert answer["verdict"] in ("pass", "fail")
    assert meter.usage.input_tokens > 0
