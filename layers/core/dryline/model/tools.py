"""A team's tools, and the addresses behind them."""

from collections.abc import Iterator
from dataclasses import dataclass
from posixpath import normpath
from typing import Annotated, Any, Literal
from urllib.parse import quote, unquote, urlsplit

from pydantic import AfterValidator, BeforeValidator, Field
from pydantic.json_schema import SkipJsonSchema

from dryline.errors import suggestion
from dryline.model import limits
from dryline.model.base import InputModel, JsonObject, Location, Name, Names, NonEmptyText, Text, TextList
from dryline.model.expressions import JmesPath

type Kind = Literal["read", "write", "transfer", "end"]
type Dialect = Literal["plain", "vapi", "mcp"]
type Method = Literal["GET", "POST", "PUT", "PATCH", "DELETE"]
type Endpoint = tuple[str, int | None, str, frozenset[str]]

DEFAULT_TIMEOUT_SECONDS = 15  # Both vendors give up at 20.
_LOOPBACK = {"localhost", "127.0.0.1", "::1"}


def whole_url(text: str) -> str:
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or len(text.split()) != 1:
        raise ValueError("write a whole address, such as https://api.example.com/tools")
    if parts.username or parts.password:
        raise ValueError("an address cannot hold a password: use 'headers' with ${NAME}")
    return text


def _headers(headers: dict[str, str]) -> dict[str, str]:
    for name, value in headers.items():
        if not (name + value).isascii() or not (name + value).isprintable() or " " in name or ":" in name:
            raise ValueError(f"header {name!r} must be plain ASCII on one line")
    return headers


def _schema(schema: JsonObject) -> JsonObject:
    import jsonschema_rs

    try:
        jsonschema_rs.validator_for(schema, offline=True)
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        raise ValueError(f"not a usable JSON Schema: {str(error).splitlines()[0]}") from None
    return schema


def _upper(value: Any) -> Any:
    return value.upper() if isinstance(value, str) else value


Url = Annotated[str, AfterValidator(whole_url)]
Headers = Annotated[dict[str, Text], AfterValidator(_headers)]


class Service(InputModel):
    """Where tool calls go, and how they are sent."""

    url: Url | None = Field(None, description="Production.")
    sandbox_url: Url | None = Field(None, description="Test calls go here, writes too.")
    dialect: Dialect | None = None
    method: Annotated[Method, BeforeValidator(_upper)] | None = None
    encoding: Literal["json", "form"] | None = None
    headers: Headers = Field(default_factory=dict)
    sandbox_headers: Headers | None = Field(None, description="Sent to the sandbox in place of `headers`.")
    timeout_seconds: float | None = Field(None, gt=0, le=limits.TOOL_SECONDS)


class Dispatcher(Service):
    """The company's own service that executes tools."""

    tools: Names | None = Field(
        None, description="The only tools that go to `url`, whatever address a config gives them."
    )

    def serves(self, name: str) -> bool:
        """Whether a tool's calls go here. An empty name stands for Vapi's messages other than tool calls."""
        return self.tools is None or not name or name in self.tools


class Lookup(InputModel):
    """A read whose result holds a transfer's destination."""

    tool: Name
    path: JmesPath


class Destination(InputModel):
    number: NonEmptyText = Field(description="A phone number or a SIP address.")
    name: Text = ""


def _resolve(value: Any) -> Any:
    return Lookup.model_validate(value) if isinstance(value, dict) else value


class Tool(Service):
    kind: Kind = "write"
    always_live: bool = Field(False, description="A read that skips the default mocks.")
    description: Text = ""
    parameters: Annotated[JsonObject, AfterValidator(_schema)] | None = None
    static: TextList = Field(default_factory=list, description="Arguments that the platform adds, not the model.")
    query: TextList = Field(
        default_factory=list, description="Arguments sent in the query string although the method has a body."
    )
    volatile: TextList = Field(default_factory=list)
    match_on: TextList | None = None
    ok_when: JmesPath | None = None
    resolve: Annotated[Lookup | Literal["dispatcher"], BeforeValidator(_resolve)] | None = None
    destinations: list[Destination] = Field(default_factory=list)
    offered: bool = Field(True, description="Whether a `prompt` config hands this tool to its model.")
    # A config says these of its tools. Nobody writes them.
    own_code: SkipJsonSchema[bool] = False
    """The tool is a function of an agent that runs in this process."""
    mcp_server: SkipJsonSchema[str] = ""
    """Names the MCP server that lists the tool, among the agent's."""

    def problems(self) -> Iterator[tuple[Location, str]]:
        if self.always_live and self.kind != "read":
            yield ("always_live",), "only a tool with 'kind: read' can be always live"
        if (self.resolve or self.destinations) and self.kind != "transfer":
            yield ("resolve" if self.resolve else "destinations",), "this needs 'kind: transfer'"
        # A misspelt name would match on nothing, and so play any recording for any call.
        declared = (self.parameters or {}).get("properties")
        for index, path in enumerate(self.match_on or ()):
            if declared and (name := path.partition(".")[0]) not in (*declared, *self.static):
                yield ("match_on", index), f"the tool has no argument '{name}'. {suggestion(name, declared)}"


@dataclass(frozen=True)
class Target:
    """One place to send one tool's calls. `url` may hold `{argument}` placeholders."""

    url: str
    is_sandbox: bool
    dialect: Dialect
    method: Method
    encoding: str
    headers: dict[str, str]
    timeout_seconds: float

    @property
    def label(self) -> str:
        return "the sandbox" if self.is_sandbox else "the production dispatcher"


def target_for(name: str, tool: Tool, dispatcher: Dispatcher, *, sandbox: bool) -> Target | None:
    dialect = tool.dialect or dispatcher.dialect or "plain"
    own, shared = (tool.sandbox_url, dispatcher.sandbox_url) if sandbox else (tool.url, dispatcher.url)
    if own:
        url = own
    # A tool that lives elsewhere is not in the shared sandbox either.
    elif shared and not tool.url and (sandbox or dispatcher.serves(name)):
        parts = urlsplit(shared)
        url = shared if dialect != "plain" else parts._replace(path=f"{parts.path.rstrip('/')}/{quote(name)}").geturl()
    else:
        return None

    def headers_of(owner: Service) -> dict[str, str]:
        return owner.sandbox_headers if sandbox and owner.sandbox_headers is not None else owner.headers

    # The dispatcher's credentials go only to the dispatcher's hosts.
    hosts = {urlsplit(each).hostname for each in (dispatcher.url, dispatcher.sandbox_url) if each}
    inherited = headers_of(dispatcher) if not hosts or urlsplit(url).hostname in hosts else {}
    return Target(
        url=url,
        is_sandbox=sandbox,
        dialect=dialect,
        method="POST" if dialect != "plain" else tool.method or dispatcher.method or "POST",
        encoding=tool.encoding or dispatcher.encoding or "json",
        headers={header.lower(): value for header, value in (inherited | headers_of(tool)).items()},
        timeout_seconds=tool.timeout_seconds or dispatcher.timeout_seconds or DEFAULT_TIMEOUT_SECONDS,
    )


def endpoint(url: str) -> Endpoint:
    """What two spellings of one address have in common."""
    parts = urlsplit(url)
    host = (parts.hostname or "").rstrip(".")
    path = normpath("/" + unquote(parts.path).strip("/")).lower()
    port = None if parts.port in (80, 443) else parts.port
    return "localhost" if host in _LOOPBACK else host, port, path, frozenset(parts.query.split("&"))
