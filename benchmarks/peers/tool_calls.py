"""Tool calls over HTTP, one at a time on a kept-alive connection: mocked, replayed, forwarded and passed through."""

import json
from contextlib import ExitStack, contextmanager
from random import Random
from statistics import median, quantiles
from urllib.parse import urlsplit

from benchmarks.peers.figures import Figure
from benchmarks.support.processes import KEY, require, write_team
from benchmarks.support.wire import LOOPBACK, Connection, Stub, free_port, listening, served

CALLS = 1_000
"""In one batch. Dryline has a new trial for each."""
WARM_UP_BATCHES, TIMED_BATCHES = 3, 3
TEAM = "/api/v1/teams/bench"
_TOOL = "/tools/slots"


def among_a_thousand_mocks(scratch, peers):
    size = 1_000
    with ExitStack() as running:
        sides = [
            *running.enter_context(our_mocks(scratch / "team", {"mocked": mocks(size), "replayed": recordings(size)})),
            running.enter_context(mountebank(scratch, peers, size)),
            running.enter_context(wiremock(scratch, peers, size)),
        ]
        mocked, replayed, *theirs = percentiles([(side, size) for side in sides])
    for name, ours in {"Mocked": mocked, "Replayed": replayed}.items():
        for cut in ours:
            beside = {peer: each[cut] for peer, each in zip(("mountebank", "WireMock"), theirs, strict=True)}
            yield Figure(f"{name} call among 1,000, {cut}", "ms", ours[cut], beside, 0.5)


def percentiles(sides_and_sizes):
    """A side is a context for one batch. It gives a connection and a path, and then checks what was recorded."""
    random, timings = Random(1), [[] for _ in sides_and_sizes]
    for _ in range(WARM_UP_BATCHES + TIMED_BATCHES):
        for (side, size), taken in zip(sides_and_sizes, timings, strict=True):
            with side() as (connection, path):
                for number in random.sample(range(size), CALLS):
                    ms, reply = connection.timed("POST", path, json.dumps(_arguments(number)).encode())
                    require(json.loads(reply), _result(number), f"the answer from {path}")
                    taken.append(ms)
    cuts = [quantiles(taken[WARM_UP_BATCHES * CALLS :], n=100) for taken in timings]
    return [{"p50": each[49], "p99": each[98]} for each in cuts]


def _arguments(number):
    return {"zip": f"z{number}"}


def _result(number):
    return {"slot": number}


def mocks(size):
    return {"mocks": [{"tool": "slots", "when": _arguments(n), "result": _result(n)} for n in range(size)]}


def recordings(size):
    return {"replay": [{"tool": "slots", "args": _arguments(n), "result": _result(n)} for n in range(size)]}


def _team(folder, answers_by_case, **settings):
    case = {"caller": {"script": "Hello."}, "checks": [{"attempted": "slots"}]}
    cases = {name: case | answers for name, answers in answers_by_case.items()}
    return write_team(folder, {"tools": {"slots": {"kind": "read"}}} | settings, cases)


def _open_trial(connection, case):
    opened = connection.json("POST", f"{TEAM}/trials", {"case": case})
    return opened["id"], urlsplit(opened["url"]).path


@contextmanager
def our_mocks(folder, answers_by_case):
    """A side for each case. The server is killed at the end, and a new one must find every call."""
    sources = {}

    def side(case):
        @contextmanager
        def batch():
            with Connection(port) as connection:
                trial, path = _open_trial(connection, case)
                sources[trial] = "replay" if "replay" in answers_by_case[case] else "mock"
                yield connection, path + _TOOL

        return batch

    with served(_team(folder, answers_by_case)) as port:
        yield [side(case) for case in answers_by_case]
    with served(folder) as port, Connection(port) as connection:
        for trial, source in sources.items():
            calls = connection.json("GET", f"{TEAM}/trials/{trial}")["calls"]
            require([call["source"] for call in calls], [source] * CALLS, "the ledger after Dryline was killed")


