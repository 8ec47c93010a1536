"""A marked secret in every place that a team's files allow, echoed by every server, is never kept or shown."""

import html
import json
import re
from base64 import b64encode, urlsafe_b64encode
from urllib.parse import quote, quote_plus, unquote

import pytest

from dryline.formats.folder import read_folder
from dryline.formats.yaml_text import read_data
from tests.dispatch.rig import TEST_PHONE, entry, hook, phone_call, tool_calls
from tests.fakes.openai import call, scripted
from tests.fakes.server import Reply
from tests.platforms.agents import agent, assistant, function, webhook
from tests.support.teams import scripted_case, write_team

MARK = "M4RK3D"
SPELLINGS = [
    str,
    lambda secret: secret.replace("/", "\\/"),
    lambda secret: quote(secret, safe=""),
    lambda secret: re.sub("%..", lambda found: found[0].lower(), quote_plus(secret)),
    lambda secret: quote(quote(secret, safe=""), safe=""),
    lambda secret: re.sub(r"\W", lambda found: f"\\u{ord(found[0]):04x}", secret),
    lambda secret: html.escape(secret).replace("/", "&#x2F;").replace("+", "&#43;"),
    lambda secret: secret.encode().hex(),
    lambda secret: b64encode(secret.encode()).decode(),
    lambda secret: b64encode(f"user:{secret}".encode()).decode(),
    lambda secret: urlsafe_b64encode(f"key={secret}&".encode()).decode(),
]
ISSUED = {"access_token": f"issued-{MARK}", "link": f"https://example.com/?access_token={MARK}&a=1", "jobs": 2}


class Marks:
    """Hands out fictional secrets, typed in or as `${NAME}`."""

    def __init__(self, monkeypatch, *, typed):
        self.values, self._monkeypatch, self._typed = [], monkeypatch, typed

    def new(self, *, in_url=False, in_path=False):
        value = f"k{len(self.values):02}x9{MARK}7q2Zz" + ("" if in_path else "/a+b==")
        self.values.append(value)
        if self._typed:
            return quote(value, safe="") if in_url else value
        self._monkeypatch.setenv(name := f"SECRET_{len(self.values)}", value)
        return f"${{{name}}}"

    def url(self, base):
        return f"{base}/{self.new(in_path=True)}?code={self.new(in_url=True)}"

    def headers(self):
        return {"Authorization": f"Bearer {self.new()}", "X-JWT": self.new(), "X-Northwind": self.new()}

    def within(self, seen):
        sent = unquote(f"{seen.path} {seen.query}") + str(seen.headers) + seen.body.decode()
        return [value for value in self.values if value in sent]

    def echo(self, seen):
        return " ".join(spell(value) for value in self.within(seen) for spell in SPELLINGS)

    def assert_absent(self, *texts, folders=()):
        files = [file for folder in folders for file in folder.rglob("*") if file.is_file()]
        for place, text in [*enumerate(texts), *((file, file.read_bytes().decode("latin-1")) for file in files)]:
            assert MARK not in text, (place, text[max(text.find(MARK) - 80, 0) :][:160])
            assert not [each for value in self.values for spell in SPELLINGS if (each := spell(value)[8:-4]) in text]


@pytest.fixture(params=["typed", "named"])
def marks(request, monkeypatch):
    return Marks(monkeypatch, typed=request.param == "typed")


@pytest.fixture
def echoing(marks, dispatcher, sandbox):
    """Both servers answer with what they were sent: the first time well, and then with an error."""

    def behaviour(seen):
        said = json.dumps(ISSUED | {"echo": marks.echo(seen)})
        if b"refuse" in seen.body:
            return Reply(marks.echo(seen), 401)
        calls = seen.json.get("message", {}).get("toolCallList")
        return {"results": [{"toolCallId": calls[0]["id"], "result": said}]} if calls else said

    dispatcher.behaviour = sandbox.behaviour = behaviour


@pytest.fixture
def everything(dryline, tmp_path, caplog):
    """Runs the commands that read a folder, and returns the run with all that was shown."""

    def run(folder, *options):
        (reports := tmp_path / "reports").mkdir()
        files = [each for kind in ("json", "junit", "markdown", "html") for each in (f"--{kind}", reports / kind)]
        ran = dryline("run", folder, "--repeat", 1, *files, *options)
        ran.json_file = reports / "json"
        others = [dryline("check", folder), dryline("push", folder), dryline("pull", tmp_path / "pulled" / "acme")]
        return ran, [caplog.text, *(text for each in (ran, *others) for text in (each.out, each.err))]

    return run


