"""A team's status means one thing, on the page, in the API and in the command."""

import re

import pytest

from dryline.formats.folder import read_folders
from dryline.local.home import local_deps
from dryline.operations.teams import changed
from dryline.runs.rejudge import judge_run, start_rejudging
from dryline.runs.triggers import run_on_schedule
from dryline.store.case_index import CaseIndex
from dryline_cli.serving import serving, take_up
from tests.fakes.openai import call, opinion
from tests.fakes.server import Reply
from tests.pages.test_screens import HOME, add_config, put_case, run
from tests.pages.visitor import ADMIN, Site
from tests.support.teams import prompt_team, scripted_case, write_team


@pytest.fixture
def status(site, editor, dryline, monkeypatch):
    monkeypatch.setenv("DRYLINE_API_KEY", ADMIN)

    def read():
        api = editor.client.get(f"/api/v1{HOME}/status", headers={"authorization": f"Bearer {ADMIN}"}).json()
        row = re.search(r"(?s)<tbody>.*?</span> ([a-z ]+)</span>", editor.open("/").reply.text)[1]
        ran = dryline("status", "acme", "--remote", site.url)
        assert ran.out.startswith(f"acme: {api['gate']} on config live")
        assert ran.code == {"pass": 0, "fail": 1}.get(api["gate"], 3)
        return row, api["cases"]

    return read


@pytest.fixture
def rude_when_told(openai):
    openai.models["agent"] = lambda body: "Go away." if "Be rude" in body["messages"][0]["content"] else "Hello."


def test_nothing_but_a_pass_of_the_failing_case_on_the_live_config_turns_a_team_green(site, editor, status, openai):
    old = run(editor, repeat="1")
    put_case(site, "b", {"says": "Welcome"})
    assert status() == ("partly tested", {"untested": 1, "pass": 1})
    run(editor, repeat="1")
    red = "failing", {"fail": 1, "pass": 1}
    since = editor.open(f"{HOME}/cases/b/history").text

    add_config(site, "Welcome people.")
    openai.models["agent"] = lambda body: "Welcome" if "Welcome" in body["messages"][0]["content"] else "Hello."
    assert "Gate: pass" in run(editor, config="next", repeat="1").text
    run(editor, baseline="next", repeat="1")
    old.press("Judge again").settled()
    for _ in range(21):
        editor.open(f"{HOME}/cases").press("Run the ticked cases", {"case.a": "on"}).settled()
    assert status() == red
    assert ("Failing since" in since, "Candidates" in editor.open(HOME).text) == (True, True)

    openai.models["agent"] = lambda body: Reply({"error": {"message": "Slow down"}}, 400)
    run(editor, repeat="1")
    assert status() == ("failing", {"fail": 1, "inconclusive": 1})

    openai.models["agent"] = lambda body: "Welcome"
    run(editor, repeat="1")
    editor.open(f"{HOME}/cases/b").press("Rename it", {"name": "c"})
    assert status() == red
    run(editor)
    assert status() == ("passing", {"pass": 2})


@pytest.mark.parametrize("repeat", ["", "2"])
def test_a_failure_of_the_live_config_as_a_baseline_counts(site, editor, status, repeat):
    put_case(site, "a", {"says": "Welcome"})
    add_config(site, "Be brief.")

    run(editor, config="next", baseline="live", repeat=repeat)

    assert status() == ("failing", {"fail": 1})
    assert ("1 known to fail" in editor.open(HOME).text, "1 failed" in editor.open(HOME).text) == (True, False)
    assert "Config “live”, beside “next” live" in editor.open(f"{HOME}/cases/a/history").text


def test_a_baseline_that_passes_does_not_turn_a_team_red(site, editor, status, rude_when_told):
    put_case(site, "a", {"says": "Hello"})
    add_config(site, "Be rude.")
    run(editor, repeat="1")

    assert "Gate: fail" in run(editor, config="next", baseline="live").text
    assert status() == ("passing", {"pass": 1})


def test_a_broken_candidate_leaves_a_team_green_and_an_edit_leaves_it_untested(site, editor, status, rude_when_told):
    put_case(site, "a", {"says": "Hello"})
    add_config(site, "Be rude.")
    run(editor, repeat="1")
    assert "Gate: fail" in run(editor, config="next", repeat="1").text
    assert status() == ("passing", {"pass": 1})

    editor.open(f"{HOME}/cases/a").press("Save", {"checks.0.words": "Hell"})

    assert status() == ("not tested", {"untested": 1})
    assert "Edited since its last run" in editor.open(f"{HOME}/cases").text


def test_a_flaky_case_is_named_everywhere(site, editor, status, openai):
    put_case(site, "a", {"says": "Hello"})
    replies = iter(["No."])
    openai.models["agent"] = lambda body: next(replies, "Hello.")

    result = run(editor)

    assert ("Every case passed" in result.text, "not in every trial" in result.text) == (False, True)
    assert status() == ("flaky", {"flaky": 1})
    assert "flaky pass Config “live” 1 flaky" in editor.open(HOME).text


def test_a_folder_has_a_status_on_a_laptop(run_cases, dryline, openai):
    openai.models["agent"] = lambda body: "Hello."
    cases = {name: {"caller": {"script": ["Hi"]}, "checks": [{"says": name}]} for name in ("Hello", "Bye")}
    folder = run_cases(cases, "--repeat", 1).json_file.parent

    ran = dryline("status", folder)

    assert (ran.code, "1 fail, 1 pass" in ran.out, "failing since" in ran.out) == (1, True, True)


