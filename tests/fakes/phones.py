"""A phone network between the fake vendors. Each call runs on a thread of its own, as a real one runs without us."""

import hmac
import threading
import time
from contextlib import suppress

import httpx


class Call:
    """`state` goes from queued through talking to over."""

    def __init__(self, number, from_number, lines):
        self.number, self.from_number, self.lines = number, from_number, lines
        self.state, self.connected, self.hung_up = "queued", False, False


class Network:
    """Clear `rings` to keep calls queued, or `talks` to hold them after the caller's first line."""

    def __init__(self):
        self.vendors = {}
        self.calls = []
        self.answered_by = []
        self.failures = []
        self.rings, self.talks = threading.Event(), threading.Event()
        self.rings.set()
        self.talks.set()
        self._threads = []

    def place(self, number, from_number, lines):
        call = Call(number, from_number, lines)
        self.calls.append(call)
        self._threads.append(thread := threading.Thread(target=self._carry, args=(call,), daemon=True))
        thread.start()
        return call

    def _carry(self, call):
        try:
            self._wait(self.rings, call)
            if not call.hung_up and (vendor := self.vendors.get(call.number)):
                self._converse(call, *vendor.answer(call))
        except Exception as error:
            self.failures.append(error)
        finally:
            call.state = "over"

    def _converse(self, call, agent, hear, end):
        self.answered_by.append(agent)
        call.connected = True
        for line in call.lines:
            if call.hung_up or not hear(line):
                break
            call.state = "talking"
            self._wait(self.talks, call)
        end()

    def _wait(self, event, call):
        while not call.hung_up and not event.wait(0.005):
            pass

    def close(self):
        for call in self.calls:
            call.hung_up = True
        for thread in self._threads:
            thread.join(10)
        if self.failures:
            raise self.failures[0]


def signed(vendor, key, body, at=None):
    """The headers with which this vendor would send these bytes."""
    stamp = str(int(time.time() if at is None else at))
    signature = hmac.new(key.encode(), f"{stamp}.".encode() + body, "sha256").hexdigest()
    if vendor == "elevenlabs":
        return {"ElevenLabs-Signature": f"t={stamp},v0={signature}"}
    return {"X-Timestamp": stamp, "X-Signature": signature}


class Webhooks:
    """What a vendor sends after a call. With `delivers` off, they are only listed."""

    def __init__(self, vendor, http):
        self.delivers = True
        self.made = []
        self.statuses = []
        self._vendor, self._http = vendor, http

    def send(self, url, key, body):
        self.made.append((url, key, body))
        with suppress(httpx.HTTPError):
            if self.delivers:
                reply = self._http.post(url, content=body, headers=signed(self._vendor, key, body))
                self.statuses.append(reply.status_code)
