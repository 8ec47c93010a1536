"""The real state machine on moto, with the real handlers and the table of template.yaml."""

import json

import pytest

from dryline.client import Client
from dryline.formats.folder import read_folder
from dryline.model.run import RunRequest
from dryline.reports.report import Report
from dryline.runs.start import plan_run
from dryline_cli.sample.server import sample_company
from tests.support.required import amount

DEMO_GATES = [("good", "pass"), ("broken", "fail")]  # The second has cases that pass too.


@pytest.fixture
def sample(deps, tmp_path):
    with sample_company(deps, tmp_path / "demo") as company:
        yield read_folder(company.team)


def start(stack, folder, **request):
    run, cases = plan_run(stack.deps, folder, RunRequest(**request))
    stack.deps.runs.create(run, cases)
    return run.id


def essence(report):
    def trial(row):
        outcome, verdicts = report.evidence(row.trial)
        ledger = [(entry.tool, entry.args, entry.source, entry.result) for entry in outcome.ledger]
        return verdicts.did, verdicts.said, verdicts.findings, ledger

    result = report.result
    return result.gate, result.pass_k, {case.id: (case.status, [*map(trial, case.trials)]) for case in result.cases}


@pytest.mark.parametrize(("config", "gate"), amount(DEMO_GATES[1:], in_ci=DEMO_GATES))
def test_the_stack_and_the_laptop_give_the_demo_the_same_results(stack, deps, sample, config, gate):
    repeat = amount(2, in_ci=None)
    on_laptop = Client().run(sample, config=config, repeat=repeat)
    run = start(stack, sample, config=config, repeat=repeat, concurrency=40)

    execution = stack.execute({"run": run})

    assert json.loads(execution["output"]) == {"run": run, "gate": gate}
    assert essence(Report.from_store(stack.deps, stack.deps.runs.result(run))) == essence(on_laptop)
    assert {event["shard"] for function, event in stack.invocations if function == "LaunchFunction"} == {0, 1}
    assert max(len(json.dumps(event)) for _, event in stack.invocations) < 200


def test_a_failed_step_still_tears_down(stack, sample):
    def break_ingest(function, event):
        if function == "IngestFunction":
            raise RuntimeError("broken")

    stack.before_invoke = break_ingest
    run = start(stack, sample, cases=["opening-hours"])

    execution = stack.execute({"run": run})

    result = stack.deps.runs.result(run)
    assert execution["status"] == "FAILED"
    assert result.gate == "inconclusive"
    assert "a step of the run failed" in result.reasons[0]
    assert [row.status for row in result.cases[0].trials] == ["pass"] * 3
    assert stack.deps.runs.unfinished() == []


def test_a_lost_worker_is_replaced(stack, sample):
    def lose_the_first(function, event):
        if [name for name, _ in stack.invocations] == ["GenerateFunction", "LaunchFunction"]:
            raise RuntimeError("out of memory")

    stack.before_invoke = lose_the_first

    execution = stack.execute({"run": start(stack, sample, cases=["opening-hours"])})

    assert json.loads(execution["output"])["gate"] == "pass"
