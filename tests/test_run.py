"""`dryline run` on the prompt platform, over HTTP to a fake model and dispatcher."""

import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.fakes.openai import call, opinion, scripted
from tests.fakes.server import DeadServer, Reply
from tests.support.teams import Ran, prompt_team, scripted_case, write_team

ONCE = ("--repeat", "1")


def test_a_read_goes_to_production_and_a_write_does_not(run_cases, openai, dispatcher):
    dispatcher.behaviour = lambda seen: {"name": "Dana"}
    openai.models["agent"] = scripted(call("find", phone="1"), call("book", zip="85003"), "Sorry.")

    ran = run_cases({"a": scripted_case({"executed": "find"}, {"succeeded": "book"})}, *ONCE)

    assert (ran.code, ran.json["gate"], ran.trial["did"], ran.trial["said"]) == (1, "fail", "fail", None)
    assert [(c["tool"], c["source"], c["ok"]) for c in ran.trial["calls"]] == [
        ("find", "live", True),
        ("book", "blocked", False),
    ]
    assert [(seen.path, seen.json) for seen in dispatcher.requests] == [("/tools/find", {"phone": "1"})]
    assert openai.bodies("agent")[1]["messages"][-1]["content"] == '{"name": "Dana"}'
    assert "attempted and blocked" in ran.out


def test_a_model_caller_takes_over_from_the_script_and_one_request_judges(run_cases, openai):
    openai.models["agent"] = scripted("What is your ZIP?", "The fee is $89.")
    openai.models["caller"] = lambda body: "It is 85003. [HANG UP]"
    openai.models["judge"] = lambda body: opinion(("pass", "fee is $89"), ("pass", None, "absence"))
    caller = {"script": ["My AC died."], "goal": "Get a repair", "facts": {"zip": "85003"}}

    ran = run_cases({"a": {"caller": caller, "rubric": ["States the fee", "Offers no discount"]}}, *ONCE)

    assert (ran.code, ran.trial["did"], ran.trial["said"]) == (0, None, "pass")
    said = [event["text"] for event in ran.trial["timeline"]]
    assert said == ["My AC died.", "What is your ZIP?", "It is 85003.", "The fee is $89."]
    assert [len(openai.bodies(name)) for name in ("agent", "caller", "judge")] == [2, 1, 1]


def test_conversations_run_side_by_side(run_cases, openai):
    everyone = threading.Barrier(8)
    openai.models["agent"] = lambda body: everyone.wait(20) * 0 or "Hello."

    ran = run_cases({f"c{n}": scripted_case({"says": "hello"}) for n in range(8)}, *ONCE, "--concurrency", "8")

    assert ran.code == 0


def test_cases_are_selected_by_suite_tag_and_name(run_cases, openai):
    openai.models["agent"] = scripted("Hello.")
    cases = {
        name: scripted_case({"says": "hello"}, tags=tags)
        for name, tags in {"a": ["x"], "b": ["x", "y"], "c": []}.items()
    }

    def selected(*options):
        return [case["id"] for case in run_cases(cases, *options, suites={"s": {"tags": ["x"]}}).json["cases"]]

    assert selected("--suite", "s") == ["a", "b"]
    assert selected("--suite", "s", "--tag", "y") == ["b"]
    assert selected("--case", "c", "--tag", "y") == ["b", "c"]


@pytest.mark.parametrize(
    ("cases", "options", "message"),
    [
        ({}, (), "no case was selected"),
        ({"book": scripted_case({"says": "a"})}, ("--case", "boook"), "Did you mean 'book'?"),
        ({"book": scripted_case({"says": "a"})}, ("--repeat", "0"), "--repeat: this should be greater"),
    ],
)
def test_a_bad_selection_is_refused_before_any_request(run_cases, openai, cases, options, message):
    ran = run_cases(cases, *options)

    assert (ran.code, openai.requests) == (2, [])
    assert message in ran.err


def test_a_missing_key_is_refused_before_any_request(run_cases, openai):
    ran = run_cases({"a": scripted_case(rubric=["Polite"])}, models={"judge": "gpt-5.2"})

    assert (ran.code, openai.requests) == (2, [])
    assert "OPENAI_API_KEY" in ran.err


