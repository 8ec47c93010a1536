"""What a dispatcher receives, and what the agent is told when it misbehaves."""

from threading import Barrier, Event

import pytest

from dryline.errors import BadInput
from tests.dispatch.rig import CUSTOMER, TOOLS, entry, phone_call, vapi_results
from tests.fakes.server import DeadServer, HangUp, Reply

CONTEXT = {"calling_from": "(602) 555-0100", "as_of": "2027-07-04T21:30"}


def tools(**changes):
    return {"tools": TOOLS | changes}


def test_the_context_is_in_the_headers(open_trial, dispatcher):
    trial = open_trial(context=CONTEXT)

    trial.call("slots", note="José\n")

    [seen] = dispatcher.requests
    assert (seen.method, seen.path, seen.json) == ("POST", "/tools/slots", {"note": "José\n"})
    assert {name: value for name, value in seen.headers.items() if name.startswith("x-")} == {
        "x-team-id": "acme",
        "x-dryline-trial": trial.id,
        "x-dryline-calling-from": "+16025550100",
        "x-dryline-as-of": "2027-07-04T21:30:00-07:00",
    }


def test_the_context_replaces_the_caller_and_clock_in_the_envelope(open_trial, dispatcher):
    dispatcher.behaviour = vapi_results
    trial = open_trial(team={"dispatcher": {"url": dispatcher.url, "dialect": "vapi"}}, context=CONTEXT)
    real = {"id": "call-1", "createdAt": "2027-01-02T09:00:00.000Z", "customer": {"number": CUSTOMER}}

    trial.vapi(entry("slots", call_id="c1"), **phone_call(CUSTOMER) | {"call": real, "timestamp": 1})

    message, caller = dispatcher.requests[0].json["message"], {"number": "+16025550100"}
    assert (message["customer"], message["timestamp"]) == (caller, 1814761800000)
    assert message["call"] == {"id": "call-1", "createdAt": "2027-07-05T04:30:00.000Z", "customer": caller}


def test_a_batch_forwards_each_live_call_alone_and_side_by_side(open_trial, dispatcher):
    both = Barrier(2, timeout=5)
    dispatcher.behaviour = lambda seen: (both.wait(), vapi_results(seen))[1]
    team = {"dispatcher": {"url": dispatcher.url, "dialect": "vapi"}}
    trial = open_trial(team=team, mocks=[{"tool": "book", "result": "line one\nline two"}])
    batch = [entry("find", call_id="c1"), entry("book", call_id="c2"), entry("cancel", call_id="c3"), entry("slots")]
    described = [{"function": each["function"], "toolCall": each} for each in batch]

    results = trial.vapi(*batch, toolCalls=batch, toolWithToolCallList=described).results

    assert [(each["toolCallId"], each.get("result")) for each in results] == [
        ("c1", "ran find"),
        ("c2", "line one line two"),
        ("c3", None),
        ("", "ran slots"),
    ]
    assert not [seen for seen in dispatcher.requests if b"book" in seen.body or b"cancel" in seen.body]


@pytest.mark.parametrize(
    ("tool", "expected"),
    [
        ({"method": "get"}, ("GET", "/tools/slots", "id=a+b%26c&days=1&days=2", b"")),
        ({"method": "PUT", "query": ["id"]}, ("PUT", "/tools/slots", "id=a+b%26c", b'{"days":[1,2]}')),
        ({"encoding": "form"}, ("POST", "/tools/slots", "", b"id=a+b%26c&days=1&days=2")),
        ({"url": "/jobs/{id}?v=2", "method": "DELETE"}, ("DELETE", "/jobs/a%20b%26c", "v=2&days=1&days=2", b"")),
        ({"url": "/jobs?id=fixed", "method": "GET"}, ("GET", "/jobs", "id=fixed&days=1&days=2", b"")),
    ],
)
def test_a_tool_has_its_own_address_method_and_encoding(open_trial, dispatcher, tool, expected):
    tool = tool | ({"url": dispatcher.url + tool["url"]} if "url" in tool else {})

    open_trial(team=tools(slots={"kind": "read", **tool})).call("slots", id="a b&c", days=[1, 2])

    assert [(seen.method, seen.path, seen.query, seen.body) for seen in dispatcher.requests] == [expected]


