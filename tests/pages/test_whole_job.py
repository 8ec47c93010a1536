"""From a new business to a test from a real call, with no terminal."""

import json
import time

import pytest

from dryline.formats.folder import read_folders
from dryline.local.home import local_deps
from dryline.model.team import Team
from dryline.model.tools import Tool
from dryline_cli.serving import serving, take_up
from tests.audit.calls import GOOD, LIE
from tests.audit.calls import vapi as a_call
from tests.audit.test_sources import add_calls, vapi_team
from tests.pages.test_screens import HOME, put_case, run
from tests.pages.visitor import ADMIN, Site
from tests.platforms.conftest import vapi  # noqa: F401
from tests.support.teams import prompt_team, scripted_case, write_team

EXPORT = {
    "name": "Desk",
    "firstMessage": "Hello.",
    "model": {
        "provider": "openai",
        "model": "gpt-4o",
        "messages": [{"role": "system", "content": "Answer the phone."}],
        "tools": [
            {"type": "function", "function": {"name": name}, "server": {"url": "https://tools.example.com/a"}}
            for name in ("getFee", "bookVisit")
        ],
    },
}


def with_vapi(site, vapi):  # noqa: F811
    site.deps.environ |= {"VAPI_BASE_URL": vapi.url, "VAPI_API_KEY": vapi.key}


def test_an_admin_adds_a_business_from_an_export_or_an_id(site, editor, vapi):  # noqa: F811
    with_vapi(site, vapi)
    admin = site.signed_in("admin")
    form = admin.open("/").follow("/new-team")
    by_file = form.press("Read the agent", {"name": "Oak & Ash"}, ("desk.json", json.dumps(EXPORT))).settled()
    by_id = form.press("Read the agent", {"name": "Elm", "agent": vapi.add("assistant", EXPORT)}).settled()

    assert "choose the business’s time zone" in by_file.press("Add the business").text.lower()
    by_file.press("Add the business", {"timezone": "Europe/Madrid", "read.getFee": "on"})
    by_id.press("Add the business", {"timezone": "UTC"})

    def kinds(team):
        return [site.deps.teams.get(team).tool(name).kind for name in ("getFee", "bookVisit")]

    assert (kinds("oak-ash"), kinds("elm")) == (["read", "write"], ["write", "write"])
    assert [case.id for case in site.deps.teams.cases("elm")] == ["first-call"]
    assert "Answer the phone." in admin.open("/teams/oak-ash/agent").press("Save the tools", {"read.getFee": ""}).text
    assert kinds("oak-ash") == ["write", "write"]
    assert "already a team" in form.press("Read the agent", {"name": "Acme", "agent": "x"}).text
    assert "not an agent’s id" in form.press("Read the agent", {"name": "Code", "agent": "os:system"}).text
    assert editor.open("/new-team").status == editor.open(by_id.reply.url.path).status == 403


def test_an_editor_tries_a_change_and_finds_the_edit_to_blame(site, editor, openai):
    openai.models["agent"] = lambda body: "Go away." if "Be rude" in body["messages"][0]["content"] else "Hello."
    put_case(site, "a", {"says": "Hello"})
    live = site.deps.teams.as_written("acme").configs["live"]
    typed = {"prompt": "Smile a lot. Answer the phone. Be rude. Keep it short.", "greeting": "Hi."}

    result = editor.open(f"{HOME}/agent").press("Save and run beside the live one", typed).settled()
    plan = result.press("Find the edit to blame").settled()
    found = plan.press("Find the edit").settled()

    team = site.deps.teams.as_written("acme")
    assert (team.live_config, team.configs["live"], "Gate: fail" in result.text) == ("live", live, True)
    assert "differ by 4 edits" in plan.text
    assert "This edit breaks the case Be rude." in found.text
    one, other = (editor.open(f"{HOME}/agent/draft") for _ in range(2))
    one.press("Save", {"prompt": "One."})
    assert "changed this copy" in other.press("Save", {"prompt": "Other."}).text
    editor.open(f"{HOME}/agent/draft").press("Yes, delete it")
    assert [*site.deps.teams.as_written("acme").configs] == ["live"]


def test_the_live_config_and_the_tools_are_not_an_editors_to_change(site, editor):
    page, before = editor.open(f"{HOME}/agent"), site.deps.teams.as_written("acme")
    form = {name: value for name, value in page.form("Save as a copy").items() if name != "name"}

    assert editor.client.post(f"{HOME}/agent/live", data=form | {"prompt": "Changed."}).status_code == 400
    assert editor.client.post(f"{HOME}/agent", data=form | {"read.book": "on"}).status_code == 403
    assert site.deps.teams.as_written("acme") == before


