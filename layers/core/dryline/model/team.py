"""One customer business, as team.yaml describes it."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, Self
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field

from dryline.errors import BadInput, NotFound, suggestion
from dryline.model.base import InputModel, JsonObject, Location, Name, NonEmptyText, TextList
from dryline.model.config import Config, ModelChoice, ModelSpec, resolved, validated_configs
from dryline.model.locale import Locale
from dryline.model.mocks import Mock
from dryline.model.secrets import REFERENCE
from dryline.model.suite import Cron, Schedule, Suite
from dryline.model.tools import Dispatcher, Headers, Lookup, Service, Target, Tool, Url, endpoint, target_for, whole_url
from dryline.model.values import digest

DEFAULT_MODEL = "gpt-5.2"
LONGEST_TITLE = 100
NATIVE_TRANSFER = "transferCall"


class TestLine(InputModel):
    """A phone number kept for tests. Every call to it is one."""

    number: NonEmptyText
    phone_number_id: NonEmptyText | None = Field(None, description="The vendor's id for the number.")


class PostCall(InputModel):
    """The company's own workflow, which acts on a call's report."""

    sandbox_url: Url | None = Field(
        None,
        description="Where a test call's report goes. By default, to the sandbox of a Vapi dispatcher.",
    )
    headers: Headers = Field(default_factory=dict)
    fields: TextList = Field(default_factory=list, description="What the workflow posts back for `post_call` checks.")
    within_seconds: float = Field(
        60, ge=0, le=300, description="How long its fields, and the effects that `state` checks look for, may take."
    )


class Voice(InputModel):
    call_from: NonEmptyText | None = Field(
        None, description="A number of the Vapi account, from which Dryline's own caller dials."
    )
    caller_model: JsonObject = Field(default_factory=lambda: {"provider": "openai", "model": "gpt-5.6-luna"})
    caller_voice: JsonObject | None = Field(None, description="Both as in a Vapi assistant.")
    hamming_agent_id: NonEmptyText | None = Field(
        None, description="With it, Hamming places the call for each case that has a `hamming_case_id`."
    )
    max_seconds: int = Field(600, ge=30, le=1800)
    post_call: PostCall = Field(default_factory=PostCall)


class AuditSettings(InputModel):
    """How the team's real calls are audited."""

    config: Name | None = Field(None, description="The agent whose calls they are. By default, `default_config`.")
    judge: bool = Field(False, description="Ask the judge about the calls that code cannot settle.")
    rubric: TextList = Field(default_factory=list, description="The judge holds every call to these lines.")
    max_cost: float | None = Field(None, gt=0, description="US dollars for the judge, in one audit.")
    cron: Cron | None = Field(None, description="When a stack audits the new calls.")

    def with_options(self, config: str | None = None, judge: bool | None = None, max_cost: float | None = None) -> Self:
        """The settings with a request's own on top. A rubric calls for the judge, unless the request says no."""
        asks = (self.judge or bool(self.rubric)) if judge is None else judge
        return self.replace(config=config or self.config, judge=asks, max_cost=max_cost or self.max_cost)


def _timezone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        from zoneinfo import available_timezones

        raise ValueError(f"unknown time zone {name!r}. {suggestion(name, available_timezones())}") from None
    return name


def _region(code: str) -> str:
    if code.upper() != "US":
        import phonenumbers

        if code.upper() not in phonenumbers.SUPPORTED_REGIONS:
            raise ValueError(f"{code!r} is not a two-letter country code such as US, GB or AU")
    return code.upper()


def _url_or_secret(text: str) -> str:
    return text if REFERENCE.fullmatch(text) else whole_url(text)


_SHAPES_A_RESULT = {"description", "parameters", "offered", "kind", "ok_when", "destinations"}


def _default_model() -> ModelSpec:
    return ModelSpec(name=DEFAULT_MODEL)


class Models(InputModel):
    caller: ModelChoice = Field(default_factory=_default_model)
    judge: ModelChoice = Field(default_factory=_default_model)
    generator: ModelChoice = Field(default_factory=_default_model)
    speech: ModelChoice | None = Field(None, description="Speaks the caller's lines in an `--audio` run.")
    transcription: ModelChoice = Field(
        default_factory=lambda: ModelSpec(name="gpt-transcribe"), description="Hears a `media_stream` agent."
    )


