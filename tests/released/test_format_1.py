"""What the release of format 1 wrote: a store with a key, a run of two fictional cases and one against it; a result."""

import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from dryline.errors import Forbidden
from dryline.local.home import local_deps
from dryline.reports.html import html_report
from dryline.reports.json_report import json_report
from dryline.reports.report import Report
from dryline_cli.serving import serving
from tests.fakes.openai import call, opinion, scripted
from tests.support.stack_api import StackApi
from tests.support.teams import prompt_team, scripted_case, write_team

KEY = "dryline_aedaa0286cc2_LbgfR2TPYP2EhuMnasiS8LSn25yrRn44Nz0N0IM5O-E"  # It opens only this store.
MOCKS = [{"tool": "book", "result": {"status": "booked"}}]
CASES = {
    "books": scripted_case({"succeeded": "book"}, mocks=MOCKS, rubric=["States the fee", "Offers no discount"]),
    "greets": scripted_case({"says": "welcome"}, mocks=MOCKS),
}


def unzipped(name):
    return gzip.decompress((Path(__file__).parent / name).read_bytes()).decode()


@pytest.fixture
def released(tmp_path):
    (tmp_path / "home").mkdir()
    with closing(sqlite3.connect(tmp_path / "home/dryline.db")) as db:
        db.executescript(unzipped("store-1.sql.gz"))
    return local_deps()


@pytest.fixture
def team(openai, dispatcher, tmp_path):
    openai.models["agent"] = scripted(call("book", zip="85003"), "You're booked. The fee is $89.")
    openai.models["judge"] = lambda body: opinion(("pass", "fee is $89"), ("pass", None, "absence"))
    return write_team(tmp_path / "team", prompt_team(openai, dispatcher), CASES)


def test_its_runs_open_whole(released):
    against, first = (
        Report.from_store(released, released.runs.result(run.id)) for run in released.runs.newest_first("acme")
    )

    written, now = json.loads(unzipped("result-1.json.gz")), json.loads("".join(json_report([first])))
    for before, after in zip(written["cases"], now["cases"], strict=True):
        assert (before["status"], before["tally"]) == (after["status"], after["tally"])
        assert [each["timeline"] for each in before["trials"]] == [each["timeline"] for each in after["trials"]]
    _, verdicts = first.evidence(first.result.cases[0].trials[0].trial)
    assert [[quote.text for quote in answer.quotes] for answer in verdicts.opinion.rubric] == [["fee is $89"], []]
    assert released.runs.get(against.result.run).baseline.tallies["greets"].failures == 4
    assert "known fail" in "".join(html_report([against]))
    assert sorted(released.teams.bundle("acme").cases) == ["books", "greets"]


def test_its_baseline_excuses_nothing_until_it_is_judged_again(released, dryline, team, tmp_path):
    baseline = tmp_path / "baseline.json"
    baseline.write_text(unzipped("result-1.json.gz"))
    run = json.loads(baseline.read_text())["run"]

    assert dryline("run", team, "--baseline", baseline).code == 1
    assert dryline("judge", team, "--run", run, "--json", baseline).code == 1
    assert dryline("run", team, "--baseline", baseline).code == 0


def test_its_key_opens_what_it_did_and_no_more(released, dryline):
    with serving(released) as url:
        api = StackApi(url, KEY)
        me, runs = api.request("GET", "/me"), api.listed("/teams/acme/runs")
        with pytest.raises(Forbidden):
            api.start_run("acme", {})

    assert (me["name"], me["role"], me["team"], len(runs)) == ("the CI job", "viewer", "acme", 2)
    assert "viewer  acme  the CI job" in dryline("keys").out
