"""Times tool calls through `dryline serve`, one at a time over a kept-alive connection.

Usage: uv run python benchmarks/dispatch.py
"""

import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing import Process
from pathlib import Path
from statistics import quantiles
from tempfile import TemporaryDirectory
from threading import Thread
from typing import BinaryIO
from urllib.parse import urlsplit

import httpx

KEY = "benchmark-key"
WARM_UP, TIMED = 200, 1500


def read_message(stream: BinaryIO) -> bytes:
    """The body of the next HTTP request or response."""
    length = 0
    while line := stream.readline().strip():
        if line.lower().startswith(b"content-length:"):
            length = int(line.partition(b":")[2])
    return stream.read(length)


def be_the_dispatcher(listener: socket.socket) -> None:
    def answer(connection: socket.socket) -> None:
        body = b'{"results":[{"toolCallId":"c1","result":"live"}]}'
        with connection, connection.makefile("rb") as stream:
            while read_message(stream):
                connection.sendall(b"HTTP/1.1 200 OK\r\ncontent-length: %d\r\n\r\n%b" % (len(body), body))

    while True:
        Thread(target=answer, args=(listener.accept()[0],)).start()


@contextmanager
def served(dispatcher: str) -> Iterator[str]:
    team = {
        "id": "bench",
        "dispatcher": {"url": dispatcher, "dialect": "vapi"},
        "webhook_secret": KEY,
        "test_numbers": ["+16025550142"],
        "tools": {"slots": {"kind": "read"}},
    }
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "cases").mkdir()
        (folder / "team.yaml").write_text(json.dumps(team))
        for size in (10, 1000):
            mocks = [{"tool": "slots", "when": {"zip": f"z{n}"}, "result": f"mock {n}"} for n in range(size)]
            case = {"caller": {"script": "Hello."}, "checks": [{"attempted": "slots"}], "mocks": mocks}
            (folder / f"cases/{size}.yaml").write_text(json.dumps(case))
        command = [Path(sys.executable).with_name("dryline"), "serve", folder, "--port", "0"]
        environ = os.environ | {"DRYLINE_HOME": str(folder / "home"), "DRYLINE_API_KEY": KEY}
        with subprocess.Popen(command, env=environ, stdout=subprocess.PIPE, text=True) as process:
            try:
                yield next(line for line in process.stdout or () if line.startswith("Serving")).split()[-1]
            finally:
                process.terminate()


def envelope(zip_code: str, turns: int = 0) -> bytes:
    call = {"id": "c1", "function": {"name": "slots", "arguments": {"zip": zip_code}}}
    said = [{"role": "user", "message": "My air conditioner stopped cooling. " * 5, "time": n} for n in range(turns)]
    message = {"type": "tool-calls", "toolCallList": [call], "artifact": {"messages": said}}
    return json.dumps({"message": message | {"call": {"id": "1"}, "customer": {"number": "+16025550111"}}}).encode()


def report(label: str, url: str, body_of: Callable[[int], bytes], expected: Callable[[int], str]) -> None:
    parts, ms = urlsplit(url), []
    head = f"POST {parts.path} HTTP/1.1\r\nhost: {parts.netloc}\r\nx-vapi-secret: {KEY}\r\n".encode()
    with socket.create_connection((parts.hostname, parts.port)) as connection, connection.makefile("rb") as stream:
        for number in range(WARM_UP + TIMED):
            body = body_of(number)
            started = time.perf_counter()
            connection.sendall(b"%bcontent-length: %d\r\n\r\n%b" % (head, len(body), body))
            reply = read_message(stream)
            ms.append((time.perf_counter() - started) * 1000)
            assert expected(number).encode() in reply, reply
    cuts = quantiles(ms[WARM_UP:], n=100)
    print(f"{label:<42} p50 {cuts[49]:5.2f} ms   p99 {cuts[98]:5.2f} ms")


def time_trials(url: str) -> None:
    def trial(case: int) -> str:
        opened = httpx.post(
            f"{url}/api/v1/teams/bench/trials", json={"case": str(case)}, headers={"authorization": f"Bearer {KEY}"}
        )
        return str(opened.json()["url"])

    def mocked(size: int) -> None:
        def body(number: int) -> bytes:
            return b'{"zip":"z%d"}' % (number % size)

        report(f"mocked, among {size:,}", f"{trial(size)}/tools/slots", body, lambda n: f"mock {n % size}")

    mocked(10)
    mocked(1000)
    report("forwarded", f"{trial(10)}/vapi", lambda n: envelope(f"other {n}"), lambda n: "live")


def time_production(url: str, dispatcher: str, turns: int) -> None:
    body = envelope("85003", turns)
    for route, address in (("direct", dispatcher), ("through /hooks", f"{url}/hooks/bench/vapi")):
        report(f"production, {len(body) / 1000:.1f} KB, {route}", address, lambda n: body, lambda n: "live")


def main() -> None:
    listener = socket.create_server(("127.0.0.1", 0))
    dispatcher = f"http://127.0.0.1:{listener.getsockname()[1]}/tools"
    Process(target=be_the_dispatcher, args=(listener,), daemon=True).start()
    with served(dispatcher) as url:
        time_trials(url)
        for turns in (0, 400):
            time_production(url, dispatcher, turns)


if __name__ == "__main__":
    main()
