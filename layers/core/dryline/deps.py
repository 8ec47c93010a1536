"""Everything that a handler needs from the world outside it."""

import os
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from http.cookiejar import CookieJar, DefaultCookiePolicy
from threading import Event, RLock
from typing import TYPE_CHECKING, Any

import httpx

from dryline.errors import BadInput
from dryline.model.base import JsonObject
from dryline.model.secrets import Secrets
from dryline.model.team import Team
from dryline.store.phone_calls import PhoneLines
from dryline.store.records import Records
from dryline.store.trials import Snapshots, Trials

# A proxy cannot reach this machine's loopback, and would be shown the keys that are sent there.
_NEVER_PROXIED = ("all://*localhost", "all://127.0.0.1", "all://[::1]", "all://0.0.0.0")


if TYPE_CHECKING:
    from dryline.store.capacity import Capacity
    from dryline.store.runs import Runs
    from dryline.store.teams import Teams


@dataclass(eq=False)
class Deps:
    records: Records
    secrets: Secrets
    environ: Mapping[str, str] = field(default_factory=lambda: os.environ)
    """Settings that are no secret, such as `VAPI_BASE_URL`."""
    clock: Callable[[], float] = time.time
    seconds_left: Callable[[], float] = lambda: float("inf")
    """Until this worker is killed."""
    conversations_per_worker: int = 400
    most_conversations: int | None = None
    """At once, across all runs."""
    lambda_concurrency: int | None = None
    """How many instances the stack's functions can have between them."""
    reaches_private_networks: bool = True
    """False on AWS, where loopback and the user's own network are out of reach."""
    hooks_run_elsewhere: bool = True
    """Whether another process may be serving `/hooks` from its own copy of a team."""
    publish: Callable[[str, JsonObject], None] = lambda kind, detail: None
    """Tells whoever is watching. Details hold ids and counts, never a caller's words."""
    execute: Callable[[str], None] = lambda run: None
    """Sets a stored run going, and returns at once. Asking twice starts it once."""
    expose: Callable[[], str | None] = lambda: None
    """Starts serving trials, unless that is done, and then gives their address. Raises `BadInput` if it cannot."""
    runs_own_code: bool = True
    """False on AWS, which imports no config's `entry`."""
    execution_status: Callable[[str], str | None] = lambda run: None
    """Step Functions' word for a run's execution, or `KILLED` for a dead process's. None if it has none."""
    alive: Callable[[str], AbstractContextManager[None]] = lambda name: nullcontext()
    """Wraps work that has no execution, so that a laptop can tell when its process has died."""
    sync_schedules: Callable[[Team], None] = lambda team: None
    """Makes the scheduler hold this team's schedules and no others of its."""
    defer: Callable[[JsonObject], None] = lambda event: None
    """Hands this event to the API's `handle` elsewhere, with time to work, and returns at once. It may arrive twice."""
    teams_with_runs: Callable[[], list[str]] = list
    """A laptop runs teams from their folders, and need not have stored them."""
    folder_problems: dict[str, str] = field(default_factory=dict)
    """Under `serve`, by team: why the store does not hold all that its folder now says."""
    stopping: Event = field(default_factory=Event)

    def __post_init__(self) -> None:
        self.snapshots = Snapshots(self.records)
        self.trials = Trials(self.records)
        self.lines = PhoneLines(self.records)
        self._shared: dict[Callable[[Deps], Any], Any] = {}
        self._lock = RLock()

    # A trial's tool call needs none of these three, and defining their models is a large part of a cold start.

    @cached_property
    def teams(self) -> "Teams":
        from dryline.store.teams import Teams

        return Teams(self.records)

    @cached_property
    def runs(self) -> "Runs":
        from dryline.store.runs import Runs

        return Runs(self.records)

    @cached_property
    def capacity(self) -> "Capacity":
        from dryline.store.capacity import Capacity

        return Capacity(self.records)

    def warn(self, text: str) -> None:
        """Tell the person at a laptop of something that stops nothing."""
        self.publish("warning", {"text": text})

    def shared[T](self, make: Callable[["Deps"], T]) -> T:
        """The one `make(deps)` of this process: for clients and caches that higher layers keep warm."""
        if make not in self._shared:
            with self._lock:
                if make not in self._shared:
                    self._shared[make] = make(self)
        made: T = self._shared[make]
        return made

    @property
    def http(self) -> httpx.Client:
        return self.shared(_shared_client)


def _shared_client(_: Deps) -> httpx.Client:
    return http_client()


def http_client(headers: Mapping[str, str] | None = None, **options: Any) -> httpx.Client:
    """A client that follows no redirect, keeps no cookie, and reaches loopback past any proxy."""
    try:
        return httpx.Client(
            mounts=dict.fromkeys(_NEVER_PROXIED),
            follow_redirects=False,  # A sandbox could redirect to production.
            cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),  # One client serves every team.
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=40),
            headers={"user-agent": "dryline", "accept-encoding": "gzip, deflate", **(headers or {})},
            **options,
        )
    except (ImportError, ValueError, httpx.InvalidURL):  # Their messages could show the proxy's password.
        raise BadInput(
            "ALL_PROXY, HTTPS_PROXY or HTTP_PROXY names a proxy that Dryline cannot use, such as a SOCKS one. "
            "Give an http:// proxy, or unset it"
        ) from None


class TooMuch(httpx.HTTPError):
    """An answer that is, or could unpack to be, past its limit."""


def read_body(reply: httpx.Response, most_bytes: int, is_late: Callable[[], bool], *, decoded: bool = True) -> bytes:
    """A streamed reply's body. httpx limits neither its size nor the sum of the waits for it."""
    # A piece is unpacked whole. One gzip makes it 1,000 times larger at most, and two or another kind far more.
    encodings = [each.lower() for each in reply.headers.get_list("content-encoding", split_commas=True)]
    if decoded and (len(encodings) > 1 or {"br", "zstd"} & {*encodings}):
        raise TooMuch("answered in a compression that was not asked for")
    body = bytearray()
    for chunk in reply.iter_bytes() if decoded else reply.iter_raw():
        body += chunk
        if len(body) > most_bytes:
            raise TooMuch(f"answered with more than {most_bytes // 2**20} MB")
        if is_late():
            raise httpx.ReadTimeout("the answer did not end in time")
    return bytes(body)


type Handle = Callable[[JsonObject, Deps], JsonObject]
"""A function's handler, before Lambda's context is turned into `Deps`."""
