"""The jobs behind `init`, `check`, `doctor` and `sweep`: on an emulator, within each function's policy."""

from dryline.formats.yaml_text import parse_yaml
from dryline.local.host import hosting
from dryline.operations.vendor_account import InitRequest, draft_team_files
from tests.api.test_on_aws import through_lambda
from tests.fakes.vapi import FakeVapi
from tests.platforms.agents import assistant, function
from tests.platforms.test_commands import follows_the_probe
from tests.support.template import functions


def test_from_an_agents_id_to_a_probe_that_leaves_nothing(stack):
    gateway = {"t": lambda event, deps: stack.invoke("DispatchFunction", event)}
    with FakeVapi(follows_the_probe) as vapi, hosting(stack.deps, gateway) as url:
        for name in functions():
            stack.deps_of(name).environ.update(VAPI_BASE_URL=vapi.url, DRYLINE_PUBLIC_URL=url)
        stack.put_secret("VAPI_API_KEY", vapi.key)
        stack.put_secret("DRYLINE_API_KEY", "the-first-admin-key")
        admin, live = through_lambda(stack, "the-first-admin-key"), vapi.add("assistant", assistant(function("book")))

        draft = admin.call(draft_team_files, InitRequest(team="acme", source=live))
        admin.request("PUT", "/teams/acme", parse_yaml(draft.files["team.yaml"], "team.yaml").data)
        checked, diagnosis = (admin.do_job("acme", job, {}) for job in ("check", "doctor"))
        [probe] = stack.clients["stepfunctions"].list_executions(stateMachineArn=stack.machine)["executions"]
        stack.wait_for(probe["name"])
        assert list(admin.listed("/teams/acme/runs")) == []
        swept = admin.sweep()

    assert [tool["name"] for tool in checked["tools"]] == draft.tools == ["book"]
    assert [each["status"] for each in diagnosis["assumptions"]] == ["pass"] * 8 + ["note"] * 2
    assert (swept.left, list(vapi.objects)) == ([], [("assistant", live)])
