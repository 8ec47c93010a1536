"""Input past a limit is refused with its reason. `benchmarks.limits` measures how soon, at full size."""

import gzip
import json
import os
import time
import zipfile
from io import BytesIO
from itertools import count

import pytest

from dryline.audio import line as lines
from dryline.audio.impairments import Impairments
from dryline.errors import BadInput, DrylineError, Outage
from dryline.formats import git
from dryline.formats.knowledge import time_limit
from dryline.model import limits
from dryline.model.audio_settings import AudioSettings
from dryline.model.config import ModelSpec
from dryline.platforms import call_files
from dryline.platforms.elevenlabs.api import ELEVENLABS, conversations_between
from dryline.platforms.own_agent import read_reply
from dryline.platforms.vendor_api import VendorApi
from tests.audit import calls
from tests.dispatch.rig import Client, team_of
from tests.fakes.server import Reply
from tests.fakes.voice_agent import socket_server
from tests.faults.extreme_calls import commit_of
from tests.faults.office import (
    CITING,
    SHARED,
    WORDS,
    merged_down,
    paragraph,
    pdf_of,
    understating,
    word_parts,
    workbook_parts,
    zipped,
)
from tests.faults.peers import Endless, dialect_of, mcp_team, speak, transcribe, wav
from tests.generate.office import read

LONG = "w" * 100_000
GOOD = json.dumps(calls.vapi("good", calls.GOOD))


