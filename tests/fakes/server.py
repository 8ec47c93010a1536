"""A loopback HTTP server whose behaviour is one function."""

import json
import socket
import sys
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


@dataclass
class Seen:
    method: str
    path: str
    query: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Reply:
    body: object = ""
    status: int = 200
    headers: dict = field(default_factory=dict)


class HangUp(Exception):
    """Raise it from a behaviour to close the connection with no answer."""


class _Server(ThreadingHTTPServer):
    request_queue_size = 256
    _is_open = True

    def start(self):
        self._accepting = threading.Thread(target=self._accept, daemon=True)
        self._accepting.start()

    def _accept(self):
        while self._is_open:  # `serve_forever` would poll, and be as slow to stop as it is cheap to run.
            self.handle_request()

    def stop(self):
        if self._is_open:
            self._is_open = False
            socket.create_connection(self.server_address).close()  # Wakes the thread.
            self._accepting.join()
            self.server_close()

    def handle_error(self, request, address):
        if not isinstance(sys.exception(), ConnectionError):  # A client may be killed at any moment.
            super().handle_error(request, address)


class FakeServer:
    """`behaviour` takes a `Seen` and returns a `Reply`, or just a body. Its own failures fail the test at `close`."""

    def __init__(self, behaviour=lambda seen: {"ok": True}):
        self.behaviour = behaviour
        self.requests = []
        self.failures = []
        fake = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def answer(self):
                url = urlsplit(self.path)
                headers = {name.lower(): value for name, value in self.headers.items()}
                body = self.rfile.read(length := int(headers.get("content-length", 0)))
                if len(body) < length:
                    raise ConnectionResetError
                seen = Seen(self.command, url.path, url.query, headers, body)
                fake.requests.append(seen)
                try:
                    reply = fake.behaviour(seen)
                except HangUp:
                    self.close_connection = True
                    return
                except Exception as error:
                    fake.failures.append(error)
                    reply = Reply({"error": {"message": repr(error)}}, 400)
                reply = reply if isinstance(reply, Reply) else Reply(reply)
                content = reply.body if isinstance(reply.body, str | bytes) else json.dumps(reply.body)
                content = content.encode() if isinstance(content, str) else content
                try:
                    self.send_response(reply.status)
                    for name, value in {"content-type": "application/json", **reply.headers}.items():
                        self.send_header(name, value)
                    self.send_header("content-length", str(len(content)))
                    self.end_headers()
                    self.wfile.write(content)
                except ConnectionError:
                    self.close_connection = True

            do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

            def log_message(self, *args):
                pass

        self._server = _Server(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self._server.start()

    def close(self):
        self._server.stop()
        if self.failures:
            raise self.failures[0]

    def __enter__(self):
        return self

    def __exit__(self, *exc):
        self.close()


class DeadServer:
    """A port of our own on which nothing listens."""

    def __enter__(self):
        self._socket = socket.socket()
        self._socket.bind(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._socket.getsockname()[1]}"
        return self

    def __exit__(self, *exc):
        self._socket.close()
