"""One person's day, in real Chromium, against `dryline serve`."""

import json
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from dryline.formats.knowledge.corrections import unmarked
from dryline.store.teams import KnowledgeFile
from dryline_cli.sample.server import sample_company
from tests.fakes.openai import call
from tests.generate.office import pdf
from tests.support.required import require

CALL = [
    {"role": "user", "content": "How much is a visit?"},
    {"role": "assistant", "content": "Let me look."},
    {"role": "user", "content": "Yes, how much?"},
    {"role": "assistant", **call("getFeeInfo")},
    {"role": "tool", "content": '{"dispatch_fee": "$79"}'},
    {"role": "assistant", "content": "It is $79."},
]
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--disable-gpu",
]


@pytest.fixture(scope="module")  # While Playwright is open, its event loop is in the way of other tests' loops.
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    require(program, "Chromium on PATH")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program, args=QUIET) as browser:
        expect.set_options(timeout=15_000)
        yield browser


@pytest.fixture
def page(chromium):
    with chromium.new_context() as context:
        yield context.new_page()


@contextmanager
def signed_in(page, folder):
    command = [Path(sys.executable).with_name("dryline"), "serve", folder, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            _, key, address = (process.stdout.readline().split() for _ in range(3))
            page.goto(address[2])
            page.get_by_label("Your key").fill(key[-1])
            page.keyboard.press("Enter")
            page.get_by_role("link", name="Northwind Heating & Cooling").click()
            page.get_by_role("link", name="Cases", exact=True).click()
            yield
        finally:
            process.terminate()


def test_a_call_is_imported_fails_is_fixed_and_passes_and_a_restart_keeps_it(page, deps, tmp_path):
    complaints = []
    page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))
    (tmp_path / "Fee question.json").write_text(json.dumps(CALL))

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    with sample_company(deps, tmp_path) as sample:
        with signed_in(page, sample.team):
            page.get_by_role("link", name="Import from a call").click()
            page.get_by_label("Or a file").set_input_files(tmp_path / "Fee question.json")
            page.get_by_label("word for word").check()
            press("Import the call")
            expect(page.get_by_text("Imported and saved")).to_be_visible()

            page.get_by_label("Title").fill("A caller asks twice about the fee")
            press("Add an answer")
            mock = page.get_by_role("group", name="Answer 1")
            expect(mock.get_by_label("Tool", exact=True)).to_be_focused()
            page.keyboard.type("getFeeInfo")
            for typed in ("", "dispatch_fee: $120"):
                page.keyboard.press("Tab")
                page.keyboard.type(typed)
            press("Add a check")
            check = page.get_by_role("group", name="Check 2")
            check.get_by_label("The agent").select_option("Says")
            check.get_by_label("These words").fill("$125")
            press("Save and run this case")

            expect(page.get_by_text("Gate: fail")).to_be_visible()
            page.get_by_role("link", name="A caller asks twice").click()
            expect(page.locator(".finding.fail")).to_contain_text("$125")
            expect(page.locator(".timeline")).to_contain_text("Our dispatch fee is $79")
            expect(page.locator(".timeline")).to_contain_text("Our dispatch fee is $120")

            page.get_by_role("link", name="Edit this case").click()
            mock.get_by_label("Answer", exact=True).fill("dispatch_fee: $125")
            press("Save and run this case")
            expect(page.get_by_text("Gate: pass")).to_be_visible()

        with signed_in(page, sample.team):
            page.get_by_role("link", name="A caller asks twice").click()
            expect(mock.get_by_label("Answer", exact=True)).to_have_value("dispatch_fee: $125")
            expect(check.get_by_label("These words")).to_have_value("$125")

    assert [each for each in complaints if "status of 401" not in each] == []


def test_double_clicks_back_two_tabs_and_picking_from_lists(page, site, editor):
    site.deps.teams.save_case("acme", site.deps.teams.case("acme", "a").replace(id="b", title="B", tags=["billing"]))
    other = page.context.new_page()
    page.goto(f"{site.url}/teams/acme")
    page.get_by_label("Your key").fill(editor.secret)
    page.keyboard.press("Enter")

    page.get_by_role("button", name="Start a run").dblclick(delay=30)
    expect(page.get_by_text("Gate: pass")).to_be_visible()
    assert len([*site.deps.runs.newest_first("acme")]) == 1

    for tab in (page, other):
        tab.goto(f"{site.url}/teams/acme/cases/a")
    page.get_by_role("button", name="Add a rubric line").click()
    page.get_by_label("Tags").focus()
    for key in ("b", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_label("Tags")).to_have_value("billing")
    page.get_by_role("button", name="Save and run this case").click()
    expect(page.get_by_text("Gate: pass")).to_be_visible()
    page.go_back()
    expect(page.get_by_label("Tags")).to_have_value("billing")

    other.get_by_label("Title").fill("From the other tab")
    other.keyboard.press("Enter")
    expect(other.get_by_text("✓ Saved.")).to_be_visible()
    assert (site.case()["title"], site.case()["tags"]) == ("From the other tab", ["billing"])


def test_saving_is_one_key_away_from_any_field(page, site, editor):
    page.goto(f"{site.url}/teams/acme/cases/a")
    page.get_by_label("Your key").fill(editor.secret)
    page.keyboard.press("Enter")

    page.get_by_label("Title").press("Shift+Tab")
    expect(page.get_by_role("link", name="Skip to Save")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Save", exact=True)).to_be_focused()

    page.get_by_label("Title").fill("By keyboard")
    page.keyboard.press("Control+s")
    expect(page.get_by_text("✓ Saved.")).to_be_visible()
    assert site.case()["title"] == "By keyboard"


def test_a_pdf_is_corrected_by_a_double_click_and_an_older_tab_keeps_its_text(page, site, editor):
    files = site.deps.teams.knowledge_collection("acme")
    files.overwrite("Prices.pdf", KnowledgeFile.holding("Prices.pdf", pdf("Drain: $99")))
    page.goto(f"{site.url}/teams/acme/knowledge?as_text=Prices.pdf")
    page.get_by_label("Your key").fill(editor.secret)
    page.keyboard.press("Enter")
    page.get_by_label("The text of Prices.pdf").fill("Drain: $109")
    other = page.context.new_page()
    other.goto(page.url)
    other.get_by_label("The text of Prices.pdf").fill("Drain: $119")

    page.get_by_role("button", name="Save the correction").dblclick(delay=30)
    expect(page.get_by_text("✓ Saved.")).to_be_visible()
    other.get_by_role("button", name="Save the correction").click()

    expect(other.get_by_text("Yours would replace this:")).to_be_visible()
    expect(other.get_by_label("The text of Prices.pdf.md").first).to_have_value("Drain: $119")
    assert unmarked(site.deps.teams.knowledge("acme")["Prices.pdf.md"]).strip() == b"Drain: $109"
