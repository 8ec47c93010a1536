"""An agent that is a Python function, with its tools marked by `dryline.tool`."""

import asyncio
import inspect
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from typing import Any

from pydantic import TypeAdapter

from dryline.errors import BadInput
from dryline.guard import TOOL_MARK, tool
from dryline.model.base import JsonObject
from dryline.model.config import Agent
from dryline.platforms.conversation import Conversation
from dryline.platforms.entry import things_beside
from dryline.platforms.in_process import Found, InProcess, Runtime, required_parameters
from dryline.platforms.own_agent import read_reply, talk_in_messages
from dryline.platforms.session import Session


class PythonPlatform(InProcess):
    name = "python"
    runtime = __name__
    usual_entries = ("reply",)

    def check_tools(self, agent: Agent, found: Found) -> None:
        if unmarked := [name for name in agent.tools if name not in found.tools]:
            raise BadInput(
                f"the team lists {', '.join(unmarked)}, but nothing beside the entry has that name and @dryline.tool, "
                "so a test could not stop it. Mark the function and import it at the top of a file, or give the "
                "tool 'offered: false'"
            )

    def talk(self, session: Session, conversation: Conversation) -> None:
        talk_in_messages(session, conversation.tell)


class _Python(Runtime):
    version = "this Python"

    async def read(self, entry: Any, conversation: Conversation) -> Found:
        if not required_parameters(entry) or set(required_parameters(entry)[1:]) - {"conversation"}:
            raise BadInput("the function must take the messages, and may also take 'context' and 'conversation'")
        things = (each for thing in things_beside(entry) for each in _held_in(thing))
        found = Found()
        for each in (each for each in things if inspect.isfunction(each) and TOOL_MARK in vars(each)):
            found.tools[vars(each)[TOOL_MARK]] = _schema(each)
            found.note_function(vars(each)[TOOL_MARK], each)
        found.notes += ["no function has @dryline.tool, so a test can stop nothing"] * (not found.tools)
        return found

    async def converse(self, entry: Any, conversation: Conversation) -> None:
        offered = {"context": deepcopy(conversation.context), "conversation": conversation.id}
        named = {name: value for name, value in offered.items() if name in inspect.signature(entry).parameters}
        async for messages in conversation.lines():
            if inspect.iscoroutinefunction(entry):
                reply = await entry(messages, **named)
            else:
                reply = await asyncio.to_thread(entry, messages, **named)
                reply = await reply if inspect.isawaitable(reply) else reply
            text, ended, to = read_reply({"text": reply} if isinstance(reply, str) else reply)
            conversation.said_before_leaving(text)
            if to:
                conversation.handed_off(to)
            if ended:
                return

    def canary(self, body: Callable[[], None]) -> tuple[Any, list[str]]:
        return lambda messages: str(tool(name="plain")(body)()), ["plain"]


def _held_in(thing: Any) -> list[Any]:
    """A tool may also be a static method, or be kept in a list or a table."""
    if type(thing) in (dict, list, tuple):
        return list(thing.values() if isinstance(thing, dict) else thing)
    return [thing.__func__ if type(thing) in (staticmethod, classmethod) else thing]


def _schema(function: Any) -> JsonObject:
    found: JsonObject = {"description": inspect.getdoc(function) or ""}
    with suppress(Exception):  # Any annotation at all may be there.
        schema = TypeAdapter(function.__wrapped__).json_schema()
        for name in ("self", "cls"):
            schema["properties"].pop(name, None)
        found["parameters"] = schema | {
            "required": [key for key in schema.get("required", ()) if key in schema["properties"]]
        }
    return found


RUNTIME = _Python()
