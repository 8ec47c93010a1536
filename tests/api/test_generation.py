"""Generating and drafting on a served store."""

import pytest

from dryline.formats.folder import read_folder
from tests.generate.conftest import hvac, hvac_with, make_team  # noqa: F401

TEAM = "/teams/saguaro"


@pytest.fixture
def served(empty_api, dryline, hvac):  # noqa: F811
    assert dryline("push", hvac, "--remote", empty_api.url).code == 0
    empty_api.folder = hvac
    return empty_api


def test_generated_cases_are_stored_with_their_plans_and_not_paid_for_twice(served, dryline, openai):
    def statuses():
        return {each["recipe"]["id"]: each["status"] for each in served.read(f"{TEAM}/plans")["items"]}

    before = statuses()
    compiled = served.remote.do_job("saguaro", "generate", {"recipes": ["common"]})
    openai.requests.clear()
    served.remote.do_job("saguaro", "generate", {"recipes": ["common"]})
    dryline("pull", served.folder, "--remote", served.url)
    dryline("generate", served.folder, "--recipe", "common")

    made = [each["recipe"] for each in compiled if each["status"] == "compiled"]
    assert len(made) >= 8
    assert ({before[recipe] for recipe in made}, {statuses()[recipe] for recipe in made}) == ({"pending"}, {"current"})
    assert sum(bool(each["plan"]) for each in served.read(f"{TEAM}/plans")["items"]) == len(made)
    assert any(row["cases"] for row in served.read(f"{TEAM}/coverage")["rows"])
    assert {file.parent.name for file in read_folder(served.folder).case_files.values()} == {"generated"}
    assert openai.requests == []


def test_a_draft_is_saved_only_if_asked(served):
    request = {"description": "A caller asks what time the office opens."}

    served.remote.do_job("saguaro", "draft", request | {"save": False})
    saved = served.remote.do_job("saguaro", "draft", request)

    assert served.read(f"{TEAM}/cases")["items"] == [{"version": saved["version"], "value": saved["case"]}]


def test_a_run_with_its_own_cases_stores_none_that_it_compiles(served):
    request = {"suite": "few", "repeat": 1, "own_cases": [], "team_changes": {"suites": {"few": {"recipes": "common"}}}}

    result = served.remote.report("saguaro", served.remote.start_run("saguaro", request)).result

    assert len(result.cases) >= 8
    assert served.read(f"{TEAM}/cases")["items"] == []
