"""The guides to each job, followed from top to bottom."""

import io
import os
import re
import time
import tomllib
from pathlib import Path

import pytest

from dryline.formats.yaml_text import read_data
from dryline.local.home import local_deps
from dryline_cli.serving import serving
from tests.audit.test_sources import LIE, a_call, add_calls, vapi_team
from tests.fakes.speech import FakeSpeech
from tests.fakes.voice_agent import TwilioAgent, socket_server
from tests.support.required import ROOT
from tests.support.teams import write_team


@pytest.mark.usefixtures("sample")
def test_gate_a_pull_request(reader):
    reader.follow("docs/guides/pull-request.md")

    report = Path("report.md").read_text()
    assert report.index("\n+- Keep it natural") < report.index("Before:") < report.index("After:")
    assert ["3 of 3 trials passed" in each for each in reader.outputs[-2:]] == [True, False]


@pytest.mark.usefixtures("sample")
def test_make_a_bad_call_a_test(reader):
    reader.follow("docs/guides/bad-call.md")

    assert "Whitfield" in Path("calls/call-2.json").read_text()
    assert "Whitfield" not in Path("northwind/cases/call-2.yaml").read_text()


@pytest.mark.usefixtures("sample")
def test_audit_last_night(reader, vapi):
    add_calls(vapi, "ours", a_call("lie", LIE, time.time() - 3600))
    write_team(Path("my-team"), vapi_team("ours"))

    reader.follow("docs/guides/audit.md")

    assert "my-team: 1 call, 1 finding" in reader.outputs[-1]


def test_by_audio(reader, until_done):
    speech = until_done.enter_context(FakeSpeech())
    agent = TwilioAgent(speech)
    agent.moves["When are you open?"] = ["We are open " + "very " * 25 + "late."]
    url = until_done.enter_context(socket_server(agent))
    write_team(Path("my-team"), {"configs": {"live": {"platform": "http", "url": "http://127.0.0.1:9000"}}})
    reader.fills = {"https://speech.example.com": speech.url, "ws://127.0.0.1:9000": url}

    reader.follow("docs/guides/audio.md", "Connect your agent", "Interrupt it on a noisy line")

    assert "tools_url" in agent.calls[0].start["customParameters"]
    assert "<audio" in Path("call.html").read_text()


@pytest.mark.usefixtures("sample")
def test_find_what_broke(reader, monkeypatch):
    def printed(pattern, number):
        return lambda: re.search(pattern, reader.outputs[number])[1]

    reader.fills = {"GOOD-RUN": printed(r"\nrun (\S+):", 0), "BAD-RUN": printed(r"\nrun (\S+):", 1)}
    reader.fills["TRIAL"] = printed(r"trial (\w{24})", 3)
    monkeypatch.setattr("sys.stdin", io.StringIO("How much is a visit?\n/quit\n"))

    reader.follow("docs/guides/what-broke.md")

    runs, _, trial, diff = reader.outputs[2:6]
    assert all(reader.fills[each]() in runs for each in ("GOOD-RUN", "BAD-RUN"))
    assert all(words in trial for words in ("My AC stopped cooling.", "Dana Whitfield"))
    assert all(words in diff for words in ("pass -> fail", "+- Keep it natural"))
    assert {"says": "$89"} in read_data(Path("northwind/cases/fee.yaml"))["checks"]
    assert {"before", "after", "status", "caught_by"} <= read_data(Path("mutants.json"))["mutants"][0].keys()


@pytest.mark.usefixtures("sample")
def test_run_a_fleet(reader, until_done, tmp_path):
    """Nothing is deployed. The same API is served on loopback, with the secrets that the guide stores."""
    name = tomllib.loads((ROOT / "samconfig.toml").read_text())["default"]["deploy"]["parameters"]["stack_name"]
    secrets = {}

    def put_parameter(words):
        options = dict(zip(words[3::2], words[4::2], strict=True))
        secrets[options["--name"].removeprefix(f"/dryline/{name}/")] = os.path.expandvars(options["--value"])

    deps = local_deps(tmp_path / "stack", environ=secrets)
    reader.stand_ins |= {"sam ": lambda words: None, "aws ssm put-parameter": put_parameter}
    reader.fills["URL"] = until_done.enter_context(serving(deps, 0, {}))

    reader.follow("docs/guides/fleet.md")

    assert all(team in reader.outputs[2] for team in ("mesa", "tempe", "tucson", "yuma"))
    assert sorted(deps.teams.ids()) == ["mesa", "tempe", "tucson", "yuma"]
    assert "gate: pass" in reader.outputs[-1]
