"""HTTP on loopback with next to no cost of its own, so that what is timed is the other side."""

import json
import socket
import sys
import time
from collections import Counter
from contextlib import contextmanager, suppress
from multiprocessing import get_context
from threading import Lock, Thread

from benchmarks.support.processes import DRYLINE, KEY, started

LOOPBACK = "127.0.0.1"
_PATIENCE_SECONDS = 120


def _read_message(stream):
    """The middle word of the first line, which is a path or a status, and the body. None at the end of the stream."""
    if not (first := stream.readline()):
        return None
    headers = dict(line.lower().split(b":", 1) for line in iter(lambda: stream.readline().strip(), b""))
    if b"transfer-encoding" not in headers:
        return first.split()[1].decode(), stream.read(int(headers.get(b"content-length", 0)))
    chunks = [stream.read(size + 2)[:-2] for size in iter(lambda: int(stream.readline(), 16), 0)]
    stream.readline()
    return first.split()[1].decode(), b"".join(chunks)


class Connection:
    """Kept alive. It carries the key for Dryline's API and hooks, which other servers ignore."""

    def __init__(self, port):
        self._socket = socket.create_connection((LOOPBACK, port), _PATIENCE_SECONDS)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._stream = self._socket.makefile("rb")
        self._headers = (
            f"host: {LOOPBACK}:{port}\r\ncontent-type: application/json\r\n"
            f"authorization: Bearer {KEY}\r\nx-vapi-secret: {KEY}\r\n"
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._stream.close()
        self._socket.close()

    def timed(self, method, path, body=b""):
        """Milliseconds, and the reply's body."""
        request = f"{method} {path} HTTP/1.1\r\n{self._headers}content-length: {len(body)}\r\n\r\n".encode() + body
        began = time.perf_counter()
        self._socket.sendall(request)
        status, reply = _read_message(self._stream)
        ms = (time.perf_counter() - began) * 1000
        if not status.startswith("2"):
            sys.exit(f"{method} {path} answered {status}: {reply[:500]}")
        return ms, reply

    def json(self, method, path, value=None):
        return json.loads(self.timed(method, path, b"" if value is None else json.dumps(value).encode())[1] or "null")


class Stub:
    """A server in a process of its own. `answer(path, body)` gives a kind, under which it is counted, and a reply."""

    def __init__(self, answer, delay=0.0):
        self._answer, self._delay = answer, delay
        self._counts, self._lock = Counter(), Lock()
        self._listener = socket.create_server((LOOPBACK, 0), backlog=1024)
        self._process = get_context("fork").Process(target=self._serve, daemon=True)
        self.port = self._listener.getsockname()[1]
        self.url = f"http://{LOOPBACK}:{self.port}"

    def __enter__(self):
        self._process.start()
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.join()
        self._listener.close()

    def take_counts(self):
        """The requests of each kind since this was last asked."""
        with Connection(self.port) as connection:
            return connection.json("GET", "/counts")

    def _serve(self):
        for connection, _ in iter(self._listener.accept, None):
            Thread(target=self._converse, args=(connection,), daemon=True).start()

    def _converse(self, connection):
        head = b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n%b"
        with suppress(ConnectionError), connection, connection.makefile("rb") as stream:
            while request := _read_message(stream):
                reply = self._reply(*request)
                body = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
                connection.sendall(head % (len(body), body))

    def _reply(self, path, body):
        if path == "/counts":
            counts, self._counts = self._counts, Counter()
            return counts
        kind, reply = self._answer(path, body)
        with self._lock:
            self._counts[kind] += 1
        if self._delay:
            time.sleep(self._delay)
        return reply


def free_port():
    with socket.create_server((LOOPBACK, 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def listening(command, port, folder, environ=None):
    """Start a server, and wait until it takes connections. It is killed on the way out, with no time to tidy up."""
    with started(command, folder, environ) as process:
        give_up_at = time.monotonic() + _PATIENCE_SECONDS
        while process.poll() is None and time.monotonic() < give_up_at:
            with socket.socket() as probe:
                if probe.connect_ex((LOOPBACK, port)) == 0:
                    break
            time.sleep(0.01)
        else:
            sys.exit(f"{' '.join(map(str, command))} did not start")
        yield process


@contextmanager
def served(folder, environ=None):
    """`dryline serve` on a team folder. Yields its port."""
    port = free_port()
    with listening(
        [DRYLINE, "serve", ".", "--port", str(port)], port, folder, {"DRYLINE_API_KEY": KEY} | (environ or {})
    ):
        yield port
