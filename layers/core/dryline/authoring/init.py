"""A first team folder, from an agent that already exists."""

import json
import os
import re
from pathlib import Path
from typing import Literal

from pydantic import Field

from dryline.authoring.first_case import first_case
from dryline.authoring.likely_reads import likely_reads
from dryline.deps import Deps
from dryline.dispatch.forward import list_mcp_tools
from dryline.errors import BadInput, NotFound
from dryline.formats.credentials import lift_credentials
from dryline.formats.mcp import says_it_only_reads, tool_fields
from dryline.formats.yaml_text import parse_yaml, to_yaml
from dryline.model.base import JsonObject, Record
from dryline.model.config import Agent
from dryline.model.secrets import REFERENCE, secret_name
from dryline.model.team import DEFAULT_MODEL, Team
from dryline.model.tools import Tool
from dryline.model.validation import validated
from dryline.model.values import object_at
from dryline.platforms.base import all_platforms, platform_named, platform_of_export
from dryline.platforms.entry import import_place, things_beside
from dryline.platforms.in_process import InProcess

_CONFIG = "live"
_PROMPT = "You answer the phone for a business. Use your tools to help the caller, and keep your replies short.\n"
_SANDBOX = "# dispatcher: {sandbox_url: https://staging.example.com/tools}\n"
_AT_A_VENDOR = (
    "# Each tool keeps the address that the agent gives it. To send tests to a sandbox, writes too:\n" + _SANDBOX
)
_IN_PROCESS = "# A read runs its own code. A write never does. To send writes to a sandbox:\n" + _SANDBOX


type _FileName = Literal["team.yaml", "agent.json", "tools.json", "prompt.md", "cases/first-call.yaml"]


class TeamFiles(Record):
    files: dict[_FileName, str]
    """Text by path within the folder. None of it holds a credential."""
    platform: str
    tools: list[str]
    likely_reads: list[str]
    needs_a_tunnel: bool = False
    notes: list[str]
    descriptions: dict[str, str] = Field(default_factory=dict, description="By tool.")

    def as_stored(self) -> tuple[JsonObject, JsonObject]:
        """The team of an agent at a vendor, with its files taken in, and its first case."""
        team, case = (parse_yaml(self.files[name], name).data for name in ("team.yaml", "cases/first-call.yaml"))
        config = team["configs"][_CONFIG]
        if config.pop("file", None):
            config["definition"] = json.loads(self.files["agent.json"])
        if config.pop("tool_files", None):
            config["tool_definitions"] = json.loads(self.files["tools.json"])
        return team | {"default_config": _CONFIG}, case | {"id": "first-call"}


def config_for_id(deps: Deps, team: str, agent_id: str) -> JsonObject:
    for platform in all_platforms():
        if settings := platform.config_for_id(deps, team, agent_id):
            return {"platform": platform.name} | settings
    raise NotFound(f"{agent_id} is not a file, and Vapi has no assistant or squad with that id")


def is_entry(source: str) -> bool:
    return re.fullmatch(r".+\.py(:\w+)?|[\w.]+:\w+", source) is not None


def config_for_entry(entry: str) -> JsonObject:
    """The config of `FILE.py:NAME`, or of a file alone if its entry has a usual name. Its imports tell the platform."""
    place, name = (entry, "") if entry.endswith(".py") else entry.rpartition(":")[::2]
    module = import_place(place)
    things = [module, *things_beside(module)]
    packages = {
        str(getattr(each, "__module__", None) or getattr(each, "__name__", "")).partition(".")[0] for each in things
    }
    # Pipecat has a transport for LiveKit's rooms, so it comes first.
    platform = platform_named(next((each for each in ("pipecat", "livekit") if each in packages), "python"))
    assert isinstance(platform, InProcess)
    if not (name := name or next((each for each in platform.usual_entries if hasattr(module, each)), "")):
        raise BadInput(f"{place} has no {' or '.join(platform.usual_entries)}: name the entry, as in {place}:NAME")
    return {"platform": platform.name, "entry": f"{place}:{name}"}


def draft_mcp_team(deps: Deps, team_id: str, url: str, headers: dict[str, str]) -> TeamFiles:
    """Draft a team whose dispatcher is an MCP server, with a plain prompt as its agent."""
    dispatcher = {"url": url, "dialect": "mcp"} | ({"headers": headers} if headers else {})
    config = {"platform": "prompt", "model": DEFAULT_MODEL}
    written = {"id": team_id, "dispatcher": dispatcher, "configs": {_CONFIG: config | {"prompt": _PROMPT}}}
    lifted = lift_credentials(written, lambda path, _: secret_name("mcp", path.rpartition(".")[2]))
    deps.secrets.remember(team_id, lifted)
    team = validated(Team, written, lambda _: "--from")
    server = team.production("")
    assert server is not None
    listed = list_mcp_tools(deps, team, server)
    tools = {name: validated(Tool, tool_fields(each), lambda _: "--from") for name, each in listed.items()}
    agent = platform_named("prompt").load(deps, team.replace(tools=tools), _CONFIG).replace(tools=tools)
    reads = [name for name, each in listed.items() if says_it_only_reads(each)]
    head = to_yaml({"dispatcher": dispatcher}) + "  # sandbox_url: https://staging.example.com/mcp\n"
    files: dict[_FileName, str] = {
        "team.yaml": _team_text(team_id, head, config | {"prompt_file": "prompt.md"}, agent, reads),
        "prompt.md": _PROMPT,
        "cases/first-call.yaml": _case_text(agent, reads),
    }
    notes = [f"a credential is not in these files: set {name} in the environment" for name in lifted]
    notes += ["the agent is only prompt.md on a model. Put your own prompt there, or add your agent's config"]
    return TeamFiles(files=files, platform="prompt", tools=list(agent.tools), likely_reads=reads, notes=notes)


