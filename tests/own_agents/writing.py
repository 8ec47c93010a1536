"""Putting one of `agents/` where a user would have it, and a config for it."""

import json
import shutil
from itertools import count
from pathlib import Path

import httpx

from dryline.platforms.entry import import_entry
from tests.fakes.server import FakeServer
from tests.support.required import require_runtime

AGENTS = Path(__file__).parent / "agents"
OWN_PLATFORMS = ["http", "python", "livekit", "pipecat"]
_DESKS = {"python": "python_desk.py:reply", "livekit": "livekit_desk.py:Front", "pipecat": "pipecat_desk.py:run_bot"}
_numbers = count()


def write_agent(tmp_path, entry, **spec):
    """Returns the whole entry."""
    folder = shutil.copytree(AGENTS, tmp_path / f"agent-{next(_numbers)}", ignore=shutil.ignore_patterns("__pycache__"))
    (folder / "spec.json").write_text(json.dumps(spec))
    return str(folder / entry)


def own_desk(platform, tmp_path, until_done, **spec):
    """The config of a front desk with `tools`, whose bodies call `production`, on the OpenAI-compatible `model`."""
    require_runtime(platform)
    if platform != "http":
        greeting = {"first_message": "Hello."} if platform == "python" else {}
        return {"platform": platform, "entry": write_agent(tmp_path, _DESKS[platform], **spec)} | greeting
    take_turn = import_entry(write_agent(tmp_path, "python_desk.py:take_turn", **spec))
    client = until_done.enter_context(httpx.Client(verify=False, timeout=60))

    def turn(seen):
        def call_tool(name, args):
            return client.post(f"{seen.json['tools_url']}/{name}", json=args).text

        return take_turn(seen.json["messages"], seen.json["context"], seen.json["conversation"], call_tool)

    return {"platform": "http", "url": until_done.enter_context(FakeServer(turn)).url, "first_message": "Hello."}