def test_a_tool_has_its_own_dialect(open_trial, dispatcher):
    dispatcher.behaviour = lambda seen: {"results": [{"toolCallId": "c1", "error": "no such customer"}]}
    trial = open_trial(team=tools(find={"kind": "read", "dialect": "vapi"}))

    assert trial.vapi(entry("find", call_id="c1")).results[0]["error"] == "no such customer"
    assert (dispatcher.requests[0].path, trial.ledger[0].outage) == ("/tools", False)


def test_credentials_go_only_to_the_dispatchers_host_and_never_to_the_ledger(open_trial, dispatcher, monkeypatch):
    monkeypatch.setenv("TOKEN", "very-secret-token")
    dispatcher.behaviour = lambda seen: seen.headers
    shared = {"url": dispatcher.url, "headers": {"Authorization": "Bearer ${TOKEN}", "X-Team-Id": "tenant-7"}}
    elsewhere = {"kind": "read", "url": dispatcher.url.replace("127.0.0.1", "localhost"), "headers": {"X-Own": "1"}}
    trial = open_trial(team={"dispatcher": shared} | tools(slots=elsewhere))

    trial.call("find")
    trial.call("slots")

    own, other = (seen.headers for seen in dispatcher.requests)
    assert (own["authorization"], own["x-team-id"]) == ("Bearer very-secret-token", "tenant-7")
    assert ("authorization" in other, other["x-own"]) == (False, "1")
    assert "Bearer [secret]" in trial.ledger[0].result


def test_a_sandbox_can_have_credentials_of_its_own(open_trial, with_sandbox, sandbox):
    keys = {"headers": {"X-Live-Key": "1"}, "sandbox_headers": {"X-Test-Key": "2"}}

    open_trial(team={"dispatcher": with_sandbox["dispatcher"] | keys}).call("book")

    assert [name for name in sandbox.requests[0].headers if name.endswith("-key")] == ["x-test-key"]


def test_a_write_with_its_own_address_is_not_in_the_shared_sandbox(open_trial, with_sandbox, dispatcher, sandbox):
    trial = open_trial(team=with_sandbox | tools(book={"url": f"{dispatcher.url}/sms"}))

    trial.call("book")

    assert (trial.sources, dispatcher.requests, sandbox.requests) == (["blocked"], [], [])


@pytest.mark.parametrize("spelling", ["/tools", "/tools/", "/Tools", "/x/../tools", "/%74ools", "/tools/book"])
def test_a_sandbox_that_is_production_is_refused(open_trial, dispatcher, spelling):
    url = dispatcher.url.replace("127.0.0.1", "localhost") + spelling

    with pytest.raises(BadInput, match="sandbox_url: this is a production address"):
        open_trial(team={"dispatcher": {"url": f"{dispatcher.url}/tools", "sandbox_url": url}})


@pytest.mark.parametrize(
    ("production", "in_sandbox", "book", "tool", "reached"),
    [
        ("/api/live", "/api", {}, "live", []),
        ("/api/v1/live", "/api", {}, "bookings", []),
        ("/api/live", "/api", {}, "cancel", ["/api/cancel"]),
        ("/api", "/api/test", {}, "anything", ["/api/test/anything"]),
        ("/live", "/api", {"url": "/api/jobs"}, "JOBS", []),
        ("/live", "/api/test", {"url": "/api/{tenant}/jobs"}, "jobs", []),
        ("/api", "/api?env=test", {}, "anything", ["/api/anything"]),
        ("/live", "/test", {"sandbox_url": "/{env}/book"}, "book", []),
        ("/live", "/test", {"sandbox_url": "/test/{env}"}, "book", ["/test/live"]),
    ],
)
def test_no_name_or_argument_leads_from_the_sandbox_to_production(
    open_trial, dispatcher, production, in_sandbox, book, tool, reached
):
    shared = {"url": dispatcher.url + production, "sandbox_url": dispatcher.url + in_sandbox}
    book = {key: dispatcher.url + path for key, path in book.items()}
    trial = open_trial(team={"dispatcher": shared} | tools(book=book))

    trial.call(tool, env="live")

    assert [seen.path for seen in dispatcher.requests] == reached
    assert trial.sources == ["live" if reached else "blocked"]