def draft_team(deps: Deps, team_id: str, config: JsonObject, source: str, folder: str = ".") -> TeamFiles:
    """Draft a team folder from a config that has an id, an `entry` or a `definition`. `source` is for messages."""
    files: dict[_FileName, str] = {}
    written, lifted = dict(config), {}
    if "definition" in config:
        platform = platform_of_export(object_at(config["definition"]))
        if platform is None:
            raise BadInput(f"{source} is not a Vapi assistant or squad, nor an ElevenLabs agent")
        config = json.loads(json.dumps(config)) | {"platform": platform.name}
        lifted = lift_from_export(config)
        files["agent.json"] = _json_text(config["definition"])
        written = {"platform": platform.name, "file": "agent.json"}
        if config.get("tool_definitions"):
            files["tools.json"], written["tool_files"] = _json_text(config["tool_definitions"]), ["tools.json"]
    if str(config.get("entry")).rpartition(":")[0].endswith(".py"):
        written["entry"] = Path(os.path.relpath(config["entry"], folder)).as_posix()
    team = validated(Team, {"id": team_id, "configs": {_CONFIG: config}}, lambda _: source)
    try:
        agent = platform_named(config["platform"]).load(deps, team, _CONFIG)
    except BadInput as error:
        raise BadInput("\n".join(f"{source}: {line}" for line in str(error).splitlines())) from None
    reads = likely_reads(agent)
    files["team.yaml"] = _team_text(team_id, _IN_PROCESS if "entry" in config else _AT_A_VENDOR, written, agent, reads)
    files["cases/first-call.yaml"] = _case_text(agent, reads)
    named = {
        secret: name
        for name, tool in agent.tools.items()
        for secret in REFERENCE.findall(" ".join([tool.url or "", *tool.headers.values()]))
    }
    if agent.handoff_tools:
        agent.notes.append(f"a handoff happens only if its tool is a read: {', '.join(agent.handoff_tools)}")
    notes = [
        f"a credential of {name} is not in these files: set {secret} in the environment"
        for secret, name in named.items()
        if secret in lifted or not deps.secrets.find(team_id, secret)
    ]
    return TeamFiles(
        needs_a_tunnel=platform_named(agent.platform).calls_back,
        files=files,
        platform=agent.platform,
        tools=list(agent.tools),
        likely_reads=reads,
        notes=agent.notes + notes,
        descriptions={name: tool.description for name, tool in agent.tools.items()},
    )


def lift_from_export(config: JsonObject) -> dict[str, str]:
    """Take the credentials out of an export, with one readable name for each different one."""
    names: list[str] = []

    def name_for(path: str, value: str) -> str:
        name = secret_name("agent", path.rpartition(".")[2])
        names.append(f"{name}_{len(names) + 1}" if name in names else name)
        return names[-1]

    return lift_credentials(config, name_for)


def _json_text(data: object) -> str:
    return json.dumps(data, indent=2, ensure_ascii=False) + "\n"


def _case_text(agent: Agent, reads: list[str]) -> str:
    return "# The caller is fictional. Reword the script as a real one would ask.\n" + to_yaml(first_case(agent, reads))


def _team_text(team_id: str, dispatcher: str, config: JsonObject, agent: Agent, reads: list[str]) -> str:
    """The text of team.yaml. It holds no address of the agent's, since a copy would overrule it after that changed."""
    text = to_yaml({"id": team_id}) + "timezone: UTC    # The business's own, such as America/Phoenix.\n\n"
    text += f"{dispatcher}\n{to_yaml({'configs': {_CONFIG: config}})}"
    text += "\n# A write is blocked in tests unless it has a mock or a sandbox. A read goes to production.\ntools:\n"
    for name, tool in agent.tools.items():
        lines = to_yaml({name: {"kind": tool.kind}}).splitlines()
        if name in agent.handoff_tools:
            lines[1] += "    # It hands off. If it changes nothing else, write `kind: read`, and it will run."
        elif name in reads:
            lines[1] += "    # Probably a read. If it changes nothing, write `kind: read`."
        text += "".join(f"  {line}\n" for line in lines)
    return text
