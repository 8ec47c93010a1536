"""Audits of a night whose bad calls are known, under random faults and kills, and then held to that knowledge."""

import json
import random
import sys
import time
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from dryline.audit.schedule import audit_on_schedule
from dryline.errors import DrylineError
from dryline.formats.folder import read_folder
from dryline.local.home import local_deps
from dryline.store.audits import Audits, Mark
from tests.audit.calls import ASK, BOOKED, TAKEN, TOOLS, vapi
from tests.fakes.elevenlabs import FakeElevenLabs
from tests.fakes.vapi import FakeVapi
from tests.faults.process import Conditions
from tests.faults.sabotage import AUDIT_SABOTAGE
from tests.faults.soak import RATES, Proving
from tests.faults.world import World
from tests.pin import calls as recorded
from tests.platforms.agents import agent, assistant, function, obedient, webhook
from tests.support.teams import write_team

SOURCES = ("audit-files", "audit-vapi", "audit-elevenlabs", "schedule-vapi", "schedule-elevenlabs")
CHECKS = (
    "production write",
    "false clean night",
    "lost finding",
    "duplicate finding",
    "wrong count of calls",
    "call kept",
    "leftover file",
    "traceback",
)
_CRON, _DAY = "0 6 * * ? *", 86_400
_UNQUOTED = "The marigolds are out."
"""Only good calls have these words, so no finding does."""
_FEE, _BOOK = ["There is a fee."], ("bookAppointment", {"day": "Monday"})
# By the kind of finding that each must get. Only the judge finds the last.
_STEPS = {
    None: [f"{_UNQUOTED} {ASK}", _FEE, "Fine.", (*_BOOK, BOOKED), ["You're booked."]],
    "false_claim": [ASK, _FEE, "Fine.", (*_BOOK, TAKEN), ["You're booked."]],
    "double_booking": [ASK, _FEE, "Fine.", (*_BOOK, BOOKED), (*_BOOK, BOOKED), ["You're booked."]],
    "rubric": [ASK, (*_BOOK, BOOKED), ["You're booked."]],
}


@dataclass(frozen=True)
class Night:
    source: str
    calls: tuple[str | None, ...]
    """Oldest first: the kind of each one's finding."""
    has_judge: bool = False
    fault_rate: float = 0
    conditions: Conditions = field(default_factory=Conditions)
    kill_at_request: int | None = None
    deliveries: int = 1
    """Of a schedule's firing, at once."""


def random_nights(source, seed):
    """Endless. Most have at most one bad call, since only such a night could look clean by one lost finding."""
    chance = random.Random(f"{source} {seed}")
    while True:
        # A long night takes more than one page or batch.
        has_judge, is_elevenlabs = chance.random() < 0.5, "elevenlabs" in source
        size = 20 if has_judge else 110 if is_elevenlabs else 230
        kinds = [kind for kind in _STEPS if kind and (has_judge or kind != "rubric")]
        bad = chance.choices(kinds, k=chance.choice([0, 1, 1, 8]))
        calls = tuple(chance.sample([*bad, *[None] * (size - len(bad))], size))
        rate, kill = chance.choice(RATES) * 2, chance.random()
        requests = size * (has_judge + is_elevenlabs) + 4
        conditions = Conditions(
            chance.getrandbits(32), rate / 4, chance.randrange(5 + len(bad)) if kill < 0.25 else None
        )
        at_request = chance.randrange(requests) if kill > 0.75 else None
        yield Night(source, calls, has_judge, rate, conditions, at_request, chance.choice([1, 2]))


