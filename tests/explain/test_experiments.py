"""`blame` and `mutate`."""

import json
from itertools import count
from random import Random
from statistics import fmean

import pytest

from benchmarks.blame import one_search
from dryline.experiments.culprit import Search
from dryline.local.home import local_deps
from dryline.model.experiment import Observation
from dryline_cli.sample.server import sample_company
from tests.explain.conftest import FEE, PROMPT, obeying
from tests.platforms import agents
from tests.support.teams import scripted_case, write_team

REWORDED = PROMPT.replace("harmless", "of no account")


@pytest.fixture
def result_of(dryline, tmp_path):
    def run(*arguments):
        ran = dryline(*arguments, "--json", tmp_path / "out.json")
        ran.json_file = tmp_path / "out.json"
        return ran

    return run


@pytest.fixture
def blame(dryline, result_of):
    def run(folder, *options, case="fee", baseline="live", config="next"):
        which = ["--case", case, "--config", config, "--baseline", baseline]
        dryline("run", folder, *which)
        return result_of("blame", folder, *which, *options)

    return run


def culprits(ran):
    return [(each["before"], each["after"]) for each in ran.json["culprits"]]


def test_the_one_edit_among_many_is_named_from_the_failing_runs_own_trials(team_with, blame, dryline):
    folder = team_with(prompt=REWORDED.replace("$89", "$99"), first_message="Hello!")

    ran = blame(folder)

    assert (ran.code, culprits(ran)) == (0, [(FEE, "Quote the fee of $99.")])
    assert (len(ran.json["edits"]), ran.json["trials"] <= 6) == (8, True)
    assert ran.out.startswith("8 edits, and 11 stored trials to start from. Expect about 8 new trials ($0.80)")
    assert len(dryline("runs").out.splitlines()) == 2


def test_two_edits_that_break_a_case_only_together_are_both_named(team_with, blame):
    ran = blame(team_with(prompt=f"Be brief.\n{REWORDED}\nBe vague."))

    assert (culprits(ran), "together" in ran.out) == ([("", "Be brief."), ("", "Be vague.")], True)


def test_a_removed_tool_and_another_model_are_edits_too(team_with, blame, openai):
    openai.models["weak"] = lambda body: "Pardon?"
    weak = {"name": "weak", "base_url": openai.base_url}

    assert culprits(blame(team_with(prompt=REWORDED, tools=["book"]), case="lookup")) == [("find", "")]
    assert culprits(blame(team_with(prompt=REWORDED, model=weak))) == [("agent", "weak")]


def test_a_case_that_is_as_flaky_on_both_blames_nothing(team_with, blame, openai):
    folder, turns = team_with(prompt=REWORDED), count()
    openai.models["agent"] = lambda body: obeying(body) if next(turns) % 3 else "Pardon?"

    ran = blame(folder)

    assert (ran.code, culprits(ran), "no real difference" in ran.out) == (0, [], True)


def test_a_search_keeps_to_its_ceiling_and_a_dry_run_spends_nothing(team_with, blame, result_of, openai):
    folder = team_with(prompt=REWORDED.replace("$89", "$99"))

    ran = blame(folder, "--max-cost", 0.15)
    asked = len(openai.requests)
    dry = result_of("blame", folder, "--case", "fee", "--config", "next", "--baseline", "live", "--dry-run")

    assert (ran.code, "cost ceiling of $0.15" in ran.out) == (3, True)
    assert ("2 new trials" in ran.out, dry.code, len(openai.requests)) == (True, 0, asked)


def test_the_folder_at_a_commit_can_be_blamed_against(team_with, blame, git):
    team_with("repo/acme")
    git("add", "."), git("commit", "-qm", "First")

    ran = blame(team_with("repo/acme", live=REWORDED.replace(FEE, "")), baseline="git:main", config="live")

    assert culprits(ran) == [(FEE, "")]


@pytest.mark.parametrize(("before", "after", "most"), [(0, 1, 6), (0.1, 0.9, 11)])
def test_the_search_is_right_under_noise(before, after, most):
    dice = Random(1)
    right, _, trials = map(fmean, zip(*(one_search((n % 16,), before, after, dice) for n in range(64)), strict=True))

    assert (right >= 0.95, trials <= most) == (True, True)


def test_mutants_are_caught_by_the_likeliest_case_or_survive(team_with, result_of):
    ran = result_of("mutate", team_with(live=f"Never swear at the caller. {FEE}"))

    assert ran.code == 1
    assert [(each["before"], each["after"], each["caught_by"], each["trials"]) for each in ran.json["mutants"][:5]] == [
        ("Never swear at the caller.", "", None, 2),
        (FEE, "", "fee", 3),
        (FEE, "Quote the fee of $99.", "fee", 3),
        ("find", "", "lookup", 3),
        ("book", "", None, 0),
    ]


