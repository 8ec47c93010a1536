"""Reports from the vendors, and the company's post-call workflow."""

import json
from base64 import b64encode
from urllib.parse import urlsplit

import httpx
import pytest

import dryline_ingest
from dryline.formats.folder import read_folder
from dryline.store.phone_calls import PhoneCalls
from tests.fakes.hamming import NUMBER
from tests.fakes.phones import signed
from tests.fakes.server import Reply
from tests.voice.rig import LINE

SECRET = "fictional-hook-secret"


class Held:
    """A finished call whose webhook the vendor has not sent, and that the run has not looked at."""

    def __init__(self, rig, platform):
        self.rig, self.platform, self.run = rig, platform, rig.install(platform).create()
        rig.vendors.agent_vendor.webhooks.delivers = False
        rig.look(self.run)
        rig.await_calls()
        [(self.url, self.key, body)] = rig.vendors.agent_vendor.webhooks.made
        odd = json.dumps(json.loads(body), separators=(" ,\t", " :  "), ensure_ascii=False)
        self.body = odd.replace("Hello.", "Hola, José.").encode() + b"\n"

    def send(self, body=None, headers=None, *, encoded=False):
        body = body or self.body
        event = {
            "rawPath": urlsplit(self.url).path,
            "requestContext": {"http": {"method": "POST"}},
            "headers": signed(self.platform, self.key, body) if headers is None else headers,
            "body": b64encode(body).decode() if encoded else body.decode(),
            "isBase64Encoded": encoded,
        }
        return dryline_ingest.handle_webhook(event, self.rig.deps)["statusCode"]

    @property
    def recorded(self):
        return list(PhoneCalls(self.rig.deps.records).reports(self.rig.deps.runs.rows(self.run)[0].trial).values())


@pytest.fixture(params=["vapi", "elevenlabs"])
def held(request, rig):
    return Held(rig, request.param)


def test_a_signature_covers_the_raw_bytes(held, rig):
    headers = signed(held.platform, held.key, held.body)
    lower = {name.lower(): value for name, value in headers.items()}

    assert held.send(held.body.replace(b"Hola", b"Hole"), headers) == 401
    assert held.recorded == []
    assert [held.send(None, each, encoded=flag) for each in (headers, lower) for flag in (False, True)] == [200] * 4

    assert rig.finish(held.run).gate == "pass"
    assert rig.outcome(held.run).timeline[0].text == "Hola, José."


def test_forged_and_stale_reports_are_refused(held, rig):
    now = rig.deps.clock()
    forged = [{}, signed(held.platform, "another key", held.body), dict.fromkeys(signed(held.platform, "", b""), "é")]
    stale = [signed(held.platform, held.key, held.body, at) for at in (now - 1900, now + 400, 10**400)]

    assert [held.send(headers=each) for each in forged + stale] == [401] * 6
    assert held.recorded == []
    assert rig.finish(held.run).gate == "pass"


def test_the_first_of_two_reports_stands_and_a_late_one_is_acknowledged(held, rig):
    assert [held.send(), held.send(held.body.replace(b"Hola", b"Adios"))] == [200, 200]
    assert rig.finish(held.run).gate == "pass"

    assert held.send(held.body.replace(b"Hola", b"Tarde")) == 200
    [report] = held.recorded
    assert "Hola" in json.dumps(report)


def test_the_store_holds_neither_the_token_nor_the_key(held, rig):
    held.send()
    trial = rig.deps.runs.rows(held.run)[0].trial

    stored = "".join(item.body for item in rig.deps.records.query(f"trial#{trial}"))

    assert "Hola" in stored
    assert held.key not in stored
    assert held.url.split("/")[-2] not in stored


def test_other_events_are_acknowledged_and_unknown_trials_are_not(held):
    assert held.send(b'{"type": "post_call_audio", "message": {"type": "status-update"}}') == 200
    assert held.send(b"not JSON") == 400
    assert held.recorded == []
    held.url = f"/t/{'x' * 32}/post-call"
    assert held.send() == 404


