"""Where a vendor's config comes from, and where its tools' calls go."""

import pytest

from dryline.formats.yaml_text import read_data, to_yaml
from dryline.model.team import Team
from dryline.platforms.base import platform_named
from tests.fakes.server import FakeServer, Reply
from tests.platforms.agents import ZIP, agent, assistant, function, webhook
from tests.support.teams import scripted_case

READ = {"find": {"kind": "read"}}
FINDS = scripted_case({"executed": "find"}, script=["use find zip=1"])
CONTEXT = {"calling_from": "+16025550100", "as_of": "2031-07-04T21:30"}


def in_vapi_s_dialect(seen):
    return {"results": [{"toolCallId": seen.json["message"]["toolCallList"][0]["id"], "result": "ok"}]}


@pytest.fixture
def config(vapi, dispatcher, sandbox):
    dispatcher.behaviour = sandbox.behaviour = in_vapi_s_dialect
    server = {"url": f"{dispatcher.url}/vapi", "secret": "fictional-secret"}
    return {"platform": "vapi", "assistant_id": vapi.add("assistant", assistant(function("find"), server=server))}


def test_a_read_goes_to_the_config_s_own_address_with_its_credential(config, run_on, dispatcher):
    assert run_on(config, FINDS, tools=READ).code == 0
    assert [(seen.path, seen.headers["x-vapi-secret"]) for seen in dispatcher.requests] == [
        ("/vapi", "fictional-secret")
    ]


@pytest.mark.parametrize("where", ["dispatcher", "tool"])
def test_a_sandbox_is_honoured_and_gets_no_production_credential(where, config, run_on, dispatcher, sandbox):
    given = {"sandbox_url": sandbox.url}

    assert (
        run_on(config, FINDS, **{"dispatcher": given} if where == "dispatcher" else {"tools": {"find": given}}).code
        == 0
    )
    assert dispatcher.requests == []
    assert "x-vapi-secret" not in sandbox.requests[0].headers


def test_a_sandbox_that_is_the_config_s_own_address_is_refused(config, run_on, dispatcher):
    ran = run_on(config, FINDS, dispatcher={"sandbox_url": f"{dispatcher.url}/vapi/"})

    assert (ran.code, dispatcher.requests) == (2, [])
    assert "production address" in ran.err


def test_the_team_s_dispatcher_wins_and_gets_no_credential_of_another(config, run_on, dispatcher):
    with FakeServer() as own:
        assert run_on(config, FINDS, tools=READ, dispatcher={"url": own.url}).code == 0

    [seen] = own.requests
    assert (seen.path, seen.json, dispatcher.requests) == ("/find", {"zip": "1"}, [])
    assert "x-vapi-secret" not in seen.headers


def test_an_api_request_reaches_its_address_as_it_would_have(run_on, dispatcher):
    url = dispatcher.url + "/zips/{{zip}}?from={{customer.number}}"
    tool = {"type": "apiRequest", "name": "find", "method": "GET", "url": url, "body": ZIP}

    assert (
        run_on({"platform": "vapi", "definition": assistant(tool)}, FINDS | {"context": CONTEXT}, tools=READ).code == 0
    )
    assert [(seen.method, seen.path, seen.query) for seen in dispatcher.requests] == [
        ("GET", "/zips/1", "from=%2B16025550100")
    ]


def test_an_elevenlabs_tool_keeps_its_path_query_and_caller(run_on, dispatcher):
    query = {"properties": {"from": {"type": "string", "dynamic_variable": "system__caller_id"}}}
    api = {"method": "GET", "path_params_schema": ZIP["properties"], "query_params_schema": query}
    definition = agent(tools=[webhook("find", dispatcher.url + "/zips/{zip}", None, **api)])

    assert (
        run_on({"platform": "elevenlabs", "definition": definition}, FINDS | {"context": CONTEXT}, tools=READ).code == 0
    )
    assert [(seen.method, seen.path, seen.query) for seen in dispatcher.requests] == [
        ("GET", "/zips/1", "from=%2B16025550100")
    ]


@pytest.mark.parametrize(
    ("written", "pinned"),
    [
        ("{{ now }} {{customer.number}}", "Jul 5, 2031, 4:30 AM UTC +16025550100"),
        ('{{"now" | date: "%A %-d, %H:%M", "America/Phoenix"}}', "Friday 4, 21:30"),
        ('{% assign h = "now" | date: "%k" %}', '{% assign h = "2031-07-05T04:30:00Z" | date: "%k" %}'),
        ("{% if customer.number %}{{date}}", '{% if "+16025550100" %}Jul 5, 2031'),
        ("{{year}} on {{transport.conversationType}}", "2031 on voice"),
    ],
)
def test_vapi_s_clock_and_caller_are_pinned(written, pinned, run_on, vapi):
    run_on({"platform": "vapi", "definition": assistant(prompt=written)}, scripted_case({"says": "x"}, context=CONTEXT))

    assert vapi.requests[0].json["assistant"]["model"]["messages"][0]["content"].startswith(pinned)


def test_elevenlabs_is_not_left_to_add_the_real_time(run_on, elevenlabs):
    definition = agent(text="{{system__time}} {{system__caller_id}}", timezone="America/Phoenix")
    case = scripted_case({"says": "Friday, 21:30 04 July 2031 +16025550100"}, context=CONTEXT)

    assert run_on({"platform": "elevenlabs", "definition": definition}, case).code == 0
    assert "timezone" not in elevenlabs.sent("POST")[0].json["conversation_config"]["agent"]["prompt"]