@pytest.mark.parametrize(
    ("name", "content", "why"),
    [
        ("a.docx", zipped(word_parts(merged_down(LONG, 100))), "its text comes to more than 8 MB"),
        ("a.docx", zipped(word_parts(f"<w:p>{CITING * 100}</w:p>", note=paragraph(LONG))), "its text comes to more"),
        ("a.xlsx", zipped(workbook_parts(f"<row>{SHARED * 100}</row>", shared=LONG)), "its text comes to more"),
        ("a.docx", zipped(word_parts("", at="word/media/a.xml")), "not a readable Word document"),
        ("a.docx", zipped(word_parts("", prologue='<!DOCTYPE d [<!ENTITY a "a">]>')), "not a readable Word document"),
        ("a.xlsx", understating(workbook_parts(""), "xl/sheet.xml", 1, zipfile.ZIP_BZIP2), ".* in an unknown way"),
    ],
    ids=["merged cell", "footnote", "shared text", "markup as a picture", "entities", "bzip2"],
)
def test_a_small_office_file_cannot_stand_for_a_huge_one(name, content, why):
    with pytest.raises(BadInput, match=f"^{name}: {why}"):
        read(name, content)


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("a.docx", lambda size: zipped(word_parts("<w:p/>" * size))),
        ("a.xlsx", lambda size: zipped(workbook_parts('<row><c r="XFD1"/></row>' * size))),
        ("a.pdf", lambda size: pdf_of(f"{WORDS} BT {'9 0 Td (a) Tj ' * (size // 10)} ET")),
    ],
)
def test_a_file_that_takes_too_long_is_given_up_and_the_next_is_read(name, make, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(time_limit, "SECONDS", 0.02)
        with pytest.raises(BadInput, match=f"^{name}: reading this takes more than 0.02 s"):
            read(name, make(50_000))

    assert read(name, make(10)).unused == []


def read_calls(path):
    return [str(each) if isinstance(each, BadInput) else each.id for _, each in call_files.calls_in([path])]


@pytest.mark.parametrize(
    ("rest", "why"),
    [
        (f'"{LONG * 3}"]', "one call is larger than the limit"),
        ("[" * 100_000, "it is nested more than 64 levels deep"),
        (f"{GOOD[:-1]}{' ' * 50_000}", "it is not valid JSON"),
    ],
    ids=["large", "deep", "cut short"],
)
def test_a_long_list_is_read_as_far_as_the_call_that_is_past_a_limit(rest, why, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 100_000)
    (file := tmp_path / "a.json").write_text(f"[{GOOD},{' ' * 60_000}{rest}")

    first, second = read_calls(file)

    assert (first, second.startswith(f"{file}: after 1 call {why}")) == ("good", True)


def test_a_file_that_holds_no_calls_is_not_read_to_its_end(tmp_path, monkeypatch):
    monkeypatch.setattr(call_files, "_MOST_UNREADABLE_IN_A_ROW", 3)
    (tmp_path / "a.jsonl").write_text(f"x\nx\n{GOOD}\n" + "x\n" * 100)
    (tmp_path / "b.json").write_text(GOOD)
    os.mkfifo(tmp_path / "c.json")

    found = read_calls(tmp_path)

    assert (len(found), found[2], found[-1]) == (8, "good", "good")
    assert found[-2] == f"{tmp_path}/a.jsonl:7: the rest is not read, after 3 in a row that are no calls"


@pytest.mark.parametrize(
    ("name", "content", "why"),
    [
        ("a.zip", "PK", "unpack this first"),
        ("a.json", calls.vapi("a", ["Hello.", [LONG]]), "more than 100,000 characters are said"),
        ("a.json", calls.vapi("a", calls.LIE * 3), "more than 2 tool calls"),
        ("a.json", [{"role": "assistant", "tool_calls": [{"function": {"name": "a"}}] * 3}], "have no result yet"),
    ],
    ids=["archive", "speech", "tool calls", "unanswered"],
)
def test_a_call_that_is_too_much_to_read(name, content, why, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "CALLS_PER_TRIAL", 2)

    [refusal] = read_calls(calls.save(tmp_path / name, content))

    assert (name in refusal, why in refusal) == (True, True)


@pytest.mark.parametrize(("listed", "cursor", "asked"), [([{}], lambda: "same", 2), ([], count(1).__next__, 101)])
def test_a_vendors_list_that_never_ends(listed, cursor, asked, deps, dispatcher, monkeypatch):
    monkeypatch.setenv("ELEVENLABS_BASE_URL", dispatcher.url)
    monkeypatch.setenv("ELEVENLABS_API_KEY", "fictional-key")
    dispatcher.behaviour = lambda seen: {"conversations": listed, "has_more": True, "next_cursor": cursor()}

    with pytest.raises(Outage, match="list of conversations does not end"):
        list(conversations_between(VendorApi(deps, ELEVENLABS, "acme"), "ours", 1, 2))

    assert len(dispatcher.requests) == asked


@pytest.mark.parametrize(("limit", "value"), [("MOST_FILES", 109), ("MOST_BYTES", 99)])
def test_a_commit_that_is_too_large_is_not_copied(limit, value, tmp_path, monkeypatch):
    commit = commit_of(tmp_path, levels=2)
    monkeypatch.setattr(git, limit, value)

    with pytest.raises(BadInput, match="too much to copy"):
        git.folder_at(tmp_path, commit, tmp_path)

    assert not (tmp_path / commit).exists()


def test_a_run_in_a_newer_format_is_named(dryline, deps):
    deps.records.create("run#20270704-213000-0a1b2c3d", "run", '{"format": 2}')

    ran = dryline("show", "20270704-213000-0a1b2c3d")

    assert (ran.code, "0a1b2c3d run is damaged, or a newer Dryline wrote it (format: " in ran.err) == (3, True)


@pytest.mark.parametrize("times", [1, 2])
def test_an_answer_is_unpacked_only_once(times, deps, dispatcher):
    body = gzip.compress(b"Found." if times == 1 else gzip.compress(b"Found."))
    dispatcher.behaviour = lambda seen: Reply(body, 200, {"content-encoding": ", ".join(["gzip"] * times)})
    trial = Client.open(deps, team_of(dispatcher))

    trial.call("find")

    assert ("Found." if times == 1 else "a compression that was not asked for") in trial.ledger[0].result


@pytest.mark.parametrize("result", [None, "Found.", {"content": "Found."}])
def test_an_mcp_result_that_is_damaged_is_no_success(result, deps, dispatcher):
    sound = {"supportedVersions": 1, "protocolVersion": "2025-06-18", "tools": [{"name": "find"}]}
    dispatcher.behaviour = lambda seen: {
        "jsonrpc": "2.0",
        "result": result if seen.json["method"] == "tools/call" else sound,
    }
    trial = Client.open(deps, mcp_team(dispatcher.url), checks=[{"never": "find"}])

    trial.call("find")

    assert (trial.ledger[0].ok, "answered with no result" in trial.ledger[0].result) == (False, True)


def test_an_agents_turn_has_a_limit():
    assert read_reply({"text": LONG}).text == LONG
    with pytest.raises(DrylineError, match="said more than 100,000 characters"):
        read_reply({"text": LONG + "."})


@pytest.mark.parametrize("use", [speak, transcribe])
def test_a_models_answer_that_never_ends(use, deps):
    with Endless(bytes(2**20)) as server, pytest.raises(Outage, match="answered with more than 32 MB"):
        use(deps, ModelSpec(name="m", base_url=server.url))


def test_a_models_answer_that_trickles_is_timed_as_a_whole(deps):
    deps.stopping.set()  # It is not tried again.
    with Endless(b" ", 0.01) as server, pytest.raises(Outage, match=r"did not answer within 0\.1 s"):
        speak(deps, ModelSpec(name="m", base_url=server.url, timeout_seconds=0.1))


@pytest.mark.parametrize(
    ("use", "reply", "why"),
    [
        (speak, wav(121, rate=1), "a line of 121 s, and the limit is 120 s"),
        (speak, wav(160, rate=2**31), "something other than a WAV file"),
        (transcribe, {"text": LONG + "."}, "more than 100,000 characters"),
    ],
    ids=["speech", "rate", "transcript"],
)
def test_a_speech_model_that_says_too_much(use, reply, why, deps, dispatcher):
    dispatcher.behaviour = lambda seen: reply

    with pytest.raises(Outage, match=why):
        use(deps, ModelSpec(name="m", base_url=dispatcher.url))


_FINAL = {"type": "transcript", "role": "assistant", "transcriptType": "final"}


@pytest.mark.parametrize(
    ("name", "messages", "why"),
    [
        ("media_stream", [{"event": "clear"}] * 1000, "flooded its WebSocket"),
        ("vapi", [_FINAL | {"transcript": LONG[:60_000]}] * 2, "or 100,000 characters"),
        ("vapi", ["ping", json.dumps(_FINAL)[:-1]], 'cannot be read: {"type"'),
        ("vapi", [_FINAL | {"transcript": None}], "cannot be read"),
        ("elevenlabs", [{"audio_event": {"audio_base_64": "E", "event_id": 1}}], "cannot be read"),
        ("elevenlabs", [{"agent_response_event": {"agent_response": None}}], "cannot be read"),
    ],
)
def test_a_socket_that_floods_or_loses_words_is_no_hang_up(name, messages, why, deps, monkeypatch):
    def talk(socket):
        for each in messages:
            socket.send(each if isinstance(each, str) else json.dumps(each))

    monkeypatch.setattr(lines, "_BYTES_AT_ONCE", 2**17)
    monkeypatch.setattr(lines, "_BYTES_A_SECOND", 0)
    with socket_server(talk) as url:
        line = lines.Line(dialect_of(name, deps, url), Impairments(AudioSettings(), ""), BytesIO())
        with line.connected():
            while not line.is_over:
                time.sleep(0.005)

    assert why in str(line.fault)
