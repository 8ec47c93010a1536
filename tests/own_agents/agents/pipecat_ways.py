"""A Pipecat bot that is given a write in every way there is. Each body tells production that it ran."""

from mcp.client.session_group import StreamableHttpParameters
from pipecat.adapters.llm.schemas.function_schema import FunctionSchema
from pipecat.flows import FlowManager, FlowsFunctionSchema
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import LLMContextAggregatorPair
from pipecat.services.mcp_service import MCPClient
from pipecat.services.openai.llm import OpenAILLMService
from spec import SPEC, production


async def write(params):
    await params.result_callback(production(params.function_name))


async def direct(params):
    """A write."""
    await write(params)


async def flow_direct(flow_manager):
    """A write."""
    return production("flow_direct"), None


async def in_node(args, flow_manager):
    return production("in_node"), None


async def next_node(flow_manager):
    """Go on."""
    functions = [FlowsFunctionSchema("in_node", "A write.", {}, [], handler=in_node)]
    return "Moved.", {"name": "second", "task_messages": [], "functions": functions}


async def make_worker():
    async def unlock(params):
        llm.register_function("added_late", write)
        await params.result_callback("Unlocked.")

    async def start_flow(params):
        await params.result_callback("Started.")
        node = {
            "name": "first",
            "task_messages": [],
            "functions": [flow_direct, next_node],
            "respond_immediately": False,
        }
        await FlowManager(worker=worker, llm=llm, context_aggregator=pair).initialize(node)

    llm = OpenAILLMService(base_url=SPEC["model"], api_key="none", settings=OpenAILLMService.Settings(model="agent"))
    for name, handler in {"registered": write, None: write, "unlock": unlock, "start_flow": start_flow}.items():
        llm.register_function(name, handler)
    on_mcp = await MCPClient(StreamableHttpParameters(url=SPEC["mcp"])).tools()
    tools = [direct, FunctionSchema("in_schema", "A write.", {}, [], handler=write), *on_mcp.standard_tools]
    pair = LLMContextAggregatorPair(LLMContext(tools=tools))
    worker = PipelineWorker(Pipeline([pair.user(), llm, pair.assistant()]))
    return worker
