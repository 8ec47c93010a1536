"""40 spoken calls at once on one core, to an agent in another process whose delay is exact by the clock."""

import asyncio
import json
import os
import subprocess
import sys
import time
from base64 import b64decode, b64encode
from pathlib import Path
from statistics import quantiles
from tempfile import TemporaryDirectory

from benchmarks.support.processes import DRYLINE, measured, write_team

CALLS, DELAY, TURNS = 40, 0.73, (4, 24)
REPLY = "word " * 24 + "end."
MOST_LATE_MS, MOST_ERROR_MS, MOST_MEBIBYTES = 20, 40, 300


async def serve_agent(folder):
    """It replies in real time, 40 ms at a go, as Pipecat does, and notes how late each frame came."""
    from websockets.asyncio.server import serve

    from tests.fakes.speech import FakeSpeech, is_loud

    speech, lateness = FakeSpeech(), (folder / "lateness").open("a", buffering=1)
    sound = speech.sound_of(REPLY)
    speech.text_of = lambda pcm: REPLY
    chunks = [
        json.dumps({"event": "media", "media": {"payload": b64encode(sound[n : n + 320]).decode()}})
        for n in range(0, len(sound), 320)
    ]

    async def reply(socket, at):
        for number, chunk in enumerate(chunks):
            await asyncio.sleep(at + max(number - 1, 0) * 0.04 - time.monotonic())
            await socket.send(chunk)

    async def answer(socket):
        offsets, speaking = [], asyncio.create_task(reply(socket, time.monotonic()))
        async for message in socket:
            now, media = time.monotonic(), json.loads(message).get("media")
            if media:
                offsets.append(now * 1000 - int(media["timestamp"]))
                if is_loud(b64decode(media["payload"])):
                    speaking.cancel()
                    speaking = asyncio.create_task(reply(socket, now + 0.02 + DELAY))  # The frame takes 20 ms to play.
        first = min(offsets)
        lateness.write(json.dumps([round(each - first, 1) for each in offsets]) + "\n")

    async with serve(answer, "127.0.0.1", 0, compression=None) as server:
        url = f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        (folder / "team.json").write_text(
            json.dumps({"models": speech.models, "configs": {"live": {"platform": "media_stream", "url": url}}})
        )
        await server.serve_forever()


def hold_calls(folder, turns):
    case = {
        "caller": {"script": ["This is a line of about two seconds, " * 2] * turns},
        "checks": [{"replies_within": 1}],
    }
    case["audio"] = {"noise_db": 15}
    team = write_team(folder / str(turns), json.loads((folder / "team.json").read_text()), {"a": case})
    (folder / "lateness").write_text("")
    options = ["--audio", "--repeat", str(CALLS), "--concurrency", str(CALLS), "--json", "out.json"]
    cost, _ = measured(["taskset", "-c", "0", DRYLINE, "run", ".", *options], team)
    trials = json.loads((team / "out.json").read_text())["cases"][0]["trials"]
    errors = [abs(each - DELAY * 1000) for trial in trials for each in trial["audio"]["reply_delays_ms"]]
    late = [each for line in (folder / "lateness").read_text().splitlines() for each in json.loads(line)]
    worst_late, on_time = quantiles(late, n=100)[-1], sum(each < MOST_LATE_MS for each in late) / len(late)
    print(
        f"| {trials[0]['seconds']:.0f} s | {on_time:.2%} | {worst_late:.1f} ms | {quantiles(errors, n=2)[0]:.0f} ms "
        f"| {max(errors):.0f} ms | {cost.cpu / cost.wall:.0%} | {cost.mebibytes:.0f} MiB |"
    )
    return worst_late < MOST_LATE_MS and max(errors) <= MOST_ERROR_MS and cost.mebibytes < MOST_MEBIBYTES


def main():
    with TemporaryDirectory() as scratch:
        folder, cores = Path(scratch), f"1-{os.cpu_count() - 1}"
        agent = subprocess.Popen(["taskset", "-c", cores, sys.executable, "-m", "benchmarks.audio", scratch])
        try:
            while not (folder / "team.json").exists():
                time.sleep(0.2)
            print(
                "| Each call | Frames under 20 ms late | 99th percentile | Median error | Worst error "
                "| Of the core | Peak memory |"
            )
            print("|---" * 7 + "|")
            sys.exit(not all([hold_calls(folder, turns) for turns in TURNS]))  # noqa: C419
        finally:
            agent.kill()


if __name__ == "__main__":
    asyncio.run(serve_agent(Path(sys.argv[1]))) if sys.argv[1:] else main()
