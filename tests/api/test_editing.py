"""Cases, mocks, defaults, schedules, knowledge and recipes."""

import httpx
import pytest

from dryline.errors import BadInput, Conflict
from dryline.model.case import Case
from dryline.model.team import Team
from dryline.store.teams import DefaultMocks
from dryline.threads import map_concurrently
from tests.support.teams import scripted_case

CASE = scripted_case({"never": "cancel"})
RECIPE = {"generation_instructions": "Ask about pets.", "focus_areas": ["pets"]}


def test_of_many_edits_from_one_version_exactly_one_is_kept(api):
    version = api.read("/teams/acme/cases/a")["version"]

    def edit(number):
        return api.admin.put(f"/teams/acme/cases/a?version={version}", json=CASE | {"title": str(number)}).status_code

    statuses = map_concurrently(edit, range(16), 16)

    assert sorted(statuses) == [200] + [409] * 15
    assert api.read("/teams/acme/cases/a")["value"]["title"] == str(statuses.index(200))


def test_a_version_from_before_a_delete_does_not_match_the_case_made_after_it(either_deps):
    collection = either_deps.teams.case_collection("acme")
    first, second = (Case.model_validate(CASE | {"id": "a", "title": title}) for title in ("first", "second"))
    old = collection.save("a", first, None).version
    collection.delete("a", old)
    collection.save("a", second, None)

    for stale in (
        lambda: collection.save("a", first, old),
        lambda: collection.save("a", first, None),
        lambda: collection.delete("a", old),
    ):
        with pytest.raises(Conflict):
            stale()
    assert list(collection.values()) == [second]


def test_mocks_are_made_listed_changed_and_deleted(api):
    path = "/teams/acme/cases/a/mocks"
    first = api.admin.post(path, json={"tool": "book", "result": {"id": 1}}).json()
    second = api.admin.post(path, json={"tool": "find", "error": "down"}).json()
    stale = api.admin.delete(f"{path}/0?version={first['version']}")
    changed = api.admin.put(f"{path}/1?version={second['version']}", json={"tool": "find", "result": "ok"}).json()
    api.admin.delete(f"{path}/0?version={changed['version']}")

    assert stale.status_code == 409
    assert api.read(path)["value"] == [{"tool": "find", "result": "ok"}]


def test_an_unknown_tool_is_refused_wherever_a_mock_can_stand(api):
    mock = {"tool": "bok", "result": "ok"}
    replies = [api.admin.post("/teams/acme/cases/a/mocks", json=mock)]
    replies.append(api.admin.put("/teams/acme/cases/b", json=CASE | {"mocks": [mock]}))
    for path in ("/teams/acme/default-mocks", "/default-mocks"):
        replies.append(api.admin.put(path, json={"mocks": [mock]}, params={"version": api.read(path)["version"]}))

    assert [reply.status_code for reply in replies] == [400] * 4
    assert all("mocks[0].tool" in reply.text and "Did you mean 'book'?" in reply.text for reply in replies)


def test_a_teams_default_answers_before_the_global_one(api):
    def save(path, result):
        body = {"mocks": [{"tool": "book", "result": result}]}
        api.admin.put(path, json=body, params={"version": api.read(path)["version"]}).raise_for_status()

    def booked(team):
        url = api.admin.post(f"/teams/{team}/trials", json={"case": "a"}).json()["url"]
        return httpx.post(f"{url}/tools/book", json={}).json()

    save("/default-mocks", {"by": "company"})
    save("/teams/acme/default-mocks", {"by": "team"})

    assert (booked("acme"), booked("other")) == ({"by": "team"}, {"by": "company"})
    assert "global_mocks" not in api.read("/teams/acme")["value"]


def test_schedules_reach_the_scheduler_and_conflict_only_with_edits_to_schedules(api):
    synced = []
    api.deps.sync_schedules = synced.append
    editor, path = api.holder("editor"), "/teams/acme/schedules"
    params = {"version": api.read(path)["version"]}
    api.change_team(suites={"nightly": {}})

    saved = editor.put(path, json={"schedules": [{"suite": "nightly", "cron": "0 3 * * ? *"}]}, params=params)
    stale = editor.put(path, json={"schedules": []}, params=params)

    assert (saved.status_code, stale.status_code) == (200, 409)
    assert [each.cron for each in synced[-1].schedules] == ["0 3 * * ? *"]


