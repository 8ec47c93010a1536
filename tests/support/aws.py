"""The stack of template.yaml on moto, with the real handlers. A request that its policy forbids fails the test."""

import importlib
import json
import logging
import threading
import time
import uuid
from collections import Counter
from contextlib import contextmanager
from functools import cache, partial
from types import SimpleNamespace
from urllib.parse import unquote

from botocore.awsrequest import AWSResponse
from botocore.config import Config
from botocore.loaders import create_loader
from botocore.session import Session
from moto import backends
from moto.core import responses
from moto.core.botocore_stubber import MockRawResponse
from moto.core.config import default_user_config
from moto.core.request import normalize_request
from moto.dynamodb.responses import DynamoHandler
from moto.server import ThreadedMotoServer
from moto.stepfunctions.parser.asl.component.state.exec.state_task import lambda_eval_utils
from moto.stepfunctions.parser.models import StepFunctionsParserBackend

from dryline.aws.clients import Clients
from dryline.aws.wiring import aws_deps
from tests.fakes.server import FakeServer, Reply
from tests.support.template import ACCOUNT, Deployment, functions, permissions_for, template

# An emulator's first answer for a service can take longer than a function would wait.
PATIENT = Config(read_timeout=900, retries={"total_max_attempts": 1}, max_pool_connections=50)


# moto would work these out again for each request, and parse the same state machine for each stack.
backends.list_of_moto_modules = cache(lambda listed=backends.list_of_moto_modules: list(listed()))
responses.method_names_from_class = cache(responses.method_names_from_class)
StepFunctionsParserBackend._validate_definition = staticmethod(cache(StepFunctionsParserBackend._validate_definition))


@contextmanager
def moto_server(port=0, *, runs_state_machines=True):
    # Unlike DynamoDB, moto does not make a conditional write atomic.
    unlocked, lock = DynamoHandler.call_action, threading.Lock()

    def locked(self):
        with lock:
            return unlocked(self)

    DynamoHandler.call_action = locked
    default_user_config["stepfunctions"] = {"execute_state_machine": runs_state_machines}
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = ThreadedMotoServer("127.0.0.1", port, verbose=False)
    server.start()
    try:
        yield f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    finally:
        server.stop()
        DynamoHandler.call_action = unlocked


_loader = cache(create_loader)  # Reading the service models again for each function would be most of a test's time.


def _ask_moto_directly(endpoint, request, **ignored):
    """Hand a request for the table to the moto in this process, since HTTP would be half of its cost."""
    if request.url.rstrip("/") != endpoint:
        return None
    time.sleep(0)  # Other threads get a turn, as they would while it travels.
    sent = normalize_request(request)
    status, headers, body = DynamoHandler.dispatch(sent, sent.raw_url, sent.headers)
    return AWSResponse(request.url, status, headers, MockRawResponse(body))


def _session(moto):
    session = Session()
    session.register_component("data_loader", _loader())
    session.register("before-send.dynamodb", partial(_ask_moto_directly, moto))
    return session


@cache
def _builders_clients(endpoint):
    return Clients(_session(endpoint), config=PATIENT)


def create_resources(clients, deployment):
    """All that the functions need, except each other."""
    name = deployment.name
    table = template()["Resources"]["Table"]["Properties"]
    keys = {key: table[key] for key in ("BillingMode", "AttributeDefinitions", "KeySchema")}
    clients["dynamodb"].create_table(TableName=name, **keys)
    clients["s3"].create_bucket(Bucket=name)
    clients["ssm"].describe_parameters()  # So that a function's request is not the first.
    clients["events"].create_event_bus(Name=name)
    clients["scheduler"].create_schedule_group(Name=name)
    _create_state_machine(clients, deployment)


def _create_state_machine(clients, deployment):
    clients["stepfunctions"].create_state_machine(
        name=deployment.name, definition=deployment.state_machine(), roleArn=f"arn:aws:iam::{ACCOUNT}:role/run"
    )