def test_each_trial_tests_the_prompt_that_production_compiles_for_its_caller(run_on, dispatcher, vapi, monkeypatch):
    def compile_prompt(seen):
        message = seen.json["message"]
        vapi.check("CreateCustomerDTO", message["customer"])
        assert (message["type"], message["phoneNumber"]) == ("assistant-request", {"number": "+16025550111"})
        assert seen.headers["x-vapi-secret"] == "fictional"
        assert seen.headers["x-dryline-trial"]
        overrides = {"variableValues": {"who": message["customer"]["number"]}}
        return {"assistant": assistant(function("find"), prompt="For {{who}}."), "assistantOverrides": overrides}

    dispatcher.behaviour = compile_prompt
    monkeypatch.setenv("HOOK", "fictional")
    config = {"platform": "vapi", "assistant_request_url": dispatcher.url, "phone_number": "+16025550111"}
    config["headers"] = {"X-Vapi-Secret": "${HOOK}"}

    assert run_on(config, scripted_case({"says": "For +16025550100."}, context=CONTEXT)).code == 0
    dispatcher.behaviour = lambda seen: {"error": "We are closed."}
    assert "We are closed." in run_on(config, FINDS).err


def test_a_single_turn_case_runs_on_vapi(run_on):
    history = [{"role": "assistant", "content": "Hello."}, {"role": "user", "content": "use find zip=1"}]
    case = {"history": history, "checks": [{"attempted": "find"}]}

    assert run_on({"platform": "vapi", "definition": assistant(function("find"))}, case).code == 0
    assert run_on({"platform": "elevenlabs", "definition": agent()}, case).code == 2


def test_a_call_to_a_tool_that_the_agent_lacks_is_its_own_fault(run_on):
    case = scripted_case({"says": "Result"}, script=["use invented"])

    assert run_on({"platform": "vapi", "definition": assistant()}, case).code == 1


@pytest.mark.parametrize(
    ("result", "lines", "code", "kept"),
    [
        ({"result": "failure", "rationale": {"summary": "Curt."}}, ["Hello"], 0, "fail"),
        ({"result": "failure", "rationale": {"summary": "Timed out after 60s"}}, ["Hello"], 3, "fail"),
        ({"result": "success"}, ["How can I help you today?"], 3, "pass"),
        ({"result": "success"}, ["Hello"] * 3, 1, "pass"),
    ],
)
def test_a_goal_is_simulated_and_the_vendor_s_verdict_does_not_decide(
    result, lines, code, kept, run_on, elevenlabs, deps
):
    elevenlabs.condition_result, elevenlabs.caller_lines = result, lines
    case = {"caller": {"goal": "Chat"}, "max_turns": 3, "checks": [{"says": "Answer the phone"}]}

    ran = run_on({"platform": "elevenlabs", "definition": agent(), "simulation": True}, case)

    assert ran.code == code
    assert deps.trials.outcome(ran.trial["id"]).vendor_verdict.verdict == kept
    assert elevenlabs.objects == {}


def test_by_default_a_goal_leaves_no_simulation_result_at_elevenlabs(run_on, elevenlabs, openai):
    openai.models["caller"] = lambda body: "Hello, and goodbye. [HANG UP]"
    case = {"caller": {"goal": "Chat"}, "checks": [{"says": "Answer the phone"}]}
    models = {"caller": {"name": "caller", "base_url": openai.base_url}}

    ran = run_on({"platform": "elevenlabs", "definition": agent()}, case, models=models)

    assert ran.code == 0, ran.out + ran.err
    assert [seen.path for seen in elevenlabs.requests if "test" in seen.path] == []
    assert (elevenlabs.objects, list(elevenlabs.held())) == ({}, [])


def test_pin_fetches_a_call_that_then_replays(vapi, run_on, dryline, tunnel):
    find = {"id": "c1", "type": "function", "function": {"name": "find", "arguments": '{"zip": "1"}'}}
    when = {"time": 1, "endTime": 1, "secondsFromStart": 1}
    messages = [
        {"role": "user", "message": "use find zip=1"} | when,
        {"role": "tool_calls", "message": "", "toolCalls": [find]} | when,
        {"role": "tool_call_result", "toolCallId": "c1", "name": "find", "result": "Found."} | when,
        {"role": "bot", "message": "I found it."} | when,
    ]
    call_id = vapi.add("call", {"status": "ended", "artifact": {"messages": messages}})
    folder = run_on({"platform": "vapi", "definition": assistant(function("find"))}, FINDS, tools=READ).folder

    assert dryline("pin", folder, "--call", call_id, "--script", "--keep-personal-data").code == 0
    [pinned] = folder.glob(f"cases/*{call_id}*")
    pinned.write_text(to_yaml(read_data(pinned) | {"checks": [{"replayed": "find"}], "rubric": []}))
    assert dryline("run", folder, "--case", pinned.stem, *tunnel.options).code == 0


def test_a_real_call_is_fetched_by_its_id(vapi, elevenlabs, deps):
    call_id, team = vapi.add("call", {"status": "ended"}), Team(id="acme")
    elevenlabs.fault = lambda seen, carry_out: Reply({"asked": seen.path})

    assert platform_named("vapi").fetch_call(deps, team, call_id)["status"] == "ended"
    assert platform_named("elevenlabs").fetch_call(deps, team, "a/b") == {"asked": "/v1/convai/conversations/a%2Fb"}
