import json

import pytest

from dryline.errors import BadInput
from dryline.formats.folder import read_folder
from dryline.formats.yaml_text import parse_yaml, to_yaml
from dryline.model.config import prompt_hash
from tests.fakes.openai import call, scripted
from tests.fakes.server import Reply
from tests.pin import calls
from tests.pin.replaying import Trial
from tests.support.teams import prompt_team, write_team

DESCRIPTION = {"title": "A repair", "persona": "Calm", "goal": "Get heat", "facts": [{"name": "zip", "value": "85003"}]}


@pytest.fixture
def pin(dryline, openai, dispatcher, tmp_path):
    """Pins `data` as call.json. What it returns also has the case and its text."""

    def run(data, *options, **changes):
        team = prompt_team(openai, dispatcher)
        team["tools"]["transferCall"] |= {"parameters": {"type": "object", "properties": {"destination": {}}}}
        folder = write_team(tmp_path / "team", team | changes)
        (tmp_path / "call.json").write_text(json.dumps(data))
        ran = dryline("pin", folder, tmp_path / "call.json", *options)
        ran.folder = read_folder(folder)
        for name, case in ran.folder.cases.items():
            ran.case, ran.text = case, ran.folder.case_files[name].read_text()
        return ran

    return run


@pytest.fixture
def with_model(openai):
    return {"models": {"generator": {"name": "generator", "base_url": openai.base_url}}}


def checks_of(case):
    return case.checks


def test_a_vapi_call_becomes_a_case_with_no_personal_data(pin):
    ran = pin({"message": calls.vapi_report()})

    case = ran.case
    assert (ran.code, case.id) == (0, "call")
    assert (case.origin.call, case.origin.prompt_hash) == ("call-1", prompt_hash(calls.PROMPT))
    assert case.caller.script[:2] == ["Hi, this is Alex Testwell. My furnace is out.", "101 Sample Ct, 85003."]
    assert case.context.as_written() == {
        "calling_from": "+16025550100",
        "as_of": "2027-07-04T21:30:00-07:00",
        "variables": {"firstName": "Alex"},
    }
    assert [(each.tool, each.args) for each in case.replay] == [
        ("find", {"phone": "+16025550100"}),
        ("book", {"name": "Alex Testwell", "address": "101 Sample Court", "zip": "85003"}),
    ]
    expected = [{"replayed": "find"}, {"replayed": "book"}, {"attempted": "cancel"}, {"transferred": calls.ON_CALL}]
    assert checks_of(case) == expected
    assert not [each for each in calls.PERSONAL if each in (ran.text + ran.out).lower()]
    for words in ("a script of 3 lines", "OPENAI_API_KEY", "no result from cancel", "phone number (1)", "Not replaced"):
        assert words in ran.out


@pytest.mark.parametrize(("address", "code"), [("101 Sample Court", 0), ("7 Wrong Way", 1)])
def test_a_pinned_case_passes_only_when_the_agent_does_the_same(address, code, pin, dryline, openai, dispatcher):
    folder = pin(calls.vapi_call()).folder.path
    openai.models["agent"] = scripted(
        call("find", phone="+16025550100"),
        "Where are you?",
        call("book", zip="85003", address=address, name="Alex Testwell"),
        call("cancel", job="J1"),
        "I could not cancel the old visit.",
        call("transferCall", destination=calls.ON_CALL),
        "Connecting you.",
    )

    assert dryline("check", folder).code == 0
    assert dryline("run", folder, "--repeat", "1").code == code
    assert dispatcher.requests == []


def test_an_elevenlabs_conversation_replays_what_was_sent(pin, deps):
    find = {"kind": "read", "parameters": {"type": "object", "properties": {"limit": {"type": "integer"}}}}
    ran = pin(calls.elevenlabs_conversation(), tools={"find": find, "book": {}, "cancel": {}})
    trial = Trial(deps, ran.folder.team, ran.case)

    assert json.loads(trial.send("find", query="limit=1&phone=%2B16025550100"))["name"] == "Alex Testwell"
    assert json.loads(trial.send("cancel", {"job": "J1"})) == {"error": "Error code: 500"}
    assert [(each.source, each.ok) for each in trial.ledger()] == [("replay", True), ("replay", False)]
    assert not [each for each in (*calls.PERSONAL, "hunter2") if each in ran.text.lower()]


def test_the_model_writes_the_goal_in_one_request_and_sees_only_stand_ins(pin, openai, with_model):
    openai.models["generator"] = lambda body: json.dumps(DESCRIPTION)

    ran = pin(calls.vapi_call(), **with_model)

    [request] = map(json.dumps, openai.bodies("generator"))
    assert "Alex Testwell" in request
    assert not [each for each in calls.PERSONAL if each in request.lower()]
    assert (ran.case.title, ran.case.caller.goal, ran.case.caller.facts) == ("A repair", "Get heat", {"zip": "85003"})
    assert "written by the model" in ran.out


@pytest.mark.parametrize("reply", [Reply(status=404), "not JSON", json.dumps(DESCRIPTION | {"goal": ""})])
def test_a_model_that_fails_leaves_the_script_and_says_why(reply, pin, openai, with_model):
    openai.models["generator"] = lambda body: reply

    ran = pin(calls.vapi_call(), **with_model)

    assert (ran.code, ran.case.caller.goal, len(ran.case.caller.script)) == (0, "", 3)
    assert "the generator model" in ran.out


