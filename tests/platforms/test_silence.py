"""An agent's own silence is an empty turn. A vendor's fault is an error."""

import pytest

from dryline.platforms.elevenlabs import conversation
from tests.fakes.server import Reply
from tests.platforms.agents import agent, assistant, obedient
from tests.support.teams import scripted_case

CONFIGS = {
    "vapi": {"platform": "vapi", "definition": assistant()},
    "elevenlabs": {"platform": "elevenlabs", "definition": agent()},
    "elevenlabs with no greeting": {"platform": "elevenlabs", "definition": agent(greeting="")},
}
CASE = scripted_case({"says": "Answer"}, script=["hush", "Hello?", "hush"])


def turns_of(deps, ran):
    outcome = deps.trials.outcome(ran.trial["id"])
    return outcome.error, [(event.role, event.turn) for event in outcome.timeline if event.turn]


@pytest.mark.parametrize("nothing", ["", None])
@pytest.mark.parametrize("lane", CONFIGS)
def test_an_agent_that_says_nothing_has_an_empty_turn(lane, nothing, run_on, vapi, elevenlabs, deps, monkeypatch):
    monkeypatch.setattr(conversation, "TURN_SECONDS", 10)
    vapi.brain = elevenlabs.brain = lambda said, tools: (
        {"content": nothing} if said[-1]["content"] == "hush" else obedient(said, tools)
    )

    ran = run_on(CONFIGS[lane], CASE)

    assert turns_of(deps, ran) == (None, [("caller", 1), ("caller", 2), ("agent", 2), ("caller", 3)])


@pytest.mark.parametrize(
    ("change", "why"), [({"output": []}, None), ({"output": None}, "no output"), ({"id": None}, "no id")]
)
def test_only_a_whole_chat_can_be_the_agent_s_silence(change, why, run_on, vapi, deps):
    vapi.fault = lambda seen, go: Reply(go().body | change, 201) if seen.method == "POST" else go()

    error, _ = turns_of(deps, run_on(CONFIGS["vapi"], CASE))

    assert why in error if why else error is None
    assert vapi.stored("chat") == []


def test_a_turn_that_elevenlabs_never_completes_is_an_error(run_on, elevenlabs, monkeypatch):
    monkeypatch.setattr(conversation, "TURN_SECONDS", 0.2)
    elevenlabs.on_socket = lambda socket, event: event["type"] == "agent_response_complete" and event.update(type="x")

    ran = run_on(CONFIGS["elevenlabs"], CASE)

    assert ran.code == 3
    assert "did not finish the agent's turn" in ran.out
