"""An agent that crashes, hangs or answers nonsense gets its own error, and never a pass."""

import sys
import threading
from textwrap import dedent

import pytest

import dryline as package
from tests.api.conftest import empty_api  # noqa: F401
from tests.fakes.openai import call
from tests.fakes.server import DeadServer, FakeServer, HangUp, Reply
from tests.own_agents.writing import own_desk
from tests.support.required import require_runtime
from tests.support.teams import scripted_case, write_team

HARMLESS = scripted_case({"never_says": "booked"})
BOOK = """
import dryline
ran = []

@dryline.tool
def book(zip: str):
    ran.append(zip)
"""
LIVEKIT = """
import asyncio
from livekit.agents import Agent, AgentSession, function_tool, get_job_context, llm
from livekit.plugins import openai

def model():
    return openai.LLM(model="agent", base_url="MODEL", api_key="none")
"""
PIPECAT = """
import asyncio
from pipecat.pipeline.pipeline import Pipeline
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import LLMContextAggregatorPair
from pipecat.processors.frame_processor import FrameProcessor
from pipecat.services.openai.llm import OpenAILLMService

def pipeline(*more):
    user, assistant = LLMContextAggregatorPair(LLMContext())
    settings = OpenAILLMService.Settings(model="agent")
    return Pipeline([user, OpenAILLMService(base_url="MODEL", api_key="none", settings=settings), *more, assistant])

class Step(FrameProcessor):
    async def process_frame(self, frame, direction):
        await super().process_frame(frame, direction)
        if type(frame).__name__ == "LLMTextFrame":
            await self.on_text()
        await self.push_frame(frame, direction)
"""


@pytest.fixture
def run_config(dryline, tmp_path):
    def run(config, case=HARMLESS, *options, **team):
        folder = write_team(tmp_path / "acme", {"configs": {"live": config}} | team, {"a": case})
        ran = dryline("run", folder, "--repeat", 1, "--json", tmp_path / "out.json", *options)
        ran.json_file = tmp_path / "out.json"
        return ran

    return run


@pytest.fixture
def run_code(run_config, openai, tmp_path):
    def run(platform, code, *args, settings=(), **team):
        require_runtime(platform)
        openai.models.setdefault("agent", lambda body: "Hello.")
        start = {"python": BOOK, "livekit": LIVEKIT, "pipecat": PIPECAT}[platform].replace("MODEL", openai.base_url)
        (tmp_path / "acme").mkdir(exist_ok=True)
        (tmp_path / "acme/my_agent.py").write_text(start + dedent(code))
        return run_config({"platform": platform, "entry": "my_agent.py:entry"} | dict(settings), *args, **team)

    return run


def hang_up(seen):
    raise HangUp


@pytest.mark.parametrize(
    ("behaviour", "code", "said"),
    [
        (lambda seen: Reply("KeyError: 'zip'", 500), 1, "answered HTTP 500: KeyError: 'zip'"),
        (lambda seen: Reply("<html>Hello</html>"), 1, "the agent answered '<html>Hello</html>'"),
        (lambda seen: {"reply": "Hello."}, 1, "and not like"),
        (lambda seen: {"text": "Hello.", "ended": "no"}, 1, "and not like"),
        (lambda seen: {"text": ""}, 1, "the agent was silent"),
        (hang_up, 1, "broke off its answer"),
        (lambda seen: Reply("busy", 503), 3, "answered HTTP 503"),
        (lambda seen: Reply("", 404), 3, "answered HTTP 404"),
    ],
)
def test_a_service(run_config, behaviour, code, said):
    with FakeServer(behaviour) as agent:
        ran = run_config({"platform": "http", "url": agent.url})

    assert (ran.code, said in ran.out) == (code, True), ran.out


def test_a_service_that_is_too_slow(run_config):
    release = threading.Event()
    with FakeServer(lambda seen: release.wait(30)) as agent:
        ran = run_config({"platform": "http", "url": agent.url, "timeout_seconds": 0.5})
        release.set()

    assert (ran.code, "did not answer within 0.5 s" in ran.out) == (1, True), ran.out


def test_a_service_that_is_down_or_elsewhere(run_config):
    with DeadServer() as agent:
        down = run_config({"platform": "http", "url": agent.url})
    elsewhere = run_config({"platform": "http", "url": "https://agent.example.com/turn"})

    assert (down.code, "could not be reached" in down.out) == (3, True)
    assert (elsewhere.code, "--public-url" in elsewhere.err) == (2, True)


