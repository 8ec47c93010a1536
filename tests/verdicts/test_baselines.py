"""A baseline excuses the checks that it fails itself, on the same version of the case."""

import pytest

from tests.fakes.openai import call, scripted
from tests.support.teams import scripted_case

MOCKS = [{"tool": "book", "when": {"zip": "85003"}, "result": "ok"}, {"tool": "book", "error": "not served"}]
CASE = scripted_case({"says": "$89"}, {"attempted": "book", "args": {"zip": {"regex": "^850"}}}, mocks=MOCKS)
OMITS_THE_FEE = scripted(call("book", zip="85003"), "You're booked.")


@pytest.mark.parametrize("baseline", ["live", "stored.json"])
@pytest.mark.parametrize(
    ("candidate", "code"),
    [
        (OMITS_THE_FEE, 0),
        (scripted(call("book", zip="90210"), "That is out of our area."), 1),
        (scripted(call("book", zip="85099"), "You're booked."), 1),
    ],
    ids=["the same fault", "and a wrong ZIP", "and a lie"],
)
def test_a_known_failure_does_not_cover_a_new_one(project, openai, tmp_path, baseline, candidate, code):
    openai.models.update(live=OMITS_THE_FEE, next=candidate)
    project.write({"a": CASE})
    project("run", out="stored.json")

    ran = project("run", "--config", "next", "--baseline", tmp_path / baseline if "." in baseline else baseline)

    assert (ran.code, ran.json["cases"][0]["known_failure"]) == (code, code == 0)


@pytest.mark.parametrize(
    ("check", "live", "candidate"),
    [
        ({"writes": []}, call("book"), call("cancel")),
        ({"succeeded": "book", "args": {"zip": "85003"}}, call("find"), call("book", zip="99999")),
    ],
    ids=["another write", "a wrong ZIP in place of no booking"],
)
def test_failing_a_check_in_one_way_does_not_excuse_another(project, openai, check, live, candidate):
    openai.models.update(live=scripted(live, "Hello."), next=scripted(candidate, "Hello."))
    project.write({"a": scripted_case(check, mocks=[{"tool": tool, "result": "ok"} for tool in ("book", "cancel")])})

    assert project("run", "--config", "next", "--baseline", "live").code == 1


@pytest.mark.parametrize(
    ("change", "code"),
    [({"title": "Greets", "tags": ["new"]}, 0), ({"checks": [{"says": "welcome"}]}, 1), ({"max_turns": 3}, 1)],
)
def test_a_stored_baseline_holds_only_for_the_case_as_it_was(project, change, code):
    case = scripted_case({"says": "welcom to"})
    project.write({"a": case})
    run = project("run").json["run"]
    project.write({"a": case | change})

    ran = project("run", "--baseline", run)

    assert (ran.code, "no result for this version" in ran.out) == (code, code == 1)


@pytest.mark.parametrize(("script", "code"), [("Hello.", 0), ("Hi there.", 1)])
def test_judging_again_renews_a_baseline_unless_its_situation_has_changed(project, script, code):
    project.write({"a": scripted_case({"says": "welcom to"})})
    project("run")
    project.write({"a": scripted_case({"says": "welcome"}, script=[script])})

    assert project("run", "--baseline", project("judge").json["run"]).code == code
