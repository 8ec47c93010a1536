import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from dryline.model.outcome import Usage
from dryline.model.run import CaseHeading, RunResult, TrialRow
from dryline.model.suite import Criteria
from dryline.reports.html import MOST_CONVERSATIONS, html_report, templates
from dryline.reports.junit import junit_report
from dryline.reports.markdown import markdown_report
from dryline.reports.report import Report
from dryline.reports.wording import timeline_rows
from dryline.verdicts.gate import decide
from tests.fakes.openai import call, scripted
from tests.fakes.server import Reply
from tests.support.teams import scripted_case
from tests.verdicts.support import ONCE, agent, judged, outcome, tool

AWKWARD = '<script>alert(1)</script> ]]> ``` | @team [x](https://example.com) {{7*7}} José \x01"'


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    def values(self, attribute):
        return [attrs[attribute] for _, attrs in self.tags if attribute in attrs]


@pytest.fixture(params=["run", "judge"])
def written(request, project, openai, tmp_path):
    """Every report of a run with a failure, an outage and a pass."""

    def model(body):
        opening = body["messages"][1]["content"]
        moves = {"Break.": [Reply({}, 404)], "Hello.": ["Hello."]}.get(opening, [call("book", note=AWKWARD), AWKWARD])
        return scripted(*moves)(body)

    openai.models["live"] = model
    project.write(
        {
            "failing": scripted_case({"succeeded": "book"}, script=[AWKWARD], title=AWKWARD),
            "outage": scripted_case({"says": "hello"}, script=["Break."]),
            "passing": scripted_case({"says": "hello"}),
        }
    )
    files = {kind: tmp_path / "reports" / kind for kind in ("junit", "markdown", "html")}
    options = [word for kind, path in files.items() for word in (f"--{kind}", path)]
    ran = project("run", *ONCE, *(options if request.param == "run" else ()))
    assert (ran if request.param == "run" else project("judge", *options)).code == 1
    return {kind: path.read_text(encoding="utf-8") for kind, path in files.items()}


def report_of(cases, trials=2, gaps=(), title=""):
    """Every case fails, unless there are gaps."""
    talk = outcome(agent("Hi. " * 200))
    verdicts = judged(talk, {"says": "hi" if gaps else "bye"})
    headings = [CaseHeading(id=f"case-{number}", title=title) for number in range(cases)]
    rows = [TrialRow(case=c.id, index=n, trial="t", status=verdicts.status) for c in headings for n in range(trials)]
    decision = vars(decide(headings, rows, Criteria(repeat=trials), gaps=gaps))
    result = RunResult(run="r", team="acme", config="live", platform="prompt", usage=Usage(), seconds=1, **decision)
    return Report(result, lambda trial: (talk, verdicts))


def test_junit_keeps_failures_and_errors_apart(written):
    [suite] = ElementTree.fromstring(written["junit"])

    assert [suite.get(name) for name in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert [[child.tag for child in case] for case in suite.iter("testcase")] == [["failure"], ["error"], []]
    assert "attempted and blocked" in suite.find("testcase/failure").text
    assert "<script>alert(1)</script> ]]>" in suite.find("testcase/failure").text


def test_junit_is_not_green_for_an_incomplete_run():
    [suite] = ElementTree.fromstring("".join(junit_report([report_of(1, gaps=["it was interrupted"])])))

    assert (suite.get("errors"), suite.find("testcase/error").get("message")) == ("1", "it was interrupted")


def test_markdown_explains_the_failure_and_keeps_text_as_text(written):
    outside_code = re.sub(r"(?s)\n(````+)text\n.*?\n\1\n", "", written["markdown"])

    assert written["markdown"].startswith("## Dryline: fail")
    assert "attempted and blocked" in written["markdown"]
    assert not re.search(r"<script>|@team|\[x\]|https://|```", outside_code)
    assert {len(re.findall(r"(?<!\\)\|", row)) for row in outside_code.splitlines() if row.startswith("|")} == {5}


def test_markdown_fits_in_a_pull_request_comment():
    assert len("".join(markdown_report([report_of(100, title="long " * 100)] * 30))) < 65_536


def test_html_is_self_contained_and_marks_the_failing_spot(written):
    page = Page(written["html"])

    assert not {"script", "link", "img"} & {tag for tag, _ in page.tags}
    assert not page.values("style")
    assert {link.removeprefix("#") for link in page.values("href")} <= set(page.values("id"))
    assert page.values("class").count("tool marked") == 1
    assert "Failed here" in page.text
    assert AWKWARD in page.text


def test_html_of_a_large_run_explains_every_case_and_says_what_it_left_out():
    text = "".join(html_report([report_of(300, trials=4)]))

    assert (text.count('<details class="trial"'), text.count('<details class="trial" open')) == (
        MOST_CONVERSATIONS,
        300,
    )
    assert text.count("Left out to keep this file small") == 1200 - MOST_CONVERSATIONS


@pytest.mark.parametrize(("url", "links"), [("https://example.com/a.wav", 1), ("javascript:alert(1)", 0)])
def test_only_a_web_address_becomes_a_link_to_the_recording(url, links):
    talk = outcome(agent("Hi."), recording_url=url)

    page = Page(templates().get_template("macros.html").module.trial(talk, judged(talk, {"says": "hi"})))

    assert len(page.values("href")) == links


def test_a_call_that_only_the_ledger_saw_is_on_the_timeline():
    whole = outcome(tool("cancel"), tool("book"), agent("Done."))
    talk = whole.replace(timeline=[event for event in whole.timeline if getattr(event, "tool", "") != "cancel"])

    rows = timeline_rows(talk, judged(talk, {"never": "cancel"}).problems)

    assert [(row.call.tool, bool(row.problems)) for row in rows if row.call] == [("cancel", True), ("book", False)]
