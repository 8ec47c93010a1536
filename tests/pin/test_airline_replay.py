"""Recorded airline conversations, pinned by the command and replayed by the dispatch function."""

import json
import random
import re
from collections import defaultdict

import pytest

from dryline.authoring.review import Reviewer
from dryline.formats.folder import read_folder
from dryline.model.values import json_or_text
from dryline.platforms.recorded import read_recorded_call
from tests.pin.replaying import Trial
from tests.support.required import AIRLINE_WRITES, airline_sample, amount
from tests.support.teams import write_team


def calls_in(messages):
    made = [call["function"] for message in messages for call in message.get("tool_calls") or ()]
    results = [message["content"] for message in messages if message["role"] == "tool"]
    return [(each["name"], json.loads(each["arguments"]), result) for each, result in zip(made, results, strict=True)]


def reordered(value):
    if isinstance(value, dict):
        return {key: reordered(value[key]) for key in reversed(value)}
    return [reordered(each) for each in value] if isinstance(value, list) else value


def shuffled(calls, dice):
    """Any order in which repeats of one call keep theirs."""
    keys = [json.dumps(call[:2], sort_keys=True) for call in calls]
    repeats = defaultdict(list)
    for key, call in zip(keys, calls, strict=True):
        repeats[key].append(call)
    return [repeats[key].pop(0) for key in dice.sample(keys, len(keys))]


@pytest.mark.parametrize("keep", [True, False], ids=["personal data kept", "scrubbed"])
def test_all_conversations_pin_and_all_calls_replay(keep, dryline, deps, dispatcher, tmp_path):
    recorded = {f"c{number:03}": each for number, each in enumerate(airline_sample(10))}
    for name, each in recorded.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(each["traj"]))
    names = sorted({tool for each in recorded.values() for tool, _, _ in calls_in(each["traj"])})
    team = {
        "id": "airline",
        "dispatcher": {"url": dispatcher.url},
        "configs": {"live": {"platform": "prompt", "model": "any", "prompt": "Help the caller."}},
        "tools": {name: {} if name in AIRLINE_WRITES else {"kind": "read"} for name in names},
    }
    path = write_team(tmp_path / "team", team)

    ran = dryline("pin", path, *tmp_path.glob("*.json"), *["--keep-personal-data"] * keep)

    folder, dice, replayed = read_folder(path), random.Random(3), 0
    assert (ran.code, len(folder.cases)) == (0, amount(10, in_ci=200))
    reviewer = Reviewer(deps, folder)
    for name, each in recorded.items():
        call = reviewer.scrub(read_recorded_call(each["traj"], name).replace(prompt=""), only_cards=keep).call
        calls = [(attempt.tool, attempt.args, attempt.result) for attempt in call.attempts]
        assert [tool for tool, _, _ in calls] == [tool for tool, _, _ in calls_in(each["traj"])]
        if not keep:
            assert_stand_ins_agree(folder.case_files[name].read_text(), folder.cases[name], each)
        for order in (calls, [(tool, reordered(args), result) for tool, args, result in shuffled(calls, dice)]):
            trial = Trial(deps, folder.team, folder.cases[name])
            answers = [json_or_text(trial.send(tool, args)) for tool, args, _ in order]
            assert answers == [json_or_text(result) for _, _, result in order]
            replayed += sum(entry.source == "replay" for entry in trial.ledger())
    assert replayed == 2 * sum(len(calls_in(each["traj"])) for each in recorded.values()) > 0
    assert dispatcher.requests == []


def assert_stand_ins_agree(text, case, conversation):
    """The data set says who the caller is, so this does not rest on what the scrubber found."""
    user = conversation["info"]["task"]["user_id"]
    given, surname, number = user.split("_")
    assert not re.search(rf"\b({given.title()}|{surname.title()})\b(?! F\. Kennedy)|{given}[._]{surname}", text)
    said = any(user in message["content"] for message in conversation["traj"] if message["role"] == "user")
    assert f"_{number}" not in text
    sent = {recording.args["user_id"] for recording in case.replay if "user_id" in recording.args}
    if said and sent:
        assert any(each in " ".join(case.caller.script) for each in sent)
