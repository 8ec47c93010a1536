"""Random faults in front of fake servers."""

import random
import threading
import time
from collections import Counter

from tests.fakes.server import HangUp, Reply

FAULTS = ("error", "throttle", "lost reply", "stall")


class Weather:
    def __init__(self, seed, timeout_seconds):
        self.timeout_seconds = timeout_seconds
        self.rate = 0
        self.dealt = Counter()
        self.on_request = lambda: None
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

    def over(self, where, behaviour):
        """`behaviour`, with faults. A stalled request is carried out after its client has given up."""

        def faulty(seen):
            self._count(1)
            try:
                self.on_request()
                fault = self.draw(where)
                if fault == "error":
                    return Reply({"error": {"message": "down"}}, 503)
                if fault == "throttle":
                    return Reply({"error": {"message": "slow down"}}, 429, {"retry-after": "0.05"})
                if fault == "stall":
                    time.sleep(self.timeout_seconds * 2.2)
                reply = behaviour(seen)
                if fault:
                    raise HangUp
                return reply
            finally:
                self._count(-1)

        return faulty

    def _count(self, change):
        with self._changed:
            self._under_way += change
            self._changed.notify_all()

    def clear(self):
        """No more faults, and every request that was under way has ended."""
        self.rate, self.on_request = 0, lambda: None
        with self._changed:
            assert self._changed.wait_for(lambda: not self._under_way, 120)
