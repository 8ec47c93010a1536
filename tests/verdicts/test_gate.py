"""The gate's rules, on scripted results: P passes, F fails, E is an error and N breaks a `never`.

L fails another check than F does, B fails both, and U fails as F does while its judge is down.
"""

from dataclasses import asdict
from itertools import cycle
from random import Random
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dryline.model.run import Baseline, CaseHeading, CheckTally, Tally, TrialRow
from dryline.model.suite import Criteria
from dryline.verdicts.baseline import chance_of_so_few_passes
from dryline.verdicts.gate import decide
from dryline.verdicts.thresholds import standing
from tests.support.required import amount

STATUS = {"P": "pass", "F": "fail", "N": "fail", "E": "error", "L": "fail", "B": "fail", "U": "fail"}
FAILED = {"F": ("fee",), "N": ("never",), "L": ("lie",), "B": ("fee", "lie"), "U": ("fee",)}
LIVE = Baseline(label="live", config="live")


def row(letter, **slot):
    return TrialRow(
        **slot,
        trial="t",
        status=STATUS[letter],
        forbidden=letter == "N",
        failed=FAILED.get(letter, ()),
        version="v",
        error="down" if letter in "EU" else None,
    )


def play(*scripts, against="P", baseline=None, critical=False, **criteria):
    """One case a script, each repeated for as long as the gate asks."""
    cases = [CaseHeading(id=str(number), critical=critical) for number in range(len(scripts))]
    results = {(case.id, "candidate"): cycle(script) for case, script in zip(cases, scripts, strict=True)}
    results |= {(case.id, "baseline"): cycle(against) for case in cases}
    rows = []
    while (decision := decide(cases, rows, Criteria(**criteria), baseline)).wanted:
        rows += [row(next(results[slot.case, slot.side]), **asdict(slot)) for slot in decision.wanted]
    return decision


def stored(passes, failures, version="v"):
    failed = {"fee": failures} if failures else {}
    return Baseline(
        label="run", tallies={"0": CheckTally(passes=passes, failures=failures, version=version, failed=failed)}
    )


def in_hindsight(rows, held="stored"):
    return decide([CaseHeading(id="0")], rows, Criteria(), held=held)


@pytest.mark.parametrize(
    ("script", "options", "gate", "trials"),
    [
        ("P", {}, "pass", 3),
        ("FPPPPPP", {}, "pass", 7),
        ("F" * 6 + "P" * 16, {}, "pass", 22),
        ("F", {}, "fail", 7),
        ("PF", {}, "fail", 14),
        ("EPPP", {}, "pass", 4),
        ("E", {}, "inconclusive", 9),
        ("NP", {}, "fail", 3),
        ("P", {"critical": True}, "pass", 9),
        ("PPPPPPPPF", {"critical": True}, "fail", 9),
        ("PPF", {"repeat": 3}, "fail", 3),
        ("F", {"repeat": 7}, "fail", 7),
        ("PPPPPPPFFF", {"repeat": 10, "pass_rate": 0.7}, "pass", 10),
        ("PPPPPPPFFF", {"repeat": 10, "pass_rate": 0.7, "critical": True}, "fail", 10),
        ("PPPPPPPPFF", {"pass_rate": 0.9}, "fail", 10),
        ("PF", {"pass_rate": 0.5}, "pass", 10),
        ("PPPPPPPPPF", {"pass_rate": 1}, "fail", 10),
    ],
    ids=str,
)
def test_a_case_stops_as_soon_as_it_is_decided(script, options, gate, trials):
    decision = play(script, **options)

    assert (decision.gate, len(decision.cases[0].trials)) == (gate, trials)


def test_a_pass_with_failures_is_flaky():
    assert [case.flaky for case in play("P", "FPPPPPP").cases] == [False, True]


def test_pass_k_is_given_only_for_a_fixed_number_of_trials():
    assert play("P", "FPPPPPP").pass_k == {}
    assert play("P", "FP", repeat=2).pass_k == {"1": 0.75, "2": 0.5}


def test_a_case_says_how_many_errors_were_retried():
    assert play("EEPPPP").cases[0].reason == "3 of 3 trials passed (2 errors retried)"


def runs_at(random, rates, critical=False):
    return play(*("".join(random.choices("PF", [rate, 1 - rate], k=22)) for rate in rates), critical=critical)


def exact_odds(rate):
    """A case's chance to pass, and its expected trials. One order of results stands for all with the same tally."""
    undecided, passing, trials = {0: ([], 1.0)}, 0, 0
    while undecided:
        before, undecided = undecided.values(), {}
        for results, chance in before:
            trials += chance
            for passed, share in ((True, rate), (False, 1 - rate)):
                longer = [*results, passed]
                status = standing(longer, Criteria(), critical=False).status
                passing += chance * share * (status == "pass")
                if status == "open":
                    undecided[sum(longer)] = longer, undecided.get(sum(longer), ([], 0))[1] + chance * share
    return passing, trials


def test_healthy_cases_rarely_raise_an_alarm_and_cost_under_four_trials():
    passing, trials = map(fmean, zip(*(exact_odds(0.9 + (step + 0.5) / 1_000) for step in range(100)), strict=True))

    assert 0.005 < 1 - passing**28 < 0.01
    assert 3 < trials < 4


