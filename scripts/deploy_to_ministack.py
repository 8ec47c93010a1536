"""Builds the stack, deploys it to ministack, and uses it as a company would. Needs no account and no Docker."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import boto3

from dryline.local.home import local_deps
from dryline.operations.runs import StartRun, start_run
from dryline.remote import RemoteBackend
from dryline_cli.sample.server import sample_company
from scripts.emulators import leave_real_accounts, ministack, wait_until
from tests.fakes.server import FakeServer

SAM = ["uvx", "-q", "--python", "3.13", "--from", "aws-sam-cli>=1.170,<2", "sam"]
KEY, TEAM = "an-admin-key-for-the-emulator", "northwind-hvac"


def deploy(endpoint):
    """The stack's outputs, with its URL as ministack serves it."""
    boto3.client("s3").create_bucket(Bucket="artifacts")
    for step in (["build"], ["deploy", "--no-resolve-s3", "--s3-bucket", "artifacts", "--no-confirm-changeset"]):
        print(f"sam {step[0]}", flush=True)
        done = subprocess.run([*SAM, *step], capture_output=True, text=True, timeout=600)
        if done.returncode:
            sys.exit(done.stdout + done.stderr)
    [stack] = boto3.client("cloudformation").describe_stacks(StackName="dryline")["Stacks"]
    outputs = {each["OutputKey"]: each["OutputValue"] for each in stack["Outputs"]}
    api = outputs["Url"].removeprefix("https://").partition(".")[0]
    return outputs | {"Url": f"{endpoint}/_aws/execute-api/{api}"}


def expect(what, actual, expected):
    print(f"{what}: {actual}", flush=True)
    if actual != expected:
        sys.exit(f"expected {expected}")


def use(outputs, sample, webhook):
    boto3.client("ssm").put_parameter(
        Name=f"{outputs['SecretsPrefix']}/DRYLINE_API_KEY", Value=KEY, Type="SecureString"
    )
    with (sample.team / "team.yaml").open("a") as team_file:
        team_file.write(f"notify_url: {webhook.url}\nschedules: [{{suite: smoke, cron: '0 3 1 1 ? *'}}]\n")
    push = [Path(sys.executable).with_name("dryline"), "push", sample.team, "--remote", outputs["Url"]]
    subprocess.run(push, env=os.environ | {"DRYLINE_API_KEY": KEY}, check=True, timeout=300)
    expect("schedules", len(boto3.client("scheduler").list_schedules(GroupName="dryline")["Schedules"]), 1)

    remote = RemoteBackend(outputs["Url"], KEY)
    run = remote.call(start_run, TEAM, StartRun(config="good")).id
    expect("a run started through the API", _told(webhook, "run", run)["gate"], "pass")
    expect("its stored result", remote.report(TEAM, run).result.gate, "pass")

    published = json.dumps({"team": TEAM, "config": "broken", "reference": "v42"})
    entry = {"EventBusName": outputs["EventBus"], "Source": "example", "DetailType": "Config Published"}
    boto3.client("events").put_events(Entries=[entry | {"Detail": published}])
    expect("a run started by publishing a broken config", _told(webhook, "reference", "v42")["gate"], "fail")


def _told(webhook, key, value):
    return wait_until(lambda: next((s.json for s in webhook.requests if s.json[key] == value), None), "the webhook")


def main():
    leave_real_accounts()
    with ministack() as endpoint, tempfile.TemporaryDirectory() as folder, FakeServer() as webhook:
        os.environ.update(AWS_ENDPOINT_URL=endpoint, DRYLINE_HOME=f"{folder}/home")
        outputs = deploy(endpoint)
        with sample_company(local_deps(), Path(folder)) as sample:
            use(outputs, sample, webhook)


if __name__ == "__main__":
    main()
