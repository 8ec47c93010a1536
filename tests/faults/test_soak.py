"""A short soak, and proof that each of its checks can fail. `benchmarks.faults` is the long one."""

from itertools import islice

import pytest

from tests.faults.process import Conditions
from tests.faults.sabotage import SABOTAGE
from tests.faults.soak import CHECKS, Round, Soak, random_rounds
from tests.faults.world import BROKEN, PLATFORMS, SOUND


@pytest.fixture
def soak(tmp_path):
    with Soak(tmp_path) as made:
        yield made


def noticed(soak):
    return {check: found for check, found in soak.broken.items() if found}


@pytest.mark.parametrize("platform", PLATFORMS)
def test_with_no_fault_sound_cases_pass_and_broken_ones_fail(soak, platform):
    soak.hold(Round(platform, (*SOUND, *BROKEN)))

    assert noticed(soak) == {}
    assert (soak.trials[platform, True, "pass"], soak.trials[platform, False, "fail"]) == (len(SOUND), len(BROKEN))


def test_faults_and_kills_break_no_guarantee(tmp_path):
    with Soak(tmp_path, seed=1, timeout_seconds=0.5) as soak:
        for plan in islice(random_rounds(seed=1, repeat=1), len(PLATFORMS)):
            soak.hold(plan)

    assert noticed(soak) == {}
    assert soak.endings["run", "killed"]
    assert soak.weather.dealt


@pytest.mark.parametrize("check", CHECKS)
def test_each_check_can_fail(soak, check):
    platform = "elevenlabs" if "scratch" in check else "prompt"
    soak.hold(Round(platform, ("books", "forbidden-call"), conditions=Conditions(sabotage=SABOTAGE[check])))

    assert check in noticed(soak)
