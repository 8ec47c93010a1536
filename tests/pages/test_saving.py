"""The page saves nothing that cannot work, and loses nothing."""

import re
import time
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from dryline.model.cron import next_time
from dryline.model.tools import Tool
from dryline.threads import map_concurrently
from dryline.web.pages.words import plain
from tests.pages.test_screens import HOME, put_case, run

A, SUITES, SCHEDULES = f"{HOME}/cases/a", f"{HOME}/settings/suites", f"{HOME}/settings/schedules"


def add_suite(editor, **typed):
    fields = {f"suites.0.{name}": value for name, value in ({"name": "nightly"} | typed).items()}
    return editor.open(SUITES).press("Add a suite").press("Save", fields)


def add_schedule(editor, cron):
    typed = {"schedules.0.suite": "nightly", "schedules.0.days": "other", "schedules.0.cron": cron}
    return editor.open(SCHEDULES).press("Add a schedule").press("Save", typed)


def suites(site):
    return site.deps.teams.as_written("acme").as_written().get("suites")


@pytest.mark.parametrize(
    ("typed", "field"),
    [
        ({"checks.0.kind": "replayed", "checks.0.tool": "find"}, "checks.0"),
        ({"checks.0.kind": "transferred", "checks.0.to": "on-call technician"}, "checks.0"),
        ({"checks.0.kind": "attempted", "checks.0.tool": "find", "checks.0.args": "Zip code: 85003"}, "checks.0"),
        ({"context.start_at": "Billing"}, "context.start_at"),
    ],
)
def test_a_case_that_could_never_pass_is_refused_beside_the_field(site, editor, typed, field):
    tools = {
        "find": Tool(kind="read", parameters={"type": "object", "properties": {"zip": {"type": "string"}}}),
        "transferCall": Tool(kind="transfer", destinations=[{"number": "+16025550100"}]),
    }
    site.deps.teams.change("acme", lambda team: team.replace(tools=team.tools | tools))
    before = site.case()

    assert (editor.open(A).press("Save", typed).errors, site.case()) == ([field], before)


def test_a_case_for_phone_calls_does_not_stop_a_run_by_text(site, editor):
    typed = {
        "title": "Phone",
        "caller.goal": "Book",
        "checks.0.kind": "post_call",
        "checks.0.post_call": "booked: true",
    }
    saved = editor.open(f"{HOME}/new-case").press("Save", typed)

    alone, everything = saved.press("Save and run this case"), run(editor, repeat="1")

    assert ("talk by phone" in alone.text, "--" in alone.text) == (True, False)
    assert ("Gate: pass" in everything.text, "1 case left out" in everything.text) == (True, True)


@pytest.mark.parametrize("typed", [{"tags": "smoek"}, {"cases": "b"}, {"recipes": "nothing"}, {"max_cost": "2"}])
def test_a_suite_that_could_not_run_is_refused_beside_the_field(site, editor, typed):
    assert (add_suite(editor, **typed).errors, suites(site)) == ([f"suites.0.{next(iter(typed))}"], None)


def test_suites_follow_their_cases_and_are_never_left_empty(site, editor):
    for name in "bc":
        put_case(site, name, {"says": "Bye"}, tags=[name])
    add_suite(editor, cases="a, b", tags="c")
    failed = run(editor, repeat="1")
    assert "taken out of the suite nightly" in editor.open(f"{HOME}/cases/b").text
    assert editor.open(f"{HOME}/cases/c").press("Save", {"tags": ""}).errors == ["tags"]

    editor.open(f"{HOME}/cases/b").press("Yes, delete it")
    assert "1 chosen case" in failed.press("Run the failed cases again").settled().text
    editor.open(A).press("Rename it", {"name": "Opening call"})
    stale = editor.open(f"{HOME}/cases/opening-call")
    editor.open(f"{HOME}/cases/c").press("Yes, delete it")

    assert suites(site) == {"nightly": {"cases": ["opening-call"]}}
    assert "with no case" in stale.press("Yes, delete it").text
    assert "Gate: pass" in run(editor, suite="nightly", repeat="1").text


def test_a_form_that_is_sent_twice_is_carried_out_once(site, editor):
    page = editor.open(HOME)

    ends = map_concurrently(lambda _: page.press("Start a run").reply.url, range(3), 3)

    assert (len({*ends}), len([*site.deps.runs.newest_first("acme")])) == (1, 1)


