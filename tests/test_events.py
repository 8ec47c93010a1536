"""Every file in events/ works, against the `sam build` artifact and within its function's policy."""

import json
import uuid
from base64 import b64decode
from contextlib import ExitStack
from functools import cache

import pytest
from moto.core.config import default_user_config

from dryline_cli.sample.server import sample_company
from scripts.invoke import BUILD, LAYER, instance_of
from scripts.local_stack import seeded
from scripts.seed import seed
from tests.support.required import ROOT, require
from tests.support.template import functions

ORDER = [
    "dispatch",
    "webhooks",
    "hooks",
    "jobs",
    "api",
    "generate",
    "launch",
    "ingest",
    "teardown",
    "trigger",
    "sweep",
    "notify",
]
EVENTS = sorted((ROOT / "events").iterdir(), key=lambda path: (ORDER.index(path.stem.split("-")[0]), path))


def function_of(path):
    return f"{path.stem.split('-')[0].title()}Function"


@pytest.fixture(autouse=True)
def _executions_stay_running(moto_endpoint, monkeypatch):
    """As under scripts/local_stack.py, where there is no Lambda for a state machine to call."""
    monkeypatch.setitem(default_user_config, "stepfunctions", {"execute_state_machine": False})


def check_every_event(invoke, webhook):
    replies = {path.stem: invoke(function_of(path), json.loads(path.read_text())) for path in EVENTS}

    assert {name: reply for name, reply in replies.items() if "errorType" in reply} == {}
    assert {name: reply for name, reply in replies.items() if reply.get("statusCode", 200) >= 300} == {}
    assert json.loads(b64decode(replies["api-get-job"]["body"]))["state"] == "done"
    assert replies["teardown"] == {"run": "sample-run", "gate": "pass"}
    assert replies["trigger-schedule"]["run"].startswith("20270104-100000-")
    assert replies["trigger-config-published"]["run"].startswith("20270104-100000-")
    assert replies["sweep-aborted"] == {"closed": ["aborted-run"], "removed": 0}
    assert [seen.json["gate"] for seen in webhook.requests] == ["pass"]


def is_built_from_this_source():
    copies = {path: LAYER / path.relative_to(ROOT / "layers/core") for path in ROOT.glob("layers/core/dryline/**/*.py")}
    for name, function in functions().items():
        copies |= {path: BUILD / name / path.name for path in (ROOT / function["CodeUri"]).glob("*.py")}
    return all(copy.exists() and copy.read_bytes() == path.read_bytes() for path, copy in copies.items())


def test_every_event_works_against_the_built_artifact(moto_endpoint, tmp_path):
    require(is_built_from_this_source(), "a fresh `sam build`")

    with seeded(moto_endpoint, f"dryline-{uuid.uuid4().hex[:8]}", tmp_path) as stack, ExitStack() as running:
        instance = cache(lambda function: running.enter_context(instance_of(function, stack.settings[function])))

        check_every_event(lambda function, event: instance(function).invoke(event), stack.webhook)


def test_every_event_stays_within_its_functions_policy(stack, deps, dispatcher, tmp_path):
    with sample_company(deps, tmp_path) as sample:
        seed(stack.clients, stack.deployment, sample.team, dispatcher.url)

        check_every_event(stack.invoke, dispatcher)

    assert {function for function, _ in stack.requests} >= set(functions())
    assert stack.lambdas.failures == []