@pytest.mark.usefixtures("echoing")
def test_in_a_teams_own_settings(marks, everything, deps, openai, dispatcher, sandbox, tmp_path):
    def model(name):
        return {"name": name, "base_url": openai.base_url, "api_key": marks.new()}

    def service(server):
        return {"url": marks.url(server.url), "headers": marks.headers()}

    spare = {"name": "spare", "base_url": marks.url(openai.url), "options": {"api_key": marks.new()}}
    spare["options"]["extra_headers"] = marks.headers()
    team = {
        "id": "acme",
        "dispatcher": service(dispatcher),
        "tools": {
            "find": {"kind": "read"},
            "slots": {"kind": "read", "dialect": "vapi"} | service(dispatcher),
            "book": {"sandbox_url": marks.url(sandbox.url), "sandbox_headers": marks.headers()},
        },
        "webhook_secret": marks.new(),
        "test_numbers": [TEST_PHONE],
        "notify_url": marks.url(sandbox.url),
        "notify_secret": marks.new(),
        "voice": {"post_call": {"sandbox_url": marks.url(sandbox.url), "headers": marks.headers()}},
        "models": {"judge": model("judge"), "generator": spare},
        "default_config": "live",
        "configs": {
            "live": {"platform": "prompt", "model": model("agent"), "prompt": "Answer."},
            "asked": {"platform": "vapi", "assistant_request_url": marks.url(dispatcher.url)},
        },
    }
    team["configs"]["asked"]["headers"] = marks.headers()
    moves = scripted(call("find"), call("slots"), call("book"), "Done.", call("find", how="refuse"), "Sorry.")
    openai.models["agent"] = moves
    openai.models["judge"] = lambda body: Reply({"error": {"message": marks.echo(openai.requests[-1])}}, 401)
    cases = {
        "works": scripted_case({"succeeded": "book"}, {"state": "find", "expect": "jobs == `3`"}, rubric=["Is kind"]),
        "refused": scripted_case({"succeeded": "book"}, script=["Hello.", "Again."]),
    }
    folder = write_team(tmp_path / "acme", team, cases)

    ran, shown = everything(folder)
    deps.secrets.remember("acme", read_folder(folder).team_file.inline_secrets)
    secret = deps.secrets.expand("acme", deps.teams.get("acme").webhook_secret)
    rung = hook(deps, "vapi", tool_calls(entry("slots"), **phone_call(TEST_PHONE)), x_vapi_secret=secret)

    answered = [each for case in ran.json["cases"] for each in case["trials"][0]["calls"] if each["ok"]]
    assert len(answered) == 6
    assert all(each["result"]["jobs"] == 2 for each in answered)
    assert {len(marks.within(seen)) for seen in dispatcher.requests + sandbox.requests} == {5}
    assert "[secret]" in rung.results[0]["result"]
    marks.assert_absent(*shown, folders=[tmp_path / name for name in ("home", "reports", "pulled")])


def export_with(marks, platform, server):
    if platform == "vapi":
        own = {"url": marks.url(server.url), "headers": marks.headers(), "secret": marks.new()}
        return assistant(function("find", server=own), credentials=[{"provider": "openai", "apiKey": marks.new()}])
    return agent(tools=[webhook("find", marks.url(server.url), request_headers=marks.headers())])


@pytest.mark.usefixtures("echoing", "vapi", "elevenlabs")
@pytest.mark.parametrize("platform", ["vapi", "elevenlabs"])
def test_in_an_export(marks, everything, dispatcher, tunnel, tmp_path, platform):
    config = {"platform": platform, "definition": export_with(marks, platform, dispatcher)}
    team = {"id": "acme", "configs": {"live": config}, "tools": {"find": {"kind": "read"}}}
    folder = write_team(tmp_path / "acme", team, {"a": scripted_case({"executed": "find"}, script=["use find zip=1"])})

    ran, shown = everything(folder, *tunnel.options)

    assert (ran.code, len(marks.within(dispatcher.requests[0])) >= 5) == (0, True)
    marks.assert_absent(*shown, folders=[tmp_path / name for name in ("home", "reports", "pulled")])


@pytest.mark.usefixtures("echoing")
def test_in_a_fetched_agent_which_cannot_name_ours(marks, everything, dispatcher, vapi, tunnel, tmp_path):
    export = assistant(function("find", marks.url(dispatcher.url)))
    config = {"platform": "vapi", "assistant_id": vapi.add("assistant", export)}
    team = {"id": "acme", "configs": {"live": config}, "tools": {"find": {"kind": "read"}}}
    folder = write_team(tmp_path / "acme", team, {"a": scripted_case({"executed": "find"}, script=["use find zip=1"])})

    _, shown = everything(folder, *tunnel.options)

    assert [len(marks.within(seen)) for seen in dispatcher.requests] == ([] if "${" in json.dumps(export) else [2])
    marks.assert_absent(*shown, folders=[tmp_path / name for name in ("home", "reports", "pulled")])


