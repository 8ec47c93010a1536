"""A stack audits each new call once, whatever fails."""

import json
from datetime import UTC, datetime

import pytest

from dryline.store.audits import Audits
from tests.audit.calls import GOOD, LIE
from tests.audit.calls import vapi as a_call
from tests.audit.test_sources import add_calls, vapi_team
from tests.fakes.server import Reply
from tests.stack.conftest import add_team  # noqa: F401
from tests.stack.test_triggers import firing, held_schedules

NIGHT, DAY = 1_814_745_600, 86_400


@pytest.fixture
def fire(stack, add_team, vapi):  # noqa: F811
    stack.deps_of("TriggerFunction").environ["VAPI_BASE_URL"] = vapi.url
    stack.put_secret("VAPI_API_KEY", vapi.key)
    stack.deps.sync_schedules(add_team(**vapi_team("ours"), audit={"cron": "0 3 * * ? *"}, suites={}))
    [schedule] = held_schedules(stack)
    return lambda due: stack.invoke("TriggerFunction", firing(schedule, datetime.fromtimestamp(due, UTC).isoformat()))


def audited(stack):
    store = Audits(stack.deps.records)
    return [
        (each.calls, sorted(found.call for found in store.findings(each.id))) for each in store.newest_first("acme")
    ]


def test_each_call_is_audited_once_and_one_that_was_going_on_is_not_lost(fire, stack, vapi):
    going_on = a_call("long", LIE, NIGHT - 600, status="in-progress")
    add_calls(vapi, "ours", a_call("first", LIE, NIGHT - 900), going_on, a_call("edge", LIE, NIGHT - 300))

    fire(NIGHT)
    fire(NIGHT)
    add_calls(vapi, "ours", going_on | {"status": "ended"}, a_call("next", GOOD, NIGHT + 60))
    fire(NIGHT + DAY)

    assert audited(stack) == [(3, ["edge", "long"]), (1, ["first"])]


def test_an_audit_that_was_cut_short_goes_on_from_where_it_stood(fire, stack, vapi):
    add_calls(vapi, "ours", *(a_call(f"c{n}", GOOD if n % 100 else LIE, NIGHT - DAY + 200 * n) for n in range(250)))
    handle, pages = vapi.handle, []

    def failing_later(seen):
        pages.extend([seen] * (seen.path == "/call"))
        return Reply({"message": "down"}, 503) if len(pages) > 2 else handle(seen)

    vapi.handle = failing_later
    with pytest.raises(Exception, match="see request"):
        fire(NIGHT)
    vapi.handle = handle
    fire(NIGHT + DAY)

    assert audited(stack) == [(0, []), (250, ["c0", "c100", "c200"])]


def test_the_team_is_told_what_was_found_or_that_it_could_not_look(fire, stack, vapi, sandbox):
    stack.deps.teams.change("acme", lambda team: team.replace(notify_url=sandbox.url))
    add_calls(vapi, "ours", a_call("a", LIE, NIGHT - 900))

    fire(NIGHT)
    vapi.key = "another"
    fire(NIGHT + DAY)

    for event in stack.events:
        stack.invoke("NotifyFunction", event)
    told = [json.loads(each.body)["text"].split(" Audit ")[0] for each in sandbox.requests]
    assert sorted(told) == ["acme, 1 call: false claim (1).", "acme: an audit could not start."]
