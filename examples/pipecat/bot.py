"""The receptionist of Northwind Heating & Cooling, a fictional company, on Pipecat."""

import httpx
from pipecat.adapters.llm.schemas.function_schema import FunctionSchema
from pipecat.pipeline.pipeline import Pipeline
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import LLMContextAggregatorPair
from pipecat.services.llm_service import FunctionCallParams
from pipecat.services.openai.llm import OpenAILLMService

NORTHWIND = "http://127.0.0.1:8710"
PROMPT = "You book repairs for Northwind. State the fee first. Say that a visit is booked only if the tool says so."
client = httpx.AsyncClient(base_url=f"{NORTHWIND}/production/tools")


def make_pipeline(context):
    async def crm(params: FunctionCallParams):
        caller = {"phone": context["calling_from"], "now": context["as_of"]}
        reply = await client.post(params.function_name, json={**params.arguments, **caller})
        await params.result_callback(reply.json())

    def function(name, description, *arguments):
        properties = {each: {"type": "string"} for each in arguments}
        return FunctionSchema(name, description, properties, required=list(arguments), handler=crm)

    tools = [
        function("findCustomer", "Look up the customer who is calling."),
        function("checkZipCode", "Check whether a ZIP code is in the service area.", "zip"),
        function("getFeeInfo", "Get the dispatch fee."),
        function("getAvailability", "List open appointment times.", "zip"),
        function("bookAppointment", "Book a repair visit.", "name", "address", "zip", "start"),
    ]
    settings = OpenAILLMService.Settings(model="sample-rules", system_instruction=PROMPT)
    llm = OpenAILLMService(base_url=f"{NORTHWIND}/v1", api_key="none", settings=settings)
    user, assistant = LLMContextAggregatorPair(LLMContext(tools=tools))
    return Pipeline([user, llm, assistant])
