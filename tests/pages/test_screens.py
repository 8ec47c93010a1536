"""Runs, trials and jobs, as someone without JavaScript sees them."""

import json
from threading import Event

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.pages import CASE, ENVIRON, add_run, measure
from dryline.formats.http import Request
from dryline.local.home import local_deps
from dryline.model.case import Case
from dryline.model.config import ModelSpec
from dryline.model.team import Team
from dryline.operations import runs
from dryline.reports.html import html_report
from dryline.reports.report import Report
from dryline.web.pages.request import FormData, Upload
from tests.fakes.openai import call, opinion
from tests.generate.author import author
from tests.pages.visitor import Page
from tests.support.teams import scripted_case

HOME = "/teams/acme"
MARKUP = "</textarea></title>\"'><marquee>{{ 7*7 }}</marquee>"


def put_case(site, name, *checks, **changes):
    site.deps.teams.save_case("acme", Case.model_validate(scripted_case(*checks, id=name, **changes)))


def add_config(site, prompt):
    site.deps.teams.change(
        "acme",
        lambda team: team.replace(
            default_config="live", configs=team.configs | {"next": team.configs["live"].replace(prompt=prompt)}
        ),
    )


def run(editor, **choices):
    return editor.open(HOME).press("Start a run", choices).settled()


def test_markup_stays_text_on_every_screen_and_in_the_report(site, editor, openai):
    openai.models["agent"] = lambda body: MARKUP if body["messages"][-1]["role"] == "tool" else call("book", a=MARKUP)
    openai.models["judge"] = lambda body: opinion(("fail", MARKUP))
    texts = {"title": MARKUP, "tags": [MARKUP], "script": [MARKUP], "rubric": [MARKUP]}
    canned = {"mocks": [{"tool": "book", "result": MARKUP}], "replay": [{"tool": "find", "error": MARKUP}]}
    put_case(site, "a", {"never_says": MARKUP}, **texts, **canned)
    add_config(site, MARKUP)
    run(editor, repeat="1")
    result = run(editor, config="next", repeat="1")
    report = Report.from_store(site.deps, site.deps.runs.result(result.reply.url.path.split("/")[-1]))
    in_report = httpx.Response(200, text="".join(html_report([report])))

    pages = [
        result,
        result.follow("/trials/"),
        editor.open(f"{HOME}/cases"),
        editor.open(f"{HOME}/cases/a"),
        editor.open(f"{HOME}/cases/a").press("Save", {"context.variables": MARKUP}),
        editor.open(f"{HOME}/knowledge").press("Add the file", file=("facts.txt", MARKUP)),
        Page(None, in_report),
    ]

    assert [(MARKUP in page.text, "marquee" in page.tags) for page in pages] == [(True, False)] * len(pages)
    assert not any("&lt;" in page.text for page in pages)


def test_a_run_shows_both_verdicts_and_what_changed(site, editor, openai):
    openai.models["agent"] = lambda body: "Go away." if "Be rude" in body["messages"][0]["content"] else "Hello."
    openai.models["judge"] = lambda body: opinion(("pass", "Go away." if "Go away" in str(body) else "Hello."))
    put_case(site, "greets", {"says": "Hello"}, title="Greets", rubric=["Speaks"])
    add_config(site, "Answer the phone.\nBe rude.")

    first, second, beside = run(editor), run(editor, config="next"), run(editor, config="next", baseline="live")

    assert "no earlier run" in first.text
    assert "✕ fail ✓ pass ✓ pass First" in second.text
    assert "✓ pass not checked" in second.text
    assert "1 of 2 shared cases changed. ✓ pass → ✕ fail Greets" in second.text
    assert '<ins data-sign="+">Be rude.</ins>' in second.reply.text
    assert "Against config “live”" in beside.text
    assert "1 of 1 shared case changed" in beside.text
    assert [name in second.follow("only=fail").text for name in ("Greets", "First")] == [True, False]
    assert 'Oldest first: pass"' in editor.open("/").reply.text


def test_a_pass_of_one_case_does_not_turn_a_failing_team_green(site, editor):
    put_case(site, "b", {"says": "Goodbye"})
    run(editor)

    alone = editor.open(f"{HOME}/cases/a").press("Save and run this case").settled()

    assert ("Gate: pass" in alone.text, "1 chosen case" in alone.text) == (True, True)
    assert "1 failing" in editor.open("/").text
    assert "0 of 2 shared cases changed" in run(editor).text


def test_judging_again_uses_todays_checks(site, editor):
    put_case(site, "a", {"says": "Goodbye"})
    failed = run(editor)
    put_case(site, "a", {"says": "Hello"})

    judged, repeated = failed.press("Judge again").settled(), failed.press("Run the failed cases again").settled()

    assert ("Gate: fail" in failed.text, "judged again" in judged.text, "Gate: pass" in repeated.text) == (True,) * 3
    assert "✕ fail → ✓ pass" in judged.text