def test_cases_are_found_copied_and_run_as_a_selection(site, editor):
    for number in range(130):
        put_case(site, f"c{number}", {"says": "Hello"}, title=f"Fee {number}", tags=["odd"] * (number % 2))

    found = editor.open(f"{HOME}/cases?search=FEE+12&tag=odd")
    result = found.press("Run all 5").settled()
    copy = editor.open(f"{HOME}/cases/c121").press("Save as a copy")

    assert ("5 of 131 cases" in found.text, "5 chosen cases" in result.text) == (True, True)
    assert "5 of 132 cases" in editor.open(f"{HOME}/cases?state=pass").text
    assert "c99" in editor.open(f"{HOME}/cases").follow("after=100").text
    assert (copy.form()["title"], site.case("c121-copy")["checks"]) == ("Fee 121 (copy)", [{"says": "Hello"}])
    assert "3 of 3" in editor.open(f"{HOME}/cases/c121/history").text


def test_what_no_case_covers_is_listed(site, editor):
    put_case(site, "b", {"attempted": "find"})

    page = editor.open(f"{HOME}/coverage").settled()

    assert ("✓ covered findTool" in page.text, "not covered bookTool" in page.text) == (True, True)
    assert "book" in page.follow("/draft?").form("Draft the case")["description"]


def test_a_finding_becomes_a_test_in_one_click(site, editor, vapi):  # noqa: F811
    with_vapi(site, vapi)
    site.deps.teams.save(Team(id="acme", **vapi_team("ours")))
    add_calls(vapi, "ours", a_call("lie", LIE, time.time() - 900), a_call("fine", GOOD, time.time() - 800))

    audit = editor.open(f"{HOME}/audits").press("Audit them").settled()
    made = audit.press("Make this call a test").settled()

    assert ("false claim" in audit.text, "Imported and saved" in made.text) == (True, True), made.text
    assert "false claim (1) 50.0" in editor.open(f"{HOME}/audits").text


@pytest.fixture
def books(site):
    site.deps.teams.change("acme", lambda team: team.replace(tools=team.tools | {"bookAppointment": Tool()}))


@pytest.mark.usefixtures("books")
def test_a_finding_in_a_file_asks_for_that_file_and_becomes_a_test(site, editor, dryline, tmp_path, monkeypatch):
    call = a_call("lie", LIE, time.time() - 900)
    folder = write_team(tmp_path / "acme", site.deps.teams.as_written("acme").as_written(), {})
    (tmp_path / "call.json").write_text(json.dumps(call))
    monkeypatch.setenv("DRYLINE_API_KEY", ADMIN)
    assert dryline("audit", folder, tmp_path / "call.json", "--remote", site.url).code == 1

    form = editor.open(f"{HOME}/audits").follow("/audits/2").press("Make this call a test")
    refused = form.press("Import the call", file=("call.pdf", b"%PDF-\xff"))
    other = refused.press("Import the call", file=("call.json", json.dumps(a_call("fine", GOOD))))
    made = other.press("Import the call", file=("call.json", json.dumps(call))).settled()

    assert "the call lie. Choose the file" in form.text
    assert "has the call fine, but this finding is from lie" in other.text
    assert "so its checks expect what should have happened" in made.text
    assert "A test was made" in editor.open(f"{HOME}/audits").follow("/audits/2").text
    assert ("Export the call as JSON" in refused.text, "the call lie." in refused.text) == (True, True)
    assert ("Imported and saved" in made.text, "false-claim" in str(made.reply.url) + made.reply.text) == (True, True)


@pytest.mark.usefixtures("books")
def test_a_caller_s_name_in_a_file_s_name_does_not_become_the_case_s(site, editor):
    upload = "Marisol Quintero 602-555-0143.json", json.dumps(a_call("lie", LIE, time.time() - 900))

    made = editor.open(f"{HOME}/import").press("Import the call", file=upload).settled()

    assert "Imported and saved" in made.text
    assert [each for each in site.deps.teams.case_lines("acme") if "quintero" in each or "0143" in each] == []


def test_a_viewer_sees_how_a_model_differs_but_no_address_in_its_options(site):
    def with_options(team):
        live = team.configs["live"]
        model = live.model.replace(options={"temperature": 0.2, "api_base": "https://inside.example.com"})
        return team.replace(default_config="live", configs=team.configs | {"next": live.replace(model=model)})

    site.deps.teams.change("acme", with_options)
    text = site.signed_in("viewer").open(f"{HOME}/agent/next").text

    assert ('"temperature":0.2' in text, "inside.example" in text) == (True, False)


def test_a_tool_that_is_always_live_can_be_unticked(site):
    tools = {"find": Tool(kind="read", always_live=True)}
    site.deps.teams.change("acme", lambda team: team.replace(tools=team.tools | tools))

    site.signed_in("admin").open(f"{HOME}/agent").press("Save the tools", {"read.find": ""})

    assert site.deps.teams.get("acme").tool("find").kind == "write"


