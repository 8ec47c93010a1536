"""The cap on conversations at once."""

import time
from threading import Lock

import pytest

from dryline.formats.folder import read_folder
from dryline.model.run import RunRequest
from dryline.runs import waves
from dryline.runs.start import plan_run
from dryline.store.capacity import LEASE_SECONDS, PLACE_SECONDS, Pool
from dryline.threads import map_concurrently
from tests.support.teams import prompt_team, scripted_case, write_team


@pytest.fixture
def take(deps):
    def seats(run, wanted, *accounts, now=0):
        pools = [*(Pool(account, 4) for account in accounts), Pool("conversations", 50)]
        return deps.capacity.take(run, wanted, 20, pools, now).seats

    return seats


def test_racing_runs_never_hold_more_than_the_cap(take):
    assert sum(map_concurrently(lambda run: sum(take(f"run-{run}", 10)), range(16), 16)) == 50


def test_a_run_larger_than_the_cap_gets_the_cap(take):
    assert take("large", 400) == [17, 17, 16]


def test_runs_take_turns(take):
    take("large", 400)
    assert take("small", 20) == []

    assert take("large", 400) == [15, 15]
    assert take("late", 5) == []
    assert take("small", 20) == [20]


def test_runs_that_wait_for_one_account_hold_up_no_other_run(take):
    assert [take(f"run-{n}", 20, "busy") for n in range(30)] == [[4]] + [[]] * 29

    assert take("elsewhere", 20, "quiet") == [4]
    assert take("at-no-vendor", 20) == [20]


def test_a_worker_that_ends_frees_its_own_seats(deps, take):
    take("first", 50)

    deps.capacity.release("first", 0)

    assert take("second", 18) == []
    assert take("second", 17) == [17]


def test_a_dead_run_loses_its_seats_and_its_place(take):
    take("dead", 50)
    assert take("dead-in-the-queue", 50, now=LEASE_SECONDS - 1) == []

    assert take("alive", 20, now=LEASE_SECONDS + 1) == []
    assert take("alive", 20, now=LEASE_SECONDS + PLACE_SECONDS) == [20]


def test_waiting_for_seats_is_not_idleness(deps, take, openai, dispatcher, tmp_path):
    deps.most_conversations = 50
    take("other", 50, now=deps.clock())
    folder = read_folder(write_team(tmp_path, prompt_team(openai, dispatcher), {"hi": scripted_case({"says": "Hi"})}))
    run, cases = plan_run(deps, folder, RunRequest())
    deps.runs.create(run, cases)

    steps = [waves.next_wave(deps, run.id) for _ in range(3 * waves.MOST_IDLE_WAVES)]
    assert all(step.wait_seconds and not step.shards and not step.done for step in steps)
    assert deps.runs.get(run.id).waiting

    deps.capacity.release("other")
    whose_workers_do_nothing = [waves.next_wave(deps, run.id).done for _ in range(waves.MOST_IDLE_WAVES + 1)]
    assert whose_workers_do_nothing == [False] * waves.MOST_IDLE_WAVES + [True]


def test_a_day_of_waiting_fits_in_an_execution_s_history(deps, take, openai, dispatcher, tmp_path):
    deps.most_conversations = 50
    take("other", 50, now=deps.clock())
    folder = read_folder(write_team(tmp_path, prompt_team(openai, dispatcher), {"hi": scripted_case({"says": "Hi"})}))
    run, cases = plan_run(deps, folder, RunRequest())
    deps.runs.create(run, cases)

    waits = []
    while sum(waits) < 86_400:
        step = waves.next_wave(deps, run.id)
        assert not step.done
        waits.append(step.wait_seconds)

    assert max(waits) < PLACE_SECONDS / 2


def test_a_book_of_format_1_still_opens(deps, take):
    lease = '{"run":"old","shard":0,"seats":20,"expires_at":1.0}'
    deps.records.create("capacity", "book", f'{{"leases":[{lease}],"queue":[{lease}]}}')

    assert take("new", 50, now=2) == [17, 17, 16]


def test_runs_of_several_teams_share_the_cap(stack, add_team, new_run, openai, monkeypatch):
    monkeypatch.setattr(waves, "FIRST_WAIT_SECONDS", 1)
    stack.deployment.values["MaxConversations"] = "3"
    talking, at_once, lock = [], [], Lock()

    def slow_agent(body):
        with lock:
            talking.append(body)
            at_once.append(len(talking))
        time.sleep(0.3)
        talking.pop()
        return "Hello there."

    runs = [new_run(add_team(name, cases=2), repeat=2) for name in ("one", "two")]
    openai.models["agent"] = slow_agent
    for run in runs:
        stack.deps.execute(run)

    assert [stack.wait_for(run)["status"] for run in runs] == ["SUCCEEDED"] * 2
    assert [stack.deps.runs.result(run).gate for run in runs] == ["pass"] * 2
    assert len(at_once) == 8
    assert 1 < max(at_once) <= 3
    assert stack.deps.capacity.take("next", 3, 20, [Pool("conversations", 3)], time.time()).seats == [3]
