"""The cost ceiling counts everything, and a run goes at most one trial over it. Sums are taken at the far side."""

# ruff: noqa: F811

import json
import time
from threading import Barrier

import pytest

import dryline_generate
import dryline_ingest
import dryline_launch
from dryline.errors import BadInput
from dryline.formats.folder import read_folder
from dryline.llm import budget
from dryline.model.outcome import Usage
from dryline.model.run import RunRequest, TrialRow
from dryline.runs.start import plan_run
from dryline.threads import map_concurrently
from tests.fakes.openai import opinion
from tests.fakes.server import Reply
from tests.generate.conftest import hvac_with, make_team  # noqa: F401
from tests.platforms import agents
from tests.platforms.conftest import elevenlabs, port, run_on, tunnel, vapi  # noqa: F401
from tests.support.teams import prompt_team, scripted_case, write_team
from tests.voice.conftest import _short_pauses, rig, vendors  # noqa: F401


def turns(number):
    return scripted_case({"says": "Hello"}, script=[f"Line {n}." for n in range(number)])


@pytest.fixture
def priced(openai):
    """A model that costs so many dollars a request."""
    openai.models["agent"] = lambda body: time.sleep(0.01) or "Hello there."
    return lambda name, dollars=1: {
        "name": name,
        "base_url": openai.base_url,
        "price": {"input": 10_000 * dollars, "output": 0},  # The fake counts 100 input tokens a request.
    }


@pytest.fixture
def configs(priced):
    return {"live": {"platform": "prompt", "prompt": "Answer.", "model": priced("agent")}}


@pytest.mark.parametrize(
    "lengths", [[3] * 30, [1] + [12] * 30, [1] * 8 + [25] * 30], ids=["alike", "one cheap", "several cheap"]
)
@pytest.mark.parametrize("ceiling", [2, 40])
def test_twenty_at_once_go_at_most_one_trial_over(lengths, ceiling, run_cases, configs, openai):
    cases = {f"case-{n:02}": turns(length) for n, length in enumerate(lengths)}

    ran = run_cases(cases, "--repeat", 2, "--max-cost", ceiling, configs=configs)

    assert ceiling <= len(openai.requests) < ceiling + max(lengths)
    assert (ran.code, ran.json["usage"]["cost"]) == (3, len(openai.requests))
    assert f"cost ceiling of ${ceiling}" in ran.out


def test_trials_that_grow_far_dearer_are_cut_short(run_cases, configs, openai):
    """Sixty trials of one request, and then an agent that calls a tool forty times."""
    lookup = {
        "content": None,
        "tool_calls": [{"id": "1", "type": "function", "function": {"name": "book", "arguments": "{}"}}],
    }

    def agent(body):
        time.sleep(0.005)
        return "Hello there." if len(openai.requests) <= 60 or len(body["messages"]) > 80 else lookup

    openai.models["agent"] = agent

    ran = run_cases({"a": turns(1)}, "--repeat", 200, "--max-cost", 200, "--concurrency", 10, configs=configs)

    assert 200 <= len(openai.requests) <= 200 + 41
    assert (ran.code, ran.json["usage"]["cost"]) == (3, len(openai.requests))


def test_a_distant_ceiling_lets_trials_run_side_by_side(run_cases, configs, openai):
    together = Barrier(20)
    openai.models["agent"] = lambda body: (len(openai.requests) == 1 or together.wait(20) >= 0) and "Hello there."

    assert run_cases({"a": turns(1)}, "--repeat", 21, "--max-cost", 10_000, configs=configs).code == 0


def test_the_caller_the_judge_and_errors_count(run_cases, configs, priced, openai):
    openai.models |= {"caller": lambda body: "Bye now. [HANG UP]", "judge": lambda body: "not an opinion"}
    case = {"caller": {"goal": "Say goodbye"}, "rubric": ["Is polite"]}
    models = {name: priced(name) for name in ("caller", "judge")}

    ran = run_cases({"a": case}, "--repeat", 30, "--max-cost", 10, configs=configs, models=models)

    trials = ran.json["cases"][0]["trials"]
    assert {trial["status"] for trial in trials} == {"error"}
    assert 10 <= ran.json["usage"]["cost"] == len(openai.requests) < 10 + len(openai.requests) / len(trials)