@pytest.mark.parametrize("platform", ["vapi", "elevenlabs"])
def test_a_report_may_come_before_the_start_is_answered(platform, rig, vendors):
    def slow(seen, carry_out):
        reply = carry_out()
        rig.await_calls()
        return reply

    vendors.hamming.fault = slow
    run = rig.install(platform, "hamming").create()
    rig.look(run)
    assert vendors.agent_vendor.webhooks.statuses == [200]

    assert rig.finish(run).gate == "pass"
    assert not [
        seen for seen in vendors.agent_vendor.sent("GET") if seen.path.split("/")[-2] in ("call", "conversations")
    ]


@pytest.fixture
def with_workflow(rig, sandbox, monkeypatch):
    monkeypatch.setenv("HOOK_SECRET", SECRET)

    def install(platform="vapi", **more):
        settings = {"sandbox_url": f"{sandbox.url}/after", "fields": ["job"]} | more
        return rig.install(platform, post_call=settings, webhook_secret="${HOOK_SECRET}")

    return install


def _post_fields(sandbox, fields, secret=SECRET):
    url = sandbox.requests[0].headers["x-dryline-fields-url"]
    return httpx.post(url, json=fields, headers={"x-dryline-secret": secret}, verify=False).status_code


@pytest.mark.parametrize("platform", ["vapi", "elevenlabs"])
def test_the_sandbox_s_workflow_gets_the_report_once_and_posts_fields(platform, with_workflow, sandbox, dispatcher):
    rig = with_workflow(platform)
    run = rig.create({"post_call": {"job": "J-1", "is_booked": True}}, context={"calling_from": "+16025550100"})
    assert [rig.first_outcome(run), rig.first_outcome(run)] == [None, None]

    assert _post_fields(sandbox, {"job": "forged"}, "a guess") == 401
    assert _post_fields(sandbox, ["J-1"]) == 400
    assert [_post_fields(sandbox, each) for each in ({"job": "J-1", "is_booked": False}, {"job": "J-2"})] == [200, 200]

    assert rig.finish(run).gate == "pass"
    assert _post_fields(sandbox, {"job": "J-3"}) == 410
    [report] = sandbox.requests
    assert report.headers["x-dryline-trial"] == rig.outcome(run).id
    assert b"+16025550100" in report.body
    assert b"secretKey" not in report.body
    assert [seen.path for seen in dispatcher.requests] == ["/tools/find"]


def test_fields_that_never_come_are_an_error(with_workflow):
    rig = with_workflow()
    run = rig.create({"post_call": {"job": "J-1"}})
    rig.first_outcome(run)
    rig.skipped += 60

    assert rig.first_outcome(run).error == "the post-call workflow posted no job within 60 s"


def test_a_state_check_waits_for_the_workflow_s_effects(with_workflow, dispatcher, sandbox):
    answers = iter([{"jobs": []}, {"jobs": []}, {"jobs": ["J-1"]}])  # In the call, and twice after it.
    dispatcher.behaviour = lambda seen: next(answers)
    rig = with_workflow()

    assert rig.finish(rig.create({"state": "find", "args": {"zip": "1"}, "expect": "jobs"})).gate == "pass"
    assert len(sandbox.requests) == 1


def test_a_workflow_that_is_down_is_no_fault_of_the_agent_s(with_workflow, sandbox):
    sandbox.behaviour = lambda seen: Reply("down", 503)
    rig = with_workflow()

    assert "did not take the report" in rig.first_outcome(rig.create({"state": "find", "expect": "jobs"})).error


def test_a_call_started_from_hamming_itself_gets_defaults_and_the_write_block(with_workflow, dispatcher, sandbox):
    rig = with_workflow()
    rig.deps.teams.save(read_folder(rig.write()).team)
    about = {"call": {"id": "theirs"}, "customer": {"number": NUMBER}, "phoneNumber": {"number": LINE}}
    calls = [{"id": name, "function": {"name": name, "arguments": {}}} for name in ("book", "cancel")]

    def hook(message):
        sent = {"json": {"message": about | message}, "headers": {"x-vapi-secret": SECRET}, "verify": False}
        return httpx.post(f"{rig.url}/hooks/acme/vapi", **sent).json()

    booked, cancelled = hook({"type": "tool-calls", "toolCallList": calls})["results"]

    assert booked["result"] == "Booked"
    assert "error" in cancelled
    assert [hook({"type": "end-of-call-report"}) for _ in range(2)] == [{}, {}]
    assert [seen.path for seen in sandbox.requests] == ["/after"]
    assert dispatcher.requests == []
