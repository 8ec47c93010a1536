"""What a real account does that an emulator does not: time limits, write rates, denials and containers."""

import json
import sys
import uuid
from threading import Event

import httpx
import pytest
from botocore.exceptions import ClientError
from moto.core.config import default_user_config

from dryline.aws.clients import Clients
from dryline.errors import NotFound, Outage
from dryline.model.case import Case
from dryline.store.runs import Runs
from scripts.local_stack import seeded
from tests.api.test_on_aws import through_lambda
from tests.fakes.openai import opinion
from tests.fakes.server import FakeServer, Reply
from tests.support.teams import scripted_case
from tests.support.template import resources

SAID = {"transcript": [{"role": "user", "content": "Hi."}, {"role": "assistant", "content": "Hello there."}]}


def test_finishing_answers_in_time_however_slow_the_judge_and_asks_it_once(stack, add_team, openai):
    add_team(case=scripted_case(rubric=["Greets the caller"]))
    stack.put_secret("DRYLINE_API_KEY", "the-first-admin-key")
    api, may_answer, seconds = through_lambda(stack, "the-first-admin-key"), Event(), [0]
    openai.models["judge"] = lambda body: may_answer.wait(30) and opinion(("pass", "Hello there."))
    finish = f"/teams/acme/trials/{api.request('POST', '/teams/acme/trials', {'case': 'case-0'})['id']}/finish"

    def each_look_takes_ten_seconds(function, operation, request):
        if function == "ApiFunction" and request.get("Key", {}).get("sk") == {"S": "job"}:
            seconds[0] += 10

    stack.lambda_clock, stack.before_request = lambda: seconds[0], each_look_takes_ten_seconds
    for _ in range(2):
        with pytest.raises(Outage, match="still being judged"):
            api.request("POST", finish, SAID)
    stack.before_request = lambda *ignored: None
    may_answer.set()

    assert [api.request("POST", finish, SAID)["said"] for _ in range(2)] == ["pass"] * 2
    assert len(openai.requests) == 1
    assert stack.lambdas.failures == []


def test_a_run_of_the_most_cases_takes_under_a_second_of_a_partition_s_writes(stack, add_team, new_run):
    run = stack.deps.runs.get(new_run(add_team())).replace(id="large")
    case = Case.model_validate(scripted_case({"says": "Hello"}, id="any", script=["A long line. " * 190]))
    kilobytes = []

    def note(function, operation, request):
        if operation == "PutItem":
            kilobytes.append(1 + len(json.dumps(request["Item"])) // 1024)

    stack.before_request = note
    stack.deps_of("ApiFunction").runs.create(run, [case.replace(id=f"case-{n}") for n in range(10_000)])

    assert sum(kilobytes) < 1_000
    assert stack.deps_of("LaunchFunction").runs.case("large", "case-9999") == case.replace(id="case-9999")
    assert stack.lambdas.failures == []


def test_a_run_s_cases_are_found_whenever_and_however_they_were_stored(deps):
    cases = [Case.model_validate(scripted_case({"says": "Hello"}, id=f"case-{n}")) for n in range(60)]
    deps.records.create("run#r", "case#case-0", cases[0].to_json())  # As format 1 has it.
    deps.runs.add_cases("r", cases[1:30])
    assert [deps.runs.case("r", each.id) for each in cases[:30]] == cases[:30]

    Runs(deps.records).add_cases("r", [cases[1].replace(title="Too late"), *cases[30:]])

    assert [deps.runs.case("r", each.id) for each in reversed(cases)] == cases[::-1]
    with pytest.raises(NotFound):
        deps.runs.case("r", "another")


def test_a_denial_is_logged_with_its_operation_and_counted_where_an_alarm_looks(caplog, capsys, monkeypatch):
    monkeypatch.setenv("POWERTOOLS_SERVICE_NAME", "dryline")
    denial = {"__type": "com.amazon.coral.service#AccessDeniedException", "Message": "not authorized"}
    with FakeServer(lambda seen: Reply(denial, 400)) as aws, pytest.raises(ClientError):
        Clients(endpoint=aws.url)["dynamodb"].get_item(TableName="table", Key={"pk": {"S": "a"}})

    [logged] = [record for record in caplog.records if record.message == "access-denied"]
    assert (logged.operation, logged.code) == ("dynamodb:GetItem", "AccessDeniedException")
    [line] = [json.loads(line) for line in capsys.readouterr().out.splitlines() if '"_aws"' in line]
    [counted], alarm = line["_aws"]["CloudWatchMetrics"], resources("AWS::CloudWatch::Alarm")["AccessDeniedAlarm"]
    assert (counted["Namespace"], counted["Metrics"][0]["Name"]) == (alarm["Namespace"], alarm["MetricName"])
    assert counted["Dimensions"] == [[each["Name"] for each in alarm["Dimensions"]]]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a second loopback address")
def test_the_local_stack_serves_another_address_for_containers(moto_endpoint, tmp_path, monkeypatch):
    monkeypatch.setitem(default_user_config, "stepfunctions", {"execute_state_machine": False})
    with seeded(moto_endpoint, name := f"dryline-{uuid.uuid4().hex[:8]}", tmp_path, "127.0.0.2", "127.0.0.2") as stack:
        store = stack.settings["LaunchFunction"]["DRYLINE_AWS_ENDPOINT"]

        assert store.startswith("http://127.0.0.2:")
        assert name in Clients(endpoint=store)["dynamodb"].list_tables()["TableNames"]
        assert httpx.post(stack.webhook.url.replace("127.0.0.1", "127.0.0.2"), json={}).json() == {"ok": True}
