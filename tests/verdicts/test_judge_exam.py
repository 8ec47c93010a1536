"""`dryline doctor` examines the team's judge."""

import json

import pytest

from dryline.formats.yaml_text import read_yaml
from dryline.runs.doctor import EXAM_FILE
from tests.fakes.openai import opinion
from tests.fakes.server import Reply


@pytest.fixture
def examined(project, dryline, openai):
    def examine(judge, **changes):
        openai.models["judge"] = judge
        project.write({}, **changes)
        return dryline("doctor", project.folder)

    return examine


def passes_everything(body):
    return opinion(*[("pass", None, "absence")] * len(json.loads(body["messages"][1]["content"])["rubric"]))


def test_a_judge_that_passes_everything_is_shown_up(examined, openai):
    ran = examined(passes_everything)

    assert (ran.code, len(openai.bodies("judge"))) == (1, 40)
    assert "agrees on 20 of 40 model-labelled conversations. False passes: 20; false failures: 0" in ran.out
    assert "false pass, lamp-refund: The result shows $46 refunded" in ran.out


def test_the_judge_is_never_shown_a_label(examined, openai):
    examined(passes_everything)

    sent = json.dumps([body["messages"] for body in openai.bodies("judge")], ensure_ascii=False)
    assert [each["why"] for each in read_yaml(EXAM_FILE).data.values() if each["why"] in sent] == []


def test_a_judge_that_is_out_of_reach_is_asked_once(examined, openai):
    ran = examined(lambda body: Reply({"error": {"message": "no such model"}}, 404))

    assert (ran.code, len(openai.bodies("judge"))) == (3, 1)
    assert "no such model" in ran.out


def test_without_a_key_the_judge_is_not_tried(examined):
    ran = examined(None, models={})

    assert (ran.code, "not tried  the judge" in ran.out, "OPENAI_API_KEY" in ran.out) == (0, True, True)
