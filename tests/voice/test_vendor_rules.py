"""What Vapi and ElevenLabs demand of a phone call, and what they keep of one."""

import pytest

from dryline.platforms.base import platform_named
from dryline.runs.teardown import tear_down
from tests.platforms.agents import obedient
from tests.voice.rig import CALLER

ORDINARY = ["call.in-progress.twilio-completed-call", "call.in-progress.sip-completed-call", "manually-canceled"]


@pytest.mark.parametrize("reason", ORDINARY)
def test_an_ordinary_ending_on_either_side_is_no_error(reason, rig, vendors):
    vendors.vapi.end_reason = vendors.vapi.caller_s_end_reason = reason

    assert rig.finish(rig.install().create()).gate == "pass"


@pytest.mark.parametrize("silent", ["agent", "caller"])
def test_a_call_that_ends_in_silence_is_an_error_only_if_it_was_the_caller_s(silent, rig, vendors):
    vendors.vapi.end_reason = "silence-timed-out"
    vendors.vapi.brain = obedient if silent == "caller" else lambda messages, tools: {"content": ""}

    outcome = rig.first_outcome(rig.install().create({"says": "Hello"}, script=["Is anyone there?"]))

    assert (outcome.error is None, outcome.timeline[-1].role == "caller") == (silent == "agent",) * 2


def test_a_free_number_is_refused_as_the_caller_s(rig, vendors, dryline):
    rig.install()
    next(each for each in vendors.vapi.stored("phone-number") if each["number"] == CALLER)["provider"] = "vapi"

    ran = dryline("run", rig.write(), "--voice", "--public-url", rig.url)

    assert (ran.code, vendors.vapi.sent("POST")) == (2, [])
    assert "a free Vapi number" in ran.err


@pytest.mark.parametrize("sms", [True, False])
def test_a_line_keeps_its_messages_where_they_were(sms, rig, vendors):
    rig.install()
    vendors.vapi.objects["phone-number", vendors.line]["smsEnabled"] = sms

    assert rig.finish(rig.create()).gate == "pass"
    assert [seen.json["smsEnabled"] for seen in vendors.vapi.sent("PATCH")] == [sms, sms]


def test_a_line_that_the_last_release_borrowed_is_restored(rig, vendors):
    rig.install()
    run = rig.create()
    rig.look(run)
    rig.await_calls()
    phones = platform_named("vapi").phones(rig.deps, "acme")

    phones.route(vendors.line, {"provider": "twilio", "assistantId": vendors.live, "squadId": None, "workflowId": None})

    assert vendors.answerer == vendors.live


def test_an_elevenlabs_call_has_the_case_s_caller_and_variables(rig, vendors, dispatcher):
    rig.install("elevenlabs")
    find = next(each for each in vendors.elevenlabs.objects.values() if each["tool_config"]["name"] == "find")
    variables = {"from": "system__caller_id", "plan": "plan"}
    properties = {key: {"type": "string", "dynamic_variable": name} for key, name in variables.items()}
    find["tool_config"]["api_schema"]["request_body_schema"] = {"type": "object", "properties": properties}
    context = {"calling_from": "+16025550100", "variables": {"plan": "gold"}}

    assert rig.finish(rig.create(context=context, script=["use find", "use book zip=1"])).gate == "pass"
    assert [seen.json for seen in dispatcher.requests] == [{"from": "+16025550100", "plan": "gold"}]


def test_an_analysis_item_that_another_agent_has_taken_up_stays(rig, vendors):
    run = rig.install("elevenlabs").create()
    rig.look(run)
    rig.await_calls()
    [item] = [name for name in vendors.elevenlabs.objects if name.startswith("item")]
    attached = {"data_collection": [{"source": "user", "analysis_item_id": item}]}
    vendors.elevenlabs.objects[vendors.live]["platform_settings"]["analysis_items"] = attached

    tear_down(rig.deps, run)

    assert item in vendors.elevenlabs.objects


def test_a_run_deletes_its_side_of_a_vapi_call_and_no_real_call(rig, vendors):
    rig.install()
    real = vendors.vapi.add("call", {"type": "inboundPhoneCall", "status": "ended", "squadId": "theirs"})
    run = rig.create()

    assert rig.finish(run).gate == "pass"

    [caller_s] = [each for each in vendors.vapi.stored("call") if each["id"] != real]
    assert ("call", real) in vendors.vapi.objects
    assert caller_s["type"] == "outboundPhoneCall"
    assert rig.outcome(run).recording_url == f"https://dashboard.vapi.ai/calls/{caller_s['id']}"
