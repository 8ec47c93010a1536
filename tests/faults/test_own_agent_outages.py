"""An outage around a team's own agent is an error: never a pass, and never the agent's failure."""

import threading

import httpx
import pytest

from dryline.errors import Outage
from dryline.local.sqlite_store import SqliteTable
from dryline.operations.client_trials import finish_client_trial, open_client_trial
from tests.dispatch.rig import Client, Watched, another_process, case_of, send, team_of
from tests.fakes.server import FakeServer, HangUp, Reply
from tests.own_agents.writing import own_desk
from tests.support.teams import scripted_case

NEVER_CANCELS = {"a": scripted_case({"never": "cancel"})}


def refuse_writes(monkeypatch, is_refused):
    put = SqliteTable.put

    def faulty(table, item):
        if is_refused(item):
            raise Outage("the store is down")
        put(table, item)

    monkeypatch.setattr(SqliteTable, "put", faulty)


@pytest.mark.parametrize("reply", [{"text": "Sorry."}, Reply("the tool failed", 500)], ids=["it copes", "it crashes"])
def test_a_service_whose_call_could_not_be_recorded(run_cases, monkeypatch, reply):
    is_down = []

    def turn(seen):
        is_down.append(True)
        assert httpx.post(f"{seen.json['tools_url']}/cancel", json={}, verify=False).status_code == 503
        is_down.clear()
        return reply

    refuse_writes(monkeypatch, lambda item: is_down)
    with FakeServer(turn) as agent:
        ran = run_cases(NEVER_CANCELS, "--repeat", 1, configs={"live": {"platform": "http", "url": agent.url}})

    assert (ran.code, "tool calls was being recorded" in ran.out) == (3, True), ran.out


def test_a_call_that_another_process_could_not_record(deps, dispatcher, monkeypatch):
    trial, token = open_client_trial(deps, team_of(dispatcher), case_of(), "chat", None)
    with monkeypatch.context() as outage:
        refuse_writes(outage, lambda item: item.sk.startswith("line#"))
        assert send(another_process(deps), f"/t/{token}/tools/cancel", {}).status == 503

    outcome, verdicts = finish_client_trial(deps, deps.trials.journal(trial.id), [], None, None)

    assert (verdicts.status, "being recorded" in outcome.error) == ("error", True)


def test_a_model_that_hangs_up_on_a_python_agent(run_cases, openai, tmp_path):
    def hang_up(body):
        raise HangUp

    openai.models["agent"] = hang_up
    desk = own_desk("python", tmp_path, None, tools=["cancel"], model=openai.base_url)

    ran = run_cases(NEVER_CANCELS, "--repeat", 1, configs={"live": desk}, tools={"cancel": {}})

    assert (ran.code, "a service that the agent needs failed" in ran.out) == (3, True), ran.out


def test_an_answer_that_was_stored_unbeknown_is_the_one_that_the_agent_gets(deps, dispatcher):
    """Or the ledger would show a good read, and the agent be blamed for saying that it failed."""
    deps.records.table = table = Watched(deps.records.table)
    trial = Client.open(deps, team_of(dispatcher))

    def answer(seen):
        table.faults = ["after", "before"]
        return {"customer": "known"}

    dispatcher.behaviour = answer
    told = trial.call("find").text

    assert [(each.ok, each.result) for each in trial.seal(wait=False)] == [(True, told)]


def test_a_service_that_closes_an_idle_connection_just_as_the_caller_speaks(run_cases):
    connection = threading.local()  # The fake has a thread for each.

    def turn(seen):
        if hasattr(connection, "is_idle"):
            raise HangUp
        connection.is_idle = True
        return {"text": "I see."}

    with FakeServer(turn) as agent:
        cases = {"a": scripted_case({"never": "cancel"}, script=["One.", "Two."])}
        ran = run_cases(cases, "--repeat", 1, configs={"live": {"platform": "http", "url": agent.url}})

    assert ran.code == 0, ran.out
