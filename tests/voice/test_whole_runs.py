"""The demo's cases by voice, through the real state machine and the command line."""

import json
import signal
import subprocess
import sys

import pytest

from dryline.formats.folder import read_folder
from dryline.formats.yaml_text import read_yaml
from dryline.local.host import hosting
from dryline.model.run import RunRequest
from dryline.runs.start import plan_run
from dryline.voice.webhooks import is_webhook
from dryline_cli.sample.models import next_message
from dryline_cli.sample.server import sample_company
from tests.platforms.agents import obedient
from tests.support.teams import scripted_case, write_team
from tests.support.template import functions, resources
from tests.voice.rig import LINE, until

CASES = ["book-repair", "gas-leak"]
TOOLS = {
    "findCustomer": [],
    "checkZipCode": ["zip"],
    "getFeeInfo": [],
    "getAvailability": ["zip"],
    "bookAppointment": ["name", "address", "zip", "start"],
    "transferCall": ["reason"],
}


def _schema(names):
    return {"type": "object", "properties": {name: {"type": "string", "description": name} for name in names}}


@pytest.fixture
def demo_on(vendors, deps, tmp_path):
    """The sample team, with its receptionist moved to a vendor."""
    vendors.vapi.brain = vendors.elevenlabs.brain = lambda messages, tools: next_message(messages)
    with sample_company(deps, tmp_path) as sample:

        def install(platform, caller):
            settings = vendors.install(platform, caller, {name: _schema(each) for name, each in TOOLS.items()})
            cases = {name: read_yaml(sample.team / f"cases/{name}.yaml").data for name in CASES}
            vendors.hamming.cases = {name: case["caller"]["script"] for name, case in cases.items()}
            team = read_yaml(sample.team / "team.yaml").data | settings | {"suites": {}}
            named = {name: case | {"hamming_case_id": name, "critical": False} for name, case in cases.items()}
            return write_team(tmp_path / "by-voice", team, named)

        before = sample.production.dump()
        yield install
        assert sample.production.dump() == before


@pytest.fixture
def public_url(stack, vendors):
    def gateway(event, deps):
        return stack.invoke("WebhooksFunction" if is_webhook(event) else "DispatchFunction", event)

    for each in [stack.deps, *map(stack.deps_of, functions())]:
        each.environ.update(vendors.urls)
    for name, key in vendors.keys.items():
        stack.put_secret(name, key)
    with hosting(stack.deps, {"t": gateway}) as url:
        yield url


def _create(stack, folder, public_url, **request):
    run, cases = plan_run(stack.deps, read_folder(folder), RunRequest(repeat=1, **request), public_url=public_url)
    stack.deps.runs.create(run, cases)
    return run.id


def _shape(deps, run):
    shapes = []
    for row in deps.runs.rows(run):
        outcome, verdicts = deps.trials.outcome(row.trial), deps.trials.verdicts(row.trial, run)
        said = [(each.type, each.turn, getattr(each, "text", None)) for each in outcome.timeline]
        calls = [(each.tool, each.args, each.source, each.ok) for each in outcome.ledger]
        shapes.append((row.case, verdicts.did, verdicts.said, outcome.ended_by, outcome.prompt_hash, said, calls))
    return shapes


@pytest.mark.parametrize(("platform", "caller"), [("vapi", "own"), ("elevenlabs", "hamming")])
def test_the_demo_s_cases_come_out_by_voice_as_by_text(platform, caller, demo_on, stack, public_url, vendors):
    folder = demo_on(platform, caller)
    by_voice, by_text = (_create(stack, folder, public_url, mode=mode) for mode in ("voice", "chat"))

    assert [json.loads(stack.execute({"run": run})["output"])["gate"] for run in (by_voice, by_text)] == ["pass"] * 2

    assert _shape(stack.deps, by_voice) == _shape(stack.deps, by_text)
    assert vendors.agent_vendor.webhooks.statuses == [200, 200]
    assert len(stack.history_of(by_voice)) <= int(stack.deps.records.get(f"run#{by_voice}", "history").body) + 20
    vendors.assert_as_found()


def test_an_aborted_execution_s_line_is_restored_by_the_sweep(demo_on, stack, public_url, vendors):
    vendors.network.talks.clear()
    run = _create(stack, demo_on("vapi", "own"), public_url, mode="voice")
    stack.hold_executions()
    stack.deps.execute(run)
    stack.invoke("GenerateFunction", {"run": run})
    stack.invoke("LaunchFunction", {"run": run, "shard": 0})
    assert vendors.answerer != vendors.live

    stack.clients["stepfunctions"].stop_execution(executionArn=stack.execution_of(run))
    stack.invoke("SweepFunction", {"source": "aws.states", "detail": {"name": run}})

    assert vendors.network.calls[0].hung_up
    vendors.assert_as_found()


def test_the_api_sends_the_webhooks_to_their_function():
    targets = {each["RouteKey"]: str(each["Target"]) for each in resources("AWS::ApiGatewayV2::Route").values()}
    paths = [key.removeprefix("POST ") for key, target in targets.items() if "Webhooks" in target]

    assert [is_webhook({"rawPath": path}) for path in paths] == [True, True, True]
    assert not is_webhook({"rawPath": "/t/token/tools/post-call"})


@pytest.mark.parametrize(("platform", "caller"), [("vapi", "hamming"), ("elevenlabs", "own")])
def test_the_command_runs_by_voice(platform, caller, demo_on, dryline, vendors, port, tmp_path):
    options = ["--public-url", f"http://127.0.0.1:{port}", "--port", port, "--json", tmp_path / "out.json"]

    ran = dryline("run", demo_on(platform, caller), "--voice", "--repeat", 1, *options)

    assert ran.code == 0, ran.out + ran.err
    trials = [trial for case in json.loads((tmp_path / "out.json").read_text())["cases"] for trial in case["trials"]]
    assert [(trial["did"], trial["said"]) for trial in trials] == [("pass", "pass")] * 2
    assert vendors.agent_vendor.webhooks.statuses == [200, 200]
    vendors.assert_as_found()


@pytest.mark.parametrize(("options", "trials"), [((), 1), (("--repeat", 2), 6)])
def test_a_broken_never_starts_no_more_trials_unless_they_were_counted(options, trials, run_cases, openai):
    openai.models["agent"] = lambda body: obedient(body["messages"], ["cancel"])
    case = scripted_case({"never": "cancel"}, script=["use cancel"])

    ran = run_cases({f"case-{n}": case for n in range(3)}, "--concurrency", 1, *options)

    assert (ran.code, sum(len(each["trials"]) for each in ran.json["cases"])) == (1, trials)


@pytest.mark.parametrize(("how", "then"), [(signal.SIGTERM, None), (signal.SIGKILL, "sweep"), (signal.SIGKILL, "run")])
def test_a_process_stopped_in_mid_call_leaves_the_line_as_it_was(how, then, rig, dryline, port):
    rig.network.talks.clear()
    run = ["run", rig.install().write(), "--voice", "--repeat", 1, "--public-url", f"http://127.0.0.1:{port}"]
    run += ["--port", port]
    command = [sys.executable, "-c", "from dryline_cli.main import main; main()", *map(str, run)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            rig.await_calls("talking")
            until(lambda: not rig.deps.lines.stored(LINE).changing_until)
        finally:
            process.send_signal(how)

    if then:
        assert rig.vendors.answerer != rig.vendors.live
        rig.network.talks.set()
        assert dryline(*(run if then == "run" else ["sweep"])).code == 0
    rig.assert_nothing_left()