class Stack:
    """`before_invoke(function, event)` and `before_request(function, operation, request)` may raise, to cause a fault.

    `deps` has the API's settings and is not held to any policy.
    """

    def __init__(self, endpoint, monkeypatch):
        self.name = f"dryline-{uuid.uuid4().hex[:8]}"
        self.invocations = []
        self.requests = Counter()
        self.seconds = Counter()
        self.events = []
        self.lambda_clock = time.monotonic
        self.before_invoke = lambda function, event: None
        self.before_request = lambda function, operation, request: None
        self.lambdas = FakeServer(self._invoke)
        self.deployment = Deployment(self.name)
        self._endpoint, self._monkeypatch = endpoint, monkeypatch
        self._deps = {}
        self._lock = threading.Lock()
        monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
        monkeypatch.setenv("AWS_ENDPOINT_URL_LAMBDA", self.lambdas.url)
        # As a server, moto would send Lambda calls to its own default port.
        lambdas = Clients(_session(endpoint), self.lambdas.url, PATIENT)
        monkeypatch.setattr(lambda_eval_utils, "boto_client_for", lambda **ignored: lambdas["lambda"])
        self.clients = Clients(_session(endpoint), config=PATIENT)
        create_resources(_builders_clients(endpoint), self.deployment)
        self.machine = self.deployment.values["RunStateMachine"]
        self.deps = aws_deps(self.deployment.environment("ApiFunction"), self.clients)

    def hold_executions(self):
        """From now on an execution takes no step, and runs until it is stopped."""
        self._monkeypatch.setitem(default_user_config, "stepfunctions", {"execute_state_machine": False})
        _create_state_machine(self.clients, self.deployment)

    def put_secret(self, name, value):
        self.clients["ssm"].put_parameter(Name=f"/dryline/{self.name}/{name}", Value=value, Type="SecureString")

    def deps_of(self, function):
        """Each function keeps dependencies of its own, as a Lambda instance does."""
        with self._lock:
            if function not in self._deps:
                session = _session(self._endpoint)
                session.register("provide-client-params", partial(self._authorize, function))
                self._deps[function] = aws_deps(self.deployment.environment(function), Clients(session))
            return self._deps[function]

    def _authorize(self, function, params, model, **ignored):
        self.before_request(function, model.name, params)
        for action, resource, key in permissions_for(model.service_model.service_name, model.name, params):
            with self._lock:
                self.requests[function, action] += 1
            if not self.deployment.allows(function, action, resource, key):
                self.lambdas.failures.append(
                    AssertionError(f"template.yaml denies {function} {action} {resource} {key}")
                )
        if model.name == "PutEvents":
            self.events += [
                {"source": each["Source"], "detail-type": each["DetailType"], "detail": json.loads(each["Detail"])}
                for each in params["Entries"]
            ]

    def invoke(self, function, event):
        properties = functions()[function]
        module, handler = properties["Handler"].split(".")
        deadline, started = self.lambda_clock() + properties["Timeout"], time.monotonic()
        context = SimpleNamespace(
            aws_request_id=str(uuid.uuid4()),
            get_remaining_time_in_millis=lambda: (deadline - self.lambda_clock()) * 1000,
        )
        try:
            return getattr(importlib.import_module(module), handler)(event, context, self.deps_of(function))
        finally:
            with self._lock:
                self.seconds[function] += time.monotonic() - started

    def _invoke(self, seen):
        function = unquote(seen.path.split("/")[3]).split(":")[-1]
        self.invocations.append((function, seen.json))
        if seen.headers.get("x-amz-invocation-type") == "Event":
            threading.Thread(target=self.invoke, args=(function, seen.json), daemon=True).start()
            return Reply(status=202)
        try:
            self.before_invoke(function, seen.json)
            return self.invoke(function, seen.json)
        except Exception as error:
            failure = {"errorType": type(error).__name__, "errorMessage": str(error)}
            return Reply(failure, headers={"x-amz-function-error": "Unhandled"})

    def execution_of(self, run):
        return f"{self.machine.replace(':stateMachine:', ':execution:')}:{run}"

    def history_of(self, run):
        pages = self.clients["stepfunctions"].get_paginator("get_execution_history")
        return pages.paginate(executionArn=self.execution_of(run)).build_full_result()["events"]

    def execute(self, event, seconds=120):
        """Run the real state machine, and return the finished execution."""
        self.deps.execute(event["run"])
        return self.wait_for(event["run"], seconds)

    def wait_for(self, run, seconds=120):
        describe = partial(self.clients["stepfunctions"].describe_execution, executionArn=self.execution_of(run))
        give_up_at = time.time() + seconds
        while (execution := describe())["status"] == "RUNNING":
            assert time.time() < give_up_at, "the execution did not finish"
            time.sleep(0.1)
        return execution
