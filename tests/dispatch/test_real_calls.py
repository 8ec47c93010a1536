"""On the standing routes, a customer's agent gets what the dispatcher said."""

from threading import Event

import pytest

from tests.dispatch.rig import CUSTOMER, TEST_PHONE, TOOLS, entry, hook, phone_call, team_of, tool_calls, vapi_results
from tests.fakes.server import HangUp, Reply


@pytest.fixture
def save_team(deps, dispatcher):
    def save(tools=TOOLS, **shared):
        deps.teams.save(team_of(dispatcher, dispatcher={"url": dispatcher.url} | shared, tools=tools))

    return save


def book(deps):
    """Through the Vapi hook, which has to rebuild the call for a plain dispatcher."""
    [result] = hook(deps, "vapi", tool_calls(entry("book", call_id="c1"), **phone_call(CUSTOMER))).results
    return result


def test_an_answer_is_not_masked(deps, save_team, dispatcher, monkeypatch):
    monkeypatch.setenv("TENANT", "northwind-hvac")
    said = '{"pay": "https://northwind-hvac.example/pay", "access_token": "for-the-next-call"}'
    dispatcher.behaviour = lambda seen: said
    save_team(headers={"X-Tenant": "${TENANT}"})

    assert book(deps)["result"] == said


def test_one_teams_secret_is_not_masked_in_anothers_test(deps, open_trial, dispatcher):
    deps.secrets.remember("other", {"TENANT": "northwind-hvac"})
    dispatcher.behaviour = lambda seen: "https://northwind-hvac.example/pay"

    assert open_trial().call("find").text == "https://northwind-hvac.example/pay"


def test_an_answer_is_read_in_its_own_charset(deps, save_team, dispatcher):
    dispatcher.behaviour = lambda seen: Reply(b"Jos\xe9", headers={"content-type": "text/plain; charset=ISO-8859-1"})
    save_team()

    assert book(deps)["result"] == "José"


@pytest.mark.parametrize("status", [400, 401, 408, 409, 429, 500, 502, 503, 504])
def test_a_refusal_is_passed_on_in_the_dispatchers_words(deps, save_team, dispatcher, status):
    dispatcher.behaviour = lambda seen: Reply("Booked, but the text failed. " * 20, status)
    save_team()

    assert book(deps)["error"] == "Booked, but the text failed. " * 20


def hang_up(seen):
    raise HangUp


@pytest.mark.parametrize("behaviour", [hang_up, *(lambda seen, n=n: Reply("", n) for n in (302, 303, 307))])
def test_a_booking_that_arrived_is_never_said_to_be_undone(deps, save_team, dispatcher, behaviour):
    dispatcher.behaviour = behaviour
    save_team()

    assert "may or may not have gone through" in book(deps)["error"]
    assert len(dispatcher.requests) == 1


def test_the_timeout_of_tests_does_not_cut_a_customer_off(deps, save_team, dispatcher):
    dispatcher.behaviour = lambda seen: Event().wait(0.1) or "booked"
    save_team(timeout_seconds=0.01)

    assert book(deps)["result"] == "booked"


def test_a_split_batch_keeps_the_dispatchers_own_entries(deps, save_team, dispatcher):
    own = {"result": "booked", "message": {"type": "request-complete", "content": "All set."}}
    dispatcher.behaviour = lambda seen: {"results": [vapi_results(seen)["results"][0] | own]}
    save_team(TOOLS | {"cancel": {"url": f"{dispatcher.url}/cancel"}}, dialect="vapi")

    batch = tool_calls(entry("book", call_id="c1"), entry("cancel", call_id="c2"), **phone_call(CUSTOMER))

    assert hook(deps, "vapi", batch).results[0] == {"toolCallId": "c1", "name": "book"} | own
    assert hook(deps, "tools/book", {}, x_dryline_caller=CUSTOMER).text == "booked"


def books(deps, dispatcher, caller):
    hook(deps, "tools/book", {}, x_dryline_caller=caller)
    return bool(dispatcher.requests)


@pytest.mark.parametrize(
    "caller",
    [
        *("Unknown", "withheld", "No Caller ID", "Anonymous", "1001", "0142", "+266696687", "client:alice"),
        *("sip:alice@pbx.example.com", "sip:alice@6025550142.example.com", f'"Dana" <sip:{CUSTOMER}@example.com>'),
    ],
)
def test_a_caller_with_no_usable_number_is_a_customer(deps, save_team, dispatcher, caller):
    save_team()

    assert books(deps, dispatcher, caller)


@pytest.mark.parametrize(
    "caller",
    [
        *(" ", "null", "undefined", "None", "{{customer.number}}", "{caller}", "$CALLER", "system__caller_id"),
        *(f'"Dana 2" <sip:{TEST_PHONE}@example.com;user=phone>', f"whatsapp:{TEST_PHONE}", "%2B16025550142"),
        *(f"{CUSTOMER},{TEST_PHONE}", "555-0142", "0016025550142", "01116025550142", "tel:602.555.0142;ext=7"),
    ],
)
def test_an_unrendered_header_or_any_spelling_of_a_test_phone_is_not(deps, save_team, dispatcher, caller):
    save_team()

    assert not books(deps, dispatcher, caller)


def test_a_secret_in_the_url_is_filled_in_but_a_request_cannot_name_one(deps, save_team, dispatcher, monkeypatch):
    monkeypatch.setenv("TOK", "a+b/c==")
    save_team(url=dispatcher.url + "?code=${TOK}")

    hook(deps, "tools/book?note=${TOK}", {}, x_dryline_caller=CUSTOMER)
    hook(deps, "vapi", tool_calls(entry("book"), **phone_call(CUSTOMER)))

    relayed, rebuilt = (seen.query for seen in dispatcher.requests)
    assert (relayed.partition("&")[0], rebuilt) == ("code=a%2Bb%2Fc%3D%3D",) * 2
    assert "TOK" in relayed


def test_a_missing_secret_is_our_fault_and_not_the_requests(deps, save_team):
    save_team(headers={"X-Key": "${UNSET}"})

    assert hook(deps, "tools/book", {}, x_dryline_caller=CUSTOMER).status == 503