def test_a_schedule_that_the_scheduler_refuses_is_not_kept(api):
    def scheduler(team):
        if team.schedules:
            raise BadInput("no such hour")

    api.deps.sync_schedules = scheduler
    before = api.read("/teams/acme")
    changes = {"suites": {"nightly": {}}, "schedules": [{"suite": "nightly", "cron": "0 3 * * ? *"}]}

    assert api.admin.patch("/teams/acme", json=changes, params={"version": before["version"]}).status_code == 400
    assert api.read("/teams/acme") == before


def test_global_defaults_are_no_team(either_deps):
    teams, defaults = either_deps.teams, DefaultMocks(mocks=[{"tool": "book", "result": "ok"}])
    teams.save(Team(id="0"))
    teams.save_global_defaults(defaults, teams.global_defaults().version)

    assert teams.ids() == [team.id for team in teams.after()] == ["0"]
    assert teams.get("0").global_mocks == defaults.mocks


def test_pages_hold_every_case_once_and_stay_within_a_lambda_reply(api):
    for number in range(7):
        api.deps.teams.save_case("acme", Case.model_validate(CASE | {"id": f"é{number}", "title": "x" * 900_000}))

    first = api.read("/teams/acme/cases")

    assert len(first["items"]) == 3
    assert api.read("/teams/acme/cases?limit=1")["next"] == "a"
    assert [each["value"]["id"] for each in api.remote.listed("/teams/acme/cases")] == [
        "a",
        *(f"é{n}" for n in range(7)),
    ]


def test_knowledge_and_recipes_reach_the_catalog(api):
    fees = {"name": "office/Fees 2027.csv", "text": "Fee,Amount\nDispatch,$89\n"}
    api.admin.put("/teams/acme/knowledge/files", json=fees).raise_for_status()
    api.admin.put("/recipes/pets", json=RECIPE).raise_for_status()
    api.admin.put("/teams/acme/recipes/pets", json=RECIPE | {"title": "Ours"}).raise_for_status()

    assert [fee["amount"] for fee in api.read("/teams/acme/knowledge")["fees"]] == ["89"]
    assert api.deps.teams.bundle("acme").knowledge() == {fees["name"]: fees["text"].encode()}
    assert [[each.title for each in api.deps.teams.bundle(team).recipes()] for team in ("acme", "other")] == [
        ["Ours"],
        [""],
    ]


def test_knowledge_says_what_was_not_used(api):
    for name, price in (("fees.csv", 109), ("prices.csv", 99)):
        file = {"name": name, "text": f"Fee,Amount\nDispatch,{price}\n"}
        api.admin.put("/teams/acme/knowledge/files", json=file).raise_for_status()

    knowledge = api.read("/teams/acme/knowledge")

    assert knowledge["fees"] == []
    assert [(each["file"], each["place"]) for each in knowledge["unused"]] == [
        ("fees.csv", "row 2"),
        ("prices.csv", "row 2"),
    ]


def test_a_knowledge_file_cannot_be_named_so_as_to_leave_its_folder(api):
    names = ["../team.yaml", "/etc/a.md", "a/../../b.md", "c:\\a.md", ".hidden.md", "a\n.md"]

    replies = [api.admin.put("/teams/acme/knowledge/files", json={"name": name, "text": "a"}) for name in names]

    assert {reply.json()["error"][:18] for reply in replies} == {"name: give a path "}


def test_a_wrong_request_is_explained(api):
    assert api.admin.get("/teams/acme/cases?limt=1").json()["error"] == "limt: unknown parameter. Did you mean 'limit'?"
    assert api.admin.delete("/teams/acme/cases/a").json()["error"] == "version: this is required, as ?version="
    assert api.admin.put("/teams/acme/cases/b", json=CASE | {"id": "c"}).status_code == 400
    assert api.admin.put("/teams/nobody/cases/b", json=CASE).json()["error"] == "there is no team 'nobody'"
    assert api.admin.post("/teams").headers["allow"] == "GET"
