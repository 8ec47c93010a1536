"""The page as a stack serves it: on an emulator, within each function's policy."""

from base64 import b64decode, b64encode
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import httpx
import pytest

from dryline.model.cron import next_time
from tests.pages.visitor import ADMIN, Visitor
from tests.stack.test_triggers import firing, held_schedules

HOME = "/teams/acme"


@pytest.fixture
def admin(stack):
    def gateway(request):
        headers = dict(request.headers) | {"x-forwarded-proto": "https"}
        event = {
            "rawPath": request.url.path,
            "rawQueryString": request.url.query.decode(),
            "cookies": [*filter(None, [headers.pop("cookie", None)])],
            "headers": headers,
            "requestContext": {"domainName": request.url.host, "http": {"method": request.method}},
            "body": b64encode(request.read()).decode(),
            "isBase64Encoded": True,
        }
        assert len(str(request.url)) < 10_240  # API Gateway's limit for a request line and headers.
        reply = stack.invoke("ApiFunction", event)
        sent = [*reply["headers"].items(), *(("set-cookie", each) for each in reply["cookies"])]
        return httpx.Response(reply["statusCode"], headers=sent, content=b64decode(reply["body"]))

    stack.put_secret("DRYLINE_API_KEY", ADMIN)
    transport = httpx.MockTransport(gateway)
    with httpx.Client(base_url="https://stack.example", transport=transport, follow_redirects=True) as client:
        visitor = Visitor(client)
        visitor.open("/").press("Sign in", {"_key": ADMIN})
        yield visitor


def test_the_session_cookie_travels_only_over_https(admin):
    [cookie] = admin.client.cookies.jar

    assert (cookie.name, cookie.secure, admin.open("/").status) == ("__Host-dryline", True, 200)
    assert admin.open("http://stack.example/").status == 401


def test_a_schedule_keeps_its_local_time_across_a_change_of_clocks(stack, add_team, admin):
    add_team(timezone="America/New_York")
    typed = {"schedules.0.suite": "nightly", "schedules.0.days": "*", "schedules.0.time": "03:00"}
    saved = admin.open(f"{HOME}/settings/schedules").press("Add a schedule").press("Save", typed)
    [held] = held_schedules(stack)
    cron, zone = held["ScheduleExpression"][5:-1], held["ScheduleExpressionTimezone"]

    moment, runs = datetime(2027, 3, 13, tzinfo=ZoneInfo(zone)).timestamp(), []
    for _ in range(2):
        moment = next_time(cron, zone, moment)
        runs.append(
            stack.invoke("TriggerFunction", firing(held, datetime.fromtimestamp(moment, UTC).isoformat()))["run"]
        )
        stack.wait_for(runs[-1])

    assert [run[:13] for run in runs] == ["20270313-0800", "20270314-0700"]
    assert (", 03:00" in saved.text, admin.open(HOME).text.count("on schedule")) == (True, 2)
    assert "1 passing" in admin.open("/").text


def test_a_run_that_crashed_is_closed(stack, add_team, new_run, admin):
    run = new_run(add_team())
    assert "Getting ready" in admin.open(f"{HOME}/runs/{run}").text
    sweeper = stack.deps_of("SweepFunction")
    sweeper.clock = lambda: datetime.now(UTC).timestamp() + 3_700

    stack.invoke("SweepFunction", {})

    assert "its worker died" in admin.open(f"{HOME}/runs/{run}").text


def test_a_long_description_in_spanish_comes_back_when_its_draft_fails(add_team, admin):
    add_team()
    description = ("¿Cuánto cuesta? Mañana, señor Núñez… ¡sí! " * 50)[:2_000].strip()

    failed = admin.open(f"{HOME}/draft").press("Draft the case", {"description": description}).settled()

    assert len(str(failed.reply.url)) < 100
    assert failed.follow("/draft?").form("Draft the case")["description"] == description
