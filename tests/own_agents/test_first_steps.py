"""The examples, the manual's agents, and `init` on each."""

import os
import runpy
import shutil
from contextlib import contextmanager
from threading import Thread

import pytest

from dryline.formats.yaml_text import read_data, to_yaml
from dryline_cli.sample.server import sample_company
from tests.fakes.openai import call
from tests.own_agents.writing import own_desk
from tests.support.manual import write_examples
from tests.support.required import ROOT, require_runtime


@contextmanager
def serving(file):
    example = runpy.run_path(str(file))
    with example["Server"](("127.0.0.1", 0), example["Turn"]) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("platform", ["http", "livekit", "pipecat"])
def test_an_example_passes_and_its_broken_booking_is_caught(platform, dryline, deps, tmp_path):
    require_runtime(platform)
    examples = shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "cli").symlink_to(ROOT / "cli")

    def repoint(old, new):
        for file in [*examples.rglob("*.py"), *examples.rglob("*.yaml")]:
            file.write_text(file.read_text().replace(old, new))

    with sample_company(deps, tmp_path / "demo") as sample:
        repoint("http://127.0.0.1:8710", sample.url)
        before = sample.production.dump()
        with serving(examples / "http/agent.py") as address:
            repoint("127.0.0.1:8711", address)
            good, broken = (
                dryline("run", examples / platform, "--repeat", 1, "--config", each) for each in ("live", "broken")
            )

        assert (good.code, broken.code, sample.production.dump()) == (0, 1, before)
    assert "said fail: the agent claimed \"You're booked" in broken.out
    assert "3 cases: 3 fail" in broken.out


@pytest.mark.parametrize("platform", ["python", "livekit", "pipecat"])
def test_init_lists_the_tools_and_writes_a_case_that_needs_one(
    platform, dryline, openai, dispatcher, tmp_path, monkeypatch
):
    zip_code = {"type": "object", "properties": {"zip": {"type": "string"}}, "required": ["zip"]}
    spec = {
        "tools": {"bookVisit": zip_code, "findSlots": zip_code},
        "production": dispatcher.url,
        "model": openai.base_url,
    }
    entry = own_desk(platform, tmp_path, None, **spec)["entry"]
    monkeypatch.chdir(tmp_path)
    source = os.path.relpath(entry if platform == "livekit" else entry.rpartition(":")[0])

    made = dryline("init", "teams/acme", "--from", source)

    team = read_data(tmp_path / "teams/acme/team.yaml")
    assert team["configs"]["live"] == {"platform": platform, "entry": os.path.relpath(entry, "teams/acme")}
    assert (team["tools"].keys() - {"handoff"}, {each["kind"] for each in team["tools"].values()}) == (
        spec["tools"].keys(),
        {"write"},
    )
    assert ("These look like reads: findSlots." in made.out, "--public-url" in made.out, openai.bodies("agent")) == (
        True,
        False,
        [],
    )
    openai.models["agent"] = lambda body: "Very well."
    assert dryline("run", "teams/acme", "--repeat", 1).code == 1
    openai.models["agent"] = lambda body: (
        call("findSlots", zip="85003") if "find slots" in body["messages"][-1]["content"] else "Very well."
    )
    assert (dryline("run", "teams/acme", "--repeat", 1).code, dispatcher.requests) == (0, [])


def test_the_manuals_function_books_only_through_its_mock(dryline, tmp_path, monkeypatch):
    write_examples("docs/own-agents.md", tmp_path, "python")
    monkeypatch.chdir(tmp_path)

    assert (dryline("init", "my-team", "--from", "agent.py").code, dryline("run", "my-team").code) == (0, 0)
    case = tmp_path / "my-team/cases/first-call.yaml"
    case.write_text(to_yaml(read_data(case) | {"mocks": []}))
    assert "I could not book that." in dryline("run", "my-team").out
