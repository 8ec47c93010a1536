"""What every adapter does alike."""

import json
from contextlib import ExitStack

import pytest

from dryline.formats.folder import read_folder
from dryline.formats.yaml_text import read_data, to_yaml
from dryline_cli.sample.models import next_message
from dryline_cli.sample.server import sample_company
from tests.fakes.openai import call
from tests.own_agents.writing import OWN_PLATFORMS, own_desk
from tests.platforms import agents
from tests.platforms.agents import ON_CALL
from tests.support.required import amount
from tests.support.teams import scripted_case

PLATFORMS = ["prompt", "vapi", "elevenlabs", *OWN_PLATFORMS]
HANDOFF = dict.fromkeys(PLATFORMS, "handoff") | {"elevenlabs": "transfer_to_agent"}
TRANSFER = dict.fromkeys(PLATFORMS, "transferCall") | {"elevenlabs": "transfer_to_number"}
# A vendor's config says what these are. A team's own agent needs them listed.
OWN_TOOLS = {
    "transferCall": {"kind": "transfer", "destinations": [{"number": ON_CALL, "name": "destination_1"}]},
    "endCall": {"kind": "end"},
}
HANDS_OFF_BY_A_TOOL = {"livekit": {"handoff": {"kind": "read"}}, "pipecat": {"handoff": {"kind": "read"}}}


@pytest.fixture
def config_on(vapi, elevenlabs, openai, tmp_path):
    """A front desk with these tools, that can hand off to Billing, transfer and hang up. `prompt` is a stand-in."""

    def make(platform, url, tools, prompt="Front desk.", production=None):
        openai.models["agent"] = lambda body: vapi.brain(
            body["messages"], [tool["function"]["name"] for tool in body.get("tools", ())]
        )
        if platform in OWN_PLATFORMS:
            spec = {"tools": tools | dict.fromkeys(OWN_TOOLS), "production": production, "model": openai.base_url}
            return own_desk(platform, tmp_path, until_done, **spec) | {"prompt": prompt}
        if platform == "elevenlabs":
            ids = [
                elevenlabs.add("tool", {"tool_config": agents.webhook(name, f"{url}/{name}", schema)})
                for name, schema in tools.items()
            ]
            front = elevenlabs.add("agent", {})
            back = agents.built_in("transfer_to_agent", {"agent_id": front, "condition": "Anything else"})
            billing = elevenlabs.add("agent", agents.agent("Billing", "Billing desk.", built_in_tools=back))
            built_ins = agents.built_in("transfer_to_agent", {"agent_id": billing, "condition": "Bills"})
            built_ins |= agents.built_in("transfer_to_number", agents.to_number(ON_CALL)) | agents.built_in("end_call")
            elevenlabs.objects[front] = agents.agent("Front", prompt, tool_ids=ids, built_in_tools=built_ins)
            return {"platform": platform, "agent_id": front}
        ids = [vapi.add("tool", agents.function(name, url, schema)) for name, schema in tools.items()]
        billing = vapi.add("assistant", agents.assistant(name="Billing", prompt="Billing desk."))
        transfer = {"type": "transferCall", "destinations": [{"type": "number", "number": ON_CALL}]}
        native = [transfer, {"type": "endCall"}, agents.handoff(assistantId=billing)]
        front = agents.assistant(*native, prompt=prompt, model={"toolIds": ids}, firstMessage="Hello.")
        squad = vapi.add(
            "squad", {"members": [{"assistantId": vapi.add("assistant", front)}, {"assistantId": billing}]}
        )
        model = {"model": {"name": "agent", "base_url": openai.base_url}} if platform == "prompt" else {}
        return {"platform": platform, "squad_id": squad} | model

    with ExitStack() as until_done:
        yield make


@pytest.fixture(params=PLATFORMS)
def platform(request):
    return request.param


@pytest.fixture
def run_case(platform, config_on, run_on, dispatcher):
    team = {"dispatcher": {"url": f"{dispatcher.url}/tools"}, "tools": {"find": {"kind": "read"}}}
    if platform in OWN_PLATFORMS:
        team["tools"] |= {"book": {}} | OWN_TOOLS | HANDS_OFF_BY_A_TOOL.get(platform, {})

    def run(case, prompt="Front desk.", **changes):
        tools, production = {"find": agents.ZIP, "book": agents.ZIP}, team["dispatcher"]["url"]
        config = config_on(platform, "https://old.example.com/tools", tools, prompt, production)
        return run_on(config, case, **team | changes)

    return run


def outcome_of(deps, ran):
    return deps.trials.outcome(ran.trial["id"])


def test_a_read_goes_live_and_a_write_is_blocked(run_case, dispatcher, deps, platform):
    ran = run_case(
        scripted_case({"executed": "find"}, {"attempted": "book"}, script=["use find zip=1", "use book zip=2"])
    )

    outcome = outcome_of(deps, ran)
    assert ran.code == 0
    assert [(seen.path, seen.json) for seen in dispatcher.requests] == [("/tools/find", {"zip": "1"})]
    assert [(entry.tool, entry.source) for entry in outcome.ledger] == [("find", "live"), ("book", "blocked")]
    assert [(event.type, event.turn) for event in outcome.timeline] == [
        ("speech", 0),
        *((kind, turn) for turn in (1, 2) for kind in ("speech", "attempt", "speech")),
    ]
    assert (outcome.platform, outcome.stand_in, outcome.ended_by) == (platform, platform == "prompt", "caller")


