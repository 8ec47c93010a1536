"""One HTTP exchange with a dispatcher, inside a deadline."""

import re
from dataclasses import dataclass
from functools import partial

import httpx

from dryline.deps import Deps, TooMuch, read_body
from dryline.formats.http import Response
from dryline.model import limits
from dryline.threads import Workers

HOP_BY_HOP = frozenset(
    {"connection", "keep-alive", "transfer-encoding", "te", "trailer", "upgrade", "content-length", "expect", "host"}
)
_WORKERS = Workers()  # Starting a thread would cost as much as the exchange.


@dataclass(frozen=True)
class Outgoing:
    method: str
    url: str
    headers: dict[str, str]
    body: bytes = b""
    most_bytes: int = limits.REQUEST_BYTES
    """Of the answer."""


class NoAnswer(Exception):
    def __init__(self, why: str, *, maybe_received: bool) -> None:
        super().__init__(why)
        self.maybe_received = maybe_received


def exchange(deps: Deps, request: Outgoing, seconds: float, *, decoded: bool = True) -> Response:
    """Send a request once. httpx limits each wait, not their sum, so the deadline is kept from another thread."""
    try:
        return _WORKERS.start(partial(_send, deps, request, seconds, decoded)).result(seconds)
    except TimeoutError:
        raise NoAnswer(f"did not answer within {seconds:.3g} s", maybe_received=True) from None


def text_of(reply: Response) -> str:
    charset = re.search(r"charset=\"?([\w-]+)", reply.headers.get("content-type", ""), re.IGNORECASE)
    try:
        return reply.body.decode(charset[1] if charset else "utf-8")
    except (LookupError, ValueError):
        return reply.body.decode(errors="replace")


def _send(deps: Deps, request: Outgoing, seconds: float, decoded: bool) -> Response:
    give_up_at = deps.clock() + seconds
    headers = [(name.encode(), value.encode()) for name, value in request.headers.items()]
    timeout = httpx.Timeout(seconds, connect=seconds * 0.9)
    try:
        with deps.http.stream(
            request.method, request.url, headers=headers, content=request.body or None, timeout=timeout
        ) as reply:
            body = read_body(reply, request.most_bytes, lambda: deps.clock() > give_up_at, decoded=decoded)
    except TooMuch as error:
        raise NoAnswer(str(error), maybe_received=True) from None
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.InvalidURL, httpx.LocalProtocolError) as error:
        cause = str(error) if isinstance(error, httpx.ConnectError) else type(error).__name__
        raise NoAnswer(f"could not be reached ({cause})", maybe_received=False) from None
    except httpx.TimeoutException:
        raise TimeoutError from None
    except httpx.HTTPError as error:
        raise NoAnswer(f"broke off its answer ({type(error).__name__})", maybe_received=True) from None
    kept = {name: value for name, value in reply.headers.items() if name not in HOP_BY_HOP}
    return Response(reply.status_code, body, kept)