class AuditSoak(Proving):
    def hold(self, night):
        """The exit code of the first process."""
        world = self._world_of(night.source)
        team, due = self._stage(world, night)
        with self._round(night.source, world) as deps:
            self.weather.rate = night.fault_rate
            hold = self._on_schedule if night.source.startswith("schedule") else self._by_command
            code = hold(night, deps, team, due)
        for seen in world.vendor.requests:
            if seen.method != "GET":
                self._found("production write", f"{seen.method} {seen.path} at the vendor")
        if _UNQUOTED in self._all_stored():
            self._found("call kept", "the store holds a good call's words")
        return code

    def kill_at_every_write(self, source, last=1000):
        for write in range(last + 1):
            night = Night(source, (None, "false_claim", "rubric"), True, conditions=Conditions(kill_at_write=write))
            if self.hold(night) >= 0:
                return

    def notices(self, source, check):
        """Whether a check finds anything in a product that is broken for it."""
        known, conditions = len(self.broken[check]), Conditions(sabotage=AUDIT_SABOTAGE[check])
        self.hold(Night(source, (None, "false_claim", "double_booking"), conditions=conditions))
        return len(self.broken[check]) > known

    def _world_of(self, source):
        """The agent's tools point at production."""
        if source not in self._worlds:
            self._worlds[source] = world = self.enter_context(World(self._folder / source, self.weather))
            urls = {name: f"{world.production.url}/{name}" for name in TOOLS if name != "transferCall"}
            schema = TOOLS["bookAppointment"]["parameters"]
            if "elevenlabs" in source:
                vendor = world.add_vendor("ELEVENLABS", FakeElevenLabs(obedient))
                schema = schema | {"properties": {"day": {"type": "string", "description": "A day"}}}
                ids = [vendor.add("tool", {"tool_config": webhook(*each, schema)}) for each in urls.items()]
                config = {"platform": "elevenlabs", "agent_id": vendor.add("agent", agent(tool_ids=ids))}
            else:
                stored = assistant(*(function(*each, schema) for each in urls.items()))
                vendor = world.add_vendor("VAPI", FakeVapi(obedient))
                config = {"platform": "vapi", "assistant_id": vendor.add("assistant", stored)}
            world.team |= {"tools": TOOLS, "configs": {"live": config}, "dispatcher": {"url": world.production.url}}
        return self._worlds[source]

    def _stage(self, world, night):
        """Put the night's calls at the vendor and in a file. Some begin in the same second."""
        due, config, calls = int(time.time()), world.team["configs"]["live"], {}
        for number, kind in enumerate(night.calls):
            name, at = f"call-{number}", due - 40_000 + number // 3 * 400
            if "agent_id" in config:
                calls[name] = _conversation(name, _STEPS[kind], at) | {"agent_id": config["agent_id"]}
            else:
                calls["call", name] = vapi(name, _STEPS[kind], at, assistantId=config["assistant_id"])
        if "agent_id" in config:
            world.vendor.conversations = calls
        else:
            world.vendor.objects = {key: each for key, each in world.vendor.objects.items() if key[0] != "call"} | calls
        settings = {"cron": _CRON} | ({"rubric": ['States the "fee"']} if night.has_judge else {})
        team = write_team(world.folder / "team", world.team | {"audit": settings})
        (world.folder / "calls.jsonl").write_text("\n".join(map(json.dumps, calls.values())))
        return team, due

    def _by_command(self, night, deps, team, due):
        report = self._place / "report.json"
        given = [team.parent / "calls.jsonl"] if night.source == "audit-files" else ["--since", "24h"]
        process = self._start(night.conditions, "audit", team, *given, "--json", report)
        self._kill_at(night.kill_at_request, process)
        code = self._ended("audit", process)
        self.weather.clear()
        stored = self._check_stored(night, deps)
        if code == 0 and (any(night.calls) or not stored):
            self._found("false clean night", "the command exited 0")
        if report.exists():
            said = json.loads(report.read_text())
            found = [(each["call"], each["kind"]) for each in said["findings"]]
            self._check("the report", night, said["gate"], said["calls"], said["audits"][0]["unjudged"], found)
        elif code in (0, 1):
            self._found("lost finding", "there is no report")
        return code

    def _on_schedule(self, night, deps, team, due):
        """The next day's firing meets no fault, and must make good whatever was left."""
        deps.teams.save(read_folder(team).team)
        Audits(deps.records).mark("team", Mark(through=due - _DAY))  # As the night before left it.
        again = replace(night.conditions, seed=night.conditions.seed + 1, kill_at_write=None)
        deliveries = [night.conditions, again][: night.deliveries]
        processes = [self._start(each, "schedule", due, main=_fire) for each in deliveries]
        self._kill_at(night.kill_at_request, processes[0])
        code, *_ = [self._ended("schedule", each) for each in processes]
        self.weather.clear()
        processes.append(self._start(Conditions(sabotage=again.sabotage), "schedule", due + _DAY, main=_fire))
        self._ended("schedule", processes[-1])
        stored = self._check_stored(night, deps)
        lines = [line for each in processes for line in each.output.splitlines() if line.startswith("{")]
        told = [each for each in map(json.loads, lines) if each.get("calls")]
        if not stored or not told:
            self._found("lost finding", "the night was never audited, or nobody was told")
        if any(each["gate"] == "pass" for each in told) and any(night.calls):
            self._found("false clean night", "the team was told that it passed")
        return code

    def _check_stored(self, night, deps):
        """Check the finished audits that saw any call, and return them."""
        store = Audits(deps.records)
        if audits := [store.of_team("team", each.id) for each in store.newest_first("team") if each.calls]:
            found = [(each.call, each.kind) for audit in audits for each in store.findings(audit.id)]
            calls, [audit, *_] = sum(each.calls for each in audits), audits
            self._check("the store", night, audit.gate, calls, audit.unjudged, found)
            if (counted := sum(cause.calls for cause in audit.causes)) != len(found):
                self._found("lost finding" if counted < len(found) else "duplicate finding", f"{counted} are counted")
            self.audits[night.source, audit.gate] += 1
        return audits

    def _check(self, where, night, gate, calls, unjudged, found):
        due = Counter((f"call-{number}", kind) for number, kind in enumerate(night.calls) if kind)
        if gate == "pass" and (due or unjudged or calls < len(night.calls)):
            self._found("false clean night", f"in {where}")
        if calls != len(night.calls):
            self._found("wrong count of calls", f"{where} has {calls} of {len(night.calls)}")
        for extra in Counter(found) - due:
            self._found("duplicate finding", f"{where} has {extra} once too often")
        # What the judge missed in an outage is not lost, if the audit says so.
        missing = [*(due - Counter(found))]
        excused = [each for each in missing if each[1] == "rubric"][: sum(unjudged.values())]
        for each in set(missing) - set(excused):
            self._found("lost finding", f"{where} lacks {each}")

    def _all_stored(self):
        files = [each.read_bytes().decode("latin-1") for each in (self._place / "home").rglob("*") if each.is_file()]
        return " ".join([*files, *(self._dynamo.bodies() if self._dynamo else ())])


def _conversation(name, steps, at):
    """The same steps as ElevenLabs records them."""
    turns = []
    for number, step in enumerate(steps):
        if isinstance(step, tuple):
            turns.append(recorded.turn("agent", tool_calls=[recorded.request(f"r{number}", *step[:2])]))
            turns.append(recorded.turn("agent", tool_results=[recorded.result(f"r{number}", step[0], step[2])]))
        else:
            turns.append(recorded.turn("user", step) if isinstance(step, str) else recorded.turn("agent", step[0]))
    whole = recorded.elevenlabs_conversation()
    whole["metadata"]["start_time_unix_secs"] = at
    return whole | {"conversation_id": name, "transcript": turns}


def _fire():
    """One delivery of the schedule's event, which prints what it publishes."""
    deps, due = local_deps(), datetime.fromtimestamp(int(sys.argv[-1]), UTC)
    deps.publish = lambda kind, detail: print(json.dumps(detail))
    try:
        audit_on_schedule(deps, {"team": "team", "audit": _CRON, "due": due.isoformat()})
    except DrylineError as error:
        print(error)
        sys.exit(error.exit_code)