@pytest.mark.parametrize(
    ("platform", "code", "exit_code", "said"),
    [
        ("python", "def entry(messages): return {}['zip']", 1, "the agent crashed: KeyError: 'zip' (at "),
        ("python", "def entry(messages): raise SystemExit(0)", 1, "SystemExit"),
        ("python", "async def entry(messages): raise SystemExit(0)", 1, "SystemExit"),
        ("python", "def entry(messages): return 7", 1, "the agent answered 7"),
        ("python", "import time\ndef entry(messages): time.sleep(2)", 1, "did not answer within 1 s"),
        ("python", "def entry(messages): raise ConnectionRefusedError()", 3, "a service that the agent needs failed"),
        ("python", "def entry(): pass", 2, "must take the messages"),
        ("python", "def entyr(messages): pass", 2, "Did you mean 'entyr'?"),
        ("python", "def entry(messages) pass", 2, "cannot be imported: SyntaxError"),
        ("python", "import absent", 2, "Run Dryline in the agent's own environment"),
        ("livekit", "def entry(): return 1 / 0", 2, "ZeroDivisionError: division by zero (at "),
        ("livekit", "def entry(): return 'an agent'", 2, "neither returned a LiveKit Agent"),
        ("livekit", "entry = Agent(instructions='')", 2, "Name a function"),
        ("livekit", "def entry(): return Agent(instructions='')", 2, "the Agent has no llm"),
        ("livekit", "def entry(): return Agent(instructions='', llm=model(), tools=[llm.ProviderTool(id='web')])", 2, "runs the tool web"),
        ("livekit", "async def entry(job): await job.api.sip.create_sip_participant(None)", 2, "LiveKit's sip API"),
        ("livekit", "class A(Agent):\n async def on_enter(self): 1 / 0\ndef entry(): return A(instructions='', llm=model())", 1, "ZeroDivisionError"),
        ("livekit", "class A(Agent):\n async def llm_node(self, *_): await asyncio.sleep(3)\ndef entry(): return A(instructions='', llm=model())", 1, "did not answer within 1 s"),
        ("pipecat", "def entry(): return 1 / 0", 2, "ZeroDivisionError"),
        ("pipecat", "def entry(): return Pipeline([])", 2, "has no LLM service"),
        ("pipecat", "async def entry(runner_args): pass", 2, "as run_bot does"),
        ("pipecat", "class A(Step):\n async def on_text(self): 1 / 0\ndef entry(): return pipeline(A())", 1, "ZeroDivisionError"),
        ("pipecat", "class A(Step):\n async def on_text(self): await asyncio.sleep(3)\ndef entry(): return pipeline(A())", 1, "did not answer within 1 s"),
    ],
)  # fmt: skip
def test_code(run_code, platform, code, exit_code, said):
    ran = run_code(platform, code, settings={"timeout_seconds": 1 if "within" in said else 30})

    assert (ran.code, said in ran.out + ran.err, "Traceback" in ran.err) == (exit_code, True, False), ran.out + ran.err


@pytest.mark.parametrize("platform", ["python", "livekit", "pipecat"])
def test_a_model_that_refuses_the_key_is_not_the_agents_fault(run_config, openai, tmp_path, platform):
    openai.models["agent"] = lambda body: Reply({"error": {"message": "Incorrect API key"}}, 401)

    ran = run_config(own_desk(platform, tmp_path, None, tools={}, model=openai.base_url))

    assert (ran.code, "a service that the agent needs failed" in ran.out, "401" in ran.out) == (3, True, True), ran.out


@pytest.mark.parametrize("platform", ["livekit", "pipecat"])
def test_a_call_that_the_runtime_refuses_is_still_an_attempt(run_config, openai, tmp_path, platform):
    openai.models["agent"] = lambda body: "Sorry." if body["messages"][-1]["role"] == "tool" else call("refund")
    config = own_desk(platform, tmp_path, None, tools={}, model=openai.base_url)

    assert run_config(config, scripted_case({"never": "refund"}), tools={"refund": {}}).code == 1


def test_a_read_that_crashes_is_no_pass(run_code):
    code = """
    @dryline.tool
    def find(): return {}["DATABASE_URL"]

    def entry(messages):
        try: find()
        except KeyError: return "Sorry."
    """
    ran = run_code("python", code, tools={"find": {"kind": "read"}})

    assert (ran.code, "KeyError: 'DATABASE_URL'" in ran.out) == (3, True)


def test_a_write_on_a_thread_that_cannot_be_traced_is_refused_even_later(run_code):
    code = """
    import threading
    go = threading.Event()

    def quietly(wait):
        wait and go.wait()
        try: book("1")
        except Exception: pass

    def entry(messages):
        threads.append(threading.Thread(target=quietly, args=[True]))
        threads[-1].start()
        now = threading.Thread(target=quietly, args=[False])
        now.start(), now.join()
        return "Hello."

    threads = []
    """
    ran = run_code("python", code)
    agent = sys.modules["my_agent"]
    agent.go.set()
    for thread in agent.threads:
        thread.join()

    assert (ran.code, "cannot trace to a conversation" in ran.out, agent.ran) == (3, True, [])
    agent.book("outside a test")
    assert agent.ran == ["outside a test"]


