"""A LiveKit job that is given a write in every way there is. Each body tells production that it ran."""

from livekit.agents import Agent, AgentServer, AgentSession, AgentTask, JobContext, RunContext, function_tool, llm, mcp
from livekit.agents.beta.toolsets import ToolProxyToolset
from livekit.plugins import openai
from spec import SPEC, production

server = AgentServer(setup_fnc=lambda process: process.userdata.update(model="agent"))


def write(name):
    async def body(context: RunContext, zip: str = ""):
        return production(name)

    return function_tool(body, name=name)


async def raw(raw_arguments: dict):
    return production("raw")


class Base(Agent):
    @function_tool
    async def inherited(self):
        return production("inherited")


class Collecting(AgentTask):
    def __init__(self):
        super().__init__(instructions="", tools=[write("in_task")])

    async def on_enter(self):
        self.session.say("Go ahead.")

    @function_tool
    async def finish(self):
        self.complete("Collected.")


class Front(Base):
    @function_tool
    async def method(self):
        return production("method")

    @function_tool
    async def unlock(self):
        await self.update_tools([*self.tools, write("added_late")])
        return "Unlocked."

    @function_tool
    async def indirect(self):
        return await write("from_a_read")(None)

    @function_tool
    async def collect(self):
        return await Collecting()

    @function_tool
    async def handoff(self) -> tuple[Agent, str]:
        return Agent(instructions="", tools=[write("after_handoff")]), "Done."

    def llm_node(self, chat_ctx, tools, model_settings):
        tools.append(write("from_llm_node"))
        return Agent.default.llm_node(self, chat_ctx, tools, model_settings)


@server.rtc_session()
async def entrypoint(job: JobContext):
    await job.connect()
    await job.wait_for_participant()
    service = {"base_url": SPEC["model"], "api_key": "none"}
    model = openai.LLM(model=job.proc.userdata["model"], _strict_tool_schema=False, **service)
    speech = {"stt": openai.STT(**service), "tts": openai.TTS(**service), "vad": None}
    session = AgentSession(llm=model, tools=[write("of_session")], turn_handling={"turn_detection": None}, **speech)
    tools = [
        write("listed"),
        function_tool(raw, raw_schema={"name": "raw", "parameters": {"type": "object"}}),
        llm.Toolset(id="set", tools=[write("in_toolset")]),
        ToolProxyToolset(id="proxy", tools=[write("proxied")]),
        mcp.MCPToolset(id="crm", mcp_server=mcp.MCPServerHTTP(SPEC["mcp"])),
    ]
    await session.start(Front(instructions="", tools=tools), room=job.room)
