"""32 clients race for 8 identical recordings."""

import os
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from threading import Barrier

from dryline.local.home import local_deps
from tests.dispatch.rig import Client, another_process, entry, team_of
from tests.support.required import amount

CLIENTS, RECORDINGS, ROUNDS = 32, 8, amount(10, in_ci=200)
# A round costs moto half a second. DRYLINE_MOTO_ROUNDS=200 runs them all.
MOTO_ROUNDS = int(os.environ.get("DRYLINE_MOTO_ROUNDS", amount(1, in_ci=5)))
CASE = {
    "replay": [{"tool": "book", "args": {"zip": "85003"}, "result": f"job {n}"} for n in range(RECORDINGS)],
    "mocks": [{"tool": "book", "result": "none left"}],
}
EACH_EXACTLY_ONCE = [f"job {n}" for n in range(RECORDINGS)] + ["none left"] * (CLIENTS - RECORDINGS)


def race(trials, clients, start):
    """`clients` pairs each client's number with its process's dependencies. Returns each round's answers."""

    def run(client):
        number, deps = client
        answers = []
        for trial in trials:
            start.wait(60)
            reply = replace(trial, deps=deps).vapi(entry("book", {"zip": "85003"}, f"c{number}"))
            answers.append(reply.results[0]["result"])
        return answers

    with ThreadPoolExecutor(len(clients)) as threads:
        return list(threads.map(run, clients))


def assert_each_exactly_once(trials, answers_by_client):
    for trial, answers in zip(trials, zip(*answers_by_client, strict=True), strict=True):
        assert sorted(answers) == EACH_EXACTLY_ONCE
        assert {each.id: each.result for each in trial.ledger} == {f"c{n}": each for n, each in enumerate(answers)}


def open_rounds(deps, dispatcher, rounds):
    team = team_of(dispatcher)
    return [Client.open(deps, team, **CASE) for _ in range(rounds)]


def test_on_either_store(either_deps, dispatcher, request):
    trials = open_rounds(either_deps, dispatcher, MOTO_ROUNDS if "dynamodb" in request.node.name else ROUNDS)
    instances = [another_process(either_deps) for _ in range(4)]

    answers = race(trials, [(number, instances[number % 4]) for number in range(CLIENTS)], Barrier(CLIENTS))

    assert_each_exactly_once(trials, answers)


def join_race(barrier):
    global between_processes
    between_processes = barrier


def race_in_a_process(trials, numbers):
    deps = local_deps()
    start = Barrier(len(numbers), action=lambda: between_processes.wait(60))
    return race(trials, [(number, deps) for number in numbers], start)


def test_from_four_processes_on_sqlite(deps, dispatcher):
    trials = open_rounds(deps, dispatcher, ROUNDS)
    portable = [replace(trial, deps=None) for trial in trials]
    shares = [range(first, first + CLIENTS // 4) for first in range(0, CLIENTS, CLIENTS // 4)]
    context = get_context("spawn")

    with ProcessPoolExecutor(4, context, join_race, (context.Barrier(4),)) as processes:
        answers = [each for share in processes.map(race_in_a_process, [portable] * 4, shares) for each in share]

    assert_each_exactly_once(trials, answers)
