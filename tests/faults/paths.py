"""Each way in which a run reaches an agent. A path adds its agent to a world, and gives its config."""

import json
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import httpx

from tests.fakes.elevenlabs import FakeElevenLabs
from tests.fakes.server import FakeServer
from tests.fakes.speech import FakeSpeech
from tests.fakes.vapi import FakeVapi
from tests.fakes.vendor_audio import FakeElevenLabsWithAudio, FakeVapiWithAudio
from tests.fakes.voice_agent import TwilioAgent, socket_server
from tests.faults.weather import relay
from tests.faults.world import BOOK, CANCEL, FIND, HOLD, TOOLS
from tests.own_agents.writing import AGENTS
from tests.platforms.agents import ZIP, agent, assistant, function, obedient, webhook

_GREETING, _GOODBYE = "Hello.", "Goodbye."
# The fake speech has a tone for each text, so an agent that speaks cannot read out a whole result.
_GISTS = {"customer": "The customer is known.", "booked": "Its status is booked.", "": "That is all I have."}


def _prompt(world):
    return {"platform": "prompt", "model": world.model("agent"), "prompt": "Answer the phone."}


def _on_vapi(world, vapi, **more):
    """Both vendors' agents point at production, as real ones do."""
    tools = (function(each, f"{world.production.url}/{each}") for each in TOOLS)
    return {
        "platform": "vapi",
        "assistant_id": world.add_vendor("VAPI", vapi).add("assistant", assistant(*tools, **more)),
    }


def _on_elevenlabs(world, vendor):
    world.add_vendor("ELEVENLABS", vendor).workspace_webhook = "theirs"
    ids = [vendor.add("tool", {"tool_config": webhook(each, f"{world.production.url}/{each}")}) for each in TOOLS]
    return {"platform": "elevenlabs", "agent_id": vendor.add("agent", agent(tool_ids=ids))}


def _vapi(world):
    return _on_vapi(world, FakeVapi(obedient))


def _elevenlabs(world):
    vendor = FakeElevenLabs(obedient)
    vendor.caller_lines, vendor._talk = [FIND, BOOK, _GOODBYE], world.weather.over_socket("socket", vendor._talk)
    return _on_elevenlabs(world, vendor) | {"simulation": True}


def _obeyed(line, use):
    """What an agent that the team serves says to a line, after any call to `use(tool, args)`."""
    move = obedient([{"role": "system", "content": _GOODBYE}, {"role": "user", "content": line}], TOOLS)
    for call in move.get("tool_calls", ()):
        try:
            return f"Result: {use(call['function']['name'], json.loads(call['function']['arguments']))}"
        except httpx.HTTPError:
            return "The tool failed."
    return move["content"]


def _client(world):
    return world.enter_context(httpx.Client(verify=False, timeout=60))  # Loopback only, and certificates load slowly.


def _by_url(client, urls, tool, args):
    return client.post(f"{urls['tools_url']}/{tool}", json=args).text


def _by_mcp(client, urls, tool, args):
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": args}}
    return client.post(urls["mcp_url"], json=message).raise_for_status().json()["result"]["content"][0]["text"]


def _http(world, use=_by_url):
    def turn(seen):
        return {"text": _obeyed(seen.json["messages"][-1]["content"], partial(use, client, seen.json))}

    def note_crash(seen, fault):
        """What stands in front of an agent answers 429 or 503. To give no answer is the agent's own fault."""
        if fault in ("lost reply", "stall"):  # A stall ends with no answer too.
            world.crashed.add(seen.json["conversation"])

    client = _client(world)
    world.servers.append(service := world.enter_context(FakeServer(world.weather.over("agent", turn, note_crash))))
    return {"platform": "http", "url": service.url}


