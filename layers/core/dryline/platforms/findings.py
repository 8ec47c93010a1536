"""What reading a vendor's config turns up: its tools, what is left out, and what cannot be tested safely."""

import re
from collections.abc import Collection, Mapping
from hashlib import sha256
from typing import Any
from urllib.parse import urlsplit

from pydantic import ValidationError

from dryline.deps import Deps
from dryline.dispatch.forward import list_mcp_tools
from dryline.errors import BadInput, suggestion
from dryline.formats.credentials import lift_from_url
from dryline.formats.mcp import says_it_only_reads, tool_fields
from dryline.model import limits
from dryline.model.base import JsonObject, is_name
from dryline.model.config import Config
from dryline.model.secrets import REFERENCE, is_credential_field, is_credential_header, secret_name
from dryline.model.team import Team
from dryline.model.tools import Tool, target_for
from dryline.model.validation import mistakes, raise_problems
from dryline.model.values import as_text, brief, digest, dotted, leaves, object_at, text_at
from dryline.platforms.allow_list import Fields, copy_allowed
from dryline.platforms.session import Session

MOST_MEMBERS = 50
_FIXING = ("default", "const", "value", "constant_value")
_OURS_TO_SET = {"content-type", "content-length", "host"}


def only(source: JsonObject, allowed: Collection[str]) -> JsonObject:
    return {key: value for key, value in source.items() if key in allowed and value is not None}


def required_in(schema: JsonObject) -> list[str]:
    required = schema.get("required") or []
    if not isinstance(required, list) or not all(isinstance(name, str) for name in required):
        raise BadInput(f"a schema's 'required' must be a list of names, not {brief(required, 60)}")
    return required


def _host_of(url: str) -> str | None:
    try:
        return urlsplit(url).netloc
    except ValueError:
        return None


def _without_variables(url: str) -> str:
    return re.sub(r"(?<!\$)\{+[^{}]*\}+", "{}", url)


def member_to_change(config: Config, names: list[str]) -> str:
    """The member that a config's own prompt, first message and model are for."""
    if config.member is None and config.prompt is not None and len(names) > 1:
        raise BadInput(f"say with 'member' whose prompt to replace. {suggestion('', names)}")
    if config.member is not None and config.member not in names:
        raise BadInput(f"there is no member '{config.member}'. {suggestion(config.member, names)}")
    return config.member or names[0]


