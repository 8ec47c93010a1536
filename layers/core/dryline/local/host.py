"""The laptop's stand-in for API Gateway: HTTP on loopback handed on as events, alone or behind the user's tunnel."""

import asyncio
import socket
import time
from base64 import b64decode, b64encode
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from secrets import token_hex
from typing import Any
from urllib.parse import urlsplit

import uvicorn

from dryline.deps import Deps, Handle
from dryline.dispatch import routes
from dryline.dispatch.team_cache import TeamCache
from dryline.dispatch.transport import NoAnswer, Outgoing, exchange
from dryline.errors import BadInput, NotFound
from dryline.formats.http import Response, too_large
from dryline.model import limits
from dryline.model.base import JsonObject
from dryline.model.tools import Dispatcher
from dryline.model.validation import validated
from dryline.threads import background
from dryline.voice.webhooks import handle_webhook, is_webhook

_THREADS = 256  # Most of them wait on a dispatcher.
ANY_OTHER_PATH = "*"
_SECONDS = 10


class _Gateway:
    def __init__(self, deps: Deps, handlers: Mapping[str, Handle]) -> None:
        self._deps = deps
        self._handlers = handlers
        self._threads = ThreadPoolExecutor(_THREADS)

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        body, size, more = bytearray(), 0, True
        while more and size <= limits.REQUEST_BYTES * 4:  # Reading on a little lets the client see the refusal.
            message = await receive()
            if message["type"] == "http.disconnect":
                return
            size, more = size + len(message["body"]), message["more_body"]
            body += message["body"] if size <= limits.REQUEST_BYTES else b""
        handle = self._handlers.get(scope["path"].strip("/").partition("/")[0]) or self._handlers.get(ANY_OTHER_PATH)
        is_a_page = handle is self._handlers.get(ANY_OTHER_PATH) and not scope["path"].startswith("/api/")
        if size > limits.REQUEST_BYTES and is_a_page:
            body = bytearray(limits.REQUEST_BYTES + 1)  # The page has its own way to refuse it.
        if (size > limits.REQUEST_BYTES and not is_a_page) or handle is None:
            reply = Response.of_error(too_large() if handle else NotFound("there is no such route")).to_event()
        else:
            event = _event(scope, body)
            reply = await asyncio.get_running_loop().run_in_executor(self._threads, handle, event, self._deps)
            # Here the API shares a process with the hooks, so they need not wait to learn of any edit.
            if handle is self._handlers.get(ANY_OTHER_PATH) and scope["method"] != "GET":
                self._deps.shared(TeamCache).expire()
        text = reply.get("body") or ""
        content = b64decode(text) if reply.get("isBase64Encoded") else text.encode()
        headers = [*reply["headers"].items(), *(("set-cookie", each) for each in reply.get("cookies", ()))]
        encoded = [(name.encode(), value.encode()) for name, value in [*headers, ("content-length", str(len(content)))]]
        await send({"type": "http.response.start", "status": int(reply["statusCode"]), "headers": encoded})
        await send({"type": "http.response.body", "body": content})


def _event(scope: Any, body: bytearray) -> JsonObject:
    headers: dict[str, str] = {}
    for raw_name, raw_value in scope["headers"]:
        name, value = raw_name.decode("latin-1"), raw_value.decode(errors="replace")
        headers[name] = f"{headers[name]},{value}" if name in headers else value
    path = scope["raw_path"].decode("latin-1")
    return {
        "version": "2.0",
        "rawPath": path,
        "rawQueryString": scope["query_string"].decode("latin-1"),
        "headers": {"x-forwarded-proto": "http"} | headers,
        "cookies": headers["cookie"].split("; ") if "cookie" in headers else [],
        "requestContext": {
            "domainName": headers.get("host", "127.0.0.1"),
            "stage": "$default",
            "http": {"method": scope["method"], "path": path},
        },
        "body": b64encode(body).decode(),
        "isBase64Encoded": True,
    }


@contextmanager
def hosting(deps: Deps, handlers: Mapping[str, Handle], port: int = 0, drain_seconds: int = 1) -> Iterator[str]:
    """Serve `handlers`, keyed by a path's first segment, and yield the base URL. Port 0 takes a free one.

    On the way out, requests that are under way get `drain_seconds` to finish.
    """
    try:
        listener = socket.create_server(("127.0.0.1", port), backlog=1024)
    except OSError as error:
        raise BadInput(f"cannot listen on port {port}: {error.strerror}. Choose another with --port") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config(
        _Gateway(deps, handlers),
        interface="asgi3",
        lifespan="off",
        ws="none",
        log_level="error",
        access_log=False,  # A trial's URL holds its token.
        proxy_headers=False,
        server_header=False,
        date_header=False,
        timeout_keep_alive=65,
        timeout_graceful_shutdown=drain_seconds,
    )
    server = uvicorn.Server(config)
    running = background(lambda: server.run([listener]))
    while not server.started and not running.done():
        time.sleep(0.002)
    try:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
    finally:
        server.should_exit = True
        running.result()


def trial_routes(event: JsonObject, deps: Deps) -> JsonObject:
    """Handle everything under /t, shared out as template.yaml does."""
    return (handle_webhook if is_webhook(event) else routes.handle)(event, deps)


@contextmanager
def behind_tunnel(deps: Deps, public_url: str, port: int) -> Iterator[None]:
    validated(Dispatcher, {"url": public_url}, lambda _: "--public-url")
    if urlsplit(public_url).query or urlsplit(public_url).fragment:
        raise BadInput("--public-url: give the address without a '?' or '#' part")
    question, answer = f"/t/{token_hex(8)}", Response.json({"answer": token_hex(8)})

    def handle(event: JsonObject, deps: Deps) -> JsonObject:
        return answer.to_event() if event["rawPath"] == question else trial_routes(event, deps)

    with hosting(deps, {"t": handle}, port) as local:
        try:
            reply = exchange(deps, Outgoing("POST", public_url.rstrip("/") + question, {}), _SECONDS)
            fault = None if reply.body == answer.body else f"something else answered, with HTTP {reply.status}"
        except NoAnswer as error:
            fault = f"it {error}"
        if fault:
            raise BadInput(f"--public-url {public_url} does not lead here: {fault}. Point the tunnel at {local}")
        yield
