"""A voice run that a test takes through its steps, against the fake vendors."""

import time
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count

import dryline_dispatch
import dryline_generate
import dryline_ingest
import dryline_launch
from dryline.formats.folder import read_folder
from dryline.local.host import hosting, trial_routes
from dryline.model.run import RunRequest
from dryline.platforms.scratch import ScratchRegistry
from dryline.runs.start import plan_run
from dryline.runs.teardown import tear_down
from tests.fakes import hamming
from tests.platforms import agents
from tests.support.teams import scripted_case, write_team

LINE, CALLER = "+16025550150", "+16025550151"
LANES = [(platform, caller) for platform in ("vapi", "elevenlabs") for caller in ("own", "hamming")]
BOOKING = ["use find zip=1", "use book zip=1"]
_BOOKED = {"is_booked": {"type": "boolean", "description": "Whether a visit was booked."}}


def until(holds, seconds=30):
    give_up_at = time.monotonic() + seconds
    while not holds():
        assert time.monotonic() < give_up_at, "it never happened"
        time.sleep(0.005)


@dataclass
class Vendors:
    network: object
    vapi: object
    elevenlabs: object
    hamming: object

    @property
    def _by_prefix(self):
        return {"VAPI": self.vapi, "ELEVENLABS": self.elevenlabs, "HAMMING": self.hamming}.items()

    @property
    def urls(self):
        return {f"{prefix}_BASE_URL": fake.url for prefix, fake in self._by_prefix}

    @property
    def keys(self):
        return {f"{prefix}_API_KEY": fake.key for prefix, fake in self._by_prefix}

    def install(self, platform, caller, tools, prompt="Answer the phone."):
        """A live agent with these tools' schemas, on a test line. Returns the team's settings for it."""
        self.vapi.add_number(CALLER)
        if platform == "vapi":
            plan = {"structuredDataPlan": {"enabled": True, "schema": {"type": "object", "properties": _BOOKED}}}
            functions = [agents.function(name, parameters=schema) for name, schema in tools.items()]
            live = agents.assistant(*functions, prompt=prompt, firstMessage="Hello.", analysisPlan=plan)
            self.live = self.vapi.add("assistant", live)
            self.line = self.vapi.add_number(LINE, assistantId=self.live)
            config = {"platform": "vapi", "assistant_id": self.live}
        else:
            webhooks = [agents.webhook(name, "", schema) for name, schema in tools.items()]
            ids = [self.elevenlabs.add("tool", {"tool_config": each}) for each in webhooks]
            live = agents.agent(text=prompt, top={"platform_settings": {"data_collection": _BOOKED}}, tool_ids=ids)
            self.live = self.elevenlabs.add("agent", live)
            self.line = self.elevenlabs.add_number(LINE, self.live)
            config = {"platform": "elevenlabs", "agent_id": self.live}
        self.agent_vendor, self._at_first = getattr(self, platform), self._state()
        voice = {"call_from": CALLER} if caller == "own" else {"hamming_agent_id": hamming.AGENT}
        return {"configs": {"live": config}, "default_config": "live", "test_lines": [{"number": LINE}], "voice": voice}

    def _state(self):
        """The caller's own call stays: it holds the recording, and no tool's result."""
        objects = list(self.vapi.objects.items())
        at_vapi = {key: dict(body) for key, body in objects if body.get("type") != "outboundPhoneCall"}
        return at_vapi, list(self.elevenlabs.objects), [each["agent_id"] for each in self.elevenlabs.numbers.values()]

    @property
    def answerer(self):
        if self.agent_vendor is self.elevenlabs:
            return self.elevenlabs.numbers[self.line]["agent_id"]
        line = self.vapi.objects["phone-number", self.line]
        return line.get("assistantId") or line["squadId"]

    def assert_as_found(self):
        assert self._state() == self._at_first
        assert self.elevenlabs.held() == []
        assert self.live not in self.network.answered_by


class Rig:
    def __init__(self, vendors, deps, dispatcher, folder):
        self.vendors, self.network, self.deps, self.skipped = vendors, vendors.network, deps, 0
        self._dispatcher, self._folder, self._numbers = dispatcher, folder, count()

    @contextmanager
    def serving(self):
        with hosting(self.deps, {"t": trial_routes, "hooks": dryline_dispatch.handle}) as self.url:
            yield self

    def install(self, platform="vapi", caller="own", post_call=None, **changes):
        self.team = self.vendors.install(platform, caller, {"find": agents.ZIP, "book": agents.ZIP})
        self.team["voice"] |= {"post_call": post_call} if post_call else {}
        self.team |= {"id": "acme", "dispatcher": {"url": f"{self._dispatcher.url}/tools"}}
        self.team |= {"tools": {"find": {"kind": "read"}}, "default_mocks": [{"tool": "book", "result": "Booked"}]}
        self.team |= changes
        return self

    def write(self, *checks, script=BOOKING, cases=1, **changes):
        self.vendors.hamming.cases["theirs"] = script
        case = scripted_case(*checks or [{"succeeded": "book"}], script=script, hamming_case_id="theirs") | changes
        named = {f"case-{n}": case for n in range(cases)}
        return write_team(self._folder / f"team-{next(self._numbers)}", self.team, named)

    def create(self, *checks, repeat=1, deps=None, **changes):
        deps, request = deps or self.deps, RunRequest(mode="voice", repeat=repeat)
        run, cases = plan_run(deps, read_folder(self.write(*checks, **changes)), request, public_url=self.url)
        deps.runs.create(run, cases)
        return run.id

    def look(self, run, deps=None):
        """One turn of the state machine's loop."""
        deps = deps or self.deps
        step = (dryline_ingest if deps.runs.get(run).planned else dryline_generate).handle({"run": run}, deps)
        for shard in step["shards"]:
            dryline_launch.handle({"run": run, "shard": shard}, deps)
        return step

    def await_calls(self, state="over"):
        until(lambda: self.network.calls and all(call.state in (state, "over") for call in self.network.calls))

    def first_outcome(self, run):
        """After one call and one look at it."""
        self.look(run)
        self.await_calls()
        dryline_ingest.handle({"run": run}, self.deps)
        return self.outcome(run)

    def outcome(self, run):
        return self.deps.trials.outcome(self.deps.runs.rows(run)[0].trial)

    def verdicts(self, run):
        return self.deps.trials.verdicts(self.deps.runs.rows(run)[0].trial, run)

    def finish(self, run):
        while not self.look(run)["done"]:
            until(lambda: all(call.state == "over" for call in self.network.calls))
        return tear_down(self.deps, run)

    def assert_nothing_left(self):
        self.vendors.assert_as_found()
        assert ScratchRegistry(self.deps.records).of() == []
        assert self.deps.lines.holder(LINE, self.deps.clock()) is None
