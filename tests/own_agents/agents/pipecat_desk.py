"""A front desk with the spec's tools on Pipecat, written as its own template is, with speech services."""

import asyncio

from pipecat.adapters.llm.schemas.function_schema import FunctionSchema
from pipecat.frames.frames import TTSSpeakFrame
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import LLMContextAggregatorPair
from pipecat.services.openai.llm import OpenAILLMService
from pipecat.services.openai.stt import OpenAISTTService
from pipecat.services.openai.tts import OpenAITTSService
from pipecat.workers.runner import WorkerRunner
from spec import SPEC, production


async def run_bot(transport, runner_args, context):
    async def body(params):
        await params.result_callback(
            await asyncio.to_thread(production, params.function_name, params.arguments, context)
        )

    async def handoff(params):
        from pipecat.flows import FlowManager

        await params.result_callback("Done.")
        flow = FlowManager(worker=worker, llm=llm, context_aggregator=pair)
        await flow.initialize({"name": "Front", "task_messages": [], "respond_immediately": False})
        talk.messages[0]["content"] = "Billing desk."
        await flow.set_node_from_config({"name": "Billing", "task_messages": [], "respond_immediately": False})

    tools = [FunctionSchema("handoff", "Hand the call to billing.", {}, [], handler=handoff)]
    for name, schema in SPEC["tools"].items():
        schema = schema or {}
        tools.append(FunctionSchema(name, name, schema.get("properties", {}), schema.get("required", []), handler=body))
    service = {"base_url": SPEC["model"], "api_key": "none"}
    llm = OpenAILLMService(**service, settings=OpenAILLMService.Settings(model="agent"))
    pair = LLMContextAggregatorPair(talk := LLMContext([{"role": "system", "content": "Its own."}], tools))
    steps = [OpenAISTTService(**service), pair.user(), llm, OpenAITTSService(**service)]
    worker = PipelineWorker(Pipeline([transport.input(), *steps, transport.output(), pair.assistant()]))

    @transport.event_handler("on_client_connected")
    async def greet(transport, client):
        await worker.queue_frame(TTSSpeakFrame("Hello."))

    runner = WorkerRunner()
    await runner.add_workers(worker)
    await runner.run()
