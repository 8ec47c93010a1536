"""A pinned case says that the prompt differs only when it does."""

import json

import pytest

from dryline.formats.folder import read_folder
from tests.pin import calls
from tests.platforms.agents import agent, assistant, function, handoff, webhook
from tests.platforms.conftest import _short_pauses, elevenlabs, port, tunnel, vapi  # noqa: F401
from tests.support.teams import write_team

DIFFERS = "the prompt differs"
TEMPLATE, FILLED = "Greet {{firstName}} and help.", "Greet Dana and help."


def vapi_config(prompt):
    return {"platform": "vapi", "definition": assistant(function("book"), prompt=prompt)}


def squad_config(prompt):
    members = [assistant(handoff(assistantName="Back"), function("book"), prompt=prompt), assistant(name="Back")]
    return {"platform": "vapi", "definition": {"members": [{"assistant": each} for each in members]}}


def elevenlabs_config(prompt):
    return {"platform": "elevenlabs", "definition": agent(tools=[webhook("book", "https://example.com/book")])} | {
        "prompt": prompt
    }


def call_on(config, shown):
    if config is elevenlabs_config:
        override = {"conversation_config_override": {"agent": {"prompt": {"prompt": shown}}}} if shown else {}
        return calls.elevenlabs_conversation() | {
            "transcript": [calls.turn("user", "Hello."), calls.turn("agent", "Hi.")],
            "conversation_initiation_client_data": override | {"dynamic_variables": {"firstName": "Dana"}},
        }
    return calls.vapi_call([calls.said("system", shown), calls.said("user", "Hello."), calls.said("bot", "Hi.")])


@pytest.fixture
def pin_and_run(dryline, vapi, elevenlabs, tunnel, tmp_path):  # noqa: F811
    """Whether each run says that the prompt differs. The call is pinned while the config has the first prompt."""

    def run(config, shown, *prompts):
        folder, said = tmp_path / "acme", []
        (tmp_path / "call.json").write_text(json.dumps(call_on(config, shown)))
        for prompt in prompts:
            write_team(folder, {"configs": {"live": config(prompt)}})
            if not said:
                assert dryline("pin", folder, tmp_path / "call.json", "--script").code == 0
            assert dryline("run", folder, "--repeat", 1, "--json", folder / "out.json", *tunnel.options).code == 0
            said.append(DIFFERS in (folder / "out.json").read_text())
        return said

    return run


@pytest.mark.parametrize("config", [vapi_config, squad_config, elevenlabs_config])
def test_a_filled_in_prompt_differs_only_once_its_template_is_changed(config, pin_and_run):
    assert pin_and_run(config, FILLED, TEMPLATE, TEMPLATE + " Be brief.") == [False, True]


def test_a_call_on_an_older_plain_prompt_differs_until_that_is_put_back(pin_and_run):
    assert pin_and_run(vapi_config, "Be kind.", "Be brief.", "Be kind.") == [True, False]


@pytest.mark.parametrize(("config", "shown"), [(vapi_config, "An older prompt for Dana."), (elevenlabs_config, "")])
def test_no_hash_is_kept_where_the_call_does_not_show_its_template(config, shown, pin_and_run, tmp_path):
    assert pin_and_run(config, shown, TEMPLATE) == [False]
    assert read_folder(tmp_path / "acme").cases["call"].origin.prompt_hash == ""


def test_a_recorded_call_does_not_differ_from_the_case_pinned_from_it(pin_and_run, dryline, tmp_path):
    pin_and_run(vapi_config, FILLED, TEMPLATE)
    (tmp_path / "calls.jsonl").write_text(json.dumps({"case": "call", "call": call_on(vapi_config, FILLED)}))

    ran = dryline("judge", tmp_path / "acme", "--calls", tmp_path / "calls.jsonl", "--json", tmp_path / "out.json")

    assert (ran.code, DIFFERS in (tmp_path / "out.json").read_text()) == (0, False)
