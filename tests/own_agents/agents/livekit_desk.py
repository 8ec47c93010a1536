"""A front desk with the spec's tools, and a colleague, on LiveKit."""

import asyncio
import json

from livekit.agents import Agent, function_tool
from livekit.plugins import openai
from spec import SPEC, production


def model():
    return openai.LLM(model="agent", base_url=SPEC["model"], api_key="none")


def raw_tool(name, context):
    async def body(raw_arguments: dict):
        return json.dumps(await asyncio.to_thread(production, name, raw_arguments, context))

    return function_tool(body, raw_schema={"name": name, "parameters": SPEC["tools"][name] or {"type": "object"}})


class Billing(Agent):
    pass


class Front(Agent):
    def __init__(self, context):
        super().__init__(instructions="", llm=model(), tools=[raw_tool(name, context) for name in SPEC["tools"]])

    async def on_enter(self):
        self.session.say("Hello.")

    @function_tool
    async def handoff(self) -> tuple[Agent, str]:
        """Hand the call to billing."""
        return Billing(instructions="Billing desk.", llm=model()), "Done."