class ConfigFindings:
    def __init__(self, deps: Deps, team: Team, config: Config) -> None:
        self.tools: dict[str, Tool] = {}
        self.likely_reads: list[str] = []
        self.notes: list[str] = []
        self._deps = deps
        self._team = team
        self._problems: list[str] = []
        self._secrets: dict[str, str] = {}
        self._numbers: list[str] = []
        own = [(path, leaf) for path, leaf in leaves([config.definition, config.tool_definitions]) if leaf]
        self._own_values = {as_text(leaf) for _, leaf in own}
        self._own_hosts = {_host_of(as_text(leaf)) for path, leaf in own if str(path[-1]).lower().endswith("url")}

    def refuse(self, what: str, why: str = "Dryline knows no way to reroute it") -> None:
        self._problems.append(f"{what} cannot be tested safely: {why}")

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def raise_refusals(self) -> None:
        raise_problems(self._problems)

    def allowed(self, source: JsonObject, listed: Fields, owner: str) -> JsonObject:
        """Copy the listed settings, and note any other that holds something."""
        return copy_allowed(source, listed, lambda path: self.note(f"{owner}'s {path} is left out of test copies"))

    def without_credentials(self, values: JsonObject, what: str) -> JsonObject:
        """Leave out typed-in credentials, which would be stored with a run and shown in its reports."""
        secret = [name for name, value in values.items() if is_credential_field(name) and "{{" not in as_text(value)]
        for name in secret:
            self.note(f"{what} {name} looks like a credential, so it is left out of test copies")
        return {name: value for name, value in values.items() if name not in secret}

    def without_fixed_credentials(self, schema: JsonObject, tool: str) -> JsonObject:
        """A schema without the arguments, at any depth, that are credentials and are given their value in it."""
        properties = object_at(schema, "properties")
        fixed = {name: held for name, each in properties.items() for key in _FIXING if (held := text_at(each, key))}
        secret = fixed.keys() - self.without_credentials(fixed, f"{tool}'s argument").keys()
        kept = {
            name: self.without_fixed_credentials(each, tool) if isinstance(each, dict) else each
            for name, each in properties.items()
            if name not in secret
        }
        required = {"required": [name for name in required_in(schema) if name not in secret]} if secret else {}
        return schema | ({"properties": kept} if properties else {}) | required

    def label(self, number: str) -> str:
        """What a test copy calls a transfer's destination, so that it holds nothing to dial."""
        if number not in self._numbers:
            self._numbers.append(number)
        return f"destination_{self._numbers.index(number) + 1}"

    def address(self, tool: str, url: str | None, headers: Mapping[str, Any], seconds: Any = None) -> JsonObject:
        """A tool's production address, as fields of `Tool`. A header of None has a value that the vendor keeps."""
        if not url:
            return {}
        if (host := _host_of(url)) is None:
            self.note(f"{tool}'s address cannot be read, so give its 'url' in team.yaml")
            return {}
        parts = urlsplit(url)
        # Only the team's own files may name a secret, as for headers below.
        borrows = REFERENCE.search(url) and _without_variables(url) not in map(_without_variables, self._own_values)
        if "@" in parts.netloc:
            self.note(f"{tool}'s address holds a login, so give its 'url' without one in team.yaml, with 'headers'")
            return {}
        if "{{" in url or "{" in parts.netloc or borrows or not parts.hostname:
            self.note(f"{tool}'s address holds a variable or a credential, so give its 'url' in team.yaml")
            return {}
        # Named by its digest, so that a stack's copy of one tool's secret can never lead to another tool's address.
        url = lift_from_url(url, "", lambda _, value: self._remembered(host, f"url_{digest(value)[:8]}", value))
        kept = {}
        for header, value in headers.items():
            if value is not None and "{{" in as_text(value):
                self.note(f"{tool}'s header {header} holds a variable, so it is not sent to the dispatcher")
            elif REFERENCE.search(as_text(value)) and not (
                as_text(value) in self._own_values and host in self._own_hosts
            ):
                # Else whoever can edit the agent at its vendor could have any secret of ours sent to them.
                self.note(
                    f"{tool}'s header {header} names a secret, which only the team's files may, so it is not sent"
                )
            elif header.lower() not in _OURS_TO_SET and value != "":
                kept[header] = self._header(parts.hostname, header, None if value is None else as_text(value))
        timeout = min(seconds, limits.TOOL_SECONDS) if isinstance(seconds, int | float) and seconds > 0 else None
        return {"url": url, "headers": kept, "timeout_seconds": timeout}

    def _header(self, host: str, header: str, value: str | None) -> str:
        if value is not None and (REFERENCE.search(value) or not is_credential_header(header, value)):
            return value
        return self._remembered(host, header, value)

    def _remembered(self, host: str, label: str, value: str | None) -> str:
        # The name loses the host's punctuation, so without the digest a look-alike host would be sent this secret.
        name = secret_name(host, label, sha256(host.encode()).hexdigest()[:12])
        if value is None:
            return f"${{{name}}}"
        while self._secrets.setdefault(name, value) != value:
            name += "_"
        self._deps.secrets.remember(self._team.id, {name: value})
        return f"${{{name}}}"

    def add_mcp_tools(self, server: str, listed: Mapping[str, JsonObject], address: JsonObject) -> None:
        """Add the tools that one of the agent's MCP servers lists."""
        for name, each in listed.items():
            self.add_tool(name, tool_fields(each) | {"mcp_server": server} | (address and address | {"dialect": "mcp"}))
            self.likely_reads += [name] * says_it_only_reads(each)
            if name in self.tools and self.tools[name].mcp_server != server:
                self.refuse(
                    f"tool {name}", "two different tools have this name, and dispatch could not tell them apart"
                )

    def list_mcp_tools(self, what: str, address: JsonObject) -> dict[str, JsonObject]:
        """Ask an MCP server for its tools: at the agent's address for it, or else at the team's dispatcher."""
        team, own = self._team, Tool(**address, dialect="mcp")
        target = (
            target_for("", own, team.dispatcher, sandbox=False) if address or team.dispatcher.dialect == "mcp" else None
        )
        try:
            if target is None:
                raise BadInput("its address cannot be used")
            return list_mcp_tools(self._deps, team, target)
        except BadInput as error:
            self.refuse(what, f"{error}. Give it as the team's dispatcher, with 'dialect: mcp' and its 'headers'")
            return {}

    def add_tool(self, name: str, fields: JsonObject) -> None:
        if not is_name(name):
            self._problems.append(f"{name[:60]!r} cannot be a tool's name")
            return
        try:
            tool = Tool.model_validate(fields)
        except ValidationError as error:
            self._problems += [f"tool {name}: {dotted(where)}: {why}" for where, why in mistakes(error)]
            return
        known = self.tools.setdefault(name, tool)
        if known.kind != tool.kind or (known.url != tool.url and tool.kind == "write"):
            self.refuse(f"tool {name}", "two different tools have this name, and dispatch could not tell them apart")
        self.tools[name] = known.replace(
            parameters=known.parameters if known.parameters == tool.parameters else None,
            static=list(dict.fromkeys(known.static + tool.static)),
            destinations=list({each.number: each for each in known.destinations + tool.destinations}.values()),
        )


def destination_argument(conditions: Mapping[str, str]) -> JsonObject:
    """The argument with which a test copy's transfer tool says where to, from each label's condition."""
    choices = " ".join(f"{label}: {condition or 'any transfer'}." for label, condition in conditions.items())
    return {"type": "string", "description": f"The number that your instructions give, or else one of these. {choices}"}


def mcp_url(session: Session, server: str) -> str:
    """Where a trial stands in for one of its agent's MCP servers."""
    servers = {tool.mcp_server for tool in session.team.tools.values() if tool.mcp_server}
    return f"{session.url}/mcp" + f"/{server}" * (servers != {server})
