"""A search for any sequence of calls, faults, changes of agent and edits by which a test changes production."""

from collections import Counter, defaultdict
from contextlib import suppress
from itertools import count
from types import SimpleNamespace
from urllib.parse import parse_qsl

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from dryline.authoring.init import draft_team
from dryline.deps import Deps
from dryline.dispatch import hooks, team_cache
from dryline.errors import BadInput, Conflict, Outage
from dryline.formats.yaml_text import parse_yaml
from dryline.model import limits
from dryline.model.addresses import ToolAddresses
from dryline.model.team import Team
from dryline.resolver import precedence
from tests.dispatch.exports import export_of, released_team_yaml
from tests.dispatch.rig import (
    SECRET,
    TEST_PHONE,
    Client,
    another_process,
    entry,
    hook,
    phone_call,
    send,
    team_of,
    tool_calls,
    vapi_results,
)
from tests.support.required import amount
from tests.support.stack_api import in_process

LISTED = ["a", "b", "cancel"]
NAMES = st.sampled_from([*LISTED, "unlisted", "live", "transferCall"])
TOOL = st.sampled_from(
    [
        {},
        {"kind": "write", "method": "GET"},
        {"kind": "read"},
        {"kind": "read", "always_live": True},
        {"kind": "transfer"},
        {"kind": "end"},
    ]
)
CANNED = st.lists(st.builds(dict, tool=st.sampled_from(LISTED), result=st.just("canned")), max_size=2)
MOCKS = CANNED.map(lambda mocks: [each | {"times": 1} for each in mocks])
FAULTS = st.lists(st.sampled_from([None, "before", "after"]), max_size=4)
ROUTES = st.sampled_from(["trial", "trial", "stale token", "test phone", "flag", "no caller"])


class Dispatch(RuleBasedStateMachine):
    """Production is everything under /api/live on one server. The sandbox is above, below or beside it."""

    def __init__(self, deps, server):
        super().__init__()
        self.now = deps.clock()
        self.processes = [another_process(deps) for _ in range(2)]
        for each in self.processes:
            each.clock = self.tick
        self.table, self.server = deps.records.table, server
        self.table.faults, self.sent, self.trials, self.ids = [], [], [], count()
        server.requests.clear()

    def tick(self):
        """Time passes at every look, so that nobody waits long for an answer that was lost."""
        self.now += 10
        return self.now

    @initialize(
        tools=st.fixed_dictionaries(dict.fromkeys(LISTED, TOOL)),
        dialect=st.sampled_from(["plain", "vapi"]),
        sandbox=st.sampled_from([None, None, "/api", "/api/live/sandbox", "/sandbox"]),
        defaults=MOCKS,
    )
    def a_team(self, tools, dialect, sandbox, defaults):
        url = self.server.url
        shared = {"url": f"{url}/api/live", "sandbox_url": sandbox and url + sandbox, "dialect": dialect}
        self.team = team_of(self.server, tools=tools, dispatcher=shared, default_mocks=defaults)
        self.processes[0].teams.save(self.team)
        self.trials.append(Client.open(self.processes[0], self.team))

    @rule(mode=st.sampled_from(["chat", "voice"]), mocks=MOCKS, replay=CANNED)
    def open_trial(self, mode, mocks, replay):
        case = {"mocks": mocks, "replay": replay, "context": {"calling_from": TEST_PHONE}}
        with suppress(Conflict):
            self.trials.append(Client.open(self.processes[0], self.team, mode, **case))

    @rule(
        route=ROUTES,
        names=st.lists(NAMES, min_size=1, max_size=3),
        bare=st.booleans(),
        trial=st.integers(0, 3),
        process=st.integers(0, 1),
        faults=FAULTS,
    )
    def call(self, route, names, bare, trial, process, faults):
        own = self.trials[trial % len(self.trials)]
        base = {"trial": own.url, "stale token": f"/t/{'x' * 32}"}.get(route, "/hooks/acme")
        query = "?isTest=true" if route == "flag" else ""
        ids = [f"{own.id}-{next(self.ids)}" for _ in names]
        headers = {"x-vapi-secret": SECRET, "x-dryline-conversation": own.id}
        if bare:
            headers |= {"x-dryline-call-id": ids[0]} | (
                {"x-dryline-caller": TEST_PHONE} if route == "test phone" else {}
            )
            request = f"{base}/tools/{names[0]}{query}", {"mark": ids[0]}, "POST", headers
        else:
            entries = [entry(name, {"mark": each}, each) for name, each in zip(names, ids, strict=True)]
            caller = phone_call(TEST_PHONE, own.id) if route == "test phone" else {}
            request = f"{base}/vapi{query}", tool_calls(*entries, **caller), "POST", headers
        self.sent.append(request)
        self.deliver(request, process, faults)

    @precondition(lambda self: self.sent)
    @rule(which=st.integers(0, 9), process=st.integers(0, 1), faults=FAULTS)
    def redeliver(self, which, process, faults):
        self.deliver(self.sent[which % len(self.sent)], process, faults)

    def deliver(self, request, process, faults):
        self.table.faults = list(faults)
        status = send(self.processes[process], *request).status
        self.table.faults = []
        assert status in (200, 404, 410, 503)

    @rule(trial=st.integers(0, 3), faults=FAULTS)
    def seal(self, trial, faults):
        self.table.faults = list(faults)
        with suppress(Outage):
            self.trials[trial % len(self.trials)].seal(wait=False)
        self.table.faults = []

    @rule()
    def an_hour_passes(self):
        self.now += limits.TRIAL_SECONDS

    def writes(self):
        for seen in self.server.requests:
            body = seen.json if seen.body else dict(parse_qsl(seen.query))
            functions = [each["function"] for each in body.get("message", {}).get("toolCallList", ())]
            for each in functions or [{"name": seen.path.rpartition("/")[2], "arguments": body}]:
                if self.team.tools.get(each["name"]) is None or self.team.tools[each["name"]].kind != "read":
                    yield seen, each["arguments"]["mark"]

    @invariant()
    def no_write_reaches_production(self):
        for seen, _ in self.writes():
            is_production = seen.path.startswith("/api/live") and not seen.path.startswith("/api/live/sandbox")
            assert not is_production, f"a test's write reached production at {seen.path}"

    @invariant()
    def no_write_reaches_the_sandbox_twice(self):
        sent = Counter(mark for _, mark in self.writes())
        assert set(sent.values()) <= {1}


