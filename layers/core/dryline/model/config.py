"""One version of a team's agent and its model: as the team describes it, and as a run fixes it."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    GetJsonSchemaHandler,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)
from pydantic_core import CoreSchema

from dryline.errors import suggestion
from dryline.model import limits
from dryline.model.base import InputModel, JsonObject, Name, Names, NonEmptyText, Record, Text, refuse
from dryline.model.secrets import REFERENCE
from dryline.model.tools import Headers, Tool, Url
from dryline.model.validation import mistakes
from dryline.model.values import digest
from dryline.plugins import PLATFORMS


class Price(InputModel):
    """A model's price, in US dollars for a million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)


def with_references(value: Any, check: ValidatorFunctionWrapHandler) -> Any:
    """Validate an address in which a `${NAME}` may stand for any part, or for the whole."""
    if not isinstance(value, str) or not REFERENCE.search(value):
        return check(value)
    check(("https://" if REFERENCE.match(value) else "") + REFERENCE.sub("1", value))
    return value


class ModelSpec(InputModel):
    name: NonEmptyText
    base_url: Annotated[Url, WrapValidator(with_references)] | None = None
    api_key: NonEmptyText | None = None
    headers: Headers = Field(default_factory=dict, description="Sent with every request.")
    api: Literal["responses", "chat"] | None = Field(
        None, description="OpenAI's Responses API, or Chat Completions. By default the address, or a refusal, tells."
    )
    options: JsonObject = Field(
        default_factory=dict, description="Added to every request, such as `temperature` or `reasoning_effort`."
    )
    price: Price | None = None
    timeout_seconds: float = Field(120, gt=0, le=300)


def _named(value: Any) -> Any:
    return {"name": value} if isinstance(value, str) else value


ModelChoice = Annotated[ModelSpec, BeforeValidator(_named, json_schema_input_type=ModelSpec | str)]


class Config(InputModel):
    """One version of the agent. Any further keys are its platform's."""

    model_config = ConfigDict(extra="allow")

    platform: Name | None = None
    base: NonEmptyText | None = Field(None, alias="from", description="Another config, which this one changes.")
    model: ModelChoice | None = None
    prompt: Text | None = None
    first_message: Text | None = None
    tools: Names | None = Field(
        None, description="For `prompt`: the tools that the model is given. By default, all of the team's."
    )
    member: NonEmptyText | None = Field(None, description="The squad member whose prompt `prompt` replaces.")
    definition: JsonObject | None = Field(None, description="The content of `file`.")
    tool_definitions: list[JsonObject] = Field(default_factory=list, description="The content of `tool_files`.")

    @classmethod
    def written_keys(cls) -> set[str]:
        return super().written_keys() | {"prompt_file", "file", "tool_files"}

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_empty_keys(cls, data: Any) -> Any:
        """No platform sees an empty key, and `{prompt: Ask, then book}` makes one of half the prompt."""
        given = data if isinstance(data, dict) else {}
        if empty := [key for key, value in given.items() if value is None and key not in cls.written_keys()]:
            known = cls.written_keys().union(*(each.settings.written_keys() for each in PLATFORMS.all().values()))
            why = "unknown key. If it is the rest of a text that holds a comma, put that text in quotes"
            refuse([((key,), why) for key in empty if key not in known])
        return data

    @classmethod
    def __get_pydantic_json_schema__(cls, core_schema: CoreSchema, handler: GetJsonSchemaHandler) -> JsonObject:
        schema = handler.resolve_ref_schema(handler(core_schema))
        schema["properties"]["platform"] = {"enum": [*PLATFORMS.all(), None]}
        for platform in PLATFORMS.all().values():
            settings = handler.resolve_ref_schema(handler(TypeAdapter(platform.settings).core_schema))
            schema["properties"] = settings["properties"] | schema["properties"]
        schema["additionalProperties"] = False
        return schema

    @property
    def settings(self) -> JsonObject:
        """The keys that belong to its platform."""
        return self.model_extra or {}

    def over(self, base: "Config") -> "Config":
        """`base` with this config's changes."""
        changes, gone = self.as_written() | self.settings, set[str]()
        if (self.settings or self.definition) and (platform := PLATFORMS.find(str(self.platform or base.platform))):
            gone = platform().replaced_keys(set(changes))
        if gone and self.platform not in (None, base.platform):
            gone |= base.settings.keys()
        inherited = {key: value for key, value in (base.as_written() | base.settings).items() if key not in gone}
        return Config.model_validate({**inherited, **changes, "from": None})