def test_a_cheap_first_trial_does_not_speak_for_those_with_a_judge(run_cases, priced, openai):
    openai.models["judge"] = lambda body: time.sleep(0.05) or opinion(("pass", "Hello"))
    configs = {"live": {"platform": "prompt", "prompt": "Answer.", "model": priced("agent", 0.0001)}}
    cases = {"a": turns(1)} | {f"b{n}": turns(1) | {"rubric": ["Greets"]} for n in range(19)}

    ran = run_cases(cases, "--repeat", 1, "--max-cost", 3, configs=configs, models={"judge": priced("judge")})

    assert (ran.code, len(openai.bodies("judge"))) == (3, 3)


def test_an_endpoint_that_reports_no_tokens_is_estimated_and_does_not_stop_the_run(run_cases, configs, openai):
    answer = {"choices": [{"message": {"content": "Hello there."}, "finish_reason": "stop"}]}
    openai.behaviour = lambda seen: answer

    ran = run_cases({"a": turns(1)}, "--max-cost", 100, configs=configs)

    assert (ran.code, ran.json["usage"]["estimated"], "about $" in ran.out) == (0, 3, True)


def test_equal_costs_of_generation_that_are_noted_at_once_all_count(deps):
    map_concurrently(lambda _: deps.runs.add_generation_usage("run", Usage(requests=1)), range(60), 20)

    assert deps.runs.generation_usage("run").requests == 60


def test_a_dearer_baseline_counts(run_cases, configs, priced, openai):
    openai.models |= {"agent": lambda body: "No.", "old": lambda body: time.sleep(0.01) or "Hello there."}
    configs["old"] = configs["live"] | {"model": priced("old", 200)}
    options = ("--repeat", 2, "--config", "live", "--baseline", "old", "--max-cost", 300)

    ran = run_cases({"a": turns(1), "b": turns(1)}, *options, configs=configs)

    assert len(openai.bodies("old")) == 2
    assert ran.json["usage"]["cost"] == 400 + len(openai.bodies("agent"))


def test_a_trial_whose_worker_died_counts_as_the_dearest(deps, openai, dispatcher, configs, tmp_path):

    folder = write_team(tmp_path / "acme", prompt_team(openai, dispatcher, configs=configs), {"a": turns(2)})
    run, cases = plan_run(deps, read_folder(folder), RunRequest(repeat=9, max_cost=5))
    deps.runs.create(run, cases)
    dryline_generate.handle({"run": run.id}, deps)
    for index in (7, 8):
        deps.runs.claim(run.id, TrialRow(case="a", index=index, trial=f"lost-{index}"))
    deps.seconds_left = lambda: 0 if openai.requests and len(openai.requests) % 2 == 0 else 900
    dryline_launch.handle({"run": run.id, "shard": 0}, deps)

    assert dryline_ingest.handle({"run": run.id}, deps)["done"]
    assert (len(openai.requests), deps.runs.stopped(run.id)) == (2, "stopped at the cost ceiling of $5")


def test_a_stack_s_workers_go_at_most_one_trial_over_between_them(
    stack, add_team, new_run, configs, openai, monkeypatch
):
    monkeypatch.setattr(budget, "_FIRST_MARGIN", 3)  # So that a small ceiling is enough for three workers.
    for function in ("GenerateFunction", "IngestFunction"):
        stack.deps_of(function).conversations_per_worker = 2
    stack.lambda_clock = lambda: 600 if openai.requests else 0  # The first worker has time for one trial.
    run = new_run(add_team(configs=configs), repeat=40, max_cost=19.5, concurrency=6)

    stack.execute({"run": run})

    assert {event["shard"] for function, event in stack.invocations if function == "LaunchFunction"} == {0, 1, 2}
    assert len(openai.requests) == stack.deps.runs.result(run).usage.cost == 20


@pytest.fixture
def priced_hvac(hvac_with, priced, configs):
    def make(generator=None, **suite):
        folder = hvac_with(configs=configs, suites={"core": {"recipes": "core", "repeat": 1} | suite})
        settings = read_folder(folder).team.as_written()
        settings["models"] = {name: priced(name) for name in ("caller", "judge", "generator")}
        settings["models"]["generator"] = generator or settings["models"]["generator"]
        return write_team(folder, settings)

    return make


def test_generation_stops_at_the_ceiling_and_is_in_the_run_s_usage(dryline, priced_hvac, openai, tmp_path):
    ran = dryline("run", priced_hvac(max_cost=2.5), "--suite", "core", "--json", tmp_path / "out.json")

    assert [seen.json["model"] for seen in openai.requests] == ["generator"] * 3
    assert (ran.code, json.loads((tmp_path / "out.json").read_text())["usage"]["cost"]) == (3, 3)
    assert "recipes could not be compiled within the cost ceiling" in ran.out


