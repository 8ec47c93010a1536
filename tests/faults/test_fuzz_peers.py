"""Whatever an agent, a server or a vendor sends, it is understood or else refused with a sentence."""

import json
from contextlib import suppress
from io import BytesIO

import pytest

import dryline as library
from dryline.audio.impairments import Impairments
from dryline.audio.line import Line
from dryline.dispatch.forward import list_mcp_tools
from dryline.errors import BadInput, DrylineError
from dryline.formats.folder import read_folder
from dryline.model.audio_settings import AudioSettings
from dryline.model.config import ModelSpec
from tests.audit import calls
from tests.dispatch.rig import Client, send, team_of
from tests.faults import samples
from tests.faults.damage import as_json, corrupted, damaged, survives
from tests.faults.peers import dialect_of, mcp_team, posted, speak, transcribe, wav
from tests.pin.calls import elevenlabs_conversation
from tests.support.teams import scripted_case, write_team


def as_text_and_bytes(data, one_of=1):
    return [*damaged(data, 2 * one_of), *corrupted(as_json(data).encode(), 2 * one_of)]


def test_an_http_agents_replies(dispatcher, tmp_path):
    config = {"platform": "http", "url": dispatcher.url}
    case = scripted_case({"never_says": "refund"})
    team = read_folder(write_team(tmp_path / "team", {"id": "acme", "configs": {"live": config}}, {"a": case}))
    client = library.Client(port=0)

    def run(reply):
        dispatcher.behaviour = lambda seen: reply
        trial = client.run(team, repeat=1).cases[0].trials[0]
        if trial.status != "pass":
            raise BadInput(trial.findings[-1].actual)
        sent = json.loads(reply if isinstance(reply, str) else reply.decode(errors="replace"))
        assert [each.text for each in trial.timeline[:2]] == ["Hello.", sent["text"]]

    reply = {"text": "Hello.", "ended": False, "handed_off": "billing"}
    with client.backend.running():
        survives(run, as_text_and_bytes(reply, 2))


def test_uploads():
    def upload(body):
        if (sent := posted(body).upload) is None:
            raise BadInput("choose a file first")
        assert sent.name.encode()
        assert sent.content + b"\r\n--b" in body, "a file that was cut short is not taken"

    survives(upload, [*corrupted(samples.UPLOAD), ("nested", samples.UPLOAD.replace(b"; name", b"(" * 9000))])


def test_messages_to_a_trials_mcp(deps, dispatcher):
    team = team_of(dispatcher)

    def post(body):
        trial = Client.open(deps, team, checks=[{"never": "find"}], mocks=[{"tool": "find", "result": {"n": 1}}])
        reply = send(deps, f"{trial.url}/mcp", body)
        assert reply.status in (200, 202, 400, 404), reply
        if reply.status >= 400:
            raise BadInput(str(reply.json["error"]))

    survives(post, [each for message in samples.MCP_REQUESTS for each in damaged(message, 2)])


@pytest.mark.parametrize("generation", samples.MCP_REPLIES)
def test_an_mcp_servers_replies(generation, deps, dispatcher):
    sound = {
        method: {"jsonrpc": "2.0", "id": 1, "result": each} for method, each in samples.MCP_REPLIES[generation].items()
    }

    def use(damage):
        replies = {method: as_json(each) for method, each in sound.items()} | dict([damage])
        dispatcher.behaviour = lambda seen: f"event: message\ndata: {replies.get(seen.json['method'], '')}\n\n"
        team = mcp_team(f"{dispatcher.url}/{len(dispatcher.requests)}")  # A new address is asked its version again.
        trial = Client.open(deps, team, checks=[{"never": "find"}])
        assert trial.call("find").status != 500
        [entry] = trial.ledger
        if not entry.ok:
            raise BadInput(entry.result)
        assert isinstance(json.loads(replies["tools/call"])["result"], dict)
        list_mcp_tools(deps, team, team.production("find"))

    inputs = ((f"{method} {how}", (method, text)) for method in sound for how, text in damaged(sound[method], 5))
    survives(use, inputs, DrylineError)


@pytest.mark.parametrize("name", samples.SOCKET_EVENTS)
def test_a_sockets_messages(name, deps):
    """A call takes real time, so its dialect is given the messages directly."""
    events = samples.SOCKET_EVENTS[name]

    def hear(messages):
        dialect = dialect_of(name, deps)
        line = Line(dialect, Impairments(AudioSettings(), ""), BytesIO())
        line._began = float("1e12")
        for message in messages:
            for sent in [*dialect.receive(message, line), dialect.frame(bytes(160), 0) or b""]:
                assert isinstance(sent, bytes) or json.loads(sent)
        assert all(isinstance(text, str) for _, text in line.words)

    def with_one_damaged():
        sound = [*map(as_json, events)]
        for at, event in enumerate(events):
            for how, text in as_text_and_bytes(event):
                with suppress(AttributeError, UnicodeDecodeError):
                    text = text.decode()
                yield f"{at} {how}", [*sound[:at], text, *sound[at + 1 :]]

    survives(hear, with_one_damaged(), DrylineError)


@pytest.mark.parametrize("use", [speak, transcribe])
def test_speech_models_replies(use, deps, dispatcher):
    def ask(reply):
        dispatcher.behaviour = lambda seen: reply
        heard = use(deps, ModelSpec(name="m", base_url=dispatcher.url, price={"input": 1, "output": 1}))
        assert heard.is_unsure or heard.text if use is transcribe else len(heard) % 320 == 0 < len(heard)

    inputs = corrupted(wav(20, 24_000)) if use is speak else as_text_and_bytes(samples.TRANSCRIPT)
    survives(ask, inputs, DrylineError)


@pytest.mark.parametrize("platform", ["vapi", "elevenlabs"])
def test_vendors_lists_of_calls(platform, dispatcher, tmp_path, monkeypatch):
    monkeypatch.setenv(f"{platform.upper()}_BASE_URL", dispatcher.url)
    monkeypatch.setenv(f"{platform.upper()}_API_KEY", "fictional-key")
    summary = {"conversation_id": "c", "agent_id": "ours", "start_time_unix_secs": 1_700_000_000}
    key, page = {
        "vapi": ("assistant_id", [calls.vapi("lie", calls.LIE, assistantId="ours")]),
        "elevenlabs": ("agent_id", {"conversations": [summary], "has_more": False, "next_cursor": "a"}),
    }[platform]
    written = {"id": "acme", "tools": calls.TOOLS, "configs": {"live": {"platform": platform, key: "ours"}}}
    client, team = library.Client(), read_folder(write_team(tmp_path / "team", written))

    def audit(text):
        dispatcher.behaviour = lambda seen: text if seen.query else elevenlabs_conversation()
        report = client.audit(team, since="2023-01-01T00:00")
        str(report).encode()
        for why in report.unreadable:
            raise BadInput(why)

    survives(audit, as_text_and_bytes(page), DrylineError)