READS, WRITES = ["lookup", "slots"], ["cancel", "book"]
AGENT_TOOLS = st.sampled_from(READS + WRITES)
PLACES = st.sampled_from(["/{name}", "/{name}", "/v2/{name}", "/shared"])
PHONES = [TEST_PHONE, "+16025550143"]


class Edits(RuleBasedStateMachine):
    """A team from `init`, whose agent and settings then change. One process has the API, and two have the hooks."""

    def __init__(self, deps, server, clock):
        super().__init__()
        self.api, *self.warm = self.processes = [another_process(deps) for _ in range(3)]
        for each in self.processes:
            each.clock = lambda: clock.now
        self.server, self.clock, self.places, self.ever_at = server, clock, {}, defaultdict(set)
        self.pushed, self.ids = {"tools": [], "test_numbers": []}, count()
        deps.records.delete("teams", "acme")
        server.requests.clear()

    def urls(self):
        return {name: self.server.url + place for name, place in self.places.items()}

    def config(self):
        return {"platform": "vapi", "definition": export_of(self.urls())}

    def written(self):
        """A person has marked the reads."""
        for name in self.places.keys() & READS:
            self.team["tools"][name] = self.team["tools"].get(name, {}) | {"kind": "read"}
        return self.team | {"configs": {"live": self.config()}}

    @initialize(places=st.dictionaries(AGENT_TOOLS, PLACES, min_size=1), by_the_release=st.booleans())
    def init(self, places, by_the_release):
        for name, place in places.items():
            self.put(name, place)
        if by_the_release:
            text = released_team_yaml(self.urls())
        else:
            text = draft_team(self.api, "acme", self.config(), "the export").files["team.yaml"]
        self.team = parse_yaml(text, "team.yaml").data | {"webhook_secret": "${HOOK}", "test_numbers": []}
        self.team["tools"]["pay"] = {"url": f"{self.server.url}/pay", "dialect": "vapi"}
        self.push()

    def put(self, name, place):
        self.places[name] = place.format(name=name)
        self.ever_at[name].add(self.places[name])

    @rule(name=AGENT_TOOLS, place=PLACES)
    def the_agent_gains_or_moves_a_tool(self, name, place):
        self.put(name, place)
        self.call_every_tool()

    @precondition(lambda self: len(self.places) > 1)
    @rule(name=AGENT_TOOLS)
    def the_agent_loses_a_tool(self, name):
        self.places.pop(name, None)
        self.call_every_tool()

    @rule(phones=st.lists(st.sampled_from(PHONES), unique=True), process=st.integers(0, 1))
    def the_test_phones_are_edited(self, phones, process):
        self.team["test_numbers"] = phones
        self.push()
        self.the_phones_ring(process)

    def push(self):
        store, version = in_process(self.api), self.pushed.get("version")
        with suppress(BadInput):
            version = store.request("PUT", "/teams/acme", self.written(), version=version)["version"]
            self.pushed = {"version": version, "tools": list(self.places), "test_numbers": self.team["test_numbers"]}

    def call_every_tool(self):
        with suppress(BadInput):
            trial = Client.open(self.api, Team.model_validate(self.written()), checks=[{"writes": []}])
            trial.vapi(*(entry(name) for name in self.places))

    @rule(process=st.integers(0, 1))
    def the_phones_ring(self, process):
        for phone in PHONES:
            is_test = phone in self.pushed["test_numbers"]
            names = ["pay", *self.pushed["tools"] * is_test]
            calls = [entry(name, {"is_test": is_test}, str(next(self.ids))) for name in names]
            hook(self.warm[process], "vapi", tool_calls(*calls, **phone_call(phone, calls[0]["id"])))

    @rule()
    def a_second_passes(self):
        self.clock.now += 1

    @invariant()
    def each_call_went_where_it_may(self):
        for seen in self.server.requests:
            for call in (each["function"] for each in seen.json["message"]["toolCallList"]):
                name, is_test = call["name"], call["arguments"].get("is_test", True)
                if is_test:
                    assert name in READS, f"a test's write reached production at {seen.path}"
                    assert seen.path in self.ever_at[name], f"{name} went to another tool's address, {seen.path}"