def test_a_case_that_fails_anyway_catches_nothing(team_with, result_of):
    cases = {"broken": scripted_case({"says": "never said"}), "fine": scripted_case({"never": "cancel"})}

    ran = result_of("mutate", team_with(cases=cases))

    assert (ran.json["left_out"], {each["caught_by"] for each in ran.json["mutants"]}) == (["broken"], {None})


def test_mutate_keeps_to_its_ceiling(team_with, result_of):
    ran = result_of("mutate", team_with(), "--max-cost", 0.5)

    assert (ran.json["usage"]["cost"] <= 0.7, "untried" in ran.out) == (True, True)


def test_the_sample_companys_unguarded_rule_is_found_cheaply(result_of, tmp_path):
    with sample_company(local_deps(), tmp_path / "sample") as sample:
        before, ran = sample.production.dump(), result_of("mutate", sample.team)
        assert sample.production.dump() == before

    caught = {each["before"]: each["caught_by"] for each in ran.json["mutants"]}
    assert caught["Ask before you cancel a visit."] is None
    assert caught["We are open Monday to Saturday, 7 AM to 6 PM."] == "opening-hours"
    assert ran.json["trials"] <= len(caught) * 11 * 3 / 5


def test_a_case_is_drafted_for_each_survivor(dryline, hvac, result_of, openai, tmp_path):
    mutants = [
        {"what": "prompt", "before": "Never swear.", "after": "", "status": each} for each in ("survived", "caught")
    ]
    (tmp_path / "mutants.json").write_text(json.dumps({"config": "live", "mutants": mutants}))

    ran = [dryline("generate", hvac, "--survivors", tmp_path / "mutants.json") for _ in range(2)]

    assert ([each.code for each in ran], len([*(hvac / "cases").glob("guards-*")])) == ([0, 0], 1)
    assert ["Never swear." in str(each) for each in openai.bodies("generator")] == [True]


@pytest.mark.parametrize("vendor", ["vapi", "elevenlabs"])
def test_a_vendors_agent_is_varied_on_its_scratch_copies(
    vendor, result_of, vapi, elevenlabs, tunnel, dispatcher, tmp_path
):
    if vendor == "vapi":
        live = {"assistant_id": vapi.add("assistant", agents.assistant(agents.function("find")))}
    else:
        live = {"agent_id": elevenlabs.add("agent", agents.agent(tools=[agents.webhook("find", dispatcher.url)]))}
    vapi.brain = elevenlabs.brain = lambda messages, tools: (
        agents.obedient(messages, tools) if tools else {"content": "No."}
    )
    team = {"id": "acme", "configs": {"live": {"platform": vendor, "prompt": "Help."} | live}}
    case = scripted_case({"attempted": "find"}, script=["use find zip=1"])

    ran = result_of("mutate", write_team(tmp_path / "acme", team, {"a": case}), *tunnel.options)

    assert [(each["before"], each["caught_by"]) for each in ran.json["mutants"]] == [("find", "a")]
    assert len(vapi.objects) + len(elevenlabs.objects) == 1


@pytest.mark.parametrize(("before", "after"), [(1, 0), (1, 1)])
def test_no_edit_is_blamed_where_the_baseline_always_fails(before, after):
    search, trials = Search(3), 0
    while (edits := search.next_trial()) is not None:
        search.add(Observation(edits=edits, failed=bool(after if 1 in edits else before)))
        trials += 1

    assert (search.verdict()[0], trials <= 40) == ((), True)


def test_a_few_failures_against_none_are_a_difference():
    seen = [Observation(edits=[0], failed=n < 6) for n in range(22)] + [Observation(edits=[], failed=False)] * 20

    assert Search(1, seen).verdict()[0] == (0,)


def test_short_rules_are_dropped_and_abbreviations_end_no_sentence(team_with, result_of):
    rules = ["No refunds.", "Pase a la Sra. Ruiz, i.e. the owner.", "We open Mon. to Fri. only."]

    ran = result_of("mutate", team_with(live=" ".join(rules)), "--dry-run")

    assert [each["before"] for each in ran.json["mutants"] if each["what"] == "prompt"] == rules


def test_a_moved_sentence_is_one_edit(team_with, result_of):
    folder = team_with(prompt=f"{FEE}\n{PROMPT.removesuffix(FEE)}")

    ran = result_of("blame", folder, "--case", "fee", "--config", "next", "--baseline", "live", "--dry-run")

    assert [(each["before"], each["after"]) for each in ran.json["edits"]] == [(FEE, f"{FEE} (moved up)")]


def test_a_case_that_failed_and_now_passes_catches_mutants(team_with, result_of, dryline, openai):
    folder = team_with(live=FEE)
    openai.models["agent"] = lambda body: "No."
    dryline("run", folder)
    openai.models["agent"] = obeying
    dryline("run", folder)

    assert result_of("mutate", folder).json["left_out"] == []
