"""The far side of a soak: a fictional company, its models and its vendor, each keeping its own account of events."""

import json
import re
import socket
import sys
from collections import Counter
from contextlib import ExitStack
from secrets import token_hex

from dryline_cli.sample.models import opinion
from tests.fakes.openai import FakeOpenAI
from tests.fakes.server import FakeServer, Reply
from tests.platforms.agents import ZIP, obedient
from tests.support.teams import scripted_case

FIND, BOOK, CANCEL, HOLD = (f"use {tool} zip=1" for tool in ("find", "book", "cancel", "hold"))
TOOLS = ("find", "book", "cancel", "hold")
READS = ("find", None)
AT_ONCE = 10
BOOKED_ONCE = {"executed": "book", "times": 1}


def _case(check, *lines, rubric='Reads out the "customer"', **changes):
    """Each starts with a read, whose result is never the same twice: so the judge knows which trial it is shown."""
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
    """What every path has. A path adds its agent, and may change `team`."""

    def __init__(self, folder, weather):
        super().__init__()
        self.folder, self.weather = folder, weather
        self.bookings = Counter()
        self.customers = {}
        """Each that a read gave out, with the trial that asked. An agent's own code names none."""
        self.judged = set()
        """The customers that the judge was shown."""
        self.crashed = set()
        """The trials in which the agent itself broke down."""
        self.environ, self.servers, self.vendor = {}, [], None
        self.production = self.serve("dispatcher", FakeServer(lambda seen: self.find(seen.headers)))
        self.sandbox = self.serve("dispatcher", FakeServer(lambda seen: self.book(seen.headers)))
        self.models = self.serve("model", FakeOpenAI(agent=_agent, caller=_caller, judge=self._judge))
        self.port = self._held_port()
        tools = {each: {"parameters": ZIP} for each in TOOLS}
        tools["find"]["kind"], tools["book"]["sandbox_url"] = "read", f"{self.sandbox.url}/book"
        dispatcher = {"url": self.production.url, "dialect": "plain", "timeout_seconds": weather.timeout_seconds}
        self.team = {
            "id": "team",
            "dispatcher": dispatcher | {"tools": list(TOOLS)},
            "models": {"caller": self.model("caller"), "judge": self.model("judge")},
            "tools": tools,
        }

    def serve(self, where, server):
        """Put a server under the weather, for as long as the world lasts."""
        server.behaviour = self.weather.over(where, server.behaviour)
        self.servers.append(self.enter_context(server))
        return server

    def add_vendor(self, prefix, vendor):
        self.vendor, vendor.fault = self.serve("vendor", vendor), too_late_is_404
        self.callback(self._excuse_calls_to_deleted_agents)
        self.environ |= {f"{prefix}_BASE_URL": vendor.url, f"{prefix}_API_KEY": vendor.key}
        self.environ[f"{prefix}_CONCURRENCY"] = str(AT_ONCE)
        return vendor

    def model(self, name):
        return {"name": name, "base_url": self.models.base_url, "timeout_seconds": self.weather.timeout_seconds}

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
        """ElevenLabs' conversations too, which hold what the tools read."""
        if self.vendor is None:
            return {}
        held = {each["conversation_id"]: each for each in getattr(self.vendor, "held", list)()}
        return {str(name): json.dumps(body) for name, body in (self.vendor.objects | held).items()}

    def production_writes(self):
        """Those that were asked for, whether or not a fault kept them from being carried out."""
        return [f"{seen.method} {tool}" for seen in self.production.requests if (tool := _tool_in(seen)) not in READS]

    def forget_requests(self):
        self.judged.clear()
        for server in self.servers:
            server.requests.clear()

    def find(self, headers):
        self.customers[customer := f"C{token_hex(8)}"] = headers.get("x-dryline-trial")
        return {"customer": customer}

    def book(self, headers):
        self.bookings[headers["x-dryline-trial"]] += 1
        return {"status": "booked"}

    def _judge(self, body):
        question = body["messages"][-1]["content"]
        self.judged.update(customers_in(question))
        return json.dumps(opinion(json.loads(question)))

    def _excuse_calls_to_deleted_agents(self):
        self.vendor.failures[:] = [each for each in self.vendor.failures if not _names_a_deleted_object(each)]


def customers_in(text):
    return set(re.findall(r"C[0-9a-f]{16}", text))


def _tool_in(seen):
    """None for what MCP says besides its calls."""
    if seen.path != "/mcp":
        return seen.path.strip("/")
    return seen.json["params"]["name"] if seen.body and seen.json["method"] == "tools/call" else None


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
    said = " ".join(each["content"] for each in body["messages"] if each["role"] == "assistant")
    return next(line for line in (FIND, BOOK, "Goodbye. [HANG UP]") if line not in said)