def test_secrets_reach_the_dispatcher_and_nothing_else(run_cases, openai, dispatcher, monkeypatch):
    monkeypatch.setenv("TOKEN", "from-the-environment")
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai-alone")
    dispatcher.behaviour = lambda seen: seen.headers
    openai.models["agent"] = scripted(call("find"), "Done.")
    headers = {"Authorization": "Bearer ${TOKEN}", "X-Api-Key": "typed-into-the-file"}

    ran = run_cases({"a": scripted_case({"executed": "find"})}, dispatcher={"url": dispatcher.url, "headers": headers})

    sent = dispatcher.requests[0].headers
    assert (sent["authorization"], sent["x-api-key"]) == ("Bearer from-the-environment", "typed-into-the-file")
    stored = b"".join(path.read_bytes() for path in Path(os.environ["DRYLINE_HOME"]).rglob("*") if path.is_file())
    elsewhere = stored + ran.json_file.read_bytes() + repr(openai.requests).encode()
    assert b"[secret]" in stored
    for secret in (b"from-the-environment", b"typed-into-the-file", b"for-openai-alone"):
        assert secret not in elsewhere


@pytest.mark.parametrize("status", [404, 500])
def test_a_failing_model_is_inconclusive(run_cases, openai, status):
    openai.models["agent"] = lambda body: Reply({"error": {"message": "no luck"}}, status, {"retry-after-ms": "1"})

    ran = run_cases({"a": scripted_case({"never": "book"})})

    assert (ran.code, ran.json["gate"], ran.trial["did"]) == (3, "inconclusive", "error")
    assert f"answered HTTP {status}: no luck" in ran.out


def test_a_dead_model_is_inconclusive(run_cases):
    with DeadServer() as dead:
        config = {"platform": "prompt", "prompt": "Hi", "model": {"name": "agent", "base_url": dead.url}}
        ran = run_cases({"a": scripted_case({"never": "book"})}, configs={"live": config})

    assert ran.code == 3
    assert f"the agent model (agent at {dead.url.removeprefix('http://')}) could not be reached" in ran.out


def test_a_dead_dispatcher_is_inconclusive_and_the_other_trials_are_kept(run_cases, openai):
    def agent(body):
        return call("find") if body["messages"][-1]["content"] == "Find me." else "Hello."

    openai.models["agent"] = agent
    cases = {"a": scripted_case({"attempted": "find"}, script=["Find me."]), "b": scripted_case({"says": "hello"})}

    with DeadServer() as dead:
        ran = run_cases(cases, dispatcher={"url": dead.url})

    assert ran.code == 3
    assert [case["status"] for case in ran.json["cases"]] == ["inconclusive", "pass"]
    assert f"the production dispatcher at {dead.url.removeprefix('http://')} could not be reached" in ran.out


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_keeps_its_finished_trials(openai, dispatcher, tmp_path, deps, interruption):
    stuck, released = threading.Event(), threading.Event()

    def agent(body):
        if body["messages"][-1]["content"] == "Hold on.":
            stuck.set()
            released.wait(60)
        return "Hello."

    openai.models["agent"] = agent
    cases = {"a": scripted_case({"says": "hello"}), "b": scripted_case({"says": "hello"}, script=["Hold on."])}
    folder = write_team(tmp_path / "team", prompt_team(openai, dispatcher), cases)
    command = [
        Path(sys.executable).with_name("dryline"),
        "run",
        folder,
        *ONCE,
        "--concurrency",
        "1",
        "--json",
        folder / "r.json",
    ]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job inherits "ignore".
    ) as process:
        assert stuck.wait(60)
        process.send_signal(interruption)
        output = process.communicate(timeout=30)
    released.set()
    ran = Ran(process.returncode, *output, folder / "r.json")

    assert ran.code == 3
    assert "interrupted" in ran.out
    assert "Traceback" not in ran.err
    assert [case["status"] for case in ran.json["cases"]] == ["pass", "inconclusive"]
    assert deps.trials.outcome(ran.trial["id"]).timeline[-1].text == "Hello."
    assert deps.trials.journal(ran.json["cases"][1]["trials"][0]["id"]).sealed


def test_terminal_codes_in_a_transcript_are_shown_as_text(run_cases, openai):
    openai.models["agent"] = scripted("\x1b]0;title\x07[bold]Hi")

    ran = run_cases({"a": scripted_case({"says": "hello"})}, *ONCE)

    assert "\x1b" not in ran.out
    assert "]0;title\ufffd[bold]Hi" in ran.out