def test_trials_get_what_generation_leaves(dryline, priced_hvac, openai, tmp_path):
    team = priced_hvac(max_cost=4, recipes=["opening-hours", "service-not-offered", "fee-question"])

    dryline("run", team, "--suite", "core", "--json", tmp_path / "out.json")

    result = json.loads((tmp_path / "out.json").read_text())
    assert (len(openai.bodies("generator")), sum(len(case["trials"]) for case in result["cases"])) == (3, 1)
    assert result["usage"]["cost"] == len(openai.requests)


def test_a_ceiling_needs_the_generator_s_price_only_while_there_is_something_to_compile(dryline, priced_hvac, openai):
    team = priced_hvac({"name": "generator", "base_url": openai.base_url}, max_cost=99, recipes="opening-hours")

    ran = dryline("run", team, "--suite", "core")
    assert (ran.code, openai.requests) == (2, [])
    assert "'price' for the generator model" in ran.err

    assert "give the generator model a 'price'" in dryline("generate", team, "--recipe", "opening-hours").out
    assert dryline("run", team, "--suite", "core").code != 2


@pytest.mark.parametrize("asked", [("--recipe", "opening-hours"), ("--describe", "Asks when we are open")])
def test_generate_shows_what_it_spent(asked, dryline, priced_hvac):
    assert "1 model request; 110 tokens; $1.00" in dryline("generate", priced_hvac(), *asked).out


ON_VAPI = {"platform": "vapi", "definition": agents.assistant(prompt="Hello.")}
ON_ELEVENLABS = {"platform": "elevenlabs", "definition": agents.agent(text="Hello."), "simulation": True}
IMPROVISED = {"caller": {"goal": "Say hello"}, "checks": [{"says": "Hello"}]}


def test_a_vendor_s_charges_count(run_on, vapi):
    ran = run_on(ON_VAPI, turns(2), "--repeat", 20, "--max-cost", 0.05)

    assert sum(seen.path == "/chat" for seen in vapi.requests) == 6  # At a cent each.
    assert ran.code == 3


def test_a_vendor_that_stops_telling_its_charges_stops_the_run(run_on, vapi):
    def without_cost(seen, carry_out):
        reply = carry_out()
        if seen.path == "/chat":
            del reply.body["cost"]
        return reply

    vapi.fault = without_cost

    ran = run_on(ON_VAPI, turns(1), "--repeat", 20, "--max-cost", 5)

    assert (ran.code, sum(seen.path == "/chat" for seen in vapi.requests)) == (3, 1)
    assert "set the suite's 'unreported_cost'" in ran.out


def test_a_vendor_that_breaks_off_before_it_has_told_any_charge_stops_the_run(run_on, vapi):
    vapi.fault = lambda seen, carry_out: Reply({"id": "chat"}) if seen.method == "POST" else carry_out()

    ran = run_on(ON_VAPI, turns(1), "--repeat", 20, "--max-cost", 5)

    assert (ran.code, len(vapi.sent("POST", "/chat"))) == (3, 3)
    assert "set the suite's 'unreported_cost'" in ran.out


def test_a_simulation_s_unreported_cost_must_be_given_and_then_counts(run_on, elevenlabs):
    refused = run_on(ON_ELEVENLABS, IMPROVISED, "--max-cost", 1)
    assert (refused.code, elevenlabs.requests) == (2, [])
    assert "'unreported_cost'" in refused.err

    suites = {"capped": {"max_cost": 1, "unreported_cost": 0.4}}
    run_on(ON_ELEVENLABS, IMPROVISED, "--repeat", 9, "--suite", "capped", suites=suites)
    assert sum(seen.path.endswith("/run-tests") for seen in elevenlabs.requests) == 3


def test_phone_calls_go_at_most_one_over(rig, vendors):
    rig.install("vapi", "own")
    vendors.vapi.add_number("+16025550152", assistantId=vendors.live)
    rig.team["test_lines"].append({"number": "+16025550152"})
    request = RunRequest(mode="voice", repeat=9, max_cost=0.4)
    run, cases = plan_run(rig.deps, read_folder(rig.write()), request, public_url=rig.url)
    rig.deps.runs.create(run, cases)

    result = rig.finish(run.id)

    assert (len(rig.network.calls), result.usage.cost) == (3, pytest.approx(0.45))


def test_a_ceiling_on_hamming_s_calls_needs_their_cost(rig):
    folder = read_folder(rig.install("vapi", "hamming").write())

    with pytest.raises(BadInput, match="Hamming does not report"):
        plan_run(rig.deps, folder, RunRequest(mode="voice", max_cost=1), public_url=rig.url)
