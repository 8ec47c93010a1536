"""A short soak, and proof that each of its checks can fail. `benchmarks.faults` is the long one.

Each round starts whole processes, so a few stand for the rest in the plain run.
"""

import pytest

from tests.faults.audits import CHECKS, SOURCES, AuditSoak, Night
from tests.faults.paths import PATHS
from tests.faults.process import Conditions
from tests.faults.soak import Round, Soak, checks_on
from tests.faults.world import BROKEN, SOUND
from tests.support.required import require_runtime

NIGHT = (None, "false_claim", "rubric", "double_booking")
EVERY_CASE = (*SOUND, *BROKEN)


def heavy(*values):
    return pytest.param(*values, marks=pytest.mark.heavy)


def noticed(soak):
    return {check: found for check, found in soak.broken.items() if found}


@pytest.mark.parametrize("path", [each if each == "http" else heavy(each) for each in PATHS])
def test_with_no_fault_sound_cases_pass_and_broken_ones_fail(tmp_path, path):
    require_runtime(path)
    with Soak(tmp_path) as soak:
        soak.hold(Round(path, EVERY_CASE))

    assert noticed(soak) == {}
    assert (soak.trials[path, True, "pass"], soak.trials[path, False, "fail"]) == (len(SOUND), len(BROKEN))


@pytest.mark.parametrize("source", [each if "elevenlabs" in each else heavy(each) for each in SOURCES])
def test_with_no_fault_an_audit_finds_each_bad_call(tmp_path, source):
    with AuditSoak(tmp_path) as soak:
        soak.hold(Night(source, NIGHT, has_judge=True))

    assert (noticed(soak), soak.audits) == ({}, {(source, "fail"): 1})


@pytest.mark.parametrize(
    ("path", "store"), [("python", "sqlite"), heavy("vapi", "sqlite"), heavy("elevenlabs", "dynamodb")]
)
def test_faults_and_a_kill_break_no_guarantee(tmp_path, request, path, store):
    dynamodb = request.getfixturevalue("moto_endpoint") if store == "dynamodb" else None
    with Soak(tmp_path, seed=1, timeout_seconds=0.5 if store == "sqlite" else 2, dynamodb=dynamodb) as soak:
        soak.hold(Round(path, EVERY_CASE, fault_rate=0.1, conditions=Conditions(kill_at_write=60)))

    assert (noticed(soak), soak.endings["run", "killed"]) == ({}, 1)
    assert soak.trials
    assert soak.weather.dealt


def test_a_scheduled_audit_that_is_killed_is_made_good_by_the_next(tmp_path):
    with AuditSoak(tmp_path) as soak:
        soak.hold(Night("schedule-vapi", NIGHT, has_judge=True, conditions=Conditions(kill_at_write=3)))

    assert (noticed(soak), soak.endings["schedule", "killed"], soak.audits.total()) == ({}, 1, 1)


@pytest.mark.parametrize(
    ("path", "check"),
    [
        *(("http", check) for check in checks_on("http")),
        ("elevenlabs", "leftover scratch object"),
        heavy("media_stream", "lost recording"),
    ],
)
def test_each_check_of_a_run_can_fail(tmp_path, path, check):
    with Soak(tmp_path) as soak:
        assert soak.notices(path, check)


@pytest.mark.parametrize("check", CHECKS)
def test_each_check_of_an_audit_can_fail(tmp_path, check):
    with AuditSoak(tmp_path) as soak:
        assert soak.notices("audit-files", check)
