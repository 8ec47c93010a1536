"""Rate limits, on a clock that runs fast."""

import threading
import time
from email.utils import formatdate

import pytest

from dryline.errors import Outage
from dryline.llm.client import Meter
from dryline.threads import background, map_concurrently
from tests.fakes.server import HangUp, Reply
from tests.models.support import HELLO, model_at

SLOW_DOWN = {"error": {"message": "Rate limit reached", "code": "rate_limit_exceeded"}}


def gemini_quota(quota, delay):
    details = [{"violations": [{"quotaId": quota}]}, {"retryDelay": delay}]
    return [{"error": {"code": 429, "message": "You exceeded your current quota", "details": details}}]


class SkippingTime(threading.Event):
    """A clock, and a `stopping` whose waits move that clock on to their end instead of taking time."""

    def __init__(self, deps):
        super().__init__()
        self.now = 1_800_000_000.0
        self.started = self.now
        deps.stopping, deps.clock = self, lambda: self.now

    @property
    def elapsed(self):
        return self.now - self.started

    def wait(self, timeout):
        until = self.now + timeout
        stopped = super().wait(0.001)  # Other threads get to begin their waits.
        self.now = max(self.now, until)
        return stopped


@pytest.fixture
def clock(deps):
    return SkippingTime(deps)


def ask(deps, openai, times=1):
    return [model_at(deps, openai).reply(HELLO, Meter()).text for _ in range(times)]


def test_twenty_threads_wait_out_a_minute_together_and_all_finish(deps, openai, clock):
    refused = []

    def limited(body):
        if clock.elapsed >= 60:
            return "Hi."
        refused.append(body)
        return Reply(SLOW_DOWN, 429, {"retry-after": "1"})

    openai.models["m"] = limited

    assert map_concurrently(lambda _: ask(deps, openai, 5), range(20), 20) == [["Hi."] * 5] * 20
    assert len(refused) < 300, "each on its own would be refused 60 times"
    ask(deps, openai, 35)
    before = clock.elapsed
    ask(deps, openai, 10)
    assert clock.elapsed == before, "full speed has returned"


def test_a_wide_run_has_all_its_requests_under_way_at_once(deps, openai):
    everyone = threading.Barrier(45)
    openai.models["m"] = lambda body: everyone.wait(30) * 0 or "Hi."

    assert map_concurrently(lambda _: ask(deps, openai, 2), range(45), 45) == [["Hi."] * 2] * 45


def test_a_run_under_a_rate_limit_decides_every_case(run_cases, openai):
    answers = iter(range(400))
    limited = Reply(SLOW_DOWN, 429, {"retry-after-ms": "5"})
    openai.models["agent"] = lambda body: limited if next(answers) < 200 else "Hello."
    cases = {f"c{n}": {"caller": {"script": ["Hi."]}, "checks": [{"says": "Hello"}]} for n in range(20)}

    ran = run_cases(cases, "--repeat", "1")

    assert (ran.code, ran.json["usage"]["requests"]) == (0, 20)


@pytest.mark.parametrize(
    ("refusal", "seconds"),
    [
        (Reply(SLOW_DOWN, 429, {"retry-after": "60"}), 60),
        (Reply(SLOW_DOWN, 429, {"retry-after-ms": "2500", "retry-after": "3"}), 2.5),
        (Reply(SLOW_DOWN, 429, {"retry-after": formatdate(1_800_000_040, usegmt=True)}), 40),
        (Reply(SLOW_DOWN, 429, {"retry-after": "soon"}), 1),
        (Reply(SLOW_DOWN, 429, {"retry-after": "nan"}), 1),
        (Reply(gemini_quota("GenerateRequestsPerMinutePerProjectPerModel", "20s"), 429), 20),
        (Reply({"error": {"type": "overloaded_error"}}, 529), 1),
        (Reply({"error": {"code": 429, "message": "Rate limited upstream"}}), 1),
    ],
)
def test_the_pause_is_the_one_asked_for(deps, openai, clock, refusal, seconds):
    openai.models["m"] = lambda body: refusal if len(openai.requests) == 1 else "Hi."

    assert (ask(deps, openai), clock.elapsed, len(openai.requests)) == (["Hi."], seconds, 2)


