"""Every API route through `dryline serve`, on a small and a large team: `uv run python -m benchmarks.routes`."""

import json
import sys
import time
from collections import defaultdict
from io import BytesIO
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.audit import a_call
from benchmarks.support import company
from benchmarks.support.processes import LONGEST_SECONDS, require
from benchmarks.support.wire import Connection, Stub, served
from dryline.local.home import local_deps
from dryline.store.recordings import save_recording

API, TEAM = "/api/v1", "/teams/{team}"
READS = 3
CALLS_IN_A_JOB = 40  # About as many as its 1 MB holds.
CALLS_IN_AN_AUDIT = 150
MOCK = {"tool": "cancelAppointment", "result": "Done."}
RECIPE = {"id": "mine", "generation_instructions": "A caller books a repair.", "focus_areas": ["Books it"]}


class Client:
    """Fills a route's placeholders from `names`, and keeps its time."""

    def __init__(self, connection):
        self._connection = connection
        self.names = {"team": "bench", "case": "case-0", "recipe": "mine", "position": 0, "config": "broken"}
        self.ms = defaultdict(list)

    def __call__(self, route, body=None, **query):
        method, path = route.split()
        path = API + path.format_map(self.names) + "?" * bool(query) + "&".join(f"{k}={v}" for k, v in query.items())
        for _ in range(READS if method == "GET" else 1):
            ms, reply = self._connection.timed(method, path, b"" if body is None else json.dumps(body).encode())
            self.ms[route].append(ms)
        return json.loads(reply or "null")

    def edit(self, route, body=None, *, of=None, **query):
        """With the version of what it changes."""
        return self(route, body, version=self(f"GET {of or route.split()[1]}")["version"], **query)

    def wait(self, route, body, poll):
        """Slow work is timed to its end."""
        began, started = time.monotonic(), self(route, body)
        path = API + poll.format_map(self.names | {"job": started["id"], "run": started["id"]})
        while (now := self._connection.json("GET", path))["state"] not in ("done", "failed", "finished"):
            require(time.monotonic() - began < LONGEST_SECONDS, True, f"whether {route} ended")
            time.sleep(0.005 + (time.monotonic() - began) / 20)
        self.ms[f"{route}, to its end"].append(1000 * (time.monotonic() - began))
        require(now.get("error"), None, f"the error of {route}")
        return now["id"]

    def job(self, route, body=None):
        poll = f"{TEAM}/jobs/{{job}}" if TEAM in route else "/jobs/{job}"
        self.names["job"] = self.wait(route, body or {}, poll)
        return self(f"GET {poll}")["result"]


def edit_the_team(api):
    api.edit(f"PUT {TEAM}", api(f"GET {TEAM}")["value"] | {"region": "CA"})
    api.edit(f"PATCH {TEAM}", {"region": "US"})
    api.edit(f"PUT {TEAM}/schedules", {"schedules": []})
    for scope in ("", TEAM):
        api.edit(f"PUT {scope}/default-mocks", {"mocks": [MOCK]})
        saved = api(f"PUT {scope}/recipes/{{recipe}}", RECIPE)
        api(f"DELETE {scope}/recipes/{{recipe}}", version=saved["version"])
    saved = api(f"PUT {TEAM}/knowledge/files", {"name": "programs.md", "text": "Members get 15% off repairs."})
    api(f"DELETE {TEAM}/knowledge/files", name="programs.md", version=saved["version"])
    api.names["key"] = api("POST /keys", {"name": "ci", "role": "admin"})["id"]
    api("DELETE /keys/{key}")


def edit_a_case(api):
    case = f"{TEAM}/cases/{{case}}"
    api(f"POST {case}/mocks", MOCK)
    api.edit(f"PUT {case}/mocks/{{position}}", MOCK, of=case)
    api.edit(f"DELETE {case}/mocks/{{position}}", of=case)
    api.edit(f"DELETE {case}")
    api(f"PUT {case}", company.case(0) | {"id": "case-0"})


def hold_trials(api, size):
    api.names["trial"] = api(f"POST {TEAM}/trials", {"case": "case-0"})["id"]
    api(f"GET {TEAM}/trials/{{trial}}")
    api(f"POST {TEAM}/trials/{{trial}}/finish", {"transcript": company.conversation(Random(1), 0, size.turns)})
    run = f"{TEAM}/runs/{{run}}"
    api.names["run"] = api.wait(f"POST {TEAM}/runs", {"repeat": 1}, run)
    api(f"POST {run}/cancel")
    api.job(f"POST {run}/judge")
    calls = list(company.recorded_calls(Random(1), min(size.calls, CALLS_IN_A_JOB)))
    api.job(f"POST {TEAM}/judge-calls", {"calls": calls})
    api.names["trial"] = api(f"GET {run}/outcomes")["items"][0]["outcome"]["id"]


def explain(api):
    api.job(f"POST {TEAM}/blame", {"case": "case-0", "config": "broken", "baseline": "live"})
    api.job(f"POST {TEAM}/mutate", {"cases": ["case-0"]})
    run, api.names["run"] = api.names["run"], api(f"POST {TEAM}/chats", {})["id"]
    for number, text in enumerate(["", "Book job 0", ""]):
        require(bool(api(f"PUT {TEAM}/chats/{{run}}", {"number": number, "text": text})["turn"]), True, "a chat's turn")
    api.names |= {"run": run, "id": run}


def audit(api, size):
    dice = Random(1)
    calls = [{"call": a_call(number, dice)[0]} for number in range(min(size.calls, CALLS_IN_AN_AUDIT))]
    api.names["audit"] = api.job(f"POST {TEAM}/audits", {"calls": calls})["id"]


def do_other_jobs(api, size):
    for name in ("check", "doctor", "compile", "generate"):
        api.job(f"POST {TEAM}/{name}")
    api.job(f"POST {TEAM}/draft", {"description": "A caller books a repair."})
    api.job(
        f"POST {TEAM}/pin", {"case": "pinned", "call": company.conversation(Random(1), 0, size.turns), "scripted": True}
    )
    api.job("POST /init", {"team": "new", "source": "agent.json", "export": {"definition": company.vapi_export(size)}})
    api.job("POST /sweep")


def read_the_rest(api):
    paths = api("GET /openapi.json")["paths"]
    routes = {f"{method.upper()} {path.removeprefix(API)}" for path in paths for method in paths[path]}
    for route in sorted(routes - api.ms.keys()):
        if route.startswith("GET"):
            api(route)
    require(routes - api.ms.keys(), set(), "the routes that were not timed")


def measure(size):
    with Stub(company.be_the_company) as stub, TemporaryDirectory() as scratch:
        folder = company.write_company(Path(scratch), stub.url, size)
        with served(folder) as port, Connection(port) as connection:
            api = Client(connection)
            edit_the_team(api)
            edit_a_case(api)
            hold_trials(api, size)
            save_recording(local_deps(folder / ".dryline", {}).records, api.names["trial"], BytesIO(bytes(480_000)))
            explain(api)
            audit(api, size)
            do_other_jobs(api, size)
            read_the_rest(api)
    return {route: median(ms) for route, ms in api.ms.items()}


if __name__ == "__main__":
    sizes = sys.argv[1:] or [*company.SIZES]
    times = [measure(company.SIZES[size]) for size in sizes]
    print(f"| Route |{''.join(f' {size}, ms |' for size in sizes)}\n|---|{'--:|' * len(sizes)}")
    for route in sorted(times[-1], key=times[-1].get, reverse=True):
        print(f"| `{route}` |{''.join(f' {each[route]:,.0f} |' for each in times)}")
