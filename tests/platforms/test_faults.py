"""Whatever goes wrong at a vendor, nothing is left behind, nothing else is deleted, and nothing passes unearned."""

import os
import signal
import subprocess
import sys
import threading
import time
from itertools import count
from queue import Queue

import pytest

from dryline.dispatch import transport
from dryline.errors import Outage
from dryline.platforms import cleanup, vendor_api
from dryline.platforms.elevenlabs.api import ELEVENLABS, MARK
from dryline.platforms.scratch import Scratch, ScratchRegistry
from dryline.platforms.vapi import chat
from dryline.platforms.vapi.api import VAPI
from dryline.runs import teardown
from dryline.runs.teardown import sweep
from tests.fakes.server import HangUp, Reply
from tests.faults.process import Conditions, Process
from tests.faults.world import too_late_is_404
from tests.platforms.agents import agent, assistant, function, webhook
from tests.support.required import amount
from tests.support.teams import scripted_case, write_team

LANES = ["chat", "socket", "simulation"]
NEVER = {"never": "book"}
MOCKS = [{"tool": "book", "result": "Booked."}]
SCRIPTED = scripted_case(NEVER, script=["use book zip=1"])
SIMULATED = {"caller": {"goal": "Book"}, "checks": [NEVER]}


@pytest.fixture
def lanes(vapi, elevenlabs):
    """In each, the agent makes a forbidden call: so a pass could only come from lost evidence."""
    elevenlabs.caller_lines, elevenlabs.workspace_webhook = ["use book zip=1"], "theirs"
    tools = [elevenlabs.add("tool", {"tool_config": webhook("book", "https://example.com/book")}) for _ in range(3)]
    eleven = {"platform": "elevenlabs", "agent_id": elevenlabs.add("agent", agent("dryline-demo", tool_ids=tools[:1]))}
    stored = vapi.add("assistant", assistant(model={"toolIds": [vapi.add("tool", function("book"))]}))
    return {
        "chat": (vapi, {"platform": "vapi", "assistant_id": stored}, SCRIPTED),
        "socket": (elevenlabs, eleven, SCRIPTED),
        "simulation": (elevenlabs, eleven | {"simulation": True}, SIMULATED),
    }


def everything_at(fake):
    """Vapi's chats are among its objects. ElevenLabs' conversations are not."""
    return fake.objects | {each["conversation_id"]: each for each in getattr(fake, "held", list)()}


def requests_to_break(fake, first):
    """Every request in CI. Otherwise every fourth, from a first that differs between the kinds of fault."""
    numbers = range(len(fake.requests))
    return amount(numbers[first % len(numbers) :: 4], in_ci=numbers)


def error(carry_out):
    return Reply({"message": "down"}, 500)


def lost_reply(carry_out):
    carry_out()
    raise HangUp


@pytest.mark.parametrize("fault", [error, lost_reply])
@pytest.mark.parametrize("lane", LANES)
def test_a_fault_at_every_request_in_turn(lane, fault, lanes, run_on, dryline, deps, monkeypatch):
    fake, config, case = lanes[lane]
    monkeypatch.setattr(vendor_api, "TRIES", 1)  # Else most faults would be retried away.
    monkeypatch.setattr(cleanup, "SECONDS_TO_APPEAR", 0)
    theirs = dict(fake.objects)
    assert run_on(config, case).code == 1
    for broken in requests_to_break(fake, 0 if fault is error else 1):
        numbers = count()
        fake.fault = lambda seen, go, numbers=numbers, broken=broken: fault(go) if next(numbers) == broken else go()

        assert run_on(config, case).code in (1, 3), broken
        assert dryline("sweep").code == 0
        assert (everything_at(fake), deps.runs.unfinished()) == (theirs, []), broken


