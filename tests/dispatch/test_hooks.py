"""The standing routes, where tests and customers arrive side by side."""

import gzip
import hmac
from base64 import b64encode

import httpx
import pytest

import dryline_dispatch
from dryline.dispatch.team_cache import FRESH_SECONDS
from dryline.errors import Conflict
from dryline.formats.http import Response
from dryline.local.host import ANY_OTHER_PATH, hosting
from dryline.model import limits
from dryline.operations.client_trials import finish_client_trial
from dryline.store.phone_calls import LineLease
from tests.dispatch.rig import (
    CUSTOMER,
    SECRET,
    TEST_PHONE,
    TOOLS,
    another_process,
    entry,
    hook,
    ledger_of,
    pass_time,
    phone_call,
    send,
    team_of,
    tool_calls,
    vapi_results,
)
from tests.fakes.server import DeadServer, Reply

TEST_LINE = "+16025550177"
BOOK = entry("book", call_id="c1")


@pytest.fixture
def save_team(deps, dispatcher):
    def save(dialect="vapi", **changes):
        dispatcher.behaviour = vapi_results if dialect == "vapi" else lambda seen: "ran"
        lines = [{"number": TEST_LINE, "phone_number_id": "line-1"}]
        shared = {"dispatcher": {"url": f"{dispatcher.url}/tools", "dialect": dialect}, "test_lines": lines}
        deps.teams.save(team_of(dispatcher, **shared | changes))

    return save


@pytest.fixture
def voice_trial(open_trial, save_team):
    save_team()
    context = {"calling_from": TEST_PHONE}
    return lambda result="mocked": open_trial("voice", context=context, mocks=[{"tool": "book", "result": result}])


def book_from_the_test_phone(deps, call_id):
    return hook(deps, "vapi", tool_calls(entry("book"), **phone_call(TEST_PHONE, call_id)))


def finish(trial):
    return finish_client_trial(trial.deps, trial.deps.trials.journal(trial.id), [], "caller", None)


@pytest.mark.parametrize(
    ("query", "message", "headers"),
    [
        ("", phone_call(TEST_PHONE), {}),
        ("", phone_call("(602) 555-0142"), {}),
        ("", phone_call(16025550142), {}),
        ("", {"call": {"customer": {"sipUri": f"sip:{TEST_PHONE}@10.example.com:5060"}}}, {}),
        ("", {"customer": {"number": CUSTOMER}, "call": {"customer": {"number": TEST_PHONE}}}, {}),
        ("", phone_call(CUSTOMER) | {"phoneNumber": {"number": TEST_LINE}}, {}),
        ("", {"call": {"phoneNumberId": "line-1"}}, {}),
        ("?isTest=true", phone_call(CUSTOMER), {}),
        ("?istest=false&ISTEST=1", phone_call(CUSTOMER), {}),
        ("", phone_call(CUSTOMER), {"x_dryline_caller": TEST_PHONE}),
        ("", phone_call(CUSTOMER), {"x_dryline_trial": "gone"}),
    ],
)
def test_any_sign_of_a_test_keeps_a_write_from_production(deps, save_team, dispatcher, query, message, headers):
    save_team()

    reply = hook(deps, f"vapi{query}", tool_calls(BOOK, **message), **headers)

    assert "This is a test call" in reply.results[0]["error"]
    assert [each.source for each in ledger_of(deps, reply.headers["x-dryline-trial"])] == ["blocked"]
    assert dispatcher.requests == []


def test_a_foreign_test_number_is_known_without_its_plus(deps, save_team, dispatcher):
    save_team(region="AU")

    hook(deps, "vapi", tool_calls(BOOK, **phone_call("16025550142")))

    assert dispatcher.requests == []


@pytest.mark.parametrize("message", [phone_call(CUSTOMER), {"call": {"id": "web-1", "type": "webCall"}}])
def test_a_customer_or_a_web_call_is_production_whatever_the_defaults(deps, save_team, message):
    save_team(default_mocks=[{"tool": "book", "result": "mocked"}])

    assert hook(deps, "vapi?isTest=false", tool_calls(BOOK, **message)).results[0]["result"] == "ran book"


@pytest.mark.parametrize("encoded", [False, True])
@pytest.mark.parametrize("spell", [str.lower, str.title])
def test_production_passes_byte_for_byte_so_that_its_signature_holds(deps, save_team, dispatcher, encoded, spell):
    save_team()
    zipped = gzip.compress(b'{ "results" : [] }')
    dispatcher.behaviour = lambda seen: Reply(zipped, 207, {"content-encoding": "gzip", "x-own": "kept"})
    body = '{ "message" :{"type":"tool-calls",\n "toolCallList":[{"name":"book","id":"José"}],"call":{"id":1.50}}}'
    signature = hmac.new(b"key", body.encode(), "sha256").hexdigest()
    headers = {spell("x-vapi-secret"): SECRET, spell("x-signature"): signature}
    sent = b64encode(body.encode()).decode() if encoded else body

    reply = send(deps, "/hooks/acme/vapi?a=%20b", sent, headers=headers, isBase64Encoded=encoded, cookies=["s=1"])

    [seen] = dispatcher.requests
    assert (seen.body, seen.query) == (body.encode(), "a=%20b")
    assert [seen.headers[name] for name in ("x-signature", "x-vapi-secret", "cookie")] == [signature, SECRET, "s=1"]
    assert not [name for name in seen.headers if name.startswith("x-dryline")]
    assert (reply.status, reply.body, reply.headers["x-own"]) == (207, zipped, "kept")


