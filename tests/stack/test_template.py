"""Promises that template.yaml and the state machine make, beyond what running them shows."""

import json
import re
import tomllib

import pytest

from dryline.aws.parameters import FOUND_SECONDS, MISSING_SECONDS
from dryline.store.capacity import LEASE_SECONDS
from tests.support.required import ROOT
from tests.support.template import REGION, Deployment, arn, functions, resources, template

DEPLOYMENT = Deployment("dryline")
TABLE = DEPLOYMENT.values["Table.Arn"]
API = {"ApiFunction", "JobsFunction"}


@pytest.mark.parametrize(
    ("request_", "allowed"),
    [
        (("dynamodb:GetItem", TABLE, "keys"), API),
        (("dynamodb:PutItem", TABLE, "keys"), API),
        (("dynamodb:PutItem", TABLE, "teams"), API),
        (("dynamodb:DeleteItem", TABLE, "trial#1"), API),
        (("dynamodb:Scan", TABLE), set()),
        (("s3:PutObject", "arn:aws:s3:::dryline/teams/acme"), API),
        (("s3:DeleteObject", "arn:aws:s3:::dryline/evidence/1"), set()),
        (("ssm:GetParameters", arn("ssm", "parameter/dryline/dryline/DRYLINE_API_KEY")), API),
        (("ssm:GetParameters", arn("ssm", "parameter/dryline/another-stack/OPENAI_API_KEY")), set()),
        (("states:StartExecution", DEPLOYMENT.values["RunStateMachine"]), API | {"TriggerFunction"}),
    ],
)
def test_only_the_functions_that_need_a_power_have_it(request_, allowed):
    assert {function for function in functions() if DEPLOYMENT.allows(function, *request_)} == allowed


def test_access_logs_hold_no_path_and_so_no_token():
    [stage] = resources("AWS::ApiGatewayV2::Stage").values()
    logged = json.loads(stage["AccessLogSettings"]["Format"]).values()

    assert "$context.routeKey" in logged
    assert not [each for each in logged if re.search("path|error", each, re.IGNORECASE)]


def test_the_stage_fits_in_every_region_and_in_the_account_s_log_policy():
    [stage] = resources("AWS::ApiGatewayV2::Stage").values()
    [machine] = resources("AWS::Serverless::StateMachine").values()
    delivered_to = [
        stage["AccessLogSettings"]["DestinationArn"],
        machine["Logging"]["Destinations"][0]["CloudWatchLogsLogGroup"]["LogGroupArn"],
    ]

    for route in [stage["DefaultRouteSettings"], *stage["RouteSettings"].values()]:
        assert route["ThrottlingBurstLimit"] <= 1_250
        assert route["ThrottlingRateLimit"] <= 2_500
    for each in delivered_to:
        group = resources("AWS::Logs::LogGroup")[each["Fn::GetAtt"].removesuffix(".Arn")]
        assert DEPLOYMENT.resolve(group["LogGroupName"]).startswith("/aws/vendedlogs/")


def test_a_parameter_sets_each_vendor_setting_that_the_manual_offers():
    manual = " ".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    offered = set(re.findall(r"\b(?:VAPI|ELEVENLABS|HAMMING|OPENAI)_(?:BASE_URL|CONCURRENCY)\b", manual))
    marked = Deployment("dryline", **dict.fromkeys(template()["Parameters"], "set by a parameter"))

    assert offered
    for function in functions():
        assert {marked.environment(function).get(name) for name in offered} == {"set by a parameter"}


def test_sam_invokes_functions_in_the_region_that_is_seeded():
    assert (
        tomllib.loads((ROOT / "samconfig.toml").read_text())["default"]["local_invoke"]["parameters"]["region"]
        == REGION
    )


def test_a_lease_outlasts_its_worker():
    launch = json.loads(DEPLOYMENT.state_machine())["States"]["Wave"]["ItemProcessor"]["States"]["Launch"]
    retrying = sum(retry["MaxAttempts"] * retry["MaxDelaySeconds"] for retry in launch["Retry"])

    assert functions()["LaunchFunction"]["Timeout"] < launch["TimeoutSeconds"] <= LEASE_SECONDS - retrying


def test_a_teams_secret_comes_first_and_changes_are_seen(stack):
    deps, now = stack.deps_of("LaunchFunction"), [0]
    deps.clock = lambda: now[0]
    assert [deps.secrets.find("acme", "KEY") for _ in range(3)] == [None] * 3
    assert stack.requests["LaunchFunction", "ssm:GetParameters"] == 2  # One request, for two names.

    stack.put_secret("KEY", "everyone's")
    now[0] += MISSING_SECONDS
    assert deps.secrets.find("acme", "KEY") == deps.secrets.find("café", "KEY") == "everyone's"

    stack.put_secret("acme/KEY", "its own")
    now[0] += FOUND_SECONDS
    assert deps.secrets.find("acme", "KEY") == "its own"