@pytest.mark.parametrize(
    ("most_counted", "progress"), [(3, "0 of 3 trials finished"), (1, "About 3 of 3 trials started")]
)
def test_a_run_shows_its_progress_and_can_be_cancelled(site, editor, openai, monkeypatch, most_counted, progress):
    monkeypatch.setattr(runs, "_MOST_COUNTED", most_counted)
    asked, all_asked, go_on = [], Event(), Event()
    openai.models["agent"] = lambda body: (asked.append(1), asked[2:] and all_asked.set(), go_on.wait(20), "Hello.")[-1]
    address = editor.open(HOME).press("Start a run").reply.url
    assert all_asked.wait(20)

    running = editor.open(address)
    stopping = running.press("Cancel the run")
    go_on.set()

    assert (progress in running.text, "Stopping" in stopping.text) == (True, True)
    assert "Cancelled by editor" in stopping.settled().text


def test_cases_come_a_page_at_a_time(site, editor):
    for number in range(26):
        put_case(site, f"case-{number:02}", {"never": "cancel"})

    first = run(editor, repeat="1")

    assert ("case-23" in first.text, "case-24" in first.text) == (True, False)
    assert "case-25" in first.follow("after=case-23").text
    assert "case-00" in first.follow("after=case-23").follow("after=&").text


def test_store_requests_do_not_grow_with_a_run(tmp_path):
    deps = local_deps(tmp_path, ENVIRON)
    deps.teams.save(Team(id="acme"))
    cases = [Case(id=f"case-{number}5", **CASE) for number in range(90)]
    add_run(deps, "acme", "first", cases[:1], 1)
    add_run(deps, "acme", "small", cases[:30], 1)
    add_run(deps, "acme", "large", cases, 3)

    def requests(page):
        return measure(tmp_path, f"{HOME}/runs/{page}")[0][1]

    assert requests("small") == requests("large")
    assert requests("small/trials/small-0") == requests("large/trials/large-0")


def test_a_run_that_cannot_start_says_why(editor):
    refused = editor.open(HOME).press("Start a run", {"baseline": "live", "repeat": "3"})

    assert (refused.status, "cannot be its own baseline" in refused.text) == (400, True)
    assert refused.form("Start a run")["repeat"] == "3"


def test_cases_are_generated_and_drafted(site, editor, openai):
    description = "A caller asks\nabout the fee"
    failed = editor.open(f"{HOME}/draft").press("Draft the case", {"description": description}).settled()
    openai.models["generator"] = author()
    generator = ModelSpec(name="generator", base_url=openai.base_url)
    site.deps.teams.change("acme", lambda team: team.replace(models=team.models.replace(generator=generator)))
    knowledge = editor.open(f"{HOME}/knowledge").press("Add the file", file=("fees.csv", "Fee,Amount\nVisit,$80\n"))
    knowledge = knowledge.press("Add the file", file=("fees.csv", "Fee,Amount\r\nDispatch fee,$89\r\n"))

    generated = knowledge.press("Generate cases").settled()
    again = failed.follow("/draft?")

    assert site.deps.teams.knowledge("acme") == {"fees.csv": b"Fee,Amount\r\nDispatch fee,$89\r\n"}
    assert generated.follow("/cases/gen-").form()["caller.goal"]
    assert again.form("Draft the case")["description"] == description
    assert "Drafted and saved" in again.press("Draft the case").settled().text


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (b"{oops", "call.json is not valid JSON"),
        (b"\xff\xfe", "not UTF-8"),
        (json.dumps({"a": 1}), "Nothing was imported"),
    ],
)
def test_a_file_that_is_no_call_is_refused(editor, content, why):
    page = editor.open(f"{HOME}/import").press("Import the call", {"name": "Kept"}, ("call.json", content))

    assert (page.status, why in page.text, page.form("Import the call")["name"]) == (400, True, "Kept")


@pytest.mark.parametrize("path", ["/nowhere", f"{HOME}/cases/b", f"{HOME}/runs/r", f"{HOME}/settings/x", "/teams/none"])
def test_a_missing_thing_gets_a_page(site, path):
    page = site.signed_in("admin").open(path)

    assert (page.status, "Not found" in page.text) == (404, True)


@given(st.lists(st.sampled_from([b"\r", b"\n", b"--", b"\0", b"\xff", b"\x85", b"=", "é".encode()])).map(b"".join))
def test_an_upload_arrives_byte_for_byte(content):
    sent = httpx.Request("POST", "/", data={"name": "Größe"}, files={"file": ("Preise für 2027.xlsx", content)})

    posted = FormData.of(Request("POST", [], "", dict(sent.headers), sent.read()))

    assert posted == FormData({"name": "Größe"}, Upload("Preise für 2027.xlsx", content))


def test_a_suite_still_runs_when_generating_deletes_one_of_its_cases(site, editor, openai):
    openai.models["generator"] = author()
    generator = ModelSpec(name="generator", base_url=openai.base_url)
    site.deps.teams.change("acme", lambda team: team.replace(models=team.models.replace(generator=generator)))
    page = editor.open(f"{HOME}/knowledge").press("Add the file", file=("fees.csv", "Fee,Amount\nDispatch fee,$89\n"))
    page.press("Generate cases").settled()
    before = [*site.deps.teams.case_lines("acme")]
    typed = {"suites.0.name": "nightly", "suites.0.cases": ", ".join(before)}
    editor.open(f"{HOME}/settings/suites").press("Add a suite").press("Save", typed)

    page.press("Yes, remove it").press("Generate cases").settled()

    after = [*site.deps.teams.case_lines("acme")]
    assert (len(after) < len(before), site.deps.teams.get("acme").suites["nightly"].cases) == (True, after)
