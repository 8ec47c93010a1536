"""Who may call what. The table is built off the router, so a new route is in it at once."""

import re

import pytest

from dryline.errors import Forbidden
from dryline.operations.base import Context, routes
from dryline.store.keys import Key

ADMIN_ONLY = {"/keys", "/keys/{key}", "/jobs/{job}"}
WEAKER = {"viewer": [], "editor": ["viewer"], "admin": ["viewer", "editor"]}


def least_role(route):
    """What the manual promises, worked out without asking the route."""
    if route.path in ADMIN_ONLY or (route.method, route.path) == ("PUT", "/teams/{team}"):
        return "admin"
    return "viewer" if route.method == "GET" else "editor" if "{team}" in route.path else "admin"


def test_every_route_refuses_every_key_that_it_should(api):
    made = api.admin.post("/keys", json={"name": "gone", "role": "admin"}).json()
    api.admin.delete(f"/keys/{made['id']}")
    forged = api.secret("admin")[:-4] + "AAAA"
    strangers = {"none": api.client(None), "revoked": api.client(made["secret"]), "forged": api.client(forged)}
    holders = {"viewer": api.holder("viewer"), "editor": api.holder("editor"), "admin": api.admin}
    outsider = api.holder("editor", "other")

    wrong = []
    for route in routes():
        path = re.sub(r"\{\w+\}", "a", route.path.replace("{team}", "acme"))
        refused = [(who, client, 401) for who, client in strangers.items()]
        refused += [(role, holders[role], 403) for role in WEAKER[least_role(route)]]
        refused += [("outsider", outsider, 403)] * ("{team}" in route.path)
        for who, client, status in refused:
            if (got := client.request(route.method, path, json={}).status_code) != status:
                wrong.append((route.method, route.path, who, got))
        if (got := holders[least_role(route)].request(route.method, path, json={"x": 1}).status_code) in (401, 403):
            wrong.append((route.method, route.path, "the least role", got))

    assert len(routes()) > 40
    assert wrong == []


def test_operations_refuse_without_the_router_as_pages_will_call_them(deps):
    for route in routes():
        askers = [Key(id="k", name="k", role=role, team="acme") for role in WEAKER[least_role(route)]]
        askers += [Key(id="k", name="k", role="editor", team="other")] * ("{team}" in route.path)
        for asker in askers:
            with pytest.raises(Forbidden):
                route(Context(deps, asker), **dict.fromkeys(route.parameters, "acme"))


def test_a_team_key_lists_its_own_team_alone(api):
    viewer = api.holder("viewer")

    assert [team["id"] for team in viewer.get("/teams").json()["items"]] == ["acme"]
    assert [team["team"] for team in viewer.get("/fleet").json()["teams"]] == ["acme"]
    assert [team["id"] for team in api.read("/teams")["items"]] == ["acme", "other"]


def test_another_teams_run_and_trial_cannot_be_reached_under_ones_own_team(api):
    run = api.remote.start_run("other", {"repeat": 1})
    trial = api.remote.report("other", run).result.cases[0].trials[0].trial
    own = api.remote.start_run("acme", {"repeat": 1})
    api.remote.report("acme", own)
    editor = api.holder("editor")

    paths = [f"runs/{run}{tail}" for tail in ("", "/result", "/cases", "/outcomes", f"/outcomes/{trial}")]
    paths += [f"trials/{trial}", f"runs/{own}/outcomes/{trial}", f"runs?cursor={run}"]
    assert {path: editor.get(f"/teams/acme/{path}").status_code for path in paths} == dict.fromkeys(paths, 404)
    assert editor.post(f"/teams/acme/runs/{run}/cancel").status_code == 404
    assert editor.post("/teams/acme/runs", json={"baseline": run}).status_code == 404
    assert editor.post("/teams/acme/runs", json={"failed_in": run}).status_code == 404
    assert editor.post(f"/teams/acme/runs/{run}/judge").status_code == 404


def test_a_key_made_by_the_command_works_until_it_is_revoked_and_is_never_stored(api, dryline, tmp_path):
    secret = dryline("keys", "--create", "CI", "--role", "editor", "--team", "acme", "--remote", api.url).out.strip()
    me = api.client(secret).get("/me").json()
    dryline("keys", "--revoke", me["id"], "--remote", api.url)

    assert (me["name"], me["role"], me["team"]) == ("CI", "editor", "acme")
    assert api.client(secret).get("/me").json() == {"error": "this key has been revoked"}
    assert dryline("keys", "--remote", api.url).out.endswith("editor  acme  CI (revoked)\n")
    stored = b"".join(file.read_bytes() for file in (tmp_path / "served").glob("dryline.db*"))
    assert me["id"].encode() in stored
    assert secret[-43:].encode() not in stored


def test_a_key_is_never_sent_in_the_clear_across_a_network(dryline, sandbox, monkeypatch):
    monkeypatch.setenv("DRYLINE_API_KEY", "some-key")
    not_plainly_loopback = sandbox.url.replace("127.0.0.1", "127.1")

    assert "use https" in dryline("keys", "--remote", not_plainly_loopback).err
    assert sandbox.requests == []
