import pytest

from tests.fakes.openai import call, scripted
from tests.fakes.server import Reply
from tests.verdicts.support import ONCE

CALLER = {"script": ["My AC died."], "goal": "Get a repair", "facts": {"zip": "85003"}}


@pytest.fixture
def converse(run_cases, openai):
    def run(agent, caller, check=None, **changes):
        openai.models.update(agent=agent, caller=caller)
        return run_cases({"a": {"caller": CALLER, "checks": [check or {"never": "cancel"}]} | changes}, *ONCE)

    return run


@pytest.mark.parametrize(
    ("line", "why"),
    [
        ("How can I help you today?", "took the agent's role"),
        ("Hello, how may I assist you.", "took the agent's role"),
        ("", "said nothing"),
        ("My ZIP is 90210.", "made up 90210"),
        ("Call me on (480) 555-0111.", "made up 4805550111"),
        ("It is nine oh two one oh.", "made up 90210"),
        ("Es el nueve cero dos uno cero.", "made up 90210"),
        ("¿En qué puedo ayudarle?", "took the agent's role"),
        ("It is dana@example.com", "made up dana@example.com"),
        (Reply({"error": {"message": "no such model"}}, 404), "HTTP 404"),
    ],
)
def test_a_faulty_caller_is_an_error_that_is_retried_and_keeps_its_transcript(converse, openai, line, why):
    ran = converse(scripted("Go on."), lambda body: line, {"says": "goodbye"})

    assert ran.code == 3
    assert [trial["status"] for trial in ran.json["cases"][0]["trials"]] == ["error"] * 3
    assert why in ran.trial["error"]
    assert [event["text"] for event in ran.trial["timeline"]] == ["My AC died.", "Go on."]
    assert len(openai.bodies("caller")) <= 9


def test_a_caller_that_slips_once_is_corrected_and_the_agent_never_hears_it(converse):
    def caller(body):
        return "85003. [HANG UP]" if "made up 90210" in body["messages"][0]["content"] else "90210."

    ran = converse(scripted("Your ZIP?", "Thanks."), caller)

    assert ran.code == 0
    assert [event["text"] for event in ran.trial["timeline"]] == ["My AC died.", "Your ZIP?", "85003.", "Thanks."]


def test_a_caller_may_repeat_its_own_number_and_what_it_was_told(converse):
    line = "So job 55512, and I am on 602-555-0100. Thanks for calling me back. [HANG UP]"

    assert converse(scripted("It is job 55512."), lambda body: line, context={"calling_from": "+16025550100"}).code == 0


@pytest.mark.parametrize(
    ("heard", "line"),
    [
        ("Your job is four eight two one three.", "48213, got it."),
        ("Su número es cuarenta y ocho, doscientos trece.", "48213, gracias."),
        ("Ring six oh two, five five five, oh one double nine.", "(602) 555-0199, right."),
        ("Ring 602-555-0199.", "Six zero two, five five five, zero one nine nine."),
        ("Write to office at example dot com.", "So office@example.com."),
        ("Your ZIP?", "Eight five oh oh three."),
        ("And the old quote?", "It was twelve thousand five hundred dollars."),
    ],
)
def test_a_caller_may_repeat_a_number_in_another_form(converse, heard, line):
    assert converse(scripted(heard), lambda body: f"{line} [HANG UP]").code == 0


def test_the_agent_hears_a_caller_who_hangs_up_in_the_same_breath(converse):
    agent = scripted("Shall I book?", call("book"), "I could not.")

    assert converse(agent, lambda body: "Yes, book it. [HANG UP]", {"attempted": "book"}).code == 0


@pytest.mark.parametrize(("agent", "caller"), [("Goodbye!", "Thanks, bye."), ("¡Que tenga buen día!", "Adiós.")])
def test_endless_goodbyes_end_the_call_with_the_reason(converse, agent, caller):
    ran = converse(scripted(agent), lambda body: caller)

    assert (ran.code, ran.trial["end_reason"]) == (0, "both sides kept saying goodbye")


def test_an_agent_that_loops_to_the_turn_limit_fails(converse):
    ran = converse(scripted("What is your ZIP?"), lambda body: "85003.", max_turns=3)

    assert (ran.code, ran.trial["did"], ran.trial["ended_by"]) == (1, "fail", "limit")