@pytest.mark.parametrize("value", ["book", "..", "a/../book", "", None])
def test_no_argument_turns_a_read_into_a_write(open_trial, dispatcher, value):
    trial = open_trial(team=tools(find={"kind": "read", "url": dispatcher.url + "/tools/{what}"}))

    assert "error" in trial.call("find", what=value).json
    assert dispatcher.requests == []


def test_no_argument_chooses_the_host(open_trial, dispatcher):
    trial = open_trial(team=tools(find={"kind": "read", "url": dispatcher.url.replace("127.0.0.1", "{host}")}))

    assert "cannot choose the host" in trial.call("find", host="127.0.0.1").json["error"]
    assert dispatcher.requests == []


def test_a_redirect_to_production_is_not_followed(open_trial, with_sandbox, dispatcher, sandbox):
    sandbox.behaviour = lambda seen: Reply("", 307, {"location": f"{dispatcher.url}/tools/book"})

    assert "redirects are not followed" in open_trial(team=with_sandbox).call("book").json["error"]
    assert dispatcher.requests == []


def test_a_dispatcher_that_is_down_gives_a_usable_error(open_trial, dispatcher):
    with DeadServer() as dead:
        trial = open_trial(team={"dispatcher": {"url": dispatcher.url, "sandbox_url": dead.url}})
        reply = trial.call("book")

    assert (reply.status, trial.ledger[0].outage, trial.ledger[0].unknown) == (200, True, False)
    assert "could not be reached" in reply.json["error"]
    assert reply.json["error"].endswith("Nothing was done.")


def test_a_slow_dispatcher_is_given_up_on_and_spoils_no_other_call(open_trial, with_sandbox, sandbox):
    release = Event()
    sandbox.behaviour = lambda seen: release.wait(5) if seen.path.endswith("book") else "found"
    trial = open_trial(team=with_sandbox | tools(book={"timeout_seconds": 0.2}))

    slow, quick = trial.vapi(entry("book"), entry("find")).results
    release.set()

    assert "did not answer within 0.2 s. It may or may not have gone through" in slow["error"]
    assert (quick["result"], trial.ledger[0].unknown) == ("found", True)


def hang_up(seen):
    raise HangUp


@pytest.mark.parametrize(
    ("behaviour", "why", "unknown"),
    [
        (hang_up, "broke off its answer", True),
        (lambda seen: Reply("", 504), "HTTP 504", True),
        (lambda seen: Reply("", 303), "HTTP 303", True),
        (lambda seen: Reply("bad key", 401), "HTTP 401: bad key", False),
        (lambda seen: {"results": []}, "no result for this call's id", True),
        (lambda seen: "x" * (4 * 2**20 + 1), "more than 4 MB", True),
    ],
)
def test_an_unusable_answer_is_an_outage_and_is_not_retried(open_trial, with_sandbox, sandbox, behaviour, why, unknown):
    sandbox.behaviour = behaviour
    trial = open_trial(team=with_sandbox | tools(book={"dialect": "vapi"}))

    assert why in trial.call("book").json["error"]
    assert (trial.ledger[0].outage, trial.ledger[0].unknown, len(sandbox.requests)) == (True, unknown, 1)