@pytest.mark.parametrize(
    "refusal",
    [
        Reply({"error": {"message": "No", "type": "insufficient_quota", "code": "credit_balance_exhausted"}}, 429),
        Reply({"error": {"message": "Request too large for gpt-5.2 on tokens per min"}}, 429),
        Reply({"error": {"message": "Rate limit exceeded: free-models-per-day"}}, 429),
        Reply(gemini_quota("GenerateRequestsPerDayPerProjectPerModel", "20s"), 429),
        Reply({"error": {"message": "Insufficient Balance"}}, 402),
        Reply(SLOW_DOWN, 429, {"retry-after": "86400"}),
    ],
)
def test_an_exhausted_quota_fails_at_once(deps, openai, clock, refusal):
    openai.models["m"] = lambda body: refusal

    with pytest.raises(Outage, match=f"answered HTTP {refusal.status}: [A-Z]"):
        ask(deps, openai)
    assert (len(openai.requests), clock.elapsed) == (1, 0)


def test_a_limit_that_never_lifts_is_waited_for_once_and_is_later_forgotten(deps, openai, clock):
    openai.models["m"] = lambda body: Reply(SLOW_DOWN, 429)

    for _ in range(5):
        with pytest.raises(Outage, match="Rate limit reached"):
            ask(deps, openai)
    assert 240 < clock.elapsed < 320
    clock.now += 3600
    openai.requests.clear()
    openai.models["m"] = lambda body: Reply(SLOW_DOWN, 429) if len(openai.requests) == 1 else "Hi."
    assert ask(deps, openai) == ["Hi."]


def test_one_models_limit_does_not_hold_up_another_nor_outlast_the_worker(deps, openai, clock):
    openai.models |= {"m": lambda body: Reply(SLOW_DOWN, 429, {"retry-after": "60"}), "other": lambda body: "Hi."}
    deps.seconds_left = lambda: 50

    with pytest.raises(Outage, match="under a rate limit, and there is no time left"):
        ask(deps, openai)
    assert (model_at(deps, openai, "other").reply(HELLO, Meter()).text, clock.elapsed) == ("Hi.", 0)


def test_ctrl_c_ends_the_wait(deps, openai):
    asked = threading.Event()
    openai.models["m"] = lambda body: asked.set() or Reply(SLOW_DOWN, 429, {"retry-after": "200"})
    waiting = background(lambda: ask(deps, openai))

    assert asked.wait(20)
    deps.stopping.set()

    with pytest.raises(Outage, match="interrupted"):
        waiting.result(20)
    assert len(openai.requests) == 1


def test_a_lost_connection_is_tried_again(deps, openai, clock):
    def flaky(body):
        if len(openai.requests) < 3:
            raise HangUp
        return "Hi."

    openai.models["m"] = flaky

    assert ask(deps, openai) == ["Hi."]


def test_a_request_that_times_out_still_costs_its_prompt(deps, openai, clock):
    openai.models["m"] = lambda body: time.sleep(0.3) or "Hi."
    model, meter = model_at(deps, openai, timeout_seconds=0.05, price={"input": 1e6, "output": 0}), Meter()

    with pytest.raises(Outage, match=r"did not answer within 0\.05 s"):
        model.reply(HELLO, meter)
    assert meter.usage.cost > 0


def test_a_wait_is_no_part_of_the_models_latency(deps, openai, clock, monkeypatch):
    monkeypatch.setattr(time, "perf_counter", deps.clock)

    def limited(body):
        clock.now += 2
        return Reply(SLOW_DOWN, 429, {"retry-after": "60"}) if len(openai.requests) == 1 else "Hi."

    openai.models["m"] = limited

    assert model_at(deps, openai).reply(HELLO, Meter()).seconds == 2
