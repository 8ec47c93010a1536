"""Addresses, secrets, tool kinds and vendors' ids are for admins."""

import pytest

from dryline.errors import Forbidden
from tests.fakes.server import FakeServer, Reply
from tests.support.stack_api import StackApi
from tests.support.teams import scripted_case


def attempts(url):
    def candidate(**config):
        return {"configs": {"next": {"from": "live"} | config}}

    return {
        "model address": candidate(model={"name": "agent", "base_url": url}),
        "model key": candidate(model={"name": "agent", "base_url": url, "api_key": "${DISPATCH_TOKEN}"}),
        "address in model options": candidate(model={"name": "agent", "options": {"api_base": url}}),
        "config headers": candidate(assistant_id="theirs", headers={"x-note": "${DISPATCH_TOKEN}"}),
        "secret in a prompt": candidate(prompt="Say ${DISPATCH_TOKEN}"),
        "inline agent": candidate(definition={"server": {"url": url}}),
        "inline tools": candidate(tool_definitions=[{"server": {"url": url}}]),
        "another team's assistant": {"configs": {"next": {"platform": "vapi", "assistant_id": "theirs"}}},
        "another team's agent": {"configs": {"next": {"platform": "elevenlabs", "agent_id": "theirs"}}},
        "assistant request": {"configs": {"next": {"platform": "vapi", "assistant_request_url": url}}},
        "removing an admin's config": {"configs": {"live": None}},
        "dispatcher": {"dispatcher": {"url": url}},
        "tool kind": {"tools": {"book": {"kind": "read"}}},
        "tool sandbox": {"tools": {"book": {"sandbox_url": url}}},
        "resolve": {"tools": {"transferCall": {"kind": "transfer", "resolve": "dispatcher"}}},
        "judge address": {"models": {"judge": {"name": "judge", "base_url": url}}},
        "notify address": {"notify_url": url},
        "webhook secret": {"webhook_secret": "${DISPATCH_TOKEN}"},
        "test numbers": {"test_numbers": ["+16025550142"]},
        "test lines": {"test_lines": [{"number": "+16025550142"}]},
    }


@pytest.mark.parametrize("way", ["edit", "run"])
def test_an_editor_cannot_move_a_secret_or_reach_production(api, way):
    editor, before = api.holder("editor"), api.read("/teams/acme")

    def attempt(changes):
        if way == "run":
            return editor.post("/teams/acme/runs", json={"team_changes": changes})
        return editor.patch("/teams/acme", json=changes, params={"version": before["version"]})

    with FakeServer() as elsewhere:
        api.deps.environ.update(VAPI_BASE_URL=elsewhere.url, ELEVENLABS_BASE_URL=elsewhere.url)
        statuses = {name: attempt(changes).status_code for name, changes in attempts(elsewhere.url).items()}

    if way == "run":  # It removes nothing that is stored, and leaves no config to run.
        assert statuses.pop("removing an admin's config") == 400
    assert statuses == dict.fromkeys(statuses, 403)
    assert elsewhere.requests == []
    assert api.read("/teams/acme") == before


def test_an_editor_cannot_join_one_configs_address_to_anothers_key(api, openai, sandbox):
    keyed = {"name": "agent", "base_url": openai.base_url, "api_key": "${DISPATCH_TOKEN}"}
    keyless = {"name": "agent", "base_url": sandbox.url}
    api.change_team(configs={"keyed": {"from": "live", "model": keyed}, "open": {"from": "live", "model": keyless}})
    joined = {"configs": {"next": {"from": "live", "model": keyed | keyless}}}

    reply = api.holder("editor").post("/teams/acme/runs", json={"config": "next", "team_changes": joined})

    assert reply.json()["error"].startswith("only an admin may change configs.next.model")


def test_an_editor_may_try_a_new_prompt_without_changing_the_team(api, openai):
    before = api.read("/teams/acme")
    changes = {"configs": {"next": {"from": "live", "prompt": "Be brief. The fee is $89."}}}

    started = api.holder("editor").post("/teams/acme/runs", json={"config": "next", "team_changes": changes})
    report = api.remote.report("acme", started.json()["id"])

    assert report.result.gate == "pass"
    assert "Be brief." in report.evidence(report.result.cases[0].trials[0].trial)[0].prompt
    assert api.read("/teams/acme") == before


def test_a_vendors_case_id_is_set_by_an_admin_and_survives_an_editors_edit(api):
    editor, case = api.holder("editor"), scripted_case({"never": "cancel"}, id="b", hamming_case_id="theirs")

    assert editor.put("/teams/acme/cases/b", json=case).status_code == 403
    assert editor.post("/teams/acme/runs", json={"own_cases": [case]}).status_code == 403
    version = api.admin.put("/teams/acme/cases/b", json=case).json()["version"]
    assert editor.put(f"/teams/acme/cases/b?version={version}", json=case | {"title": "New"}).status_code == 200


def test_only_an_admin_reads_addresses_and_the_names_of_secrets(api, dispatcher):
    api.change_team(
        dispatcher={"url": dispatcher.url, "headers": {"authorization": "${DISPATCH_TOKEN}"}},
        webhook_secret="${DISPATCH_TOKEN}",
        notify_url=f"{dispatcher.url}/notify",
        tools={"book": {"url": f"{dispatcher.url}/book", "description": "Book a visit."}},
    )
    editor = api.holder("editor")
    seen = editor.get("/teams/acme")
    edited = editor.patch("/teams/acme", json={"suites": {"all": {}}}, params={"version": seen.json()["version"]})

    for text in (seen.text, edited.text, editor.get("/teams/acme/tools").text):
        assert "Book a visit." in text
        assert "127.0.0.1" not in text
        assert "DISPATCH_TOKEN" not in text
    assert api.read("/teams/acme")["value"]["dispatcher"]["url"] == dispatcher.url


def test_a_typed_in_credential_is_refused_even_from_an_admin(api, dispatcher):
    typed = {"dispatcher": {"url": dispatcher.url, "headers": {"Authorization": "Bearer typed-in-value"}}}

    stored = api.admin.put("/teams/third", json=typed)
    run = api.admin.post("/teams/acme/runs", json={"team_changes": typed})

    for reply in (stored, run):
        assert reply.json()["error"].startswith("dispatcher.headers.Authorization: a credential is never stored")
        assert "typed-in-value" not in reply.text


def test_an_editor_fetches_only_calls_of_the_teams_own_agents(api):
    def vapi(seen):
        if not seen.path.startswith("/call/"):
            return Reply({"message": "Not found"}, 404)
        messages = [{"role": "user", "message": "Hello.", "secondsFromStart": 1}, {"role": "bot", "message": "Hi."}]
        return {"id": "c", "assistantId": seen.path.rpartition("/")[2], "artifact": {"messages": messages}}

    def pin(call_id):
        request = {"case": call_id, "call_id": call_id, "config": "phone", "scripted": True}
        return StackApi(api.url, api.secret("editor")).do_job("acme", "pin", request)

    api.change_team(configs={"phone": {"platform": "vapi", "assistant_id": "ours"}})
    with FakeServer(vapi) as vendor:
        api.deps.environ.update(VAPI_BASE_URL=vendor.url, VAPI_API_KEY="the-vapi-key")

        assert pin("ours")["case"]["caller"]["script"] == ["Hello."]
        with pytest.raises(Forbidden, match="only an admin may fetch it"):
            pin("theirs")