def resolved(configs: Mapping[str, Config], name: str) -> Config:
    """The config with everything that it takes `from` others."""
    config = configs[name]
    return config.over(resolved(configs, config.base)) if config.base else config


def validated_configs(configs: dict[str, Config], info: ValidationInfo) -> dict[str, Config]:
    """The configs, once each one's platform has validated its settings and put them in one spelling."""
    if info.mode == "json":  # From the store, so dispatch loads no platform, and a team outlives a plugin.
        return configs
    refuse([((name, "from"), why) for name in configs if (why := _broken_chain(configs, name))][:1])
    checked = dict(configs)
    for is_derived in (False, True):  # So that a mistake is not repeated for each config that inherits it.
        problems = []
        for name in (name for name, config in configs.items() if bool(config.base) == is_derived):
            try:
                checked[name] = _with_valid_settings(configs[name], resolved(configs, name))
            except ValidationError as error:
                problems += [((name, *where), why) for where, why in mistakes(error)]
        refuse(problems)
    return checked


def _with_valid_settings(config: Config, whole: Config) -> Config:
    if whole.platform is None:
        refuse([((), f"a config needs 'from', or a 'platform': {', '.join(PLATFORMS.all())}")])
    if (platform := PLATFORMS.find(str(whole.platform))) is None:
        refuse([(("platform",), f"unknown platform. {suggestion(str(whole.platform), PLATFORMS.all())}")])
    settings = platform().read_settings(whole).model_dump(mode="json", exclude_defaults=not config.base)
    return Config.model_validate(
        {key: value for key, value in config.as_written().items() if key not in config.settings}
        | {key: value for key, value in settings.items() if key in config.settings}
    )


def _broken_chain(configs: Mapping[str, Config], name: str) -> str | None:
    if (base := configs[name].base) and base not in configs:
        return f"no config '{base}'. {suggestion(base, configs)}"
    chain = [name]
    while (base := configs[chain[-1]].base) and base in configs:
        if base in chain:
            return "these configs come from each other in a circle"
        if len(chain) > limits.NESTING:
            return f"configs may come from one another {limits.NESTING} times over at most"
        chain.append(base)
    return None


class Member(Record):
    """One of the agents that can have the call."""

    prompt: str
    first_message: str = ""
    tools: list[str] = Field(default_factory=list)
    handoffs: dict[str, dict[str, str]] = Field(default_factory=dict)
    """By tool: the members that it leads to, and when to choose each."""
    static: dict[str, JsonObject] = Field(default_factory=dict)
    """By tool: the arguments that the vendor adds to the model's. They may hold `{{variables}}`."""

    def handoff(self, tool: str, args: JsonObject) -> str | None:
        """The member that this call leads to, if any."""
        choices = list(self.handoffs.get(tool, ()))
        return choices[0] if len(choices) == 1 else next((to for to in choices if to == args.get("destination")), None)


class Agent(Record):
    """A config as its platform resolved it at the start of a run. It holds no secret."""

    config: str
    platform: str
    prompt: str
    tools: dict[str, Tool]
    """What the config itself says of its tools. The team's own entries go on top."""
    model: ModelSpec | None = None
    first_message: str = ""
    members: dict[str, Member] = Field(default_factory=dict)
    """The first one answers."""
    variables: JsonObject = Field(default_factory=dict)
    """The config's own values, which a case's replace."""
    notes: list[str] = Field(default_factory=list)
    """What a test copy leaves out."""
    likely_reads: list[str] = Field(default_factory=list)
    """The tools that say that they change nothing, which is only a suggestion for `init`."""
    handoff_tools: list[str] = Field(default_factory=list)
    """Its own functions that may hand the call to another agent. Likewise."""
    has_unknown_members: bool = False
    """Its code may hand off to agents that cannot be found beforehand."""
    stand_in: bool = False
    """Another vendor's export, run as a plain prompt."""
    definition: JsonObject = Field(default_factory=dict)
    """Whatever else the platform needs in order to hold a conversation."""

    def member_named(self, name: str) -> str | None:
        return next((each for each in self.members if each.casefold() == name.casefold()), None)

    def first_member(self, start_at: str | None) -> str:
        return self.member_named(start_at or "") or next(iter(self.members))

    def missing_member(self, name: str | None) -> Iterator[str]:
        if name and self.member_named(name) is None:
            yield f"config {self.config} has no squad member '{name}'. {suggestion(name, self.members)}"


def prompt_hash(prompt: str) -> str:
    return digest(prompt)[:12]
