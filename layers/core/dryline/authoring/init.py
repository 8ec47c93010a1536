"""A first team folder, from an agent that already exists."""

import json
import re
from typing import Literal

from dryline.deps import Deps
from dryline.errors import BadInput, NotFound
from dryline.formats.credentials import lift_credentials
from dryline.formats.yaml_text import to_yaml
from dryline.model.base import JsonObject, Record
from dryline.model.config import Agent
from dryline.model.secrets import REFERENCE, secret_name
from dryline.model.team import Team
from dryline.model.tools import Tool
from dryline.model.validation import validated
from dryline.model.values import object_at
from dryline.platforms.base import all_platforms, platform_named, platform_of_export

_CONFIG = "live"
_READING = {"get", "find", "list", "check", "search", "lookup", "look", "fetch", "read", "query", "retrieve"}
_WRITING = {"create", "book", "update", "set", "send", "cancel", "delete", "add", "save", "in", "out", "or", "and"}
_FIRST_CASE = {
    "title": "A general question changes nothing",
    "caller": {"script": ["Hello, what can you help me with?"]},
    "checks": [{"writes": []}, {"transferred": False}],
}


type _FileName = Literal["team.yaml", "agent.json", "tools.json", "cases/first-question.yaml"]


class TeamFiles(Record):
    files: dict[_FileName, str]
    """Text by path within the folder. None of it holds a credential."""
    platform: str
    tools: list[str]
    likely_reads: list[str]
    notes: list[str]


def config_for_id(deps: Deps, team: str, agent_id: str) -> JsonObject:
    for platform in all_platforms():
        if settings := platform.config_for_id(deps, team, agent_id):
            return {"platform": platform.name} | settings
    raise NotFound(f"{agent_id} is not a file, and Vapi has no assistant or squad with that id")


def draft_team(deps: Deps, team_id: str, config: JsonObject, source: str) -> TeamFiles:
    """Draft a team folder from a config that has an id or a `definition`. `source` names it in messages."""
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
    team = validated(Team, {"id": team_id, "configs": {_CONFIG: config}}, lambda _: source)
    try:
        agent = platform_named(config["platform"]).load(deps, team, _CONFIG)
    except BadInput as error:
        raise BadInput("\n".join(f"{source}: {line}" for line in str(error).splitlines())) from None
    reads = [name for name, tool in agent.tools.items() if tool.kind == "write" and _looks_like_a_read(name, tool)]
    files["team.yaml"] = _team_text(team_id, written, agent, reads)
    files["cases/first-question.yaml"] = to_yaml(_FIRST_CASE)
    named = {
        secret: name
        for name, tool in agent.tools.items()
        for secret in REFERENCE.findall(" ".join([tool.url or "", *tool.headers.values()]))
    }
    notes = [
        f"a credential of {name} is not in these files: set {secret} in the environment"
        for secret, name in named.items()
        if secret in lifted or not deps.secrets.find(team_id, secret)
    ]
    return TeamFiles(
        files=files, platform=agent.platform, tools=list(agent.tools), likely_reads=reads, notes=agent.notes + notes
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


def _looks_like_a_read(name: str, tool: Tool) -> bool:
    words = {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}
    return bool(tool.method == "GET" or words & _READING) and not words & _WRITING


def _team_text(team_id: str, config: JsonObject, agent: Agent, reads: list[str]) -> str:
    """The text of team.yaml. It holds no address, since a copy would overrule the agent's own after that changed."""
    text = to_yaml({"id": team_id}) + "timezone: UTC    # The business's own, such as America/Phoenix.\n\n"
    text += "# Each tool keeps the address that the agent gives it. To send tests to a sandbox, writes too:\n"
    text += "# dispatcher: {sandbox_url: https://staging.example.com/tools}\n\n"
    text += to_yaml({"configs": {_CONFIG: config}})
    text += "\n# A write is blocked in tests unless it has a mock or a sandbox. A read goes to production.\ntools:\n"
    for name, tool in agent.tools.items():
        lines = to_yaml({name: {"kind": tool.kind}}).splitlines()
        lines[1] += "    # Probably a read. If it changes nothing, write `kind: read`." * (name in reads)
        text += "".join(f"  {line}\n" for line in lines)
    return text
