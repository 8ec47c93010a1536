"""A model's address, headers and secrets."""

import os
from pathlib import Path

import pytest

from dryline.llm.client import Meter
from tests.fakes.endpoints import LlamaCpp
from tests.fakes.openai import call, completion_of
from tests.fakes.server import FakeServer, Reply
from tests.models.support import HELLO, model_at, spec_at, team_on
from tests.support.teams import scripted_case

SECRET = "sk-proj-" + "Zq7fictional" * 6
CASE = {"a": scripted_case({"says": "Hello"})}
ONCE = ("--repeat", "1")


def everything_kept(ran):
    stored = b"".join(path.read_bytes() for path in Path(os.environ["DRYLINE_HOME"]).rglob("*") if path.is_file())
    return stored.decode(errors="ignore") + ran.json_file.read_text() + ran.out + ran.err


@pytest.mark.parametrize("offset", [120, 250])
@pytest.mark.parametrize(
    "echo",
    [
        lambda text: Reply({"debug": text}),
        lambda text: Reply(text),
        lambda text: Reply({"error": {"message": text}}, 401),
        lambda text: Reply(text, 403),
        lambda text: Reply(completion_of("m", text)),
        lambda text: Reply(completion_of("m", {"content": None, "refusal": text})),
        lambda text: Reply(completion_of("m", call("transferCall", to=text))),
    ],
    ids=["200", "200 text", "401", "403 text", "speech", "refusal", "arguments"],
)
def test_no_part_of_an_echoed_key_is_kept_or_shown(run_cases, openai, monkeypatch, echo, offset):
    monkeypatch.setenv("MODEL_KEY", SECRET)
    openai.models["agent"] = lambda body: echo("x" * offset + SECRET) if len(body["messages"]) == 3 else "Hello."

    ran = run_cases(CASE, *ONCE, **team_on(lambda role: spec_at(openai, role, api_key="${MODEL_KEY}")))

    assert "x" * 100 in everything_kept(ran)
    assert "Zq7fictional" not in everything_kept(ran)


def test_a_key_in_a_judges_json_is_masked(deps, openai, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", SECRET)
    openai.models["m"] = lambda body: f'{{"a": "\\u0073{SECRET[1:]}"}}'
    schema = {"type": "object", "properties": {}, "required": [], "additionalProperties": False}

    assert model_at(deps, openai, api_key="${MODEL_KEY}").structured(HELLO, "a", schema, Meter()) == {"a": "[secret]"}


def test_a_secret_that_the_model_was_never_sent_does_not_change_its_words(deps, openai, monkeypatch):
    monkeypatch.setenv("TENANT", "northwind-hvac")
    deps.secrets.require("acme", "TENANT")
    openai.models["m"] = lambda body: "Pay at northwind-hvac.example."

    assert model_at(deps, openai).reply(HELLO, Meter()).text == "Pay at northwind-hvac.example."


@pytest.mark.parametrize("base_url", ["${BASE}?code=${CODE}", "http://127.0.0.1:${PORT}/v1/?code=${CODE}"])
def test_secrets_work_in_the_address_headers_and_options_and_are_not_kept(run_cases, openai, monkeypatch, base_url):
    port = openai.url.rpartition(":")[2]
    values = {"BASE": openai.base_url, "PORT": port, "CODE": "code-Zq7fictional", "TOKEN": "token-Zq7fictional"}
    for name, value in values.items():
        monkeypatch.setenv(name, value)
    openai.models["agent"] = lambda body: f"Hello. {openai.requests[0].query} {body['metadata']}"
    written = {
        "base_url": base_url,
        "headers": {"Authorization": "Bearer ${TOKEN}", "X-Title": "Acme"},
        "options": {"metadata": {"key": "${TOKEN}"}},
    }

    ran = run_cases(CASE, *ONCE, **team_on(lambda role: {"name": role, **written}))

    [seen] = openai.requests
    assert (ran.code, seen.query, seen.json["metadata"]) == (0, "code=code-Zq7fictional", {"key": values["TOKEN"]})
    assert (seen.headers["authorization"], seen.headers["x-title"]) == ("Bearer token-Zq7fictional", "Acme")
    assert "Zq7fictional" not in everything_kept(ran)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"base_url": "${MISSING}"}, "needs the secret MISSING"),
        ({"options": {"user": ["${MISSING}"]}}, "needs the secret MISSING"),
        ({"headers": {"X-Key": "${MISSING}"}}, "needs the secret MISSING"),
        ({"base_url": "${WORD}"}, "${WORD} is not a whole address"),
        ({"base_url": "localhost/${WORD}"}, "write a whole address"),
        ({"base_url": None}, "OPENAI_BASE_URL must be a whole address"),
    ],
)
def test_a_mistake_is_refused_before_any_request(run_cases, openai, monkeypatch, changes, message):
    monkeypatch.setenv("WORD", "Zq7fictional")
    monkeypatch.setenv("OPENAI_BASE_URL", "localhost:8000")

    ran = run_cases(CASE, **team_on(lambda role: spec_at(openai, role, **changes)))

    assert (ran.code, openai.requests) == (2, [])
    assert message in ran.err
    assert "Zq7fictional" not in ran.err


def test_openais_settings_go_to_no_address_in_a_teams_file(deps, openai, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "Zq7fictional")
    openai.models["m"] = lambda body: "Hi."

    model_at(deps, openai, api_key=None).reply(HELLO, Meter())

    assert "Zq7fictional" not in repr(openai.requests)


def test_a_loopback_model_is_reached_past_a_proxy(run_cases, monkeypatch):
    with FakeServer() as proxy, LlamaCpp(agent=lambda body: "Hello.") as model:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        ran = run_cases(CASE, *ONCE, **team_on(lambda role: spec_at(model, role)))

    assert (ran.code, proxy.requests) == (0, [])


def test_a_socks_proxy_gets_a_message(run_cases, monkeypatch):
    with FakeServer() as proxy:
        monkeypatch.setenv("ALL_PROXY", proxy.url.replace("http:", "socks5:"))
        ran = run_cases(CASE, *ONCE, **team_on(lambda role: {"name": role, "base_url": "http://model.invalid/v1"}))

    assert ran.code in (2, 3)
    assert "socks" in (ran.out + ran.err).lower()
    assert "Traceback" not in ran.err
