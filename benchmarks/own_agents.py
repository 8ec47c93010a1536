"""100 five-turn conversations with one LiveKit agent: under `dryline run`, and on `session.run` alone."""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.support.processes import DRYLINE, Cost, measured, require, write_team
from benchmarks.support.wire import Stub

CONVERSATIONS, AT_ONCE, TARGET = 100, 20, 1.25
SCRIPT = ["My AC is broken.", "It is at home.", "Which times do you have?", "That is late.", "I will think it over."]
AGENT = '''
from livekit.agents import Agent, function_tool
from livekit.plugins import openai

class Desk(Agent):
    def __init__(self):
        super().__init__(instructions="Book repairs. " * 70, llm=openai.LLM(model="m", base_url="URL", api_key="none"))

    @function_tool
    async def slots(self, zip: str):
        """List the open times."""
        return "Tuesday at nine"
'''
ALONE = f"""
import asyncio
from livekit.agents import AgentSession
from desk import Desk

async def converse(seats):
    async with seats, AgentSession(vad=None, turn_handling={{"turn_detection": None}}) as session:
        await session.start(Desk())
        for line in {SCRIPT}:
            await session.run(user_input=line)

async def main():
    seats = asyncio.Semaphore({AT_ONCE})
    await asyncio.gather(*(converse(seats) for _ in range({CONVERSATIONS})))

asyncio.run(main())
"""


def model(path, body):
    if path.endswith("/models"):
        return "warm-up", {"object": "list", "data": []}
    call = {"index": 0, "id": "c", "type": "function", "function": {"name": "slots", "arguments": '{"zip": "85003"}'}}
    calls = json.loads(body)["messages"][-1]["content"] == SCRIPT[2]
    delta = {"tool_calls": [call]} if calls else {"content": "I see. What else can I do for you?"}
    choice = {"index": 0, "delta": delta, "finish_reason": "tool_calls" if calls else "stop"}
    chunk = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [choice]}
    return "reply", f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode()


def main():
    case = {"caller": {"script": SCRIPT}, "checks": [{"executed": "slots"}]}
    team = {"configs": {"live": {"platform": "livekit", "entry": "desk.py:Desk"}}, "tools": {"slots": {"kind": "read"}}}
    commands = {"Dryline": [DRYLINE, "run", ".", "--repeat", "1"], "`session.run` alone": [sys.executable, "-c", ALONE]}
    costs = {side: [] for side in commands}
    with Stub(model) as stub:
        for side in [*commands] * 3:
            with TemporaryDirectory() as scratch:
                folder = write_team(Path(scratch), team, {f"case-{n}": case for n in range(CONVERSATIONS)})
                (folder / "desk.py").write_text(AGENT.replace("URL", f"{stub.url}/v1"))
                costs[side].append(measured(commands[side], folder)[0])
            require(stub.take_counts()["reply"], CONVERSATIONS * (len(SCRIPT) + 1), f"{side}'s model requests")
    ours, theirs = map(Cost.median_of, costs.values())
    print("| | Wall time | CPU time | Peak memory |\n|---|---|---|---|")
    for side, cost in zip(commands, (ours, theirs), strict=True):
        print(f"| {side} | {cost.wall:.2f} s | {cost.cpu:.2f} s | {cost.mebibytes:.0f} MiB |")
    print(f"\n{ours.wall / theirs.wall:.2f}× the wall time. The target is at most {TARGET}×.")
    sys.exit(ours.wall > TARGET * theirs.wall)


if __name__ == "__main__":
    main()
