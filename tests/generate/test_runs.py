"""Compiling just in time, as a run's first step."""

import json

import pytest

import dryline_generate
from dryline.errors import BadInput
from dryline.formats.folder import read_folder
from dryline.model.run import RunRequest
from dryline.platforms.base import platform_named
from dryline.runs.start import plan_run
from dryline.runs.teardown import tear_down
from dryline.store.teams import KnowledgeFile
from tests.generate.author import Asked, author

QUIET = {"quiet": {"recipes": ["opening-hours", "service-not-offered"]}}


def store(deps, path):
    folder = read_folder(path)
    deps.teams.save(folder.team)
    for name, content in folder.knowledge().items():
        deps.teams.knowledge_collection(folder.team.id).overwrite(name, KnowledgeFile.holding(name, content))
    return folder.team.id


def start(deps, bundle, **request):
    run, cases = plan_run(deps, bundle, RunRequest(**request))
    deps.runs.create(run.replace(id=f"{run.id}-renamed"), cases)  # As a schedule does.
    return f"{run.id}-renamed"


def test_a_run_from_a_folder_compiles_once_and_writes_no_file(dryline, hvac_with, asked):
    team = hvac_with(suites=QUIET)

    first = dryline("run", team, "--suite", "quiet")
    assert (first.code, len(asked())) == (0, 2), first.out + first.err
    assert (dryline("run", team, "--suite", "quiet").code, asked(), read_folder(team).cases) == (0, [], {})

    dryline("generate", team, "--recipe", "opening-hours")
    assert (asked(), list(read_folder(team).cases)) == ([], ["gen-opening-hours"])


def test_a_run_with_a_failed_recipe_is_not_green(dryline, hvac_with, openai, tmp_path):
    refusal = {"content": None, "refusal": "No."}
    openai.models["generator"] = author(lambda draft, asked: refusal if "weekend" in draft["title"] else None)

    ran = dryline("run", hvac_with(suites=QUIET), "--suite", "quiet", "--json", tmp_path / "out.json")

    cases = json.loads((tmp_path / "out.json").read_text())["cases"]
    assert (ran.code, [(case["id"], case["status"]) for case in cases]) == (3, [("gen-service-not-offered", "pass")])
    assert "recipe opening-hours failed" in ran.out


def test_a_run_that_never_reached_its_first_step_is_not_green(deps, hvac):
    result = tear_down(deps, start(deps, read_folder(hvac), suite="core"), None)

    assert result.gate == "inconclusive"
    assert "no cases were compiled" in result.reasons[0]


def test_a_stale_case_is_compiled_again_however_it_is_selected(dryline, deps, hvac):
    dryline("generate", hvac, "--recipe", "fee-question")
    (hvac / "knowledge/fees.csv").write_text("Fee,Amount\nDispatch fee,99\n")
    run = start(deps, read_folder(hvac))

    dryline_generate.handle({"run": run}, deps)

    assert "States the fee of $99" in deps.runs.case(run, "gen-fee-question").rubric


def test_cases_are_grounded_on_the_default_config_and_narrowed_by_tag(deps, hvac_with, openai, asked):
    live = {"platform": "prompt", "model": {"name": "agent", "base_url": openai.base_url}, "prompt": "Be careful."}
    team = hvac_with(default_config="live", configs={"live": live, "next": {"from": "live", "prompt": "Be rash."}})

    dryline_generate.handle({"run": start(deps, read_folder(team), suite="core", config="next", tags="privacy")}, deps)

    assert [Asked(body).sources["agent"] for body in asked()] == ["Be careful."]


def test_the_step_is_safe_twice_and_a_stored_team_keeps_its_cases(deps, hvac_with, asked):
    team = store(deps, hvac_with(suites=QUIET))
    run = start(deps, deps.teams.bundle(team), suite="quiet")

    for _ in range(2):
        dryline_generate.handle({"run": run}, deps)

    assert (len(asked()), len(deps.runs.headings(run)), deps.runs.get(run).gaps) == (2, 2, [])
    later, cases = plan_run(deps, deps.teams.bundle(team), RunRequest(suite="quiet"))
    assert (later.gaps, len(cases)) == ([], 2)


def test_a_stored_case_edited_after_the_run_was_planned_is_kept(deps, hvac_with):
    team = store(deps, hvac_with(suites=QUIET))
    first, second = (start(deps, deps.teams.bundle(team), suite="quiet") for _ in range(2))
    dryline_generate.handle({"run": first}, deps)
    deps.teams.save_case(team, deps.teams.case(team, "gen-opening-hours").replace(title="Mine"))

    dryline_generate.handle({"run": second}, deps)

    assert deps.teams.case(team, "gen-opening-hours").title == "Mine"


def test_a_case_that_the_candidate_cannot_run_is_a_gap(deps, hvac_with, monkeypatch):
    monkeypatch.setattr(type(platform_named("prompt")), "objections", lambda self, case, agent: iter(["not here"]))
    run = start(deps, read_folder(hvac_with(suites=QUIET)), suite="quiet", cases="gen-opening-hours")

    assert dryline_generate.handle({"run": run}, deps)["done"]
    assert deps.runs.get(run).gaps == ["case gen-opening-hours: not here"]


def test_a_misspelt_recipe_and_a_suite_with_nothing_to_run_are_refused(dryline, make_team):
    team = make_team("bare", {}, {}, suites={"typo": {"recipes": "cancle"}, "none": {"recipes": "cancel"}})

    assert "Did you mean 'cancel'?" in dryline("check", team).err
    assert "recipe cancel does not apply" in dryline("run", team, "--suite", "none").err


def test_a_vendor_that_cannot_reach_us_is_refused(deps, hvac, monkeypatch):
    monkeypatch.setattr(type(platform_named("prompt")), "calls_back", True)

    with pytest.raises(BadInput, match=r"--public-url, or use --remote"):
        plan_run(deps, read_folder(hvac), RunRequest(suite="core"))
    assert plan_run(deps, read_folder(hvac), RunRequest(suite="core"), None, "https://tunnel.example")[0].public_url


def test_two_businesses_get_different_suites_from_the_state_machine(stack, hvac, piano):
    suites = {}
    for team in (store(stack.deps, hvac), store(stack.deps, piano)):
        run = start(stack.deps, stack.deps.teams.bundle(team), suite="core", tags="questions", repeat=1)
        assert stack.execute({"run": run})["status"] == "SUCCEEDED"
        result = stack.deps.runs.result(run)
        suites[team] = {case.id: case for case in stack.deps.teams.cases(team)}
        assert (stack.deps.runs.get(run).gaps, {case.id for case in result.cases}) == ([], suites[team].keys())

    assert stack.lambdas.failures == []
    assert "States the fee of $89" in suites["saguaro"]["gen-fee-question"].rubric
    assert "States the fee of $185" in suites["harbour"]["gen-fee-question"].rubric