def test_a_kept_form_survives_the_wrong_key_and_says_that_its_file_did_not(site, editor):
    viewer, page = site.signed_in("viewer"), editor.open(A)
    upload = editor.open(f"{HOME}/import")
    editor.client.cookies.clear()

    assert "call.json could not be kept" in upload.press("Import the call", file=("call.json", "[]")).text
    asked = page.press("Save", {"title": "Kept"}).press("Sign in", {"_key": viewer.secret})
    asked.press("Sign in", {"_key": "wrong"}).press("Sign in", {"_key": editor.secret})

    assert site.case()["title"] == "Kept"


def test_an_older_tab_signs_out(editor):
    older = editor.open("/")
    editor.client.cookies.clear()
    editor.open("/").press("Sign in", {"_key": editor.secret})

    older.press("Sign out")

    assert editor.open("/").status == 401


def test_a_file_that_is_too_large_gets_a_page(editor):
    refused = editor.open(f"{HOME}/import").press("Import the call", file=("call.json", b" " * 5_000_000))

    assert (refused.status, "choose a smaller file" in refused.text) == (413, True)


def test_a_default_answer_that_text_runs_never_use_says_so(editor):
    page = editor.open(f"{HOME}/settings/defaults").press("Add an answer")

    for tool, is_unused in (("find", True), ("book", False)):
        page = page.press("Save", {"mocks.0.tool": tool, "mocks.0.answer": "ok: true"})
        assert ("will not apply" in page.text) == is_unused


@pytest.mark.parametrize("cron", ["99 99 * * ? *", "every night at three or so", "0 3 30 2 ? *", "0 3 * * * *"])
def test_a_schedule_that_would_never_run_is_refused(editor, cron):
    add_suite(editor)

    assert add_schedule(editor, cron).errors == ["schedules.0.cron"]


def test_a_schedule_runs_under_serve_and_shows_its_next_time(site, editor):
    add_suite(editor)
    due = datetime.fromtimestamp(time.time() + 3_600, ZoneInfo("America/Phoenix"))
    assert (
        f"{due:%b %Y, %H:%M}" in add_schedule(editor, f"{due.minute} {due.hour} * * ? *").text.partition("Next run")[2]
    )

    site.deps.clock = lambda: time.time() + 3_601
    deadline = time.monotonic() + 30
    while "on schedule" not in editor.open(HOME).text:
        assert time.monotonic() < deadline
        time.sleep(0.1)

    assert [each.trigger for each in site.deps.runs.newest_first("acme")] == ["schedule"]


@pytest.mark.parametrize(
    ("cron", "start", "expected"),
    [
        ("30 2 * * ? *", "2027-03-13T00:00", ["13 02:30 EST", "15 02:30 EDT", "16 02:30 EDT"]),
        ("30 1 * * ? *", "2027-11-06T00:00", ["06 01:30 EDT", "07 01:30 EDT", "08 01:30 EST"]),
    ],
)
def test_a_skipped_time_is_skipped_and_a_repeated_one_counts_once(cron, start, expected):
    zone, found = ZoneInfo("America/New_York"), []
    moment = datetime.fromisoformat(start).replace(tzinfo=zone).timestamp()
    for _ in expected:
        moment = next_time(cron, zone.key, moment)
        found.append(f"{datetime.fromtimestamp(moment, zone):%d %H:%M %Z}")

    assert found == expected


@pytest.mark.parametrize("mode", ["audio", "voice"])
def test_a_refusal_speaks_of_no_flag_or_file(editor, mode):
    refused = editor.open(HOME).press("Start a run", {"mode": mode})

    assert (refused.status, re.findall(r"--\w+|team\.yaml|`", refused.text)) == (400, [])


def test_a_users_own_names_are_not_reworded():
    assert (
        plain("no case 'mock-call', and no mock for mock_tool")
        == "no case 'mock-call', and no made-up answer for mock_tool"
    )


def test_a_file_is_corrected_downloaded_and_refused_if_it_would_block_generating(site, editor):
    page = editor.open(f"{HOME}/knowledge").press("Add the file", file=("fees.csv", "Fee,Amount\nVisit,$80\n"))
    page = page.press("Save the correction", {"text": "Fee,Amount\nVisit,$89\n"})
    assert page.follow("/knowledge/file").reply.content == b"Fee,Amount\nVisit,$89\n"

    large = "A fact about us.\n" * 15_000
    refused = page.press("Add the file", file=("one.txt", large)).press("Add the file", file=("two.txt", large))

    assert (refused.status, [*sorted(site.deps.teams.knowledge("acme"))]) == (413, ["fees.csv", "one.txt"])