@contextmanager
def mountebank(scratch, peers, size):
    admin, port = free_port(), free_port()
    stubs = [
        {
            "predicates": [{"equals": {"body": _arguments(n)}}],
            "responses": [{"is": {"body": _result(n), "headers": {"Connection": "keep-alive"}}}],
        }
        for n in range(size)
    ]
    imposter = {"protocol": "http", "host": LOOPBACK, "port": port, "recordRequests": True, "stubs": stubs}

    @contextmanager
    def batch():
        with Connection(port) as connection:
            yield connection, _TOOL
        with Connection(admin) as connection:
            require(
                len(connection.json("GET", f"/imposters/{port}")["requests"]), CALLS, "calls that mountebank recorded"
            )
            connection.json("DELETE", f"/imposters/{port}/savedRequests")

    command = [
        peers / ".bin/mb",
        "start",
        "--host",
        LOOPBACK,
        "--port",
        str(admin),
        "--nologfile",
        "--loglevel",
        "error",
    ]
    with listening(command, admin, scratch):
        with Connection(admin) as connection:
            connection.json("POST", "/imposters", imposter)
        yield batch


@contextmanager
def wiremock(scratch, peers, size):
    port = free_port()
    request = {"method": "POST", "url": _TOOL}
    stubs = [
        {"request": request | {"bodyPatterns": [{"equalToJson": _arguments(n)}]}, "response": {"jsonBody": _result(n)}}
        for n in range(size)
    ]

    @contextmanager
    def batch():
        with Connection(port) as connection:
            yield connection, _TOOL
            require(
                connection.json("POST", "/__admin/requests/count", request)["count"],
                CALLS,
                "calls that WireMock recorded",
            )
            connection.json("DELETE", "/__admin/requests")

    [jar] = peers.glob("wiremock/build/*.jar")  # npm's launcher would leave Java running when it is killed.
    with listening(["java", "-jar", jar, "--bind-address", LOOPBACK, "--port", str(port)], port, scratch):
        with Connection(port) as connection:
            connection.json("POST", "/__admin/mappings/import", {"mappings": stubs})
        yield batch


def passing_through(scratch):
    live = {"results": [{"toolCallId": "c1", "name": "slots", "result": "live"}]}

    def p50s(path, bodies):
        direct, through = [], []
        for body in bodies:
            for connection, where, taken in ((straight, "/tools", direct), (dryline, path, through)):
                ms, reply = connection.timed("POST", where, body)
                require(json.loads(reply), live, f"the answer from {where}")
                taken.append(ms)
        require(dispatcher.take_counts(), {"/tools": 2 * CALLS}, "the dispatcher's requests")
        return median(through), {"straight to the dispatcher": median(direct)}

    with Stub(lambda path, body: (path, live)) as dispatcher:
        settings = {"dispatcher": {"url": f"{dispatcher.url}/tools", "dialect": "vapi"}, "webhook_secret": KEY}
        folder = _team(scratch, {"live": {}}, test_numbers=["+16025550142"], **settings)
        with served(folder) as port, Connection(port) as dryline, Connection(dispatcher.port) as straight:
            for body in (_envelope(0, turns=0), _envelope(0, turns=400)):
                name = f"Production call of {len(body) / 1000:.2g} KB, p50"
                yield Figure(name, "ms", *p50s("/hooks/bench/vapi", [body] * CALLS), most_added=2)
            _, trial = _open_trial(dryline, "live")
            bodies = [_envelope(number, turns=0) for number in range(CALLS)]
            yield Figure("Test call, forwarded and recorded, p50", "ms", *p50s(f"{trial}/vapi", bodies))


def _envelope(number, turns):
    """Vapi sends the conversation so far with every tool call."""
    call = {"id": "c1", "function": {"name": "slots", "arguments": _arguments(number)}}
    said = [{"role": "user", "message": "My air conditioner stopped cooling. " * 5, "time": n} for n in range(turns)]
    message = {"type": "tool-calls", "toolCallList": [call], "artifact": {"messages": said}}
    return json.dumps({"message": message | {"call": {"id": "1"}, "customer": {"number": "+16025550111"}}}).encode()
