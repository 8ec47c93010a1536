"""The README's first screen, and a first gate for each kind of agent."""

import json
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.fakes.openai import call
from tests.guides.reader import shows
from tests.own_agents.writing import own_desk
from tests.platforms.agents import agent, assistant, function, webhook

GUIDE = "docs/guides/first-gate.md"


def test_the_demo_prints_the_lie_that_the_readme_shows_and_its_next_command_finds_it_again(reader, dryline):
    reader.stand_ins["uv run pytest"] = lambda words: None

    reader.follow("README.md", "")

    [audit] = [line.split()[1:] for line in reader.outputs[0].splitlines() if "dryline audit" in line]
    assert "5 calls, 2 findings" in dryline(*audit).out


def test_output_that_differs_from_a_page_is_noticed():
    assert shows("a (…)\n…\nc\n", "a (1)\nb\nc\n")
    assert not any(shows(block, "a (1)\nb\nc\n") for block in ("a\n", "c\nb\n", "d\n"))


@pytest.mark.parametrize("name", ["vapi", "elevenlabs"])
def test_a_hosted_agent(name, request, reader, tunnel, port, dispatcher, monkeypatch):
    vendor, key = request.getfixturevalue(name), f"{name.upper()}_API_KEY"
    monkeypatch.delenv(key)
    if name == "vapi":
        live = vendor.add("assistant", assistant(function("findCustomer", dispatcher.url)))
    else:
        live = vendor.add("agent", agent(tools=[webhook("findCustomer", dispatcher.url)]))
    vendor.brain = lambda said, tools: (
        call("findCustomer", zip="85003") if "find customer" in said[-1]["content"] else {"content": "Very well."}
    )
    before = list(vendor.objects)
    reader.stand_ins["ngrok http"] = lambda words: None
    reader.fills = {"VAPI_API_KEY=YOUR-KEY": f"{key}={vendor.key}", "AGENT": live}
    reader.fills["https://YOUR-TUNNEL"] = f"{tunnel.url} --port {port}"

    reader.follow(GUIDE, "On Vapi or ElevenLabs", "Mark your reads")

    assert (dispatcher.requests, list(vendor.objects)) == ([], before)


@pytest.mark.parametrize("platform", ["python", "livekit", "pipecat"])
def test_an_agent_in_python(platform, reader, openai, dispatcher, tmp_path):
    spec = {"tools": {"findCustomer": None}, "production": dispatcher.url, "model": openai.base_url}
    file, _, name = own_desk(platform, tmp_path, None, **spec)["entry"].rpartition(":")
    shutil.copytree(Path(file).parent, ".", dirs_exist_ok=True)
    Path("agent.py").write_text(Path(file).read_text() + f"\nmake_agent = {name}\n" * (platform == "livekit"))
    openai.models["agent"] = lambda body: (
        call("findCustomer") if "find customer" in body["messages"][-1]["content"] else "Very well."
    )
    reader.stand_ins["uv add"] = lambda words: None

    reader.follow(GUIDE, "On LiveKit or Pipecat")

    assert f"on {platform}" in reader.outputs[-1]
    assert dispatcher.requests == []


def test_a_service(reader, port, until_done, dryline):
    def start(words):
        process = until_done.enter_context(subprocess.Popen([sys.executable, *words[1:]]))
        until_done.callback(process.kill)
        while process.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    return
            time.sleep(0.02)

    reader.fills, reader.stand_ins = {"9000": port}, {"python3 service.py": start}

    reader.follow(GUIDE, "Your own service", "Write a case", "Mark your reads")

    case = Path("my-team/cases/book-repair.yaml")
    case.write_text(
        "".join(line for line in case.read_text().splitlines(True) if not ("mocks" in line or "result" in line))
    )
    unmocked = dryline("run", "my-team", "--repeat", 1)
    assert (unmocked.code, "blocked" in unmocked.out, "I could not book that." in unmocked.out) == (1, True, True)


def test_a_prompt(reader, openai, monkeypatch):
    def model(body):
        last = body["messages"][-1]
        if "response_format" in body:
            return json.dumps({"rubric": [], "claims": []})
        if last["role"] == "tool":
            return "You're booked."
        return call("bookAppointment", zip="85003") if "85003" in last["content"] else "What is your ZIP code?"

    openai.models["gpt-5.2"] = model
    monkeypatch.setenv("OPENAI_BASE_URL", openai.base_url)

    reader.follow(GUIDE, "Only a prompt", "Write a case")

    assert {seen.headers["authorization"] for seen in openai.requests} == {"Bearer YOUR-KEY"}