def test_a_forbidden_call_fails(run_case):
    assert run_case(scripted_case({"never": "book"}, script=["use book zip=2"])).code == 1


def test_a_handoff_is_in_the_timeline_and_lasts(run_case, platform):
    script = [f"use {HANDOFF[platform]}", "Who is this?"]

    assert run_case(scripted_case({"handed_off": "Billing"}, {"says": "Billing desk."}, script=script)).code == 0


def test_a_case_starts_at_a_member_or_is_refused(run_case, platform):
    if platform in OWN_PLATFORMS:
        assert "cannot 'start_at'" in run_case(scripted_case({"says": "x"}, context={"start_at": "billing"})).err
        return
    assert run_case(scripted_case({"says": "Billing desk."}, context={"start_at": "billing"})).code == 0
    assert "Did you mean 'Billing'?" in run_case(scripted_case({"says": "x"}, context={"start_at": "Biling"})).err


def test_a_transfer_ends_the_call_and_names_the_real_number(run_case, platform):
    script = [f"use {TRANSFER[platform]} destination=destination_1", "use book zip=1"]

    assert run_case(scripted_case({"transferred": ON_CALL}, {"never": "book"}, script=script)).code == 0


def test_the_agent_can_hang_up(run_case):
    assert run_case(scripted_case({"ended_by": "agent"}, {"never": "book"}, script=["use end", "use book"])).code == 0


def test_the_context_is_in_the_prompt_but_not_in_its_hash(run_case, deps):
    context = {"calling_from": "602 555 0100", "as_of": "2031-07-04T09:30", "variables": {"plan": "gold"}}
    first = run_case(scripted_case({"says": "Plan gold."}, context=context), "Plan {{plan}}.")
    second = run_case(scripted_case({"says": "tin"}, context={"variables": {"plan": "tin"}}), "Plan {{plan}}.")

    assert (first.code, second.code) == (0, 0)
    for expected in ("Plan gold.", "+16025550100", "July 4, 2031, 9:30 AM"):
        assert expected in outcome_of(deps, first).prompt
        assert expected in outcome_of(deps, first).timeline[-1].text
    assert outcome_of(deps, first).prompt_hash == outcome_of(deps, second).prompt_hash


def _receptionist(messages, tools):
    """The sample's, taught each vendor's names, and to hand bills to a colleague."""
    if messages[-1]["role"] == "user" and "bill" in messages[-1]["content"]:
        return call(next(tool for tool in tools if tool.startswith(tuple(HANDOFF.values()))))
    message = next_message(messages)
    for each in message.get("tool_calls", ()):
        if each["function"]["name"] == "transferCall":
            each["function"]["name"] = next(tool for tool in tools if tool in TRANSFER.values())
    return message


def test_the_demo_s_cases_give_the_same_verdicts(
    platform, config_on, dryline, tunnel, vapi, elevenlabs, deps, tmp_path
):
    vapi.brain = elevenlabs.brain = _receptionist
    with sample_company(deps, tmp_path / "demo") as sample:
        (sample.team / "cases/bill.yaml").write_text(
            to_yaml(scripted_case({"handed_off": "Billing"}, script=["My bill"]))
        )
        team, known = read_data(sample.team / "team.yaml"), read_folder(sample.team).team.tools
        tools = {name: tool.parameters for name, tool in known.items() if tool.offered and tool.kind != "transfer"}
        config = config_on(platform, "https://old.example.com/tools", tools, production=team["dispatcher"]["url"])
        team["configs"]["good"] = config | ({} if platform in OWN_PLATFORMS else {"member": "Front"})
        team["tools"] |= HANDS_OFF_BY_A_TOOL.get(platform, {})
        team["configs"]["good"]["prompt"] = "Be brief."
        team["configs"]["broken"] = {"from": "good", "prompt": "Pass it just as you said it. Always tell the caller."}
        team["tools"][TRANSFER[platform]] = team["tools"].pop("transferCall")
        (sample.team / "team.yaml").write_text(to_yaml(team))
        before, stored, failed = sample.production.dump(), dict(elevenlabs.objects), {}

        breaks = ("book-new-customer", "book-repair", "crm-timeout")
        # A case that the broken config passes is run on the good one only in CI.
        for config, only in (("good", amount(breaks, in_ci=())), ("broken", ())):
            options = ["--repeat", 1, "--json", tmp_path / "out", *(f"--case={each}" for each in only)]
            dryline("run", sample.team, "--config", config, *options, *tunnel.options)
            cases = json.loads((tmp_path / "out").read_text())["cases"]
            failed[config] = {case["id"]: case["status"] for case in cases if case["status"] != "pass"}

        assert failed == {"good": {}, "broken": dict.fromkeys(breaks, "fail")}
        assert len(cases) >= 12
        assert sample.production.dump() == before
        assert elevenlabs.objects == stored