def test_a_copy_holds_what_was_typed_and_the_original_is_left_alone(site, editor):
    put_case(site, "a", {"says": "Hello"}, title="Greets")
    page = editor.open(f"{HOME}/cases/a")
    put_case(site, "a", {"says": "Hi"}, title="Greets them")

    copy = page.press("Save as a copy", {"title": "Greets at night", "tags": "night"})

    assert (copy.reply.url.path, "Copied" in copy.text) == (f"{HOME}/cases/greets-at-night", True)
    assert [site.case("greets-at-night")[key] for key in ("tags", "checks")] == [["night"], [{"says": "Hello"}]]
    assert (site.case("a")["title"], "tags" in site.case("a")) == ("Greets them", False)


def test_a_business_is_shown_by_its_name_and_only_an_admin_renames_it(site, editor):
    admin = site.signed_in("admin")
    form = admin.open("/new-team")
    review = form.press("Read the agent", {"name": "Oak & <Ash>"}, ("desk.json", json.dumps(EXPORT))).settled()
    added = review.press("Add the business", {"timezone": "UTC"})

    assert all("Oak & <Ash>" in page.text for page in (review, added, admin.open("/")))
    admin.open(HOME).press("Rename it", {"title": "Acme Heating"})
    assert "Acme Heating" in editor.open(f"{HOME}/cases").text
    assert [admin.open(HOME).press("Rename it", {"title": each}).status for each in (" ", "oak & <ash>")] == [400, 400]
    sent = editor.open(HOME).form("Start a run") | {"title": "Mine"}
    assert editor.client.post(f"{HOME}/title", data=sent).status_code == 403


@pytest.mark.parametrize(
    ("name", "description", "is_hinted"),
    [
        ("list_properties", "", True),
        ("crmGetCustomer", "", True),
        ("check_availability", "", True),
        ("list_property", "", False),
        ("list_address", "", False),
        ("list_items", "Publishes them for sale.", False),
        ("join_waiting_list", "", False),
        ("markAsRead", "", False),
        ("run_credit_check", "", False),
        ("getRefund", "Refund the last charge.", False),
        ("getCustomer", "Look up the caller. Creates a record if there is none.", False),
        ("checkAvailability", "Returns open slots and holds the first.", False),
        ("getHours", "Get the opening hours.", True),
    ],
)
def test_a_tool_whose_name_may_mean_a_write_is_not_hinted_to_be_a_read(site, name, description, is_hinted):
    tool = EXPORT["model"]["tools"][0] | {"function": {"name": name, "description": description}}
    export = json.dumps(EXPORT | {"model": EXPORT["model"] | {"tools": [tool]}})

    form = site.signed_in("admin").open("/new-team")
    review = form.press("Read the agent", {"name": "Oak"}, ("desk.json", export)).settled()

    assert (name in review.text, "probably only looks up" in review.text) == (True, is_hinted)


@pytest.mark.parametrize(
    ("text", "understood"),
    [
        ("Billing: 602-555-0199 ext. 12", "Billing+16025550199, extension 12"),
        ("Billing 602-555-0199x204", "Billing+16025550199, extension 204"),
        ("Billing: (602) 555-0199 (Extension 7)", "Billing+16025550199, extension 7"),
        ("Model X200 faults: 602-555-0199", "Model X200 faults+16025550199transfers.txt"),
    ],
)
def test_an_extension_is_shown_with_its_number_and_is_no_part_of_the_reason(editor, text, understood):
    assert understood in editor.open(f"{HOME}/knowledge").press("Add the file", file=("transfers.txt", text)).text


def test_a_copy_that_was_refused_is_still_a_copy_when_enter_is_pressed(site, editor):
    put_case(site, "a", {"says": "Hello"}, title="Greets")
    refused = editor.open(f"{HOME}/cases/a").press("Save as a copy", {"title": "Night", "max_turns": "lots"})

    refused.press("Save", {"max_turns": "8"})  # The form's first button, which Enter presses.

    assert (site.case("a")["title"], site.case("night")["max_turns"]) == ("Greets", 8)


def test_an_edit_on_the_page_is_pulled_from_the_address_of_the_server_that_took_up_the_folder(
    dryline, openai, dispatcher, tmp_path, monkeypatch
):
    monkeypatch.setenv("DRYLINE_API_KEY", ADMIN)
    cases = {name: scripted_case({"says": "Hello"}) for name in "ab"}
    deps, folder = local_deps(), write_team(tmp_path / "acme", prompt_team(openai, dispatcher), cases)
    with serving(deps, 0, take_up(deps, read_folders([folder]))) as url, Site(deps, url) as site:
        site.signed_in("editor").open(f"{HOME}/cases/b").press("Yes, delete it")

        assert dryline("pull", folder, "--remote", url).code == 0

    assert [each.stem for each in (folder / "cases").iterdir()] == ["a"]


def test_a_run_is_compared_with_a_large_one_before_it(site, editor, openai, monkeypatch):
    monkeypatch.setattr("dryline.store.runs._MANY_CASES", 0)
    put_case(site, "a", {"says": "Hello"})
    run(editor, repeat="1")
    openai.models["agent"] = lambda body: "Go away."

    assert "1 of 1 shared case changed" in run(editor, repeat="1").text
