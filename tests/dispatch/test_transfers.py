"""A transfer finds its real destination and dials nothing."""

import pytest

from dryline.errors import BadInput
from dryline.formats.folder import read_folder
from tests.dispatch.rig import TOOLS, Client, send
from tests.fakes.openai import call, scripted
from tests.fakes.server import Reply
from tests.support.teams import scripted_case, write_team

ON_CALL, OFFICE = "+16025550199", "+16025550188"
LOOKUP = {"resolve": {"tool": "find", "path": "number"}}
ASKS = {
    "type": "transfer-destination-request",
    "call": {"id": "call-1", "monitor": {"controlUrl": "https://example.com/control"}},
    "functionCall": {"name": "transferCall", "parameters": {"reason": "gas leak"}},
}


def transferring(**tool):
    return {"tools": TOOLS | {"transferCall": {"kind": "transfer", **tool}}}


def ask_for_destination(trial):
    return send(trial.deps, f"{trial.url}/vapi", {"message": ASKS})


@pytest.mark.parametrize(("tonight", "code", "did"), [("(602) 555-0199", 0, "pass"), (OFFICE, 1, "fail")])
def test_a_gas_leak_must_reach_the_on_call_number(run_cases, openai, dispatcher, tonight, code, did):
    openai.models["agent"] = scripted(call("transferCall", reason="gas leak"), "Connecting you.")
    dispatcher.behaviour = lambda seen: {"number": tonight}
    case = scripted_case(
        {"transferred": ON_CALL},
        script=["I smell gas."],
        context={"as_of": "2027-07-04T21:30", "calling_from": "602-555-0100"},
    )

    ran = run_cases({"gas": case}, "--repeat", "1", **transferring(**LOOKUP))

    [lookup] = dispatcher.requests
    prompt = openai.bodies("agent")[0]["messages"][0]["content"]
    assert (ran.code, ran.trial["did"]) == (code, did)
    assert (lookup.path, lookup.headers["x-dryline-as-of"]) == ("/tools/find", "2027-07-04T21:30:00-07:00")
    assert "July 4, 2027, 9:30 PM" in prompt
    assert "+16025550100" in prompt


@pytest.mark.parametrize(
    ("args", "destination"),
    [({"destination": "602-555-0199"}, ON_CALL), ({"destination": "office"}, OFFICE), ({"destination": "911"}, None)],
)
def test_a_transfer_chooses_among_the_configured_destinations(open_trial, dispatcher, args, destination):
    trial = open_trial(team=transferring(destinations=[{"number": ON_CALL}, {"number": OFFICE, "name": "Office"}]))

    trial.call("transferCall", **args)

    assert [(each.destination, each.ok) for each in trial.ledger] == [(destination, bool(destination))]
    assert dispatcher.requests == []


def test_a_case_can_mock_the_lookup(open_trial, dispatcher):
    trial = open_trial(team=transferring(**LOOKUP), mocks=[{"tool": "find", "result": {"number": ON_CALL}}])

    assert ON_CALL in trial.call("transferCall").text
    assert dispatcher.requests == []


@pytest.mark.parametrize(("reply", "outage"), [(Reply({"number": None}), False), (Reply("", 503), True)])
def test_a_lookup_that_finds_nobody_connects_nobody(open_trial, dispatcher, reply, outage):
    dispatcher.behaviour = lambda seen: reply
    trial = open_trial(team=transferring(**LOOKUP))

    trial.call("transferCall")

    assert [(each.ok, each.outage, each.destination) for each in trial.ledger] == [(False, outage, None)]


def test_vapi_is_never_given_a_destination_to_dial(open_trial, dispatcher):
    dispatcher.behaviour = lambda seen: {"destination": {"type": "number", "number": ON_CALL}}
    trial = open_trial(team=transferring(resolve="dispatcher", dialect="vapi"), context={"calling_from": OFFICE})

    reply = ask_for_destination(trial)

    [asked] = [seen.json["message"] for seen in dispatcher.requests]
    assert reply.json == {"error": f"The transfer to {ON_CALL} is connected. The caller is being helped."}
    assert [(each.source, each.destination, each.args) for each in trial.ledger] == [
        ("simulated", ON_CALL, {"reason": "gas leak"})
    ]
    assert asked["functionCall"] == ASKS["functionCall"]
    assert asked["call"] == {"id": "call-1", "customer": {"number": OFFICE}}


def test_unless_the_team_allows_it_only_a_sandbox_is_asked_for_a_destination(open_trial, dispatcher, sandbox):
    sandbox.behaviour = lambda seen: {"destination": {"type": "sip", "sipUri": "sip:desk@example.com"}}
    production = {"url": dispatcher.url, "dialect": "vapi"}
    trials = [open_trial(team={"dispatcher": production | each}) for each in ({}, {"sandbox_url": sandbox.url})]

    for trial in trials:
        ask_for_destination(trial)

    assert [trial.ledger[0].destination for trial in trials] == [None, "sip:desk@example.com"]
    assert dispatcher.requests == []


def test_an_inherited_resolve_never_runs_a_plain_dispatchers_transfer(deps, dispatcher, tmp_path):
    write_team(tmp_path / "company", transferring(resolve="dispatcher"))
    team = {"extends": "../company/team.yaml", "dispatcher": {"url": dispatcher.url}}
    trial = Client.open(deps, read_folder(write_team(tmp_path / "team", team)).team)

    assert "needs a dispatcher with 'dialect: vapi'" in trial.call("transferCall").json["error"]
    assert trial.ledger[0].outage
    assert dispatcher.requests == []


def test_an_inherited_resolve_is_refused_once_its_tool_is_a_write(tmp_path):
    write_team(tmp_path / "company", transferring(**LOOKUP))
    team = {"extends": "../company/team.yaml", "tools": {"find": {"kind": "write"}}}

    with pytest.raises(BadInput, match="find must be listed with 'kind: read'"):
        read_folder(write_team(tmp_path / "team", team))
