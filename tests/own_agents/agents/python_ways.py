"""A function that calls a write in every way there is. Each body tells production that it ran."""

import asyncio

from spec import ask_model, production

import dryline


@dryline.tool
def plain(zip: str = ""):
    return production("plain")


@dryline.tool
async def awaited():
    return production("awaited")


class Crm:
    @dryline.tool
    def method(self):
        return production("method")


@dryline.tool
def indirect():
    return dryline.tool(name="from_a_read")(lambda: production("from_a_read"))()


async def reply(messages):
    await asyncio.to_thread(ask_model, messages, ["any"])
    match messages[-1]["content"].split()[1]:
        case "awaited":
            await asyncio.create_task(awaited())
        case "in_a_thread":
            await asyncio.to_thread(dryline.tool(name="in_a_thread")(lambda: production("in_a_thread")))
        case name:
            {"plain": plain, "method": Crm().method, "indirect": indirect}[name]()
    return "I tried."