@pytest.mark.parametrize("lane", LANES)
def test_a_timeout_at_every_request_in_turn(lane, lanes, run_on, tunnel, dryline, deps, monkeypatch):
    """The vendor carries the request out after the run has given up on it and torn down."""
    fake, config, case = lanes[lane]
    monkeypatch.setattr(vendor_api, "TRIES", 1)
    theirs = dict(fake.objects)
    assert run_on(config, case).code == 1
    for slow in requests_to_break(fake, 2):
        numbers, late = count(), Queue()

        def exchange(deps, request, seconds, numbers=numbers, slow=slow, late=late):
            if next(numbers) != slow:
                return transport.exchange(deps, request, seconds)
            late.put(lambda: transport.exchange(deps, request, seconds))
            raise transport.NoAnswer(f"did not answer within {seconds} s", maybe_received=True)

        monkeypatch.setattr(vendor_api, "exchange", exchange)
        assert run_on(config, case).code in (1, 3), slow
        with monkeypatch.context() as later:
            later.setattr(fake, "fault", too_late_is_404)
            later.setattr(tunnel, "behaviour", lambda seen: Reply("nothing is listening", 502))
            late.get_nowait()()
            later.setattr(cleanup, "SECONDS_TO_APPEAR", 0)
            assert dryline("sweep").code == 0
        assert (everything_at(fake), deps.runs.unfinished()) == (theirs, []), slow


@pytest.mark.parametrize("lane", LANES)
def test_a_kill_at_every_request_in_turn(lane, lanes, run_on, tunnel, dryline, deps, monkeypatch, tmp_path):
    fake, config, case = lanes[lane]
    monkeypatch.setattr(cleanup, "SECONDS_TO_APPEAR", 0)
    theirs, folder = dict(fake.objects), run_on(config, case).folder
    for fatal in requests_to_break(fake, 3):
        numbers, started = count(), Queue()

        def kill(seen, carry_out, numbers=numbers, fatal=fatal, started=started):
            if next(numbers) != fatal:
                return carry_out()
            carry_out()
            started.get().kill()
            raise HangUp

        fake.fault = kill
        started.put(process := Process(tmp_path / "log", Conditions(), "run", folder, "--repeat", 1, *tunnel.options))

        assert process.wait() == -signal.SIGKILL, fatal
        assert dryline("sweep").code == 0
        assert (everything_at(fake), deps.runs.unfinished()) == (theirs, []), fatal
    assert "pass" not in {run.gate for run in deps.runs.newest_first("acme")}


def test_an_object_that_appears_after_its_request_timed_out_is_swept(lanes, run_on, dryline, deps, monkeypatch):
    fake, config, case = lanes["socket"]
    theirs, late = dict(fake.objects), []

    def too_slow(seen, carry_out):
        if seen.path.endswith("/agents/create") and not late:
            late.append(lambda: fake.add("agent", {"name": seen.json["name"], "conversation_config": {}}))
            time.sleep(1.2)
            raise HangUp
        return carry_out()

    fake.fault = too_slow
    monkeypatch.setattr(vendor_api, "REQUEST_SECONDS", 1)
    ran = run_on(config, case)
    monkeypatch.setattr(vendor_api, "REQUEST_SECONDS", 30)

    assert "dryline sweep" in ran.err
    assert dryline("sweep").code == 3
    assert deps.runs.unfinished() == [ran.json["run"]]
    late[0]()
    assert "removed elevenlabs agent" in dryline("sweep").out
    assert (everything_at(fake), deps.runs.unfinished()) == (theirs, [])


def test_a_sweep_s_own_deletions_do_not_hide_an_unconfirmed_object_between_pages(elevenlabs, deps):
    account, objects = vendor_api.VendorApi(deps, ELEVENLABS, "acme").account, []
    for number in range(16):
        elevenlabs.add(
            "tool", {"tool_config": webhook("book", "https://example.com", request_headers={MARK: f"n{number}"})}
        )
        names = {"name": f"n{number}", "search": "book", "account": account, "team": "acme", "run": "r", "trial": "t"}
        objects.append(Scratch(platform="elevenlabs", kind="tool", created_at=0, **names))

    assert len(teardown.remove_scratch(deps, objects).removed) == 16
    assert elevenlabs.objects == {}


def test_a_chat_that_times_out_is_an_error_and_is_not_sent_again(lanes, run_on, monkeypatch):
    fake, config, case = lanes["chat"]
    monkeypatch.setattr(chat, "TURN_SECONDS", 0.1)
    fake.fault = lambda seen, carry_out: time.sleep(0.2) if seen.path == "/chat" else carry_out()

    assert run_on(config, case).code == 3
    names = [seen.json["name"] for seen in fake.sent("POST")]
    assert len(names) == len(set(names))


