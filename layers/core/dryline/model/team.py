"""One customer business."""

from collections.abc import Iterator
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field, ValidationError

from dryline.model import limits
from dryline.model.arguments import impossible_arguments
from dryline.model.base import Authored, Line, Lines, Location, Name
from dryline.model.case import Case
from dryline.model.config import Config
from dryline.model.errors import BadInput, NotFound, suggestion
from dryline.model.locale import Locale
from dryline.model.mocks import Mock
from dryline.model.model_spec import ModelChoice, ModelSpec
from dryline.model.secrets import REFERENCE
from dryline.model.suite import Schedule, Suite
from dryline.model.tools import Dispatcher, Lookup, Service, Target, Tool, endpoint, target_for, whole_url
from dryline.model.voice import TestLine, Voice

DEFAULT_MODEL = "gpt-5.2"
NATIVE_TRANSFER = "transferCall"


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


def _default_model() -> ModelSpec:
    return ModelSpec(name=DEFAULT_MODEL)


class Models(Authored):
    caller: ModelChoice = Field(default_factory=_default_model)
    judge: ModelChoice = Field(default_factory=_default_model)
    generator: ModelChoice = Field(default_factory=_default_model)


class Team(Authored):
    id: Name
    timezone: Annotated[str, AfterValidator(_timezone)] = "UTC"
    region: Annotated[str, AfterValidator(_region)] = "US"
    dispatcher: Dispatcher = Field(default_factory=Dispatcher)
    webhook_secret: Line | None = None
    test_numbers: Lines = Field(default_factory=list)
    """Calls from these numbers are tests."""
    test_lines: list[TestLine] = Field(default_factory=list)
    voice: Voice = Field(default_factory=Voice)
    notify_url: Annotated[str, AfterValidator(_url_or_secret)] | None = None
    """Told of every run that finishes on a deployed stack."""
    notify_secret: Line | None = None
    """Signs what is posted there, as Standard Webhooks. By default, `webhook_secret`."""
    models: Models = Field(default_factory=Models)
    default_config: Name | None = None
    configs: dict[Name, Config] = Field(default_factory=dict)
    tools: dict[Name, Tool] = Field(default_factory=dict)
    default_mocks: list[Mock] = Field(default_factory=list)
    global_mocks: list[Mock] = Field(default_factory=list)
    """The `default_mocks` of the files that the team extends. They come after the team's own."""
    suites: dict[Name, Suite] = Field(default_factory=dict)
    schedules: list[Schedule] = Field(default_factory=list)

    @classmethod
    def written_keys(cls) -> set[str]:
        return super().written_keys() | {"extends", "cases"}

    @property
    def locale(self) -> Locale:
        return Locale(self.region, self.timezone)

    def tool(self, name: str) -> Tool:
        """A tool that the team does not list is a write, except for Vapi's own transfer."""
        return self.tools.get(name) or Tool(kind="transfer" if name == NATIVE_TRANSFER else "write")

    def production(self, name: str) -> Target | None:
        return target_for(name, self.tool(name), self.dispatcher, sandbox=False)

    def sandbox(self, name: str) -> Target | None:
        return target_for(name, self.tool(name), self.dispatcher, sandbox=True)

    def defaults_for(self, tool: str) -> list[Mock]:
        """In the order that they are tried: the team's own, then the global ones."""
        return [mock for mock in self.default_mocks + self.global_mocks if mock.tool == tool]

    def config_name(self, asked: str | None = None) -> str:
        name = asked or self.default_config or (next(iter(self.configs)) if len(self.configs) == 1 else None)
        if name is None:
            raise BadInput(f"{self.id} has no 'default_config', so name a config. {suggestion('', self.configs)}")
        if name not in self.configs:
            raise NotFound(f"{self.id} has no config '{name}'. {suggestion(name, self.configs)}")
        return name

    def config(self, name: str) -> Config:
        """The config with everything that it takes `from` others."""
        config = self.configs[name]
        return config.over(self.config(config.base)) if config.base else config

    def mistakes_in(self, case: Case) -> Iterator[tuple[Location, str]]:
        """What makes a case wrong for this team, once the config's tools have been added to it."""
        for where, name in case.tools_named():
            if name not in self.tools:
                yield where, self._no_tool(name)
            elif where[-1] == "state" and self.tools[name].kind != "read":
                yield where, f"a 'state' check may only call a read, and {name} is a {self.tools[name].kind}"
        for index, check in enumerate(case.checks):
            if check.never and check.args:
                for why in impossible_arguments(check.never, self.tool(check.never), check.args, any_type=True):
                    yield ("checks", index), f"this can never fail: {why}"
        if case.context.calling_from and not self.locale.phone(case.context.calling_from):
            yield ("context", "calling_from"), self._not_a_number(case.context.calling_from)

    def mistakes_in_defaults(self) -> Iterator[tuple[Location, str]]:
        """Global mocks are exempt: a company's teams do not all have the same tools."""
        for index, mock in enumerate(self.default_mocks):
            for key, name in (("tool", mock.tool), ("after", mock.after)):
                if name and name not in self.tools:
                    yield ("default_mocks", index, key), self._no_tool(name)

    def _no_tool(self, name: str) -> str:
        return f"{self.id} has no tool '{name}'. {suggestion(name, self.tools)}"

    def _not_a_number(self, typed: str) -> str:
        return f"{typed!r} is not a phone number in region {self.region}"

    def problems(self) -> Iterator[tuple[Location, str]]:
        yield from self._sandboxes_that_are_production()
        yield from self._broken_configs()
        for name, tool in self.tools.items():
            if isinstance(tool.resolve, Lookup) and self.tool(tool.resolve.tool).kind != "read":
                yield ("tools", name, "resolve", "tool"), f"{tool.resolve.tool} must be listed with 'kind: read'"
        for index, number in enumerate(self.test_numbers):
            if not self.locale.phone(number):
                yield ("test_numbers", index), self._not_a_number(number)
        for index, line in enumerate(self.test_lines):
            if not self.locale.phone(line.number):
                yield ("test_lines", index, "number"), self._not_a_number(line.number)
        yield from self._broken_voice()
        for index, schedule in enumerate(self.schedules):
            if schedule.suite not in self.suites:
                yield ("schedules", index, "suite"), f"no such suite. {suggestion(schedule.suite, self.suites)}"

    def _broken_voice(self) -> Iterator[tuple[Location, str]]:
        call_from, workflow = self.voice.call_from, self.voice.post_call.sandbox_url
        if call_from and not self.locale.phone(call_from):
            yield ("voice", "call_from"), self._not_a_number(call_from)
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

    def _endless_bases(self, name: str) -> str | None:
        chain = [name]
        while base := self.configs[chain[-1]].base:
            if base in chain:
                return "these configs come from each other in a circle"
            if len(chain) > limits.NESTING:
                return f"configs may come from one another {limits.NESTING} times over at most"
            chain.append(base)
        return None

    def _broken_configs(self) -> Iterator[tuple[Location, str]]:
        named: list[tuple[Location, str | None]] = [(("default_config",), self.default_config)]
        named += [(("configs", name, "from"), config.base) for name, config in self.configs.items()]
        named += [(("schedules", index, "config"), each.config) for index, each in enumerate(self.schedules)]
        missing = [(where, name) for where, name in named if name and name not in self.configs]
        for where, name in missing:
            yield where, f"no config '{name}'. {suggestion(name, self.configs)}"
        for name in () if missing else self.configs:
            if why := self._endless_bases(name):
                yield ("configs", name, "from"), why
                return
            try:
                self.config(name)
            except ValidationError as error:
                yield ("configs", name), error.errors()[0]["msg"]
