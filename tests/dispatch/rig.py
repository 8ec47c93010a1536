"""Dispatch as its clients see it: API Gateway events in, responses out."""

import json
from base64 import b64decode
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

import dryline_dispatch
from dryline.dispatch.trials import seal
from dryline.errors import Outage
from dryline.model.case import Case
from dryline.model.team import Team
from dryline.model.validation import validated
from dryline.model.values import dotted
from dryline.operations.client_trials import open_client_trial
from dryline.store.records import Records
from tests.support.teams import scripted_case

SECRET = "hook-secret-1"
TEST_PHONE = "+16025550142"
CUSTOMER = "+16025550111"
TOOLS = {
    "find": {"kind": "read", "always_live": True},
    "slots": {"kind": "read"},
    "book": {},
    "cancel": {},
    "transferCall": {"kind": "transfer"},
}


def team_of(dispatcher, /, **changes):
    written = {"id": "acme", "timezone": "America/Phoenix", "dispatcher": {"url": f"{dispatcher.url}/tools"}}
    written |= {"tools": TOOLS, "webhook_secret": SECRET, "test_numbers": [TEST_PHONE]}
    return validated(Team, written | changes, dotted)


def case_of(**changes):
    return validated(Case, {"id": "a"} | scripted_case({"never": "cancel"}) | changes, dotted)


def entry(tool, args=None, call_id=None):
    return {"type": "function", "function": {"name": tool, "arguments": args or {}}} | (
        {"id": call_id} if call_id else {}
    )


def tool_calls(*entries, **message):
    return {"message": {"type": "tool-calls", "toolCallList": list(entries), **message}}


def phone_call(number, call_id="call-1"):
    return {"call": {"id": call_id}, "customer": {"number": number}}


def vapi_results(seen):
    """How a dispatcher in Vapi's dialect answers."""
    calls = seen.json["message"].get("toolCallList", ())
    return {"results": [{"toolCallId": each["id"], "result": f"ran {each['function']['name']}"} for each in calls]}


@dataclass
class Got:
    status: int
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def text(self):
        return self.body.decode()

    @property
    def results(self):
        return self.json["results"]


def send(deps, url, body="", method="POST", headers=None, **event):
    parts = urlsplit(url)
    event = {
        "rawPath": parts.path,
        "rawQueryString": parts.query,
        "headers": headers or {},
        "requestContext": {"http": {"method": method}},
        "body": body if isinstance(body, str) else json.dumps(body),
    } | event
    reply = dryline_dispatch.handle(event, deps)
    return Got(reply["statusCode"], reply["headers"], b64decode(reply["body"]))


def hook(deps, path, body="", method="POST", **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return send(deps, f"/hooks/acme/{path}", body, method, {"x-vapi-secret": SECRET} | headers)


def another_process(deps):
    """The same store, and none of the same memory."""
    return replace(deps, records=Records(deps.records.table, deps.records.blobs))


def ledger_of(deps, trial_id):
    return another_process(deps).trials.journal(trial_id).entries


@dataclass(frozen=True)
class Client:
    """Drives one trial."""

    deps: object
    id: str
    url: str

    @classmethod
    def open(cls, deps, team, mode="chat", **case):
        trial, token = open_client_trial(deps, team, case_of(**case), mode, None)
        return cls(deps, trial.id, f"/t/{token}")

    def call(self, tool, /, **args):
        return send(self.deps, f"{self.url}/tools/{tool}", args)

    def vapi(self, *entries, **message):
        return send(self.deps, f"{self.url}/vapi", tool_calls(*entries, **message))

    def elsewhere(self):
        return replace(self, deps=another_process(self.deps))

    def seal(self, **options):
        return seal(self.deps, self.deps.trials.journal(self.id), **options)

    @property
    def ledger(self):
        return ledger_of(self.deps, self.id)

    @property
    def sources(self):
        return [each.source for each in self.ledger]


class Watched:
    """A table or blob store that counts its requests, and loses them as `faults` says, one for each request.

    "before" never reaches the store, and "after" does but its reply is lost.
    """

    def __init__(self, store):
        self._store = store
        self.requests = 0
        self.faults = []
        self.down = False

    def __getattr__(self, operation):
        def request(*args, **options):
            self.requests += 1
            fault = self.faults.pop(0) if self.faults else None
            if self.down or fault == "before":
                raise Outage("the store cannot be reached")
            result = getattr(self._store, operation)(*args, **options)
            if fault == "after":
                raise Outage("the store cannot be reached")
            return result

        return request


def watched(deps):
    return replace(deps, records=Records(Watched(deps.records.table), Watched(deps.records.blobs)))


def pass_time(deps, seconds):
    clock = deps.clock
    deps.clock = lambda: clock() + seconds