@pytest.mark.parametrize(
    ("path", "how"), [("/run-tests", signal.SIGKILL), ("/agents/create", signal.SIGTERM), ("/chat", signal.SIGTERM)]
)
def test_a_stopped_process_leaves_nothing(path, how, lanes, tunnel, dryline, deps, tmp_path):
    fake, config, case = lanes["chat" if path == "/chat" else "simulation"]
    folder = write_team(tmp_path / "team", {"configs": {"live": config}}, {"case": case})
    theirs, reached, go_on = dict(fake.objects), threading.Event(), threading.Event()

    def pause(seen, carry_out):
        reply = carry_out()
        if seen.method == "POST" and seen.path.endswith(path):
            reached.set()
            go_on.wait(60)
        return reply

    fake.fault = pause
    command = [sys.executable, "-c", "from dryline_cli.main import main; main()", "run", folder, "--repeat", "1"]
    with subprocess.Popen([*command, *tunnel.options], env=os.environ, stdout=subprocess.DEVNULL) as process:
        try:
            assert reached.wait(60)
            made = dict(fake.objects)
            assert (dryline("sweep").code, sweep(deps).removed, fake.objects) == (0, [], made), "its run is alive"
            process.send_signal(how)
            time.sleep(0.1)
        finally:
            go_on.set()
    [run] = deps.runs.newest_first("team")

    assert (fake.objects == theirs) == (how == signal.SIGTERM)
    assert dryline("sweep").code == 0
    assert (everything_at(fake), deps.runs.unfinished()) == (theirs, [])
    assert deps.runs.result(run.id).gate != "pass"


def test_another_account_s_key_does_not_make_a_sweep_forget(lanes, run_on, dryline, deps, monkeypatch):
    fake, config, case = lanes["socket"]
    theirs, healthy = dict(fake.objects), fake.fault
    fake.fault = lambda seen, carry_out: error(carry_out) if seen.method == "DELETE" else carry_out()
    run_on(config, case)
    fake.fault = lambda seen, carry_out: Reply({}, 404)
    monkeypatch.setenv("ELEVENLABS_API_KEY", "another-account")

    assert "another ELEVENLABS_API_KEY" in dryline("sweep").out
    fake.fault = healthy
    monkeypatch.setenv("ELEVENLABS_API_KEY", fake.key)
    assert len(sweep(deps).removed) == 3
    assert (fake.objects, ScratchRegistry(deps.records).of()) == (theirs, [])


@pytest.mark.parametrize("reaches_us", [False, True])
@pytest.mark.parametrize("lane", LANES)
def test_a_broken_tunnel_is_not_the_agent_s_fault(lane, reaches_us, lanes, run_on, tunnel):
    _, config, case = lanes[lane]

    def flaky(seen):
        if len(tunnel.requests) == 1:
            return tunnel.relay(seen)
        if reaches_us:
            tunnel.relay(seen)
        return Reply("tunnel offline", 502)

    tunnel.behaviour = flaky
    ran = run_on(config, case | {"checks": [{"says": "Booked"}], "mocks": MOCKS})

    assert ran.code == 3
    assert "never reached" in ran.out


def test_a_socket_that_breaks_off_is_an_error(lanes, run_on):
    fake, config, _ = lanes["socket"]
    fake.on_socket = lambda socket, event: event["type"] == "agent_response_complete" and socket.close(1011)

    ran = run_on(config, scripted_case(NEVER))

    assert ran.code == 3
    assert "broke off" in ran.out


def test_a_5xx_repeats_a_turn_only_if_no_tool_has_run(lanes, run_on):
    fake, config, _ = lanes["chat"]
    case = scripted_case({"succeeded": "book", "times": 1}, script=["use book zip=1"], mocks=MOCKS)

    def flaky(seen, carry_out):
        nth = len(fake.sent("POST"))
        reply = carry_out() if nth != 1 else None
        return Reply("busy", 503) if nth in (1, 2) else reply

    fake.fault = flaky
    assert run_on(config, case).code == 0
    first, second, third = (seen.json["name"] for seen in fake.sent("POST"))
    assert first == second != third


def test_retry_after_is_obeyed_and_retries_are_bounded(vapi, deps, monkeypatch):
    pauses = []
    monkeypatch.setattr(vendor_api.time, "sleep", pauses.append)
    vapi.fault = lambda seen, carry_out: Reply(f"slow down, {vapi.key}", 429, {"retry-after": "7"})

    with pytest.raises(Outage, match=r"HTTP 429: slow down, \[secret\]"):
        vendor_api.VendorApi(deps, VAPI, "acme").post("/chat", {})
    assert pauses == [7] * 4
