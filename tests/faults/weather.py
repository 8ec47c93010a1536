"""Random faults in front of fake servers."""

import random
import threading
import time
from collections import Counter
from contextlib import contextmanager

import httpx

from tests.fakes.server import HangUp, Reply

FAULTS = ("error", "throttle", "lost reply", "stall")
SOCKET_FAULTS = ("socket dropped", "socket closed", "stall")


def relay(client, url, seen):
    """Pass a request on to a real server, so that the weather can stand in front of it."""
    headers = {name: value for name, value in seen.headers.items() if name != "host"}
    try:
        reply = client.request(seen.method, url, headers=headers, content=seen.body)
    except httpx.TransportError:  # It may close an idle connection just as that is used again.
        raise HangUp from None
    kept = {name: reply.headers[name] for name in ("content-type", "mcp-session-id") if name in reply.headers}
    return Reply(reply.content, reply.status_code, kept)


class Weather:
    def __init__(self, seed, timeout_seconds):
        self.timeout_seconds = timeout_seconds
        self.rate = 0
        self.dealt = Counter()
        self.on_request = lambda where: None
        self._chance = random.Random(seed)
        self._under_way = 0
        self._changed = threading.Condition()

    def draw(self, where, faults=FAULTS):
        with self._changed:
            if self._chance.random() >= self.rate:
                return None
            fault = self._chance.choice(faults)
            self.dealt[where, fault] += 1
            return fault

    def over(self, where, behaviour, on_fault=lambda seen, fault: None):
        """`behaviour`, with faults. A stalled request is carried out after its client has given up."""

        def faulty(seen):
            with self.under_way():
                self.on_request(where)
                if fault := self.draw(where):
                    on_fault(seen, fault)
                if fault == "error":
                    return Reply({"error": {"message": "down"}}, 503)
                if fault == "throttle":
                    return Reply({"error": {"message": "slow down"}}, 429, {"retry-after": "0.05"})
                if fault == "stall":
                    self.stall()
                reply = behaviour(seen)
                if fault:
                    raise HangUp
                return reply

        return faulty

    def over_socket(self, where, handle):
        """A WebSocket's handler, where any message that it sends may be late, or be the end of the call."""

        def faulty(socket):
            def send(message):
                self.on_request(where)
                match self.draw(where, SOCKET_FAULTS):
                    case "socket dropped":
                        socket.close(1011)
                    case "socket closed":
                        socket.close()
                    case "stall":
                        self.stall()
                sound(message)

            sound, socket.send = socket.send, send
            with self.under_way():
                handle(socket)

        return faulty

    def stall(self):
        time.sleep(self.timeout_seconds * 2.2)

    @contextmanager
    def under_way(self):
        self._count(1)
        try:
            yield
        finally:
            self._count(-1)

    def _count(self, change):
        with self._changed:
            self._under_way += change
            self._changed.notify_all()

    def clear(self):
        """No more faults, and every request that was under way has ended."""
        self.rate, self.on_request = 0, lambda where: None
        with self._changed:
            assert self._changed.wait_for(lambda: not self._under_way, 120)