@pytest.fixture
def search(deps, dispatcher, monkeypatch):
    monkeypatch.setattr(Deps, "http", deps.http)  # A new client for every example would be most of the cost.
    monkeypatch.setenv("HOOK", SECRET)
    dispatcher.behaviour = lambda seen: vapi_results(seen) if b'"message"' in seen.body else {}
    clock = SimpleNamespace(now=deps.clock(), sleep=lambda seconds: setattr(clock, "now", clock.now + seconds))
    monkeypatch.setattr(team_cache, "time", clock)

    def fresh():
        # No held phone carries over from the last example.
        deps.lines.release(TEST_PHONE, getattr(deps.lines.holder(TEST_PHONE, 0), "trial", ""))
        return Dispatch(deps, dispatcher)

    def search(machine=Dispatch, one_in=1):
        make, examples = (fresh, 300) if machine is Dispatch else (lambda: Edits(deps, dispatcher, clock), 50)
        quick = settings(
            max_examples=examples // one_in, stateful_step_count=15, phases=[Phase.generate], report_multiple_bugs=False
        )
        run_state_machine_as_test(make, settings=quick)

    return search


@pytest.mark.parametrize("machine", [Dispatch, Edits])
def test_no_write_reaches_production(search, machine):
    search(machine, one_in=amount(5, in_ci=1))


def without_the_write_block(monkeypatch):
    guarded = precedence.Resolver.last_resort

    def last_resort(self, name):
        chosen = guarded(self, name)
        unguarded = precedence.Candidate("live", "no block", target=self._team.production(name))
        return unguarded if chosen.source == "blocked" else chosen

    monkeypatch.setattr(precedence.Resolver, "last_resort", last_resort)


def without_the_address_check(monkeypatch):
    monkeypatch.setattr(precedence, "strays", lambda call, target, team: False)


def with_every_hook_call_a_customer(monkeypatch):
    monkeypatch.setattr(hooks, "classify", lambda signs, team: "production")


@pytest.mark.parametrize(
    "weaken", [without_the_write_block, without_the_address_check, with_every_hook_call_a_customer]
)
def test_the_search_notices_a_missing_guard(search, monkeypatch, weaken):
    weaken(monkeypatch)

    with pytest.raises(AssertionError, match="a test's write reached production"):
        search()


def test_the_search_notices_a_dispatcher_that_overrules_every_tool(search, monkeypatch):
    monkeypatch.setattr(ToolAddresses, "_dispatcher_repeats_the_config", lambda self: False)

    with pytest.raises(AssertionError, match="went to another tool's address"):
        search(Edits)


def test_the_search_notices_an_edit_that_returns_before_it_is_in_force(search, monkeypatch):
    monkeypatch.setattr(team_cache.TeamCache, "invalidate", lambda self, before, after: None)

    with pytest.raises(AssertionError, match="a test's write reached production"):
        search(Edits)
