"""A vendor's agent, run by an event: the stack must know its own URL with no HTTP request to learn it from."""

from dryline.local.host import hosting
from tests.fakes.vapi import FakeVapi
from tests.platforms import agents
from tests.stack.test_triggers import published
from tests.support.teams import scripted_case
from tests.support.template import functions


def test_a_vendor_reaches_dispatch_and_nothing_is_left_with_it(stack, add_team, dispatcher):
    gateway = {"t": lambda event, deps: stack.invoke("DispatchFunction", event)}
    with FakeVapi(agents.obedient) as vapi, hosting(stack.deps, gateway) as url:
        for function in functions():
            stack.deps_of(function).environ.update(VAPI_BASE_URL=vapi.url, DRYLINE_PUBLIC_URL=url)
        stack.put_secret("VAPI_API_KEY", vapi.key)
        live = vapi.add("assistant", agents.assistant(agents.function("find")))
        case = scripted_case({"executed": "find"}, script=["use find zip=1"])
        add_team(case=case, configs={"live": {"platform": "vapi", "assistant_id": live}})

        stack.wait_for(stack.invoke("TriggerFunction", published(team="acme"))["run"])

    assert [event["detail"]["gate"] for event in stack.events] == ["pass"]
    assert [seen.path for seen in dispatcher.requests] == ["/tools/find"] * 3
    assert list(vapi.objects) == [("assistant", live)]
