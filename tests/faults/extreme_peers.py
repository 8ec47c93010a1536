"""Agents, MCP servers and speech models at the limits, as makers for `benchmarks.limits`. All are on loopback."""

import gzip
import json
import zlib
from base64 import b64encode
from contextlib import ExitStack
from itertools import repeat

from dryline import Client
from dryline.dispatch.forward import MOST_MCP_TOOLS, list_mcp_tools
from dryline.errors import BadInput
from dryline.local.home import local_deps
from dryline.model import limits
from dryline.model.config import ModelSpec
from tests.dispatch import rig
from tests.fakes.server import FakeServer, Reply
from tests.fakes.speech import FakeSpeech
from tests.fakes.voice_agent import socket_server
from tests.faults.peers import Endless, mcp_team, posted, saying, speak, transcribe, wav
from tests.support.teams import scripted_case, write_team

MB = 2**20
_OPEN = ExitStack()  # Until the attempt's process ends.


def _packed(times):
    packer = zlib.compressobj(1, wbits=31)
    once = b"".join(map(packer.compress, [bytes(MB)] * 1100)) + packer.flush()
    return saying(
        Reply(gzip.compress(once) if times == 2 else once, 200, {"content-encoding": ", ".join(["gzip"] * times)})
    )


def _trial(folder, config, **team):
    is_aloud = config["platform"] == "media_stream"
    write_team(folder, {"id": "acme", "configs": {"live": config}} | team, {"a": scripted_case({"never_says": "$5"})})

    def work():
        trial = Client(port=0).run(folder, repeat=1, audio=is_aloud).cases[0].trials[-1]
        if why := trial.error or trial.agent_fault:
            raise BadInput(why)

    return work


def _agent(serve):
    return lambda folder, *size: _trial(folder, {"platform": "http", "url": serve(*size).url, "timeout_seconds": 3})


def _stream(*makers):
    """An agent that sends each message once, and the last for ever."""

    def maker(folder):
        *first, last = (json.dumps(make()) for make in makers)

        def talk(socket):
            for message in first:
                socket.send(message)
            for message in repeat(last):
                socket.send(message)

        url = _OPEN.enter_context(socket_server(talk))
        return _trial(folder, {"platform": "media_stream", "url": url}, models=FakeSpeech().models)

    return maker


def _media(seconds):
    return lambda: {"event": "media", "media": {"payload": b64encode(b"\x10\x90" * 4000 * seconds).decode()}}


def _model(use, serve):
    def maker(_, *size):
        spec = ModelSpec(name="m", base_url=serve(*size).url, timeout_seconds=1)
        return lambda: use(local_deps(), spec)

    return maker


def mcp_server(method, reply):
    """A stateless server with one tool, and this reply to one method."""
    sound = {"jsonrpc": "2.0", "id": 1, "result": {"supportedVersions": ["2026-07-28"], "tools": [{"name": "find"}]}}
    return FakeServer(lambda seen: reply if seen.json["method"] == method else sound)


def _mcp_call(make):
    def maker(_):
        reply = make()
        trial = rig.Client.open(local_deps(), mcp_team(mcp_server("tools/call", reply).url), checks=[{"never": "find"}])

        def work():
            if (got := trial.call("find")).status != 200:
                raise BadInput(got.text)

        return work

    return maker


def _mcp_list(make):
    def maker(_, *size):
        reply = json.dumps({"jsonrpc": "2.0", "id": 1, "result": make(*size)}, separators=",:")
        team = mcp_team(mcp_server("tools/list", reply).url)
        return lambda: list_mcp_tools(local_deps(), team, team.production("find"))

    return maker


def _to_our_mcp(make):
    def maker(_, *size):
        trial, body = (
            rig.Client.open(local_deps(), mcp_team(mcp_server("", "").url), checks=[{"never": "find"}]),
            make(*size),
        )

        def work():
            if (got := rig.send(trial.deps, f"{trial.url}/mcp", body)).status != 200:
                raise BadInput(got.text)

        return work

    return maker


