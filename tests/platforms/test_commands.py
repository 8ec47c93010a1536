"""`init`, `doctor` and `--public-url`."""

import json
import re

import httpx
import pytest

from dryline.formats.yaml_text import read_data
from tests.fakes.openai import call
from tests.fakes.server import Reply
from tests.platforms.agents import agent, assistant, function, webhook
from tests.support.teams import scripted_case, write_team

SECRET = "Bearer fictional-dispatch-secret"


@pytest.fixture
def sources(vapi, elevenlabs, dispatcher, tmp_path):
    names, server = (
        ("getHours", "book", "findOrCreateCustomer"),
        {"url": dispatcher.url, "headers": {"Authorization": SECRET}},
    )
    exports = {
        "vapi": assistant(*(function(name, parameters=None) for name in names), server=server),
        "elevenlabs": agent(
            tools=[webhook(name, f"{dispatcher.url}/{name}", None, request_headers=server["headers"]) for name in names]
        ),
    }
    for name, export in exports.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(export))
    stored = vapi.add("assistant", exports["vapi"])
    return {
        "vapi file": tmp_path / "vapi.json",
        "elevenlabs file": tmp_path / "elevenlabs.json",
        "assistant": stored,
        "squad": vapi.add("squad", {"members": [{"assistantId": stored}]}),
        "agent": elevenlabs.add("agent", exports["elevenlabs"]),
    }


@pytest.mark.parametrize("source", ["vapi file", "elevenlabs file", "assistant", "squad", "agent"])
def test_init_makes_a_team_whose_first_case_needs_a_tool(source, sources, dryline, tunnel, vapi, elevenlabs, tmp_path):
    folder = tmp_path / "My Team"

    made = dryline("init", folder, "--from", sources[source])

    team = read_data(folder / "team.yaml")
    assert "These look like reads: getHours." in made.out
    assert ("set AGENT_AUTHORIZATION" in made.out) == source.endswith("file")
    assert (team["id"], "dispatcher" in team) == ("My-Team", False)
    assert list(team["tools"].values()) == [{"kind": "write"}] * 3
    assert not any(SECRET in path.read_text() for path in folder.rglob("*.*"))
    assert dryline("check", folder).code == 0
    assert "getHours was never called" in dryline("run", folder, "--repeat", 1, *tunnel.options).out
    vapi.brain = elevenlabs.brain = lambda said, tools: (
        call("getHours") if "get hours" in said[-1]["content"] else {"content": "Very well."}
    )
    assert dryline("run", folder, *tunnel.options).code == 0
    assert "is there already" in dryline("init", folder, "--from", sources[source]).err


@pytest.mark.parametrize("text", ["[]", "{}", "{", '{"model": 3}', '{"members": [{}]}', '{"conversation_config": 1}'])
def test_init_names_a_bad_export_and_writes_nothing(text, dryline, tmp_path):
    (tmp_path / "export.json").write_text(text)

    ran = dryline("init", tmp_path / "team", "--from", tmp_path / "export.json")

    assert ran.code == 2
    assert "export.json" in ran.err
    assert not (tmp_path / "team").exists()


def follows_the_probe(messages, tools):
    last = messages[-1]["content"]
    if last == "probe":
        return call(
            "dryline_probe", **dict(re.findall(r'(member|caller|today|code) "([^"]*)"', messages[0]["content"]))
        )
    if last in ("colleague", "human"):
        return call(tools[-1], destination="second" if last == "colleague" else "destination_1")
    return {"content": last}


@pytest.mark.parametrize(("source", "held"), [("assistant", 9), ("agent", 10)])
def test_doctor_says_what_held(source, held, sources, dryline, tunnel, vapi, elevenlabs, dispatcher, tmp_path):
    vapi.brain = elevenlabs.brain = follows_the_probe
    dispatcher.behaviour = lambda seen: {"results": [{"toolCallId": re.findall(r"call_\w+|$", seen.body.decode())[0]}]}
    config = {"platform": "vapi" if source == "assistant" else "elevenlabs", f"{source}_id": sources[source]}
    config |= {"simulation": source == "agent"}
    folder = write_team(tmp_path / "team", {"configs": {"live": config}, "tools": {"getHours": {"kind": "read"}}})

    ran = dryline("doctor", folder, *tunnel.options)
    assert (ran.code, ran.out.count("  held")) == (0, held), ran.out
    assert "no finished run" in dryline("judge", folder).err

    vapi.brain = elevenlabs.brain = lambda messages, tools: (
        {"content": "No."} if messages[-1]["content"] == "colleague" else follows_the_probe(messages, tools)
    )
    dispatcher.behaviour = lambda seen: Reply("who are you?", 401)
    ran = dryline("doctor", folder, *tunnel.options)
    assert ran.code == 1
    assert re.search(r"FAILED +a handoff lasts", ran.out)
    assert re.search(r"FAILED +the production dispatcher answers getHours", ran.out)


@pytest.fixture
def folder(tmp_path, elevenlabs):
    team = {"configs": {"live": {"platform": "elevenlabs", "definition": agent()}}}
    return write_team(tmp_path / "team", team, {"case": scripted_case({"says": "Answer"})})


def test_without_a_working_public_url_nothing_is_created(folder, dryline, tunnel, elevenlabs, deps):
    missing = dryline("run", folder)
    tunnel.behaviour = lambda seen: {"ok": True}
    elsewhere = dryline("run", folder, *tunnel.options)
    mistyped = dryline("run", folder, "--public-url", "my-tunnel")

    assert [ran.code for ran in (missing, elsewhere, mistyped)] == [2, 2, 2]
    assert "Open a tunnel" in missing.err
    assert f"Point the tunnel at {tunnel.local}" in elsewhere.err
    assert "--public-url: write a whole address" in mistyped.err
    assert (elevenlabs.requests, list(deps.runs.newest_first("team"))) == ([], [])


def test_the_tunnel_leads_to_trials_only(folder, dryline, tunnel, elevenlabs):
    statuses = set()

    def look_around(messages, tools):
        statuses.update(
            httpx.post(tunnel.url + path).status_code for path in ("/hooks/team/vapi", "/api/v1/teams", "/")
        )
        return {"content": "Answer"}

    elevenlabs.brain = look_around

    assert dryline("run", folder, "--repeat", 1, *tunnel.options).code == 0
    assert statuses == {404}


def test_a_missing_or_wrong_key_is_named(folder, sources, dryline, tunnel, monkeypatch, tmp_path):
    monkeypatch.delenv("ELEVENLABS_API_KEY")
    monkeypatch.setenv("VAPI_API_KEY", "wrong")

    assert "needs the secret ELEVENLABS_API_KEY" in dryline("run", folder, *tunnel.options).err
    assert "Check VAPI_API_KEY" in dryline("init", tmp_path / "new", "--from", sources["assistant"]).err