def test_a_bare_production_call_keeps_its_method_query_and_bytes(deps, save_team, dispatcher):
    save_team("plain", tools=TOOLS | {"cancel": {"url": dispatcher.url + "/jobs/{id}"}})

    hook(deps, "tools/book?a=1&a=2", "not json", "PATCH", x_dryline_caller=CUSTOMER)
    hook(deps, "tools/cancel?a=1", '{"id": 7}', x_dryline_caller="web")

    assert [(seen.method, seen.path, seen.query, seen.body) for seen in dispatcher.requests] == [
        ("PATCH", "/tools/book", "a=1&a=2", b"not json"),
        ("POST", "/jobs/7", "a=1", b'{"id": 7}'),
    ]


def test_a_production_batch_is_split_only_for_tools_that_live_apart(deps, save_team, dispatcher, sandbox):
    apart = {"url": f"{sandbox.url}/sms", "dialect": "plain"}
    save_team(tools=TOOLS | {"text": apart, "cancel": {"timeout_seconds": 5}})

    hook(deps, "vapi", tool_calls(BOOK, entry("cancel", call_id="c2"), **phone_call(CUSTOMER)))
    reply = hook(deps, "vapi", tool_calls(BOOK, entry("text", {"n": 1}, "c2"), "junk", **phone_call(CUSTOMER)))

    assert [each.get("result") for each in reply.results] == ["ran book", '{"ok": true}', None]
    assert [len(seen.json["message"]["toolCallList"]) for seen in dispatcher.requests] == [2, 1]
    assert [seen.json for seen in sandbox.requests] == [{"n": 1}]


def test_other_messages_go_on_for_a_customer_and_nowhere_for_a_test(deps, save_team, dispatcher):
    save_team()
    reports = [{"message": {"type": "end-of-call-report", **phone_call(each)}} for each in (CUSTOMER, TEST_PHONE)]

    assert [hook(deps, "vapi", report).status for report in reports] == [200, 200]
    assert [seen.json for seen in dispatcher.requests] == reports[:1]


@pytest.mark.parametrize(
    ("chosen", "given"), [({"assistantId": "a1"}, "assistantId"), ({"destination": {"number": CUSTOMER}}, "error")]
)
def test_a_test_call_may_ask_which_assistant_answers_but_is_not_forwarded(deps, save_team, dispatcher, chosen, given):
    save_team()
    dispatcher.behaviour = lambda seen: chosen

    reply = hook(deps, "vapi", tool_calls(BOOK, type="assistant-request", **phone_call(TEST_PHONE)))

    [seen] = dispatcher.requests
    assert list(reply.json) == [given]
    assert (b"book" in seen.body, seen.headers["x-dryline-trial"]) == (False, reply.headers["x-dryline-trial"])


@pytest.mark.parametrize("headers", [{}, {"x_dryline_caller": ""}, {"x_dryline_caller": "{{system__caller_id}}"}])
def test_a_request_that_names_no_caller_may_only_read(deps, save_team, dispatcher, headers):
    save_team("plain")

    bare = hook(deps, "tools/book", {}, **headers)
    write, read = hook(deps, "vapi", tool_calls(BOOK, entry("find"), chat={"id": "1"}), **headers).results
    hook(deps, "tools/slots", method="DELETE", **headers)

    assert bare.json["error"] == write["error"]
    assert "does not say who is calling" in write["error"]
    assert read["result"] == "ran"
    assert [(seen.method, seen.path) for seen in dispatcher.requests] == [
        ("POST", "/tools/find"),
        ("POST", "/tools/slots"),
    ]


def test_a_wrong_secret_no_secret_and_no_team_look_alike(deps, save_team, dispatcher):
    save_team()
    deps.teams.save(team_of(dispatcher, id="open", webhook_secret=None))
    body = tool_calls(BOOK, **phone_call(CUSTOMER))
    tries = [("acme", "wrong"), ("acme", "é"), ("acme", ""), ("open", ""), ("nobody", SECRET)]

    replies = [send(deps, f"/hooks/{team}/vapi", body, headers={"x-vapi-secret": secret}) for team, secret in tries]

    assert {(each.status, each.body) for each in replies} == {(401, replies[0].body)}
    assert dispatcher.requests == []
    assert hook(deps, "vapi", body, x_vapi_secret="", x_dryline_secret=SECRET).status == 200