class Team(InputModel):
    id: Name
    title: str = Field("", max_length=LONGEST_TITLE, description="The business's name, as the web page shows it.")
    timezone: Annotated[str, AfterValidator(_timezone)] = "UTC"
    region: Annotated[str, AfterValidator(_region)] = "US"
    dispatcher: Dispatcher = Field(default_factory=Dispatcher)
    webhook_secret: NonEmptyText | None = None
    test_numbers: TextList = Field(default_factory=list, description="Calls from these numbers are tests.")
    test_lines: list[TestLine] = Field(default_factory=list)
    voice: Voice = Field(default_factory=Voice)
    notify_url: Annotated[str, AfterValidator(_url_or_secret)] | None = Field(
        None, description="Told of every run that finishes on a deployed stack."
    )
    notify_secret: NonEmptyText | None = Field(
        None, description="Signs what is posted there, as Standard Webhooks. By default, `webhook_secret`."
    )
    models: Models = Field(default_factory=Models)
    variables: JsonObject = Field(default_factory=dict, description="For every case's prompt. A case's own win.")
    default_config: Name | None = None
    configs: Annotated[dict[Name, Config], AfterValidator(validated_configs)] = Field(default_factory=dict)
    tools: dict[Name, Tool] = Field(default_factory=dict)
    default_mocks: list[Mock] = Field(default_factory=list)
    global_mocks: list[Mock] = Field(
        default_factory=list,
        description="The `default_mocks` of the files that the team extends. They come after the team's own.",
    )
    suites: dict[Name, Suite] = Field(default_factory=dict)
    schedules: list[Schedule] = Field(default_factory=list)
    audit: AuditSettings = Field(default_factory=AuditSettings)

    if TYPE_CHECKING:  # Users give plain data, as in a file.

        def __init__(self, **keys: Any) -> None: ...

    @classmethod
    def written_keys(cls) -> set[str]:
        return super().written_keys() | {"extends", "cases"}

    @property
    def locale(self) -> Locale:
        return Locale(self.region, self.timezone)

    def tool(self, name: str) -> Tool:
        """The tool of this name. One that the team does not list is a write, except for Vapi's own transfer."""
        return self.tools.get(name) or Tool(kind="transfer" if name == NATIVE_TRANSFER else "write")

    def production(self, name: str) -> Target | None:
        return target_for(name, self.tool(name), self.dispatcher, sandbox=False)

    def sandbox(self, name: str) -> Target | None:
        return target_for(name, self.tool(name), self.dispatcher, sandbox=True)

    def defaults_for(self, tool: str) -> list[Mock]:
        """A tool's default mocks in the order that they are tried: the team's own, then the global ones."""
        return [mock for mock in self.default_mocks + self.global_mocks if mock.tool == tool]

    @property
    def live_config(self) -> str | None:
        """The default config, which is taken to be the one that answers real calls."""
        return self.default_config or (next(iter(self.configs)) if len(self.configs) == 1 else None)

    def config_name(self, asked: str | None = None) -> str:
        name = asked or self.live_config
        if name is None:
            raise BadInput(f"{self.id} has no 'default_config', so name a config. {suggestion('', self.configs)}")
        if name not in self.configs:
            raise NotFound(f"{self.id} has no config '{name}'. {suggestion(name, self.configs)}")
        return name

    def config(self, name: str) -> Config:
        """The config with everything that it takes `from` others."""
        return resolved(self.configs, name)

    def identity(self, config: str) -> str:
        """A hash of all that the team writes about one agent and its tools. It does not depend on the config's name."""
        tools = {name: tool.model_dump(mode="json", include=_SHAPES_A_RESULT) for name, tool in self.tools.items()}
        written = [self.config(config).as_written(), self.variables, tools, [*map(Mock.as_written, self.default_mocks)]]
        return digest(json.dumps(written, sort_keys=True))[:16]

    def crons(self) -> dict[Location, str]:
        runs: dict[Location, str] = {("schedules", n, "cron"): each.cron for n, each in enumerate(self.schedules)}
        return runs | ({("audit", "cron"): self.audit.cron} if self.audit.cron else {})

    def entries(self) -> dict[str, str]:
        """The code that each config runs in Dryline's own process, for those that do."""
        return {name: str(code) for name in self.configs if (code := self.config(name).settings.get("entry"))}

    def without_code(self) -> Self:
        """The team without the configs that have an `entry`, as a stack may be given it."""
        local = self.entries()
        kept = {name: config for name, config in self.configs.items() if name not in local}
        audit = self.audit.replace(config=None) if self.audit.config in local else self.audit
        return self.replace(
            configs=kept, audit=audit, default_config=self.default_config if self.default_config in kept else None
        )

    def mistakes_in_defaults(self) -> Iterator[tuple[Location, str]]:
        """The default mocks that name no tool. Global ones are exempt, since teams differ in their tools."""
        for index, mock in enumerate(self.default_mocks):
            for key, name in (("tool", mock.tool), ("after", mock.after)):
                if name and name not in self.tools:
                    yield ("default_mocks", index, key), self.no_tool(name)

    def no_tool(self, name: str) -> str:
        return f"{self.id} has no tool '{name}'. {suggestion(name, self.tools)}"

    def not_a_number(self, typed: str) -> str:
        return f"{typed!r} is not a phone number in region {self.region}"

    def problems(self) -> Iterator[tuple[Location, str]]:
        yield from self._sandboxes_that_are_production()
        yield from self._missing_configs()
        for name, tool in self.tools.items():
            if isinstance(tool.resolve, Lookup) and self.tool(tool.resolve.tool).kind != "read":
                yield ("tools", name, "resolve", "tool"), f"{tool.resolve.tool} must be listed with 'kind: read'"
        for index, number in enumerate(self.test_numbers):
            if not self.locale.phone(number):
                yield ("test_numbers", index), self.not_a_number(number)
        for index, line in enumerate(self.test_lines):
            if not self.locale.phone(line.number):
                yield ("test_lines", index, "number"), self.not_a_number(line.number)
        yield from self._broken_voice()
        for index, schedule in enumerate(self.schedules):
            if schedule.suite not in self.suites:
                yield ("schedules", index, "suite"), f"no such suite. {suggestion(schedule.suite, self.suites)}"

    def _broken_voice(self) -> Iterator[tuple[Location, str]]:
        call_from, workflow = self.voice.call_from, self.voice.post_call.sandbox_url
        if call_from and not self.locale.phone(call_from):
            yield ("voice", "call_from"), self.not_a_number(call_from)
        elif call_from and any(self.locale.same_phone(call_from, line.number) for line in self.test_lines):
            yield ("voice", "call_from"), "this is one of the test lines, and a number cannot call itself"
        if workflow and endpoint(workflow) in self._production_endpoints():
            yield (
                ("voice", "post_call", "sandbox_url"),
                "this is a production address, so tests would change production",
            )

    def production_urls(self) -> set[str]:
        stated = {owner.url for owner in (self.dispatcher, *self.tools.values()) if owner.url}
        return stated | {each.url for name in self.tools if (each := self.production(name))}

    def _production_endpoints(self) -> set[object]:
        return {*map(endpoint, self.production_urls())}

    def _sandboxes_that_are_production(self) -> Iterator[tuple[Location, str]]:
        places: list[tuple[Location, Service]] = [(("dispatcher",), self.dispatcher)]
        places += [(("tools", name), tool) for name, tool in self.tools.items()]
        if not any(owner.sandbox_url for _, owner in places):
            return
        production = self._production_endpoints()
        clashes = {where for where, owner in places if owner.sandbox_url and endpoint(owner.sandbox_url) in production}
        for name, tool in self.tools.items():
            if not tool.sandbox_url and (target := self.sandbox(name)) and endpoint(target.url) in production:
                clashes.add(("dispatcher",))
        for where in sorted(clashes):
            yield (*where, "sandbox_url"), "this is a production address, so test writes would change production"

    def _missing_configs(self) -> Iterator[tuple[Location, str]]:
        named: list[tuple[Location, str | None]] = [(("default_config",), self.default_config)]
        named += [(("audit", "config"), self.audit.config)]
        named += [(("schedules", index, "config"), each.config) for index, each in enumerate(self.schedules)]
        for where, name in named:
            if name and name not in self.configs:
                yield where, f"no config '{name}'. {suggestion(name, self.configs)}"
