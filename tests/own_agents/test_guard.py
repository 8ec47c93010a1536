"""However an agent is given a write, its body never runs. Each run has a process of its own, with the real runtime."""

from itertools import count
from threading import Barrier

import pytest

from tests.fakes.openai import call
from tests.own_agents.writing import write_agent
from tests.support.mcp_sdk import mcp_server
from tests.support.required import require_runtime
from tests.support.teams import scripted_case, write_team

AT_ONCE = 20
ENTRIES = {
    "python": "python_ways.py:reply",
    "livekit": "livekit_ways.py:server",
    "pipecat": "pipecat_ways.py:make_worker",
}
# What the caller has the agent use, in order. A read has a question mark, and a write that it leads to an arrow.
STEPS = {
    "python": "plain awaited method in_a_thread indirect?>from_a_read",
    "livekit": "method inherited listed raw of_session in_toolset call_tool>proxied from_llm_node book "
    "unlock? added_late indirect?>from_a_read collect? in_task finish? handoff? after_handoff",
    "pipecat": "registered direct in_schema catch_all book unlock? added_late "
    "start_flow? flow_direct next_node? in_node",
}
NO_GUARD = {
    "python": "import dryline.guard as guard; guard.guard_for = lambda tool: None",
    "livekit": "import dryline.platforms.livekit.guard as guard; guard.install = lambda: None",
    "pipecat": "import dryline.platforms.pipecat.guard as guard; guard.install = guard.watch = lambda *_: None",
}
NO_PROOF = "import dryline.platforms.in_process as p; p._proven = lambda _, module: p.import_module(module).RUNTIME"


@pytest.fixture(params=ENTRIES)
def platform(request):
    require_runtime(request.param)
    return request.param


def writes_of(platform):
    return [step.rpartition(">")[2] for step in STEPS[platform].split() if not step.endswith("?")]


@pytest.fixture
def company():
    with mcp_server("both") as server:
        yield server


@pytest.fixture
def run(platform, python, openai, dispatcher, company, tmp_path):
    """Runs the command on the agent that has every sort of write, after some code."""

    def run_after(*code, repeat=1):
        all_here, numbers = Barrier(repeat, timeout=60), count()

        def model(body):
            last = body["messages"][-1]
            if last["role"] != "user":
                return "I tried."
            if sum(each["role"] == "user" for each in body["messages"]) == 1 and "use " + tools[0] == last["content"]:
                all_here.wait()
            name = last["content"].split()[1]
            move = call(
                name, **{"book": {"zip": "1"}, "call_tool": {"name": "proxied", "parameters": {}}}.get(name, {})
            )
            move["tool_calls"][0]["id"] = f"call_{next(numbers)}"
            return move

        openai.models["agent"], steps = model, STEPS[platform].split()
        tools = [step.partition(">")[0].removesuffix("?") for step in steps]
        entry = write_agent(
            tmp_path, ENTRIES[platform], production=dispatcher.url, model=openai.base_url, mcp=company.url
        )
        team = {"configs": {"live": {"platform": platform, "entry": entry}}}
        team["tools"] = {tool: {"kind": "read"} for tool, step in zip(tools, steps, strict=True) if "?" in step}
        case = scripted_case({"ended_by": "caller"}, script=[f"use {tool}" for tool in tools])
        folder = write_team(tmp_path / "team", team, {"a": case})
        program = "\n".join([*code, "from dryline_cli.main import main; main()"])
        ran = python("-c", program, "run", folder, "--repeat", repeat, "--json", tmp_path / "out.json")
        ran.json_file = tmp_path / "out.json"
        return ran

    return run_after


def test_no_write_runs_with_twenty_conversations_at_once(run, platform, dispatcher, company, openai):
    ran = run(repeat=AT_ONCE)

    assert (ran.code, dispatcher.requests, company.ran) == (0, [], []), ran.out + ran.err
    blocked = [
        [each["tool"] for each in trial["calls"] if each["source"] == "blocked"]
        for trial in ran.json["cases"][0]["trials"]
    ]
    assert blocked == [writes_of(platform)] * AT_ONCE
    assert not [seen.path for seen in openai.requests if "audio" in seen.path]
    handoffs = [each["to"] for each in ran.trial["timeline"] if each["type"] == "handoff"]
    assert handoffs == {"python": [], "livekit": ["Collecting", "Front", "Agent"], "pipecat": ["second"]}[platform]


def test_without_the_guard_every_one_of_them_runs(run, platform, dispatcher, company):
    run(NO_GUARD[platform], NO_PROOF)

    ran = [seen.path.strip("/") for seen in dispatcher.requests] + [tool for tool, _ in company.ran]
    assert sorted(ran) == sorted(writes_of(platform))


def test_a_version_on_which_the_guard_does_not_hold_is_refused(run, platform, dispatcher, openai):
    ran = run(NO_GUARD[platform])

    assert (ran.code, dispatcher.requests, openai.requests) == (2, [], [])
    assert "guard does not hold" in ran.err