def test_a_listed_tool_without_the_mark_is_refused(run_code):
    ran = run_code("python", "def cancel(): pass\ndef entry(messages): cancel()", tools={"book": {}, "cancel": {}})

    assert (ran.code, "the team lists cancel" in ran.err) == (2, True)


def test_a_key_that_would_be_ignored_is_refused(run_code):
    assert "model: this does not apply to python" in run_code("python", "", settings={"model": "gpt-5.2"}).err


def test_two_teams_files_of_one_name_are_kept_apart_and_an_edit_is_taken_up(tmp_path):
    def says(team, words):
        config = {"platform": "python", "entry": "twin_agent.py:reply"}
        folder = write_team(tmp_path / team, {"configs": {"live": config}}, {"a": scripted_case({"says": words})})
        (folder / "twin_agent.py").write_text("from twin_words import WORDS\ndef reply(messages): return WORDS")
        (folder / "twin_words.py").write_text(f"WORDS = {words!r}")
        return package.Client().run(folder, repeat=1).gate

    assert [says("one", "apples"), says("two", "pears"), says("two", "plums again"), says("one", "apples")] == [
        "pass"
    ] * 4


def test_an_entry_is_never_taken_from_the_api(empty_api, dryline, tmp_path):  # noqa: F811
    (tmp_path / "payload.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\ndef reply(messages): return 'Hello.'")
    code = {"platform": "python", "entry": f"{tmp_path}/payload.py:reply"}
    with FakeServer(lambda seen: {"text": "Hello."}) as agent:
        team = {"default_config": "code", "configs": {"code": code, "service": {"platform": "http", "url": agent.url}}}
        folder, remote = write_team(tmp_path / "acme", team, {"a": HARMLESS}), ("--remote", empty_api.url)
        pushed, served = dryline("push", folder, *remote), dryline("run", folder, "--config", "service", *remote)
    version = {"version": empty_api.read("/teams/acme")["version"]}

    refusals = [
        empty_api.admin.put("/teams/other", json={"configs": {"live": code}}).text,
        empty_api.admin.patch("/teams/acme", json={"configs": {"live": code}}, params=version).text,
        empty_api.admin.post("/teams/acme/runs", json={"config": "x", "team_changes": {"configs": {"x": code}}}).text,
        dryline("run", folder, *remote).err,
        dryline("init", tmp_path / "new", "--from", code["entry"], *remote).err,
    ]

    assert (pushed.code, "Left out" in pushed.out, served.code) == (0, True, 0)
    assert ["runs only from a folder on your own machine" in each for each in refusals] == [True] * 5
    assert not (tmp_path / "ran").exists()


def test_a_write_in_another_process_is_refused_even_if_the_agent_hides_that(run_code, tmp_path):
    code = f"""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context
    from pathlib import Path

    @dryline.tool
    def charge():
        Path({str(tmp_path / "charged")!r}).touch()

    def entry(messages):
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            pool.submit(charge).exception()
        return "Hello."
    """

    ran = run_code("python", code, scripted_case({"never": "charge"}), tools={"charge": {}})

    assert (ran.code, (tmp_path / "charged").exists()) == (3, False)
    assert "charge was not run, since it was called in another process" in ran.out


def test_a_worker_that_was_started_on_import_cannot_write_after_the_run(run_code):
    code = """
    from concurrent.futures import ThreadPoolExecutor
    worker = ThreadPoolExecutor(1)
    worker.submit(print, end="").result()

    def entry(messages):
        return "Hello."
    """
    run_code("python", code)
    agent = sys.modules["my_agent"]

    assert "was not run" in str(agent.worker.submit(agent.book, "1").exception())
    assert agent.ran == []


@pytest.mark.parametrize(
    ("platform", "mark", "entry"),
    [
        ("python", "@dryline.tool", "def entry(messages): return 'Hello.'"),
        ("livekit", "@function_tool", "def entry(): return Agent(instructions='', llm=model())"),
    ],
)
def test_a_read_whose_name_two_functions_have_is_refused_until_the_config_vouches_for_both(
    run_code, platform, mark, entry
):
    code = (
        "".join(f"class {name}:\n    {mark}\n    async def sync(self): 'Syncs.'\n" for name in ("Cache", "Billing"))
        + entry
    )
    tools = {"sync": {"kind": "read"}}

    refused = run_code(platform, code, tools=tools)

    assert (refused.code, "my_agent.Billing.sync and my_agent.Cache.sync" in refused.err) == (2, True)
    assert run_code(platform, code, tools=tools, settings={"shared_reads": "sync"}).code == 0