def _mcp_message(arguments):
    return f'{{"id":1,"method":"tools/call","params":{{"name":"find","arguments":{arguments}}}}}'


LIMITS = {
    "characters in an agent's turn": (
        limits.SPOKEN_CHARACTERS,
        _agent(lambda size: saying({"text": ("You're booked for Monday at 9. " * size)[:size]})),
    ),
    "tools of an MCP server": (MOST_MCP_TOOLS, _mcp_list(lambda n: {"tools": [{"name": f"t{k}"} for k in range(n)]})),
    "bytes in an http agent's reply": (
        limits.REQUEST_BYTES,
        _agent(lambda size: saying('{"text": "Hi."}'.ljust(size))),
    ),
    "bytes in a message to /mcp": (limits.REQUEST_BYTES, _to_our_mcp(lambda size: _mcp_message("{}").ljust(size))),
    "levels in a message to /mcp": (
        limits.NESTING,
        _to_our_mcp(lambda size: _mcp_message('{"a":' * (size - 2) + "1" + "}" * (size - 2))),
    ),
    "seconds in a spoken line": (120, _model(speak, lambda size: saying(wav(size * 48_000, 48_000)))),
}
COSTLY = {
    "http: an endless reply": _agent(lambda: Endless(b" " * MB)),
    "http: a reply that trickles": _agent(lambda: Endless(b" ", 0.1)),
    "http: 1 GB in gzip": _agent(lambda: _packed(1)),
    "http: 1 GB in gzip twice": _agent(lambda: _packed(2)),
    "http: a reply nested deep": _agent(lambda: saying("[" * 3 * MB)),
    "http: 100,000 characters of digits": _agent(lambda: saying({"text": "4 " * 50_000})),
    "mcp: 2 million empty events": _mcp_call(lambda: "\n" * 4_000_000),
    "mcp: 400,000 events that are no reply": _mcp_call(lambda: "data: {}\n\n" * 400_000),
    "mcp: a million blocks": _mcp_call(lambda: {"jsonrpc": "2.0", "result": {"content": [1] * 1_000_000}}),
    "mcp: endless pages of nameless tools": _mcp_list(lambda: {"tools": [1] * 2_000_000, "nextCursor": "a"}),
    "mcp: a million values to /mcp": _to_our_mcp(lambda: _mcp_message(json.dumps({"a": [1] * 1_000_000}))),
    "socket: endless sound": _stream(_media(60)),
    "socket: a message of 5 MB": _stream(_media(500)),
    "socket: endless marks behind sound": _stream(_media(200), lambda: {"event": "mark", "mark": {"name": "a"}}),
    "socket: large marks behind sound": _stream(_media(200), lambda: {"event": "mark", "mark": {"a": [[]] * 900_000}}),
    "socket: endless clearing": _stream(lambda: {"event": "clear"}),
    "upload: 80,000 parts": lambda _: lambda: posted(b'--b\r\nContent-Disposition: a; name="a"\r\n\r\n\r\n' * 80_000),
    "upload: 70,000 files": lambda _: (
        lambda: posted(b"--b\r\nContent-Disposition: a; name=a; filename=a\r\n\r\n\r\n" * 70_000)
    ),
    "upload: a header of 4 MB": lambda _: lambda: posted(b"--b\r\nContent-Type: a" + b";a=b" * 10**6 + b"\r\n--b--"),
    "speech: an endless reply": _model(speak, lambda: Endless(b" " * MB)),
    "speech: a reply that trickles": _model(speak, lambda: Endless(b" ", 0.1)),
    "speech: 1 GB in gzip": _model(speak, lambda: _packed(1)),
    "speech: one sample a second": _model(speak, lambda: saying(wav(MB, rate=1))),
    "speech: a billion samples a second": _model(speak, lambda: saying(wav(10 * MB, rate=10**9))),
    "speech: an endless transcript": _model(transcribe, lambda: Endless(b" " * MB)),
    "speech: a million segments": _model(transcribe, lambda: saying({"text": "Hi.", "logprobs": [{}] * MB})),
}
