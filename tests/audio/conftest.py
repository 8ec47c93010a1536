from itertools import count

import pytest

from tests.fakes.speech import FakeSpeech
from tests.fakes.voice_agent import TwilioAgent, socket_server
from tests.support.teams import write_team


@pytest.fixture
def speech():
    with FakeSpeech() as fake:
        yield fake


@pytest.fixture
def agent(speech):
    with socket_server(made := TwilioAgent(speech)) as url:
        made.config = {"platform": "media_stream", "url": f"{url}/twilio"}
        yield made


@pytest.fixture
def team_for(speech, agent, tmp_path):
    numbers = count()

    def write(cases, config=(), **team):
        tools = {"find": {"kind": "read"}, "book": {}, "transferCall": {"kind": "transfer"}}
        base = {"id": "acme", "models": speech.models, "configs": {"live": agent.config | dict(config)}, "tools": tools}
        cases = {name: case | {"audio": {"end_of_turn": 0.6} | case.get("audio", {})} for name, case in cases.items()}
        return write_team(tmp_path / f"team-{next(numbers)}", base | team, cases)

    return write


@pytest.fixture
def run_aloud(dryline, team_for):
    """One trial of each case, all at once, since they take real time."""

    def run(*cases, options=(), **team):
        folder = team_for({f"case-{number}": case for number, case in enumerate(cases)}, **team)
        ran = dryline("run", folder, "--audio", "--repeat", 1, "--json", folder / "out.json", *options)
        ran.json_file, ran.folder = folder / "out.json", folder
        ran.trials = [case["trials"][-1] for case in ran.json["cases"]] if ran.json_file.exists() else []
        return ran

    return run


def findings(trial, status):
    return [f"{each['subject']}: {each['actual']}" for each in trial["findings"] if each["status"] == status]


def said(trial):
    return [(each["turn"], each.get("text") or each.get("tool") or each["to"]) for each in trial["timeline"]]
