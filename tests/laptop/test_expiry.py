"""Evidence expires on a laptop, and nothing else does."""

import json
import sqlite3
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest

from dryline.deps import Deps
from dryline.store.records import DAY
from tests.fakes.server import Reply
from tests.platforms.agents import agent
from tests.support.teams import scripted_case, write_team


@pytest.fixture
def on_day(dryline, team, monkeypatch):
    """Runs a command that many days from now."""
    start = time.time()

    def run(day, *args):
        monkeypatch.setattr("dryline.local.home.Deps", partial(Deps, clock=lambda: start + day * DAY))
        return dryline(*args)

    return run


@pytest.fixture
def run_on_day(on_day):
    """Returns the run's id."""

    def run(day, command="run", *options):
        ran = on_day(day, command, "team", "--json", "r.json", *options)
        assert ran.code == 0, ran.err
        return json.loads(Path("r.json").read_text())["run"]

    return run


def in_store(statement):
    with closing(sqlite3.connect("home/dryline.db", isolation_level=None)) as db:
        return db.execute(statement).fetchall()


def listed(deps):
    return {run.id for run in deps.runs.newest_first("acme")}


def test_evidence_expires_and_nothing_else_does(on_day, run_on_day, openai):
    openai.models["agent"] = lambda body: "Hello. " * 50_000
    on_day(0, "push", "team")
    on_day(0, "keys", "--create", "ci", "--team", "acme")
    settings = set(in_store("SELECT * FROM items WHERE sk != 'index'"))  # The index of cases is only a cache.
    run_on_day(0, "run", "--repeat", 1)
    assert any(Path("home/blobs/evidence").iterdir())

    swept = on_day(400, "sweep")

    assert "removed 1 expired run" in swept.err
    assert not {pk.partition("#")[0] for (pk,) in in_store("SELECT pk FROM items")} & {"run", "runs", "trial"}
    assert settings <= set(in_store("SELECT * FROM items"))
    assert not any(Path("home/blobs/evidence").iterdir())


def test_a_run_removes_those_that_have_had_90_days(run_on_day, deps):
    first, second = run_on_day(0), run_on_day(90)
    assert listed(deps) == {first, second}

    assert {second, run_on_day(91)} == listed(deps)


def test_a_setting_applies_to_what_is_written_under_it(run_on_day, deps, monkeypatch):
    runs = {}
    for setting in ("forever", "365", "7"):
        monkeypatch.setenv("DRYLINE_RETENTION_DAYS", setting)
        runs[setting] = run_on_day(0)

    assert {runs["forever"], runs["365"], run_on_day(200)} == listed(deps)
    assert {runs["forever"], run_on_day(9_000)} == listed(deps)


@pytest.mark.parametrize("setting", ["0", "-1", "1.5", "90d", "never"])
def test_a_setting_that_could_be_misread_is_refused(setting, dryline, team, monkeypatch):
    monkeypatch.setenv("DRYLINE_RETENTION_DAYS", setting)

    ran = dryline("run", team)

    assert (ran.code, "DRYLINE_RETENTION_DAYS" in ran.err) == (2, True)


def test_a_run_from_before_expiry_stays_whole_until_it_is_asked_to_go(on_day, run_on_day, deps):
    old = run_on_day(0)
    in_store("DROP TABLE expiry")
    run_on_day(1, "judge", "--run", old)

    on_day(400, "sweep")
    assert listed(deps) == {old}
    recent = run_on_day(400, "judge", "--run", old)

    assert "Deleted 1 run older than 30 days" in on_day(401, "sweep", "--older-than", 30).out
    assert listed(deps) == {recent}
    assert all(deps.trials.outcome(row.trial) for row in deps.runs.rows(recent))


def test_a_run_that_judged_another_again_keeps_its_trials(on_day, run_on_day, deps):
    run_on_day(0)
    again = run_on_day(80, "judge")

    on_day(160, "sweep")

    assert listed(deps) == {again}
    assert all(deps.trials.outcome(row.trial) for row in deps.runs.rows(again))


def test_a_run_stays_while_something_of_it_is_at_a_vendor(on_day, elevenlabs, tunnel, tmp_path, deps):
    config = {"platform": "elevenlabs", "definition": agent()}
    write_team(tmp_path / "voice", {"id": "acme", "configs": {"live": config}}, {"a": scripted_case({"says": "a"})})
    healthy = elevenlabs.fault
    elevenlabs.fault = lambda seen, carry_out: Reply({}, 403) if seen.method == "DELETE" else carry_out()
    on_day(0, "run", "voice", "--repeat", 1, *tunnel.options)

    assert (on_day(400, "sweep", "--older-than", 1).code, len(listed(deps))) == (3, 1)
    elevenlabs.fault = healthy
    assert (on_day(400, "sweep").code, listed(deps), elevenlabs.objects) == (0, set(), {})
