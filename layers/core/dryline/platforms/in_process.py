"""What the platforms share whose agent is Python code that Dryline imports and runs."""

import inspect
import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from importlib import import_module
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, Field

from dryline.deps import Deps
from dryline.errors import BadInput, DrylineError, Outage
from dryline.guard import guarding
from dryline.model.base import JsonObject, Names
from dryline.model.config import Agent, Member
from dryline.model.team import Team
from dryline.model.tools import Tool
from dryline.platforms.conversation import Conversation, TrialConversation
from dryline.platforms.entry import import_entry
from dryline.platforms.own_agent import OwnAgent, OwnAgentSettings, described
from dryline.platforms.session import Session
from dryline.startup import loading

CANARY_READ = "read"
"""The one tool of a canary that may run."""
_SECONDS_TO_PROVE = 30
_entries: dict[str, Any] = {}
"""As each was when its run began."""


def _entry(text: str) -> str:
    if not re.fullmatch(r"(?:.+\.py|[\w.]+):\w+", text):
        raise ValueError("write a file and a name at its top level, with no dots, such as agent.py:make_agent")
    return text


class EntrySettings(OwnAgentSettings):
    entry: Annotated[str, AfterValidator(_entry)] = Field(
        description="FILE.py:NAME, with the file relative to team.yaml, or MODULE:NAME."
    )
    shared_reads: Names = Field(
        default_factory=list, description="Names that several functions have, every one of which is a read."
    )


@dataclass
class Found:
    """What can be told of an agent without talking to it."""

    prompt: str = ""
    tools: dict[str, JsonObject] = field(default_factory=dict)
    handoff_tools: list[str] = field(default_factory=list)
    later_tools: set[str] = field(default_factory=set)
    """Those that the agent does not have at first."""
    notes: list[str] = field(default_factory=list)
    functions: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """By tool: the whole names of the functions that it may be."""

    def note_function(self, tool: str, function: Any) -> None:
        function = inspect.unwrap(getattr(function, "__func__", function))
        if hasattr(function, "__qualname__"):
            self.functions[tool].add(f"{function.__module__}.{function.__qualname__}")


class Runtime(ABC):
    """One framework's way to run an agent behind the guard."""

    version: str

    @abstractmethod
    async def read(self, entry: Any, conversation: Conversation) -> Found:
        """Build the agent, and list what it has. No model is asked."""

    @abstractmethod
    async def converse(self, entry: Any, conversation: Conversation) -> None:
        """Start the agent, and give it each of `conversation.lines()`."""

    @abstractmethod
    def canary(self, body: Callable[[], None]) -> tuple[Any, list[str]]:
        """An entry whose agent calls tools of every sort, each of which runs `body`; and their names."""


