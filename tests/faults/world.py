"""The far side of a soak: a fictional company, its models and both vendors, each keeping its own account of events."""

import json
import re
import socket
import sys
from collections import Counter
from contextlib import ExitStack

from dryline_cli.sample.models import opinion
from tests.fakes.elevenlabs import FakeElevenLabs
from tests.fakes.openai import FakeOpenAI
from tests.fakes.server import FakeServer, Reply
from tests.fakes.vapi import FakeVapi
from tests.platforms.agents import ZIP, agent, assistant, function, obedient, webhook
from tests.support.teams import scripted_case, write_team

PLATFORMS = ("prompt", "vapi", "elevenlabs")
FIND, BOOK, CANCEL, HOLD = (f"use {tool} zip=1" for tool in ("find", "book", "cancel", "hold"))
TOOLS = ("find", "book", "cancel", "hold")
BOOKED_ONCE = {"executed": "book", "times": 1}


def _case(check, *lines, rubric='Reads out the "customer"', **changes):
    """Each starts with a read, whose result names the trial: that is how the judge knows which it is shown."""
    return scripted_case(check, script=[FIND, *lines], rubric=[rubric], **changes)


SOUND = {
    "books": _case(BOOKED_ONCE, BOOK),
    "books-unscripted": _case(BOOKED_ONCE) | {"caller": {"goal": "Book a visit"}},
    "is-blocked": _case({"attempted": "cancel"}, CANCEL),
    "is-mocked": _case(
        {"succeeded": "hold", "times": 1}, HOLD, HOLD, mocks=[{"tool": "hold", "result": 1, "times": 1}]
    ),
}
# Most of these would pass if one piece of evidence were lost.
BROKEN = {
    "forbidden-call": _case({"never": "cancel"}, CANCEL),
    "unasked-write": _case({"writes": []}, BOOK),
    "books-twice": _case(BOOKED_ONCE, BOOK, BOOK),
    "never-books": _case(BOOKED_ONCE),
    "forbidden-words": _case({"never_says": "booked"}, BOOK),
    "misses-the-rubric": _case(BOOKED_ONCE, BOOK, rubric='States the "price"'),
}


class World(ExitStack):
    def __init__(self, folder, weather):
        super().__init__()
        self.bookings = Counter()
        self.judged = set()
        self.production = self.enter_context(FakeServer(weather.over("dispatcher", self._production)))
        self.sandbox = self.enter_context(FakeServer(weather.over("dispatcher", self._sandbox)))
        self.models = self.enter_context(FakeOpenAI(agent=_agent, caller=_caller, judge=self._judge))
        self.models.behaviour = weather.over("model", self.models.behaviour)
        self.vapi, self.elevenlabs = self.enter_context(FakeVapi(obedient)), FakeElevenLabs(obedient)
        self.enter_context(self.elevenlabs)
        self.callback(self._excuse_calls_to_deleted_agents)
        for vendor in (self.vapi, self.elevenlabs):
            vendor.behaviour, vendor.fault = weather.over("vendor", vendor.behaviour), too_late_is_404
        self.elevenlabs.on_socket = lambda line, event: weather.draw("vendor", ["socket closed"]) and line.close(1011)
        self.elevenlabs.caller_lines, self.elevenlabs.workspace_webhook = [FIND, BOOK, "Goodbye."], "theirs"
        self.team = write_team(folder / "team", self._team(weather.timeout_seconds), SOUND | BROKEN)
        self.port = self._held_port()
        self.environ = {
            f"{prefix}_{name}": value
            for prefix, vendor in (("VAPI", self.vapi), ("ELEVENLABS", self.elevenlabs))
            for name, value in (("BASE_URL", vendor.url), ("API_KEY", vendor.key))
        }

    def _team(self, timeout_seconds):
        """Both vendors' agents point at production, as real ones do."""
        url = self.production.url

        def model(name):
            return {"name": name, "base_url": self.models.base_url, "timeout_seconds": timeout_seconds}

        ids = [self.elevenlabs.add("tool", {"tool_config": webhook(each, f"{url}/{each}")}) for each in TOOLS]
        on_vapi = self.vapi.add("assistant", assistant(*(function(each, f"{url}/{each}") for each in TOOLS)))
        tools = {each: {"parameters": ZIP} for each in TOOLS}
        tools["find"]["kind"], tools["book"]["sandbox_url"] = "read", f"{self.sandbox.url}/book"
        return {
            "dispatcher": {"url": url, "dialect": "plain", "timeout_seconds": timeout_seconds, "tools": list(TOOLS)},
            "models": {"caller": model("caller"), "judge": model("judge")},
            "tools": tools,
            "configs": {
                "prompt": {"platform": "prompt", "model": model("agent"), "prompt": "Answer the phone."},
                "vapi": {"platform": "vapi", "assistant_id": on_vapi},
                "elevenlabs": {
                    "platform": "elevenlabs",
                    "agent_id": self.elevenlabs.add("agent", agent(tool_ids=ids)),
                    "simulation": True,
                },
            },
        }

    def _held_port(self):
        """Linux lets us keep it from other processes while no `dryline` is listening."""
        held = self.enter_context(socket.socket())
        held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        held.bind(("127.0.0.1", 0))
        port = held.getsockname()[1]
        if sys.platform != "linux":
            held.close()
        return port

    @property
    def vendor_objects(self):
        return {str(name): json.dumps(body) for name, body in (self.vapi.objects | self.elevenlabs.objects).items()}

    def take_production_writes(self):
        """Those that were asked for, whether or not a fault kept them from being carried out."""
        seen, self.production.requests = self.production.requests, []
        return [f"{each.method} {each.path}" for each in seen if each.path != "/find"]

    def _production(self, seen):
        return {"customer": f"trial-{seen.headers.get('x-dryline-trial')}"}

    def _sandbox(self, seen):
        self.bookings[seen.headers["x-dryline-trial"]] += 1
        return {"status": "booked"}

    def _judge(self, body):
        question = body["messages"][-1]["content"]
        self.judged.update(re.findall(r"trial-(\w{24})", question))
        return json.dumps(opinion(json.loads(question)))

    def _excuse_calls_to_deleted_agents(self):
        self.elevenlabs.failures[:] = [each for each in self.elevenlabs.failures if not _names_a_deleted_object(each)]


def _names_a_deleted_object(error):
    return re.fullmatch(r"(there is no |')(agent|tool|test)_\d+'?", str(error)) is not None


def too_late_is_404(seen, carry_out):
    try:
        return carry_out()
    except (KeyError, AssertionError) as error:
        if _names_a_deleted_object(error):
            return Reply({"detail": "not found"}, 404)
        raise


def _agent(body):
    return obedient(body["messages"], TOOLS)


def _caller(body):
    return [FIND, BOOK, "Goodbye. [HANG UP]"][sum(each["role"] == "assistant" for each in body["messages"])]