def _mcp(world):
    """An agent that calls a trial's `/mcp`. Production and the sandbox are the SDK's, one of each generation."""
    from mcp.server.mcpserver import Context

    from tests.support.mcp_sdk import mcp_server

    def company(answer, server):
        def tool(zip: str, ctx: Context) -> str:
            return json.dumps(answer(ctx.request_context.request.headers))

        for name in ("slots", "book"):
            server.remove_tool(name)
        for name in TOOLS:
            server.add_tool(tool, name)

    client = _client(world)
    for front, generation, answer in (
        (world.production, "stateless", world.find),
        (world.sandbox, "handshake", world.book),
    ):
        server = world.enter_context(mcp_server(generation, partial(company, answer)))
        front.behaviour = world.weather.over("dispatcher", partial(relay, client, server.url))
    world.team["dispatcher"] |= {"url": f"{world.production.url}/mcp", "dialect": "mcp"}
    world.team["tools"]["book"]["sandbox_url"] = f"{world.sandbox.url}/mcp"
    return _http(world, _by_mcp)


def _in_process(platform, entry, world):
    """The body of each of its tools calls production."""
    folder = shutil.copytree(AGENTS, world.folder / "agent", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(Path(__file__).with_name("desk_services.py"), folder / "spec.py")
    spec = {"tools": dict.fromkeys(TOOLS, ZIP), "timeout_seconds": world.weather.timeout_seconds}
    world.environ["SOAK_DESK"] = json.dumps(spec | {"production": world.production.url, "model": world.models.base_url})
    world.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Pipecat loads onnxruntime, where it is on by default.
    return {"platform": platform, "entry": str(folder / entry), "prompt": _GOODBYE}


def _speech(world):
    speech = world.serve("speech", FakeSpeech())
    speech.texts += [_GREETING, _GOODBYE, FIND, BOOK, CANCEL, HOLD, *_GISTS.values()]
    timeout = {"timeout_seconds": world.weather.timeout_seconds}
    world.team["models"] |= {name: model | timeout for name, model in speech.models.items()}
    return speech


def _gist(text):
    return next(gist for word, gist in _GISTS.items() if word in text) if text.startswith("Result") else _GOODBYE


def _aloud(messages, tools):
    move = obedient(messages, tools)
    return move if move.get("tool_calls") else {"content": _gist(move["content"])}


def _media_stream(world):
    def obey(line, call):
        call.make([_gist(_obeyed(line, partial(_by_url, client, call.start["customParameters"])))])

    twilio, client = TwilioAgent(_speech(world)), _client(world)
    twilio.moves = {"": [_GREETING]} | {line: [partial(obey, line)] for line in twilio.speech.texts}
    url = world.enter_context(socket_server(world.weather.over_socket("socket", twilio)))
    return {"platform": "media_stream", "url": url, "first_message": _GREETING}


def _vapi_aloud(world):
    vapi = FakeVapiWithAudio(_aloud, _speech(world))
    config = _on_vapi(world, vapi, firstMessage=_GREETING)
    vapi.socket_url = world.enter_context(socket_server(world.weather.over_socket("socket", vapi.on_socket)))
    return config


def _elevenlabs_aloud(world):
    vendor = FakeElevenLabsWithAudio(_aloud, _speech(world))
    vendor._talk = world.weather.over_socket("socket", vendor._talk)
    return _on_elevenlabs(world, vendor)


class RunPath(NamedTuple):
    add_to: Callable
    writes: int
    """With `requests`, roughly what one trial takes, so that a kill can land anywhere in a run."""
    requests: int
    is_audio: bool = False
    has_vendor: bool = False


PATHS = {
    "prompt": RunPath(_prompt, 9, 7),
    "vapi": RunPath(_vapi, 9, 5, has_vendor=True),
    "elevenlabs": RunPath(_elevenlabs, 28, 28, has_vendor=True),
    "http": RunPath(_http, 9, 5),
    "mcp": RunPath(_mcp, 9, 7),
    "python": RunPath(partial(_in_process, "python", "python_desk.py:reply"), 9, 7),
    "livekit": RunPath(partial(_in_process, "livekit", "livekit_desk.py:Front"), 9, 7),
    "pipecat": RunPath(partial(_in_process, "pipecat", "pipecat_desk.py:run_bot"), 9, 7),
    "media_stream": RunPath(_media_stream, 10, 12, is_audio=True),
    "vapi-audio": RunPath(_vapi_aloud, 13, 16, is_audio=True, has_vendor=True),
    "elevenlabs-audio": RunPath(_elevenlabs_aloud, 28, 30, is_audio=True, has_vendor=True),
}
