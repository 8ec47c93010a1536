"""A tool's call goes to that tool's own address, unless a person has named another."""

import pytest

from dryline.errors import BadInput
from dryline.formats.yaml_text import read_data, to_yaml
from tests.dispatch.exports import export_of, released_team_yaml, write_export
from tests.dispatch.rig import vapi_results
from tests.fakes.server import FakeServer
from tests.support.teams import scripted_case, write_team

READS_SLOTS = {"slots": scripted_case({"executed": "slots"}, script=["use slots"])}
SLOTS = "  slots: {kind: read}\n"


@pytest.fixture
def elsewhere():
    with FakeServer(vapi_results) as fake:
        yield fake


@pytest.fixture
def at(dispatcher):
    dispatcher.behaviour = vapi_results
    return lambda *names, server=dispatcher: {name: f"{server.url}/{name}" for name in names}


@pytest.fixture
def run(dryline, vapi, tunnel, tmp_path):
    def run(team_yaml, urls):
        write_export(write_team(tmp_path / "acme", team_yaml, READS_SLOTS), urls)
        return dryline("run", tmp_path / "acme", "--case", "slots", "--repeat", 1, *tunnel.options)

    return run


def paths(server):
    return [seen.path for seen in server.requests]


def test_after_init_a_tool_that_the_agent_gains_goes_to_its_own_address(run, at, dryline, dispatcher, tmp_path):
    dryline("init", tmp_path / "acme", "--from", write_export(tmp_path, at("cancel", "lookup")))

    ran = run((tmp_path / "acme/team.yaml").read_text() + SLOTS, at("cancel", "lookup", "slots"))

    assert (ran.code, paths(dispatcher)) == (0, ["/slots"])


@pytest.mark.parametrize(
    ("before", "after"),
    [(["cancel", "lookup"], ["cancel", "lookup"]), (["cancel", "lookup"], ["lookup"]), (["cancel"], [])],
    ids=["kept", "removed", "replaced"],
)
@pytest.mark.parametrize("comments", [True, False])
def test_a_folder_of_the_released_init_is_safe(run, at, dispatcher, tmp_path, before, after, comments):
    text = released_team_yaml(at(*before)) + SLOTS
    (tmp_path / "old.yaml").write_text(text)

    ran = run(text if comments else to_yaml(read_data(tmp_path / "old.yaml")), at(*after, "slots"))

    assert (ran.code, paths(dispatcher)) == (0, ["/slots"])


def test_a_released_folder_whose_agent_left_the_server_must_say_what_it_means(run, at, dispatcher, elsewhere):
    text, moved = released_team_yaml(at("cancel")) + SLOTS, at("cancel", "slots", server=elsewhere)

    ran = run(text, moved)

    assert (ran.code, dispatcher.requests, elsewhere.requests) == (2, [], [])
    assert "team.yaml:5: dispatcher.url: `init` may have copied this from another tool" in ran.err
    assert run(text.replace("dispatcher:", "dispatcher:\n  tools: [slots]"), moved).code == 0
    assert paths(dispatcher) == ["/cancel"]


def test_a_read_with_no_usable_address_is_not_sent_to_another_tools(run, at, dispatcher):
    urls = at("cancel") | {"slots": dispatcher.url + "/{{tenant}}/slots"}

    assert (run(released_team_yaml(at("cancel")) + SLOTS, urls).code, dispatcher.requests) == (3, [])


def test_a_copied_address_that_has_become_a_writes_is_refused(run, at, dispatcher):
    text = released_team_yaml(at("cancel", "slots")).replace("slots:\n    kind: write", "slots:\n    kind: read")

    ran = run(text, {"cancel": f"{dispatcher.url}/slots", "slots": f"{dispatcher.url}/v2"})

    assert (ran.code, dispatcher.requests) == (2, [])
    assert "tools.slots.url: the config sends cancel here" in ran.err


@pytest.mark.parametrize("said", ["dispatcher", "sandbox", "tool"])
def test_a_person_can_name_another_address(run, at, dispatcher, elsewhere, said):
    team = {"configs": {"live": {"platform": "vapi", "file": "agent.json"}}, "tools": {"slots": {"kind": "read"}}}
    team |= {
        "dispatcher": {"dispatcher": {"url": elsewhere.url, "dialect": "vapi"}},
        "sandbox": {"dispatcher": {"url": at("cancel")["cancel"], "sandbox_url": elsewhere.url, "dialect": "vapi"}},
        "tool": {"tools": {"slots": {"kind": "read", "url": elsewhere.url, "dialect": "vapi"}}},
    }[said]

    assert (run(team, at("cancel", "slots")).code, paths(elsewhere), dispatcher.requests) == (0, ["/"], [])


def test_an_address_that_leads_back_to_the_hooks_is_not_a_tools_own(run, at, dispatcher):
    urls = {"slots": f"{dispatcher.url}/hooks/acme/vapi"} | at("cancel")
    team = {"id": "acme", "dispatcher": {"url": f"{dispatcher.url}/vapi", "dialect": "vapi"}}
    team |= {"configs": {"live": {"platform": "vapi", "file": "agent.json"}}, "tools": {"slots": {"kind": "read"}}}

    assert (run(team, urls).code, paths(dispatcher)) == (0, ["/vapi"])


def test_a_driven_trial_asks_the_vendor_where_a_read_lives(open_trial, at, dispatcher, vapi):
    config = {"platform": "vapi", "assistant_id": vapi.add("assistant", export_of(at("cancel", "slots")))}
    team = {"dispatcher": {"url": at("cancel")["cancel"], "dialect": "vapi"}, "configs": {"live": config}}

    open_trial(team=team).call("slots")

    assert paths(dispatcher) == ["/slots"]


def test_the_hooks_are_not_opened_on_a_dispatcher_that_is_another_tools(dryline, at, tmp_path):
    text = released_team_yaml(at("cancel", "lookup")) + SLOTS + "webhook_secret: ${HOOK}\n"
    write_export(write_team(tmp_path / "acme", text), at("cancel", "lookup", "slots"))

    ran = dryline("push", tmp_path / "acme")

    assert ran.code == 2
    assert "tools.slots: /hooks would send slots to dispatcher.url" in ran.err


def test_headers_with_no_address_are_not_sent_to_whichever_host_the_agent_names(run, at, dispatcher):
    team = {"configs": {"live": {"platform": "vapi", "file": "agent.json"}}, "tools": {"slots": {"kind": "read"}}}
    urls = at("cancel") | {"slots": dispatcher.url.replace("127.0.0.1", "localhost"), "book": "https://crm.example"}

    ran = run(team | {"dispatcher": {"headers": {"X-Key": "for-the-crm"}}}, urls)

    assert (ran.code, dispatcher.requests) == (2, [])
    assert "dispatcher.headers: the config's tools are on several hosts" in ran.err


def test_without_the_vendor_a_driven_trial_does_not_guess(open_trial, at):
    tools = {"slots": {"kind": "read"}, "cancel": {}, "lookup": {"url": at("lookup")["lookup"], "dialect": "vapi"}}
    team = {"dispatcher": {"url": at("cancel")["cancel"], "dialect": "vapi"}, "tools": tools}

    with pytest.raises(BadInput, match=r"list them in dispatcher\.tools"):
        open_trial(team=team | {"configs": {"live": {"platform": "vapi", "assistant_id": "a1"}}})
