"""The stack of template.yaml on moto: its table, its bucket, its state machine and the real handlers."""

import importlib
import json
import logging
import threading
import time
import uuid
from contextlib import contextmanager
from functools import cache
from string import Template
from types import SimpleNamespace
from urllib.parse import unquote

import boto3
import yaml
from botocore.config import Config
from moto.core.config import default_user_config
from moto.dynamodb.responses import DynamoHandler
from moto.server import ThreadedMotoServer
from moto.stepfunctions.parser.asl.component.state.exec.state_task import lambda_eval_utils

from dryline import aws
from dryline.entry import lambda_handler
from tests.fakes.server import FakeServer, Reply
from tests.support.required import ROOT


class _CloudFormationLoader(yaml.SafeLoader):
    pass


def _intrinsic(loader, name, node):
    construct = {"scalar": loader.construct_scalar, "sequence": loader.construct_sequence}.get(node.id)
    value = construct(node) if node.id == "scalar" else (construct or loader.construct_mapping)(node, deep=True)
    return {name if name in ("Ref", "Condition") else f"Fn::{name}": value}


_CloudFormationLoader.add_multi_constructor("!", _intrinsic)


@cache
def template():
    return yaml.load((ROOT / "template.yaml").read_text(), _CloudFormationLoader)


@contextmanager
def moto_server():
    # Unlike DynamoDB, moto does not make a conditional write atomic.
    unlocked, lock = DynamoHandler.call_action, threading.Lock()

    def locked(self):
        with lock:
            return unlocked(self)

    DynamoHandler.call_action = locked
    default_user_config["stepfunctions"] = {"execute_state_machine": True}
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    try:
        yield f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    finally:
        server.stop()
        DynamoHandler.call_action = unlocked


class Stack:
    """`before_invoke(function, event)` may raise, to make a step fail."""

    def __init__(self, endpoint, monkeypatch):
        self.name = f"dryline-{uuid.uuid4().hex[:8]}"
        self.invocations = []
        self.before_invoke = lambda function, event: None
        self.lambdas = FakeServer(self._invoke)
        self._handlers = {}
        self._lock = threading.Lock()
        monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
        # As a server, moto would send Lambda calls to its own default port.
        patient = Config(read_timeout=900, retries={"total_max_attempts": 1}, max_pool_connections=50)
        lambdas = boto3.client("lambda", endpoint_url=self.lambdas.url, config=patient)
        monkeypatch.setattr(lambda_eval_utils, "boto_client_for", lambda **ignored: lambdas)
        monkeypatch.setenv("DRYLINE_TABLE", self.name)
        monkeypatch.setenv("DRYLINE_BUCKET", self.name)
        monkeypatch.setenv("DRYLINE_SECRETS_PREFIX", f"/dryline/{self.name}")
        aws.client.cache_clear()
        table = template()["Resources"]["Table"]["Properties"]
        keys = {key: table[key] for key in ("BillingMode", "AttributeDefinitions", "KeySchema")}
        aws.client("dynamodb").create_table(TableName=self.name, **keys)
        aws.client("s3").create_bucket(Bucket=self.name)
        self.deps = aws.aws_deps()

    def put_secret(self, name, value):
        aws.client("ssm").put_parameter(Name=f"/dryline/{self.name}/{name}", Value=value, Type="SecureString")

    def invoke(self, function, event):
        """Each function keeps dependencies of its own, as a Lambda instance does."""
        properties = template()["Resources"][function]["Properties"]
        with self._lock:
            if function not in self._handlers:
                module = importlib.import_module(properties["Handler"].removesuffix(".handler"))
                self._handlers[function] = lambda_handler(module.handle)
        deadline = time.time() + properties["Timeout"]
        context = SimpleNamespace(get_remaining_time_in_millis=lambda: (deadline - time.time()) * 1000)
        return self._handlers[function](event, context)

    def _invoke(self, seen):
        function = unquote(seen.path.split("/")[3]).split(":")[-1]
        self.invocations.append((function, seen.json))
        try:
            self.before_invoke(function, seen.json)
            return self.invoke(function, seen.json)
        except Exception as error:
            failure = {"errorType": type(error).__name__, "errorMessage": str(error)}
            return Reply(failure, headers={"x-amz-function-error": "Unhandled"})

    def create_state_machine(self):
        machine = template()["Resources"]["RunStateMachine"]["Properties"]
        arns = {
            name: f"arn:aws:lambda:us-east-1:123456789012:function:{target['Fn::GetAtt'].removesuffix('.Arn')}"
            for name, target in machine["DefinitionSubstitutions"].items()
        }
        text = (ROOT / machine["DefinitionUri"]).read_text().replace("$$", "$$$$")
        return boto3.client("stepfunctions").create_state_machine(
            name=self.name,
            definition=Template(text).safe_substitute(arns),
            roleArn="arn:aws:iam::123456789012:role/run",
        )["stateMachineArn"]

    def execute(self, event, seconds=120):
        """Run the real state machine, and return the finished execution."""
        client = boto3.client("stepfunctions")
        arn = client.start_execution(stateMachineArn=self.create_state_machine(), input=json.dumps(event))[
            "executionArn"
        ]
        give_up_at = time.time() + seconds
        while (execution := client.describe_execution(executionArn=arn))["status"] == "RUNNING":
            assert time.time() < give_up_at, "the execution did not finish"
            time.sleep(0.1)
        return execution