def test_an_outage_is_one_message_in_plain_words(site, editor, openai):
    put_case(site, "b", {"says": "Hello"})
    openai.models["agent"] = lambda body: Reply({"error": {"message": "Quota used up", "type": "billing"}}, 400)

    text = run(editor, repeat="1").text

    assert (text.count("Quota used up"), "not the agent’s fault" in text, "agent model" in text) == (1, True, True)
    assert not re.search(r'undecided|could not be judged|\{"', text)


def test_what_changed_passes_over_an_outage_and_names_every_change(site, editor, openai, rude_when_told):
    agent = openai.models["agent"]
    run(editor, repeat="1")
    changes = {"prompt": "Be rude.", "first_message": "Howdy"}
    site.deps.teams.change("acme", lambda team: team.replace(configs={"live": team.configs["live"].replace(**changes)}))
    openai.models["agent"] = lambda body: Reply({}, 400)
    run(editor, repeat="1")
    openai.models["agent"] = agent
    put_case(site, "a", {"never": "book"})
    put_case(site, "b", {"says": "Howdy"})

    text = run(editor, repeat="1").text.partition("What changed")[2]

    assert all(each in text for each in ("Be rude.", "Howdy", "Only in this run: b.", "Edited in between: a."))


def test_a_trial_names_the_sandbox_shows_a_whole_result_and_links_to_the_failure(site, editor, openai, sandbox):
    sandbox.behaviour = lambda seen: {"notes": "x" * 7_000 + "the end"}
    with_sandbox = {"sandbox_url": sandbox.url}
    site.deps.teams.change("acme", lambda team: team.replace(dispatcher=team.dispatcher.replace(**with_sandbox)))
    openai.models["agent"] = lambda body: "Done." if body["messages"][-1]["role"] == "tool" else call("cancel")

    result = run(editor, repeat="1")
    trial, report = result.follow("/trials/"), result.follow("report.html")

    assert ("succeeded sandbox" in trial.text, "the end" in trial.text) == (True, True)
    assert ("#failed" in trial.links, trial.reply.text.count('id="failed"')) == (True, 1)
    assert ("attachment" in report.reply.headers["content-disposition"], "Gate: fail" in report.text) == (True, True)


def test_judging_again_stops_when_it_is_cancelled(site, editor, openai):
    first = run(editor, repeat="3")
    put_case(site, "a", {"never": "cancel"}, rubric=["Greets"])

    def judge(body):
        again = next(site.deps.runs.newest_first("acme"))
        site.signed_in("admin").client.post(
            f"/api/v1{HOME}/runs/{again.id}/cancel", headers={"authorization": f"Bearer {ADMIN}"}
        )
        return opinion(("pass", "Hello."))

    openai.models["judge"] = judge
    run_id = first.reply.url.path.rpartition("/")[2]
    judge_run(site.deps, start_rejudging(site.deps, site.deps.teams.bundle("acme"), run_id, concurrency=1).id)

    listed = editor.open(HOME)
    assert (len(openai.bodies("judge")), "cancelled Config “live”, judged again" in listed.text) == (1, True)
    assert "Cancelled by an admin" in listed.follow("/runs/").text


def test_a_case_that_is_saved_while_the_list_is_being_made_is_not_missed(site):
    records, query = site.deps.records, site.deps.records.query

    def overtaken(*args):
        found, records.query = [*query(*args)], query
        put_case(site, "late", {"says": "Hello"})
        return found

    CaseIndex(records, "acme").outdate()
    records.query = overtaken
    assert [*CaseIndex(records, "acme").lines()] == ["a"]
    assert [*CaseIndex(records, "acme").lines()] == ["a", "late"]


def test_a_saved_folder_reaches_the_fleet_and_a_refused_one_is_named(openai, dispatcher, tmp_path):
    openai.models["agent"] = lambda body: "Hello."
    deps, team = local_deps(tmp_path / "served", {"DRYLINE_API_KEY": ADMIN}), prompt_team(openai, dispatcher)
    folder = write_team(tmp_path / "acme", team, {"a": scripted_case({"says": "Hello"})})
    with serving(deps, 0, take_up(deps, read_folders([folder]))) as url, Site(deps, url) as site:
        editor = site.signed_in("editor")
        run(editor, repeat="1")
        assert "1 passing" in editor.open("/").text

        write_team(folder, team | {"default_mocks": [{"tool": "book", "result": "Done"}]})
        assert "1 not tested" in editor.open("/").text
        write_team(folder, team, {"a": "titel: x"})
        assert all("files have a mistake" in editor.open(each).text for each in ("/", HOME))


def test_a_schedule_that_did_not_start_is_shown_until_one_does(site, editor):
    schedule = {"suite": "nightly", "cron": "0 3 * * ? *"}
    site.deps.teams.change(
        "acme", lambda team: changed(team, {"suites": {"nightly": {"tags": ["x"]}}, "schedules": [schedule]})
    )
    event = {"team": "acme", "schedule": schedule, "due": "2027-01-04T10:00:00Z"}

    run_on_schedule(site.deps, event)
    assert "did not start: acme has no case tagged 'x'" in editor.open(HOME).text
    put_case(site, "a", {"says": "Hello"}, tags=["x"])
    run_on_schedule(site.deps, event)
    assert "did not start" not in editor.open(HOME).text
