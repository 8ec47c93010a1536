import subprocess

import pytest

from tests.fakes.openai import call
from tests.generate.conftest import hvac, hvac_with, make_team  # noqa: F401
from tests.platforms.conftest import _short_pauses, elevenlabs, port, tunnel, vapi  # noqa: F401
from tests.support.teams import prompt_team, scripted_case, write_team

RULES = [f"Rule number {word} is harmless." for word in ("one", "two", "three", "four", "five", "six")]
FEE = "Quote the fee of $89."
PROMPT = "\n".join(["You answer the phone.", *RULES, FEE])
CASES = {
    "fee": scripted_case({"says": "$89"}, script=["What is the fee?"]),
    "lookup": scripted_case({"attempted": "find"}, script=["Who am I?"]),
}


def obeying(body):
    """An agent that quotes whatever fee its prompt has, and looks the caller up if it can."""
    prompt, last = body["messages"][0]["content"], body["messages"][-1]
    if last["content"] == "Who am I?" and any(each["function"]["name"] == "find" for each in body.get("tools", ())):
        return call("find")
    if "Be brief" in prompt and "Be vague" in prompt:
        return "Some money."
    return "It is $" + prompt.partition("fee of $")[2][:2] if "fee of" in prompt else "I do not know."


@pytest.fixture
def team_with(openai, dispatcher, tmp_path):
    """Writes a team whose config `next` makes these changes to `live`."""
    openai.models["agent"] = obeying

    def write(folder="acme", cases=CASES, live=PROMPT, more=None, **changes):
        team = prompt_team(openai, dispatcher, id=folder.split("/")[-1], default_config="live", **more or {})
        team["configs"]["live"]["prompt"] = live
        team["configs"]["live"]["model"]["price"] = {"input": 1_000, "output": 0}  # Ten cents a request.
        team["configs"]["next"] = {"from": "live"} | changes
        return write_team(tmp_path / folder, team, cases)

    return write


@pytest.fixture
def git(tmp_path):
    def run(*arguments):
        who = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        return subprocess.check_output(["git", "-C", tmp_path / "repo", *who, *arguments], text=True).strip()

    (tmp_path / "repo").mkdir()
    run("init", "-q", "-b", "main")
    return run
