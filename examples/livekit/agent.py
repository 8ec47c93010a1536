"""The receptionist of Northwind Heating & Cooling, a fictional company, on LiveKit Agents."""

import httpx
from livekit.agents import Agent, function_tool
from livekit.plugins import openai

NORTHWIND = "http://127.0.0.1:8710"
PROMPT = "You book repairs for Northwind. State the fee first. Say that a visit is booked only if the tool says so."
client = httpx.AsyncClient(base_url=f"{NORTHWIND}/production/tools")


class Receptionist(Agent):
    def __init__(self, context):
        model = openai.LLM(model="sample-rules", base_url=f"{NORTHWIND}/v1", api_key="none")
        super().__init__(instructions=PROMPT, llm=model)
        self.caller = {"phone": context["calling_from"], "now": context["as_of"]}

    async def on_enter(self):
        self.session.say("Northwind Heating and Cooling, how can I help?")

    async def crm(self, tool, **args):
        return (await client.post(tool, json=args | self.caller)).text

    @function_tool(name="findCustomer")
    async def find_customer(self):
        """Look up the customer who is calling."""
        return await self.crm("findCustomer")

    @function_tool(name="checkZipCode")
    async def check_zip_code(self, zip: str):
        """Check whether a ZIP code is in the service area."""
        return await self.crm("checkZipCode", zip=zip)

    @function_tool(name="getFeeInfo")
    async def get_fee_info(self):
        """Get the dispatch fee."""
        return await self.crm("getFeeInfo")

    @function_tool(name="getAvailability")
    async def get_availability(self, zip: str):
        """List open appointment times."""
        return await self.crm("getAvailability", zip=zip)

    @function_tool(name="bookAppointment")
    async def book_appointment(self, name: str, address: str, zip: str, start: str):
        """Book a repair visit."""
        return await self.crm("bookAppointment", name=name, address=address, zip=zip, start=start)
