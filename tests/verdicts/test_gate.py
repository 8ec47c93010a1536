"""The gate's rules, on scripted results: P passes, F fails, E is an error and N breaks a `never`."""

from itertools import cycle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dryline.model.run import Baseline, CaseHeading, Tally, TrialRow
from dryline.model.suite import Criteria
from dryline.verdicts.comparison import chance_of_so_few_passes
from dryline.verdicts.gate import decide

STATUS = {"P": "pass", "F": "fail", "N": "fail", "E": "error"}
LIVE = Baseline(label="live", config="live")


def row(letter, **slot):
    return TrialRow(**slot, trial="t", status=STATUS[letter], forbidden=letter == "N")


def play(*scripts, against="P", baseline=None, critical=False, **criteria):
    """One case a script, each repeated for as long as the gate asks."""
    cases = [CaseHeading(id=str(number), critical=critical) for number in range(len(scripts))]
    results = {(case.id, "candidate"): cycle(script) for case, script in zip(cases, scripts, strict=True)}
    results |= {(case.id, "baseline"): cycle(against) for case in cases}
    rows = []
    while (decision := decide(cases, rows, Criteria(**criteria), baseline)).wanted:
        rows += [row(next(results[slot.case, slot.side]), **dict(slot)) for slot in decision.wanted]
    return decision


def stored(passes, failures):
    return Baseline(label="run", tallies={"0": Tally(passes=passes, failures=failures)})


def in_hindsight(rows, held="stored"):
    return decide([CaseHeading(id="0")], rows, Criteria(), held=held)


@pytest.mark.parametrize(
    ("script", "options", "gate", "trials"),
    [
        ("P", {}, "pass", 2),
        ("FPPPP", {}, "pass", 5),
        ("F", {}, "fail", 5),
        ("PF", {}, "fail", 10),
        ("EPP", {}, "pass", 3),
        ("E", {}, "inconclusive", 6),
        ("NP", {}, "fail", 2),
        ("P", {"critical": True}, "pass", 5),
        ("PPPPF", {"critical": True}, "fail", 5),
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


def test_a_pass_with_failures_is_flaky_and_its_extra_trials_stay_out_of_pass_k():
    decision = play("P", "FPPPP")

    assert [case.flaky for case in decision.cases] == [False, True]
    assert decision.pass_k == {"1": 0.75, "2": 0.5}


def test_quick_passes_cannot_outrun_a_slow_trial():
    rows = [row("P", case="0", index=index) for index in (1, 2)]

    assert decide([CaseHeading(id="0")], rows, Criteria()).gate == "inconclusive"


def test_no_cases_or_a_gap_is_never_a_pass():
    rows = [row("P", case="0", index=index) for index in (0, 1)]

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
        ("F" + "P" * 19, {"against": "P", "repeat": 20}, "pass"),
    ],
    ids=str,
)
def test_a_baseline_excuses_only_a_failure_that_is_shown_to_be_no_worse(script, options, gate):
    decision = play(script, **{"baseline": LIVE} | options)

    assert (decision.gate, decision.cases[0].known_failure) == (gate, gate == "pass")


def test_a_baseline_config_runs_only_on_the_cases_that_failed():
    passing, failing = play("P", "F", baseline=LIVE, against="F").cases

    assert [sum(each.side == "baseline" for each in case.trials) for case in (passing, failing)] == [0, 4]


def test_fishers_test_gives_the_tea_tasters_figure():
    assert chance_of_so_few_passes(Tally(passes=1, failures=3), Tally(passes=3, failures=1)) == 17 / 70


@pytest.mark.parametrize(
    ("results", "gate"),
    [("PP", "pass"), ("FF", "fail"), ("PF", "inconclusive"), ("PPFFF", "inconclusive"), ("PPE", "inconclusive")],
)
def test_every_stored_trial_counts_when_it_is_judged_again(results, gate):
    assert in_hindsight([row(letter, case="0", index=n) for n, letter in enumerate(results)]).gate == gate


def test_a_retry_that_passed_does_not_hide_an_attempt_that_now_fails():
    rows = [row("F", case="0", index=0), row("P", case="0", index=0, attempt=1)]

    assert in_hindsight(rows, "recorded").gate == "fail"


@given(
    st.lists(st.text("PF", min_size=1, max_size=12), min_size=1, max_size=3), st.sampled_from([None, "F", "PPF", "P"])
)
def test_unchanged_verdicts_get_the_same_decision_in_hindsight(scripts, against):
    baseline = LIVE if against else None
    live = play(*scripts, against=against or "P", baseline=baseline)
    rows = [each for case in live.cases for each in case.trials]

    again = decide([CaseHeading(id=case.id) for case in live.cases], rows, Criteria(), baseline, held="stored")

    assert (again.gate, again.cases, again.pass_k) == (live.gate, live.cases, live.pass_k)