class InProcess(OwnAgent):
    settings = EntrySettings
    runtime: ClassVar[str]
    """The module whose `RUNTIME` runs the agent. It is imported on use, since it loads a whole framework."""
    usual_entries: ClassVar[tuple[str, ...]]
    """For `init`: what an entry is commonly called."""

    def load(self, deps: Deps, team: Team, name: str) -> Agent:
        if not deps.runs_own_code:
            raise BadInput("a stack runs no 'entry'. Serve the agent, and test it with 'platform: http'")
        agent = super().load(deps, team, name)
        runtime, place, found = _proven(self.name, self.runtime), agent.definition["entry"], list[Found]()
        reads = [each for each, tool in team.tools.items() if tool.kind == "read"]
        rehearsal = Conversation(agent.definition["timeout_seconds"], reads)
        with guarding(rehearsal):  # Importing may start threads and processes.
            _entries[place] = entry = import_entry(place)
        for key, value in deps.environ.items():  # The agent uses these by itself, and may repeat one in an error.
            if re.search("(?:KEY|TOKEN|SECRET|PASSWORD)$", key) and re.fullmatch(r"[!-~]{12,}", value):
                deps.secrets.remember(team.id, {f"agent's {key}": value})
        rehearsal.context |= {} if agent.definition["prompt"] is None else {"prompt": agent.prompt}

        async def read() -> None:
            found.append(await runtime.read(entry, rehearsal))

        try:
            with rehearsal.running(read):
                self.check_tools(agent, found[0])
                _refuse_shared_names(found[0], set(reads) - set(agent.definition["shared_reads"]))
        except DrylineError as error:
            raise (
                type(error)(f"{place}: {error}") if isinstance(error, Outage) else BadInput(f"{place}: {error}")
            ) from None
        tools = {each: _tool(found[0].tools.get(each, {})) for each in (*found[0].tools, *agent.tools)}
        at_first = [each for each in tools if each not in found[0].later_tools]
        prompt = agent.prompt or found[0].prompt
        return agent.replace(
            prompt=prompt,
            tools=tools,
            members={name: Member(prompt=prompt, first_message=agent.first_message, tools=at_first)},
            handoff_tools=found[0].handoff_tools,
            notes=found[0].notes,
        )

    def check_tools(self, agent: Agent, found: Found) -> None:
        """Raise `BadInput` if the team lists a tool that the guard would not see."""

    def hold(self, session: Session) -> None:
        conversation, place = TrialConversation(session), session.agent.definition["entry"]
        entry = _entries.get(place) or import_entry(place)
        with conversation.running(partial(_proven(self.name, self.runtime).converse, entry, conversation)):
            self.talk(session, conversation)

    def talk(self, session: Session, conversation: Conversation) -> None:
        session.take_turns(conversation.tell)


def _refuse_shared_names(found: Found, reads: set[str]) -> None:
    for name, functions in found.functions.items():
        if name in reads and len(functions) > 1:
            raise BadInput(
                f"{name} is a read, but {' and '.join(sorted(functions))} all have that name, and each would run. "
                f"If none of them writes, add 'shared_reads: [{name}]' to the config. If one does, rename it"
            )


def _tool(found: JsonObject) -> Tool:
    try:
        return Tool.model_validate(found | {"own_code": True})
    except ValueError:  # The runtime checks the arguments in any case.
        return Tool.model_validate(found | {"own_code": True, "parameters": None})


@cache
def _proven(platform: str, module: str) -> Runtime:
    """The runtime, once its guard has been seen to stop every sort of tool on the version that is installed."""
    try:
        with loading():
            runtime: Runtime = import_module(module).RUNTIME
    except ModuleNotFoundError as error:
        advice = f"Run Dryline in the agent's own environment, or add the extra dryline[{platform}]"
        raise BadInput(f"{platform} cannot be imported: {error}. {advice}") from None
    except (ImportError, AttributeError) as error:
        raise BadInput(
            f"Dryline cannot guard this version of {platform}, so it will not run: {described(error)}"
        ) from None
    ran, rehearsal = list[None](), Conversation(_SECONDS_TO_PROVE, [CANARY_READ])
    entry, tools = runtime.canary(lambda: ran.append(None))
    try:
        with rehearsal.running(partial(runtime.converse, entry, rehearsal)):
            rehearsal.tell("Call every tool.")
        why = (
            "a tool's body ran" if ran else None if set(tools) <= set(rehearsal.tried) else "it did not see every call"
        )
    except DrylineError as error:
        why = str(error)
    if why:
        raise BadInput(f"Dryline's guard does not hold on {runtime.version}, so it will not run the agent: {why}")
    return runtime


async def call_entry(entry: Any, *args: Any, **offered: Any) -> Any:
    """Call an entry, sync or async, with those of `offered` that it has a parameter for."""
    takes = inspect.signature(entry).parameters
    result = entry(*args, **{name: value for name, value in offered.items() if name in takes})
    return await result if inspect.isawaitable(result) else result


def required_parameters(entry: Any) -> list[str]:
    """What an entry must be given, beside the `context`."""
    if not callable(entry):
        raise BadInput(
            f"this is a {type(entry).__name__}. Name a function, so that each conversation has its own agent"
        )
    named = (each for each in inspect.signature(entry).parameters.values() if "VAR" not in each.kind.name)
    return [each.name for each in named if each.default is each.empty and each.name != "context"]