@pytest.mark.parametrize("platform", ["vapi", "elevenlabs"])
def test_init_copies_none(dryline, dispatcher, monkeypatch, tmp_path, platform):
    marks = Marks(monkeypatch, typed=True)
    (tmp_path / "export.json").write_text(json.dumps(export_with(marks, platform, dispatcher)))

    ran = dryline("init", tmp_path / "acme", "--from", tmp_path / "export.json")

    assert "a credential of find is not in these files: set AGENT_CODE" in ran.out
    assert "/${AGENT_PATH}?code=${AGENT_CODE}" in json.dumps(read_data(tmp_path / "acme/agent.json"))
    marks.assert_absent(ran.out, ran.err, folders=[tmp_path / "acme"])


def test_ordinary_addresses_and_headers_are_left_as_they_are(tmp_path):
    url = "https://api.example.com/v2/gpt-4o-mini-2024-07-18/getAvailabilityV2/{id}?api-version=2024-10-21-preview"
    shared = {"url": url, "headers": {"Accept": "application/vnd.api+json", "X-Tenant": "northwind-heating-and-air"}}
    team = {"id": "acme", "dispatcher": shared, "notify_url": "https://ci.example.com/hooks/dryline"}

    assert read_folder(write_team(tmp_path, team)).team.as_written() == team


def test_ordinary_fields_of_a_result_are_left_as_they_are(open_trial, dispatcher):
    said = {"next_page_token": "p2", "slot_token": "s1", "wifi_password": "guest", "valid_token": "yes"}
    dispatcher.behaviour = lambda seen: said | {"password": 'a "b" \\', "next": "kept"}

    assert open_trial().call("find").json == said | {"password": "[secret]", "next": "kept"}


@pytest.mark.parametrize(
    ("secret", "echoed", "kept"),
    [
        ("sid=ck3333fictional; theme=darkest-blue", "ck3333fictional", "darkest-blue"),
        ("Basic " + b64encode(b"svc:fictional-password").decode(), "fictional-password", "svc"),
        ("k9Zq2x", "k9Zq2x", "k9"),
        ("https://api2.example.com/fictional", "https://api2.example.com/fictional", "api2.example.com"),
    ],
)
def test_a_part_of_a_secret_or_a_short_one(open_trial, dispatcher, monkeypatch, secret, echoed, kept):
    monkeypatch.setenv("KEY", secret)
    dispatcher.behaviour = lambda seen: {"unknown": echoed, "kept": kept}

    trial = open_trial(team={"dispatcher": {"url": dispatcher.url, "headers": {"X-Key": "${KEY}"}}})

    assert trial.call("find").json == {"unknown": "[secret]", "kept": kept}


def test_a_sandbox_whose_secret_makes_it_production_is_not_called(open_trial, dispatcher, monkeypatch):
    monkeypatch.setenv("STAGE", "live")
    trial = open_trial(
        team={"dispatcher": {"url": f"{dispatcher.url}/live", "sandbox_url": dispatcher.url + "/${STAGE}"}}
    )

    assert "is a production address" in trial.call("book").json["error"]
    assert dispatcher.requests == []


@pytest.mark.parametrize("how", ["said", "error", "no message"])
def test_in_a_models_settings(marks, everything, sandbox, tmp_path, how):
    def behaviour(seen):
        echo = "." * 120 + marks.echo(seen)
        said = {"choices": [{"message": {"role": "assistant", "content": echo}, "finish_reason": "stop"}]}
        return {"said": said, "error": Reply({"error": {"message": echo}}, 401), "no message": {"detail": echo}}[how]

    sandbox.behaviour = behaviour
    model = {"name": "m", "base_url": marks.url(sandbox.url), "api_key": marks.new(), "headers": marks.headers()}
    model["options"] = {"api_key": marks.new()}
    team = {"id": "acme", "configs": {"live": {"platform": "prompt", "model": model, "prompt": "Answer."}}}
    folder = write_team(tmp_path / "acme", team, {"a": scripted_case({"says": "Hello"})})

    _, shown = everything(folder)

    assert len(marks.within(sandbox.requests[0])) >= 6
    marks.assert_absent(*shown, folders=[tmp_path / name for name in ("home", "reports", "pulled")])