def test_production_survives_a_store_outage_and_a_test_never_joins_it(deps, table, save_team, dispatcher):
    save_team()
    customer = tool_calls(BOOK, **phone_call(CUSTOMER))
    hook(deps, "vapi", customer)
    table.down = True
    cold = hook(another_process(deps), "vapi", customer)
    deps.records.blobs.down = True
    pass_time(deps, 10 * FRESH_SECONDS)

    warm, test = hook(deps, "vapi", customer), book_from_the_test_phone(deps, "call-2")

    assert (cold.status, warm.status, test.status) == (200, 200, 503)
    assert [seen.json for seen in dispatcher.requests] == [customer] * 3


def test_a_customer_is_told_of_a_dispatcher_that_is_down(deps, dispatcher):
    with DeadServer() as dead:
        deps.teams.save(team_of(dead))
        reply = hook(deps, "tools/book", {}, x_dryline_caller=CUSTOMER)

    assert reply.status == 502
    assert "could not be reached" in reply.json["error"]


def test_an_edited_team_applies_to_the_next_test_call(deps, save_team):
    said = []
    for result in ("old", "new"):
        save_team(default_mocks=[{"tool": "book", "result": result}])
        pass_time(deps, FRESH_SECONDS)
        said.append(hook(deps, "tools/book?isTest=true", {}).text)

    assert said == ["old", "new"]


def test_on_a_laptop_a_new_test_number_applies_at_once(deps, save_team):
    def edit(event, deps):
        save_team("plain", test_numbers=[CUSTOMER])
        return Response.json({}).to_event()

    save_team("plain")
    headers = {"x-dryline-secret": SECRET, "x-dryline-caller": CUSTOMER}

    with hosting(deps, {"hooks": dryline_dispatch.handle, ANY_OTHER_PATH: edit}) as url:
        paths = ["hooks/acme/tools/book", "api", "hooks/acme/tools/book"]
        before, _, after = (httpx.post(f"{url}/{path}", headers=headers) for path in paths)

    assert before.text == "ran"
    assert "This is a test call" in after.text


def test_a_tool_known_only_to_a_config_is_a_write(deps, save_team, dispatcher):
    tools = [{"type": "function", "function": {"name": name}, "server": {"url": dispatcher.url}} for name in "ab"]
    config = {"platform": "vapi", "definition": {"model": {"tools": tools}}}
    save_team(tools={}, configs={"live": config}, default_mocks=[{"tool": "a", "result": "mocked"}])

    reply = hook(deps, "vapi", tool_calls(entry("a"), entry("b"), **phone_call(TEST_PHONE)))

    assert [each.why for each in ledger_of(deps, reply.headers["x-dryline-trial"])] == [
        "team default 1",
        "an unlisted tool, so a write, with no mock or sandbox",
    ]
    assert dispatcher.requests == []


def test_a_call_joins_the_trial_that_holds_its_phone(deps, voice_trial):
    trial = voice_trial()

    book_from_the_test_phone(another_process(deps), "call-1")
    hook(deps, "tools/book", {}, x_dryline_caller=TEST_PHONE)

    assert trial.sources == ["mock", "mock"]
    with pytest.raises(Conflict, match="another trial is using the test phone"):
        voice_trial()


def test_a_late_request_does_not_land_in_the_lines_next_trial(deps, voice_trial):
    first = voice_trial("first")
    book_from_the_test_phone(deps, "call-1")
    finish(first)
    second = voice_trial("second")

    late = book_from_the_test_phone(another_process(deps), "call-1")
    fresh = book_from_the_test_phone(deps, "call-2")

    assert (late.status, fresh.results[0]["result"], len(second.ledger)) == (410, "second", 1)


@pytest.mark.parametrize("ending", ["sealed", "expired"])
def test_a_trial_that_is_over_does_not_keep_its_line(deps, voice_trial, dispatcher, ending):
    trial = voice_trial()
    if ending == "sealed":
        trial.elsewhere().seal()
    else:
        pass_time(deps, limits.TRIAL_SECONDS + 1)

    assert "This is a test call" in book_from_the_test_phone(deps, "call-1").results[0]["error"]
    voice_trial("next")
    assert book_from_the_test_phone(deps, "call-2").results[0]["result"] == "next"
    assert (trial.ledger, dispatcher.requests) == ([], [])


def test_a_call_never_joins_another_teams_trial(deps, save_team, open_trial):
    save_team()
    theirs = open_trial("voice", team={"id": "other"})
    deps.lines.hold(TEST_LINE, LineLease(team="other", trial=theirs.id, expires_at=deps.clock() + 60), deps.clock())

    reply = hook(deps, "tools/book", {}, x_dryline_called=TEST_LINE)

    assert (reply.status, theirs.ledger) == (200, [])