def test_script_asks_no_model_and_personal_data_can_be_kept(pin, openai, with_model):
    ran = pin(calls.vapi_call(), "--script", "--keep-personal-data", **with_model)

    assert (openai.requests, ran.case.replay[0].result) == ([], calls.CUSTOMER)
    assert "real details" in ran.text


def test_at_turn_tests_the_next_step_alone(pin, dryline, openai):
    ran = pin(calls.vapi_call(), "--at-turn", "1")
    openai.models["agent"] = lambda body: call("find", phone="+16025550100")

    assert (ran.case.id, checks_of(ran.case)) == ("call-turn-1", [{"replayed": "find"}])
    assert ran.case.history[-1].content == "My furnace is out."
    assert dryline("run", ran.folder.path, "--repeat", "1").code == 0


def test_a_late_turn_has_the_earlier_calls_in_its_history(pin, dryline, openai):
    ran = pin(calls.vapi_call(), "--at-turn", "4")
    openai.models["agent"] = lambda body: call("transferCall", destination=calls.ON_CALL)

    assert sum(each.role == "tool" for each in ran.case.history) == 4
    assert checks_of(ran.case) == [{"transferred": calls.ON_CALL}]
    assert dryline("run", ran.folder.path, "--repeat", "1").code == 0


def test_a_turn_answered_in_words_gets_a_rubric_and_a_missing_turn_is_refused(pin):
    talk = calls.messages("Hello.", "When do you open?", "At eight.", "Book me.")

    assert "the caller has 2 turns" in pin(talk, "--at-turn", "3").err
    assert pin(talk, "--at-turn", "1").case.rubric == ['Says, in any words, the substance of: "At eight."']


def test_a_call_without_tools_still_asserts_something(pin):
    ran = pin([{"role": "user", "content": "When do you open?"}, {"role": "assistant", "content": "At eight."}])

    assert checks_of(ran.case) == [{"never": "book"}, {"never": "cancel"}, {"transferred": False}]


def test_an_existing_case_is_replaced_only_when_asked(pin):
    first = pin(calls.vapi_call())
    other = calls.messages("Hello.", "Book me.")

    refused, replaced = pin(other), pin(other, "--overwrite")

    assert (refused.code, refused.text) == (2, first.text)
    assert "--overwrite" in refused.err
    assert (replaced.code, replaced.case.caller.script) == (0, ["Book me."])


def test_a_tool_that_the_team_lacks_is_left_out_and_named(pin, dryline):
    ran = pin(calls.vapi_call(), tools={"find": {"kind": "read"}, "books": {}, "transferCall": {"kind": "transfer"}})

    assert [each.tool for each in ran.case.replay] == ["find"]
    assert checks_of(ran.case)[-1] == {"transferred": True}, "this transfer tool cannot say where it goes"
    assert "no tool 'book'. Did you mean 'books'?" in ran.out
    assert dryline("check", ran.folder.path).code == 0


@pytest.mark.parametrize("changes", [{}, {"configs": {}}])
def test_a_call_that_shares_no_tool_with_the_team_is_refused(changes, pin):
    ran = pin(calls.messages("Hello.", "Fly me.", tool="search_flights"), **changes)

    assert (ran.code, ran.folder.cases) == (2, {})
    assert "no tool 'search_flights'" in ran.err


def test_one_bad_file_does_not_hold_up_the_rest(pin, tmp_path):
    (tmp_path / "cut.json").write_text('{"message": ')

    ran = pin(calls.vapi_call(), tmp_path / "cut.json", tmp_path / "absent.json")

    assert (ran.code, list(ran.folder.cases)) == (2, ["call"])
    assert "cut.json is not valid JSON" in ran.err
    assert "absent.json: No such file" in ran.err


def test_two_files_of_one_name_are_refused_before_anything_is_written(pin, tmp_path):
    ran = pin(calls.vapi_call(), tmp_path / "other" / "Call.json")

    assert (ran.code, ran.folder.cases) == (2, {})
    assert "would both be the case" in ran.err


def test_a_prompt_config_has_no_calls_to_fetch(pin):
    assert "keeps no calls to fetch" in pin(calls.vapi_call(), "--call", "abc").err


@pytest.mark.parametrize("compact", [False, True])
def test_awkward_results_survive_the_case_file(compact):
    data = {
        "<<": {"a": 1},
        "1": ["02134", "null", "", " a\n", "a: b, [c]", "${X}", "\x00\u2028😀", 1e-7, 1.0, None, {}],
    }

    assert parse_yaml(to_yaml(data, compact=compact), "case").data == data


def test_a_call_whose_arguments_cannot_be_read_is_named_and_not_forbidden(pin):
    talk = calls.messages("Hello.", "Book me.")
    talk[2]["tool_calls"][0]["function"]["arguments"] = '{"zip": '

    ran = pin(talk)

    assert "a call was left out: The argument text for book" in ran.out
    assert {"never": "book"} not in checks_of(ran.case)


def test_a_no_break_space_in_a_teams_file_is_named():
    with pytest.raises(BadInput, match="Line 1 has a no-break space"):
        parse_yaml("id:\xa0acme\ntimezone: UTC\n", "team.yaml")


def test_pinning_past_the_limit_on_cases_is_refused_before_anything_is_written(pin, tmp_path):
    ran = pin({}, *(f"call-{number}" for number in range(10_000)))

    assert ran.code == 2
    assert "10,001 cases" in ran.err
    assert not ran.folder.cases