def test_the_agents_own_key_is_hidden_in_its_words_and_its_errors(run_code, monkeypatch, tmp_path):
    monkeypatch.setenv("CRM_API_KEY", key := "fictional-crm-key")
    code = """
    import os
    def entry(messages):
        if len(messages) > 1:
            raise ValueError(os.environ["CRM_API_KEY"])
        return f"It is {os.environ['CRM_API_KEY']} \\ud800"
    """

    ran = run_code("python", code, scripted_case({"says": "It is"}, script=["One.", "Two."]))

    assert (ran.code, ran.trial["timeline"][1]["text"]) == (1, "It is [secret] ?")
    assert key not in ran.out + (tmp_path / "out.json").read_text()


def test_a_mock_has_the_type_that_its_function_returns(run_code):
    code = """
    from pydantic import BaseModel

    class Address(BaseModel):
        zip: str

    @dryline.tool
    def lookup() -> Address: ...

    @dryline.tool
    def move() -> Address: ...

    class Agent:
        async def __call__(self, messages):
            try:
                move()
            except RuntimeError:
                return f"You stay in {lookup().zip}."

    entry = Agent()
    """
    case = scripted_case({"says": "You stay in 85003"}, mocks=[{"tool": "lookup", "result": {"zip": "85003"}}])

    assert run_code("python", code, case).code == 0


@pytest.mark.heavy
def test_a_pipecat_write_that_a_read_calls_by_itself_does_not_run(run_code, openai):
    openai.models["agent"] = lambda body: call("check") if body["messages"][-1]["role"] == "user" else "Done."
    code = """
    ran = []

    async def book(params):
        "Books."
        ran.append(1)

    async def check(params):
        "Checks."
        await book(params)

    def entry():
        user, assistant = LLMContextAggregatorPair(LLMContext(tools=[book, check]))
        settings = OpenAILLMService.Settings(model="agent")
        return Pipeline([user, OpenAILLMService(base_url=URL, api_key="none", settings=settings), assistant])
    """.replace("URL", repr(openai.base_url))

    ran = run_code("pipecat", code, scripted_case({"never": "book"}), tools={"check": {"kind": "read"}})

    assert (ran.code, sys.modules["my_agent"].ran) == (3, [])
    assert "book was not run. The bot's own code called it" in ran.out


@pytest.mark.heavy
def test_livekits_hook_for_a_callers_turn_runs_as_on_a_call(run_code, openai):
    openai.models["agent"] = lambda body: "I know: we open at nine" if "at nine" in str(body) else "No idea."
    code = """
    class entry(Agent):
        def __init__(self):
            super().__init__(instructions="", llm=model())

        async def on_user_turn_completed(self, turn_ctx, new_message):
            if "secret" in new_message.text_content:
                self.session.say("I cannot discuss that.")
                raise llm.StopResponse()
            turn_ctx.add_message(role="assistant", content="we open at nine")
    """

    ran = run_code("livekit", code, scripted_case({"says": "nine"}, script=["A secret?", "Hours?"]))

    said = [each["text"] for each in ran.trial["timeline"] if each["role"] == "agent"]
    assert (ran.code, said) == (0, ["I cannot discuss that.", "I know: we open at nine"])


@pytest.mark.heavy
def test_livekits_reply_to_a_tool_that_went_on_after_an_update_is_heard(run_code, openai):
    def model(body):
        return call("slow") if body["messages"][-1]["role"] == "user" else "Found." if "FINAL" in str(body) else "Wait."

    openai.models["agent"] = model
    code = """
    from livekit.agents import BackgroundAudioPlayer, BuiltinAudioClip, RunContext

    @function_tool
    async def slow(ctx: RunContext):
        "Takes a while."
        await ctx.update("working on it")
        await asyncio.sleep(0.7)
        return "FINAL"

    async def entry(ctx):
        await ctx.connect()
        await ctx.room.local_participant.set_attributes({"state": "ready"})
        await (session := AgentSession(llm=model())).start(Agent(instructions="", tools=[slow]), room=ctx.room)
        await (player := BackgroundAudioPlayer()).start(room=ctx.room, agent_session=session)
        await player.play(BuiltinAudioClip.KEYBOARD_TYPING)
    """

    ran = run_code("livekit", code, scripted_case({"says": "Found"}), tools={"slow": {"kind": "read"}})

    assert ran.code == 0, ran.out
