"""`dryline serve`, as its clients see it."""

import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event

import httpx
import pytest

from dryline.threads import map_concurrently
from tests.fakes.openai import call
from tests.support.teams import prompt_team, scripted_case, write_team

CASE = scripted_case(
    {"succeeded": "book"},
    replay=[{"tool": "slots", "args": {"zip": "85003"}, "result": {"slots": ["Mon"]}}],
    mocks=[{"tool": "book", "result": {"status": "booked"}}],
)


@contextmanager
def served(folder):
    command = [Path(sys.executable).with_name("dryline"), "serve", folder, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url, key = (process.stdout.readline().split()[-1] for _ in range(2))
            headers = {"authorization": f"Bearer {key}"}
            with httpx.Client(base_url=f"{url}/api/v1/teams/acme", headers=headers, timeout=60) as client:
                yield client
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(10)
            process.kill()
    assert process.returncode == 0


@pytest.fixture
def api(tmp_path, dispatcher):
    team = {
        "id": "acme",
        "dispatcher": {"url": dispatcher.url},
        "tools": {
            "slots": {"kind": "read"},
            "book": {},
            "note": {},
            "cancel": {},
            "transferCall": {"kind": "transfer"},
        },
        "default_mocks": [{"tool": "note", "result": "noted"}],
    }
    folder = write_team(tmp_path / "team", team, {"a": CASE})
    with served(folder) as client:
        yield client


def test_a_trial_is_answered_from_all_six_sources_and_then_judged(api, dispatcher):
    trial = api.post("/trials", json={"case": "a", "mode": "chat"}).json()
    names = ["slots", "book", "note", "transferCall", "cancel", "slots"]
    batch = [{"id": f"c{n}", "function": {"name": name, "arguments": {"zip": "85003"}}} for n, name in enumerate(names)]

    results = httpx.post(f"{trial['url']}/vapi", json={"message": {"type": "tool-calls", "toolCallList": batch}}).json()
    bare = httpx.get(f"{trial['url']}/tools/book?zip=85004")
    ledger = api.get(f"/trials/{trial['id']}").json()["calls"]
    transcript = [{"role": "user", "content": "Book it."}, {"role": "assistant", **call("book", zip="85003")}]
    judged = api.post(f"/trials/{trial['id']}/finish", json={"transcript": transcript}).json()
    late = httpx.post(f"{trial['url']}/tools/cancel", json={})

    assert results["results"][0] == {"toolCallId": "c0", "name": "slots", "result": '{"slots":["Mon"]}'}
    assert "was not carried out" in results["results"][4]["error"]
    assert bare.json() == {"status": "booked"}
    assert [entry["source"] for entry in ledger] == [
        "replay",
        "mock",
        "default",
        "simulated",
        "blocked",
        "live",
        "mock",
    ]
    assert (judged["did"], judged["said"]) == ("pass", None)
    assert late.status_code == 410
    assert [(seen.path, seen.headers["x-dryline-trial"]) for seen in dispatcher.requests] == [("/slots", trial["id"])]


def test_the_api_refuses_a_wrong_key_and_explains_a_wrong_request(api):
    assert api.post("/trials", json={"case": "a"}, headers={"authorization": "Bearer wrong"}).status_code == 401
    assert api.post("/trials", json={"case": "b"}).json() == {"error": "acme has no case 'b'"}
    assert api.post("/trials", json={"cas": "a"}).json() == {"error": "cas: unknown key. Did you mean 'case'?"}


def test_requests_at_once_do_not_read_each_other(api):
    def error_for(number):
        return api.post("/trials", json={"case": f"c{number}"}).json()["error"]

    assert map_concurrently(error_for, range(200), 20) == [f"acme has no case 'c{number}'" for number in range(200)]


def test_a_restart_keeps_edits_and_has_torn_down_the_run_that_was_going(tmp_path, openai, dispatcher):
    asked, go_on = Event(), Event()
    openai.models["agent"] = lambda body: (asked.set(), go_on.wait(20), "Hello.")[-1]
    case = scripted_case({"never": "cancel"})
    folder = write_team(tmp_path / "team", prompt_team(openai, dispatcher), {"a": case, "b": case})

    with served(folder) as api:
        api.put("/cases/a", json=case | {"title": "API"}, params={"version": api.get("/cases/a").json()["version"]})
        api.put("/cases/c", json=case | {"title": "API"})
        run = api.post("/runs", json={}).json()["id"]
        assert asked.wait(20)
    go_on.set()
    write_team(folder, prompt_team(openai, dispatcher), {"b": case | {"title": "folder"}})
    with served(folder) as api:
        cases, ended = api.get("/cases").json()["items"], api.get(f"/runs/{run}").json()

    assert [each["value"]["title"] for each in cases] == ["API", "folder", "API"]
    assert (ended["state"], ended["gate"]) == ("finished", "inconclusive")
