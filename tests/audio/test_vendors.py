"""Vapi and ElevenLabs by audio, against fakes written from their contracts."""

import re

import pytest

from tests.audio.conftest import findings, said
from tests.fakes.openai import call
from tests.fakes.server import DeadServer
from tests.fakes.vendor_audio import FakeElevenLabsWithAudio, FakeVapiWithAudio
from tests.fakes.voice_agent import socket_server
from tests.platforms import agents
from tests.platforms.conftest import port, tunnel  # noqa: F401
from tests.support.teams import scripted_case


def brain(messages, tools):
    last = messages[-1]
    if last["role"] == "tool":
        return {"content": "You're booked for Tuesday."}
    if "Book" in last["content"]:
        return call("book", zip="".join(filter(str.isdigit, last["content"])))
    return {"content": "word " * 35 if "all" in last["content"] else "I see."}


@pytest.fixture(params=["vapi", "elevenlabs"])
def vendor(request, speech, dispatcher, monkeypatch, tunnel):  # noqa: F811
    is_vapi = request.param == "vapi"
    with (
        (FakeVapiWithAudio if is_vapi else FakeElevenLabsWithAudio)(brain, speech) as fake,
        socket_server(fake.on_socket) as url,
    ):
        monkeypatch.setenv(f"{request.param.upper()}_BASE_URL", fake.url)
        monkeypatch.setenv(f"{request.param.upper()}_API_KEY", fake.key)
        if is_vapi:
            fake.socket_url = url
            live = {
                "assistant_id": fake.add(
                    "assistant", agents.assistant(agents.function("book", dispatcher.url), firstMessage="Hello.")
                )
            }
        else:
            tool = fake.add("tool", {"tool_config": agents.webhook("book", dispatcher.url)})
            live = {"agent_id": fake.add("agent", agents.agent(tool_ids=[tool]))}
        fake.at_first = list(fake.objects)
        fake.team = {"configs": {"live": {"platform": request.param} | live}, "tools": {}, "options": tunnel.options}
        yield fake


BOOKING = {"script": ["Book 85003."], "mocks": [{"tool": "book", "result": "Booked."}]}


def test_a_scratch_copy_is_called_timed_interrupted_and_deleted(run_aloud, vendor, dispatcher, speech):
    booked = scripted_case({"succeeded": "book", "args": {"zip": "85003"}}, {"replies_within": 5}, **BOOKING)
    lie = scripted_case({"attempted": "book"}, script=["Book 85003."])
    cut = scripted_case(
        {"yields_within": 1.5},
        script=["Tell me all."],
        audio={"interrupt": {"turn": 1, "say": "No no, stop that now."}},
    )

    ran = run_aloud(booked, lie, cut, **vendor.team)

    assert [each["status"] for each in ran.trials] == ["pass", "fail", "pass"], ran.out
    assert said(ran.trials[0]) == [(0, "Hello."), (1, "Book 85003."), (1, "book"), (1, "You're booked for Tuesday.")]
    assert said(ran.trials[2])[-2:] == [(2, "No no, stop that now."), (2, "I see.")]
    assert (dispatcher.requests, list(vendor.objects), ran.trials[0]["usage"]["cost"] > 0) == (
        [],
        vendor.at_first,
        True,
    )
    assert {seen.path for seen in speech.requests} == {"/v1/audio/speech"}


def test_the_timeline_has_what_the_caller_said_and_not_what_the_vendor_heard(run_aloud, vendor):
    vendor.hears, vendor.format = {"Book 8 5 0 0 3.": "Book 85013."}, "pcm_16000"

    [trial] = run_aloud(scripted_case({"succeeded": "book", "args": {"zip": "85003"}}, **BOOKING), **vendor.team).trials

    assert (trial["status"], said(trial)[1], trial["audio"]["heard"]) == ("fail", (1, "Book 85003."), ["Book 85013."])
    assert findings(trial, "note") == ["the agent misheard: the caller said 85003, and book got 85013"]


@pytest.mark.parametrize("vendor", ["vapi"], indirect=True)
def test_a_call_whose_socket_cannot_be_opened_is_still_ended(run_aloud, vendor):
    with DeadServer() as dead:
        vendor.socket_url = dead.url.replace("http", "ws")
        ran = run_aloud(scripted_case({"never": "book"}), **vendor.team)

    assert (ran.code, "the WebSocket of Vapi could not be opened" in ran.out) == (3, True)
    assert list(vendor.objects) == vendor.at_first


def test_the_doctor_tries_the_socket(dryline, team_for, vendor):
    def probe(messages, tools):
        if messages[-1]["content"] == "count":
            return {"content": "number " * 30}
        return (
            call("dryline_probe", member="", caller="", today="", code="")
            if messages[-1]["content"] == "probe"
            else {"content": "marigold"}
        )

    vendor.brain, options = probe, vendor.team.pop("options")

    ran = dryline("doctor", team_for({}, **vendor.team), "--audio", *options)

    held = re.findall(r"held +(.*)", ran.out)
    assert set(held) >= {
        "tool calls arrive with the trial's token",
        "the agent's sound arrives, and can be timed",
        "an interruption stops the sound that was sent ahead",
        "scratch objects are deleted",
    }, ran.out
