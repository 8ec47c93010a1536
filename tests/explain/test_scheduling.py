"""Trials start as they are wanted, across teams, under one cap."""

from threading import Barrier, Event, Lock

from tests.support.teams import scripted_case


def test_teams_run_at_once_and_never_over_the_cap(team_with, dryline, openai):
    folders = [team_with(f"team-{n}", {"a": scripted_case({"says": "Hello"})}) for n in range(4)]
    together, lock, busy = Barrier(6, timeout=20), Lock(), [0]

    def agent(body):
        with lock:
            busy.append(busy[-1] + 1)
        together.wait()  # No one team has six trials.
        with lock:
            busy.append(busy[-1] - 1)
        return "Hello."

    openai.models["agent"] = agent

    assert (dryline("run", *folders, "--concurrency", 6).code, max(busy)) == (0, 6)


def test_a_failing_case_gets_its_further_trials_while_another_is_still_going(team_with, dryline, openai):
    cases = {name: scripted_case({"says": "Hello"}, script=[name]) for name in ("slow", "failing")}
    folder, decided, failures = team_with(cases=cases), Event(), []

    def agent(body):
        if body["messages"][-1]["content"] == "slow":
            return "Hello." if decided.wait(20) else "Too late."
        failures.append(1)
        if len(failures) == 7:
            decided.set()
        return "No."

    openai.models["agent"] = agent
    ran = dryline("run", folder)

    assert ("slow     3 of 3 trials passed" in ran.out, len(failures)) == (True, 7)