@pytest.mark.parametrize(("rate", "critical", "most_passing"), [(0.5, False, 0.2), (0.7, True, 0.05)])
def test_a_case_that_often_fails_rarely_passes(rate, critical, most_passing):
    cases = runs_at(Random(1), [rate] * amount(500, in_ci=4_000), critical).cases

    assert fmean(case.status == "pass" for case in cases) <= most_passing


def test_quick_passes_cannot_outrun_a_slow_trial():
    rows = [row("P", case="0", index=index) for index in (1, 2, 3)]

    assert decide([CaseHeading(id="0")], rows, Criteria()).gate == "inconclusive"


def test_no_cases_or_a_gap_is_never_a_pass():
    rows = [row("P", case="0", index=index) for index in (0, 1, 2)]

    assert decide([], [], Criteria()).gate == "inconclusive"
    assert decide([CaseHeading(id="0")], rows, Criteria(), gaps=["stopped"]).gate == "inconclusive"


@pytest.mark.parametrize(
    ("script", "options", "gate"),
    [
        ("F", {"against": "P"}, "fail"),
        ("F", {"against": "F"}, "pass"),
        ("F", {"against": "FPPPP"}, "fail"),
        ("PF", {"against": "PF"}, "pass"),
        ("PF", {"against": "P"}, "fail"),
        ("F", {"against": "E"}, "inconclusive"),
        ("F", {"against": "F", "critical": True}, "fail"),
        ("N", {"against": "N"}, "fail"),
        ("F", {"against": "P", "repeat": 1}, "fail"),
        ("F" + "P" * 19, {"against": "PF", "repeat": 20}, "pass"),
        ("F", {"baseline": stored(2, 0)}, "fail"),
        ("F", {"baseline": stored(1, 0)}, "fail"),
        ("F", {"baseline": stored(4, 1)}, "fail"),
        ("F", {"baseline": stored(0, 5)}, "pass"),
        ("F", {"baseline": stored(0, 0)}, "fail"),
        ("PF", {"baseline": stored(2, 0)}, "inconclusive"),
        ("PPF", {"baseline": stored(10, 0), "repeat": 3}, "fail"),
        ("F" + "P" * 19, {"against": "P", "repeat": 20}, "fail"),
        ("B", {"against": "F"}, "fail"),
        ("L", {"against": "F"}, "fail"),
        ("BF", {"against": "F"}, "fail"),
        ("B", {"baseline": stored(0, 7)}, "fail"),
        ("F", {"against": "B"}, "pass"),
        ("B" + "F" * 19, {"against": "F"}, "pass"),
        ("U", {"against": "F"}, "inconclusive"),
        ("F", {"baseline": stored(0, 7, version="earlier")}, "fail"),
        ("F", {"baseline": stored(0, 7, version="")}, "fail"),
    ],
    ids=str,
)
def test_a_baseline_excuses_only_a_failure_that_is_shown_to_be_no_worse(script, options, gate):
    decision = play(script, **{"baseline": LIVE} | options)

    assert (decision.gate, decision.cases[0].known_failure) == (gate, gate == "pass")


@pytest.mark.parametrize("cases", [1, 10, 40])
def test_a_baseline_that_never_failed_excuses_nothing_however_many_cases_are_compared(cases):
    ten_of_ten = {str(n): CheckTally(passes=10, version="v") for n in range(cases)}

    decision = play(*["FP" * 14 + "PFPPF"] * cases, baseline=Baseline(label="run", tallies=ten_of_ten))

    assert (decision.gate, any(case.known_failure for case in decision.cases)) == ("fail", False)


def test_a_baseline_config_runs_only_on_the_cases_that_failed():
    passing, failing = play("P", "F", baseline=LIVE, against="F").cases

    assert [sum(each.side == "baseline" for each in case.trials) for case in (passing, failing)] == [0, 4]


def test_fishers_test_gives_the_tea_tasters_figure():
    assert chance_of_so_few_passes(Tally(passes=1, failures=3), Tally(passes=3, failures=1)) == 17 / 70


@pytest.mark.parametrize(
    ("results", "gate"),
    [("PPP", "pass"), ("FFF", "fail"), ("PPF", "inconclusive"), ("PPFFF", "inconclusive"), ("PPPE", "inconclusive")],
)
def test_every_stored_trial_counts_when_it_is_judged_again(results, gate):
    assert in_hindsight([row(letter, case="0", index=n) for n, letter in enumerate(results)]).gate == gate


def test_a_retry_that_passed_does_not_hide_an_attempt_that_now_fails():
    rows = [row("F", case="0", index=0), row("P", case="0", index=0, attempt=1)]

    assert in_hindsight(rows, "recorded").gate == "fail"


@given(
    st.lists(st.text("PFL", min_size=1, max_size=12), min_size=1, max_size=3), st.sampled_from([None, "F", "PPF", "P"])
)
def test_unchanged_verdicts_get_the_same_decision_in_hindsight(scripts, against):
    baseline = LIVE if against else None
    live = play(*scripts, against=against or "P", baseline=baseline)
    rows = [each for case in live.cases for each in case.trials]

    again = decide([CaseHeading(id=case.id) for case in live.cases], rows, Criteria(), baseline, held="stored")

    assert (again.gate, again.cases, again.pass_k) == (live.gate, live.cases, live.pass_k)
