"""From an assistant or a squad to an `Agent`. Only what `allowed` lists is copied."""

from dryline.deps import Deps
from dryline.errors import BadInput
from dryline.formats.messages import content_of, objects_in
from dryline.model.base import JsonObject
from dryline.model.config import Agent, Config, Member
from dryline.model.team import NATIVE_TRANSFER, Team
from dryline.model.values import object_at, text_at
from dryline.platforms.findings import ConfigFindings, member_to_change
from dryline.platforms.vapi import allowed
from dryline.platforms.vapi.api import Stored
from dryline.platforms.vapi.squad import APPENDED, Squad
from dryline.platforms.vapi.tools import MCP, ToolCopier, inline_tools, name_of
from dryline.platforms.variables import joined_prompt


def read_agent(deps: Deps, team: Team, name: str, config: Config, choice: JsonObject) -> Agent:
    findings, stored = ConfigFindings(deps, team, config), Stored(deps, team.id, config.tool_definitions)
    squad = Squad(stored, choice)
    copies: dict[str, JsonObject] = {}
    # Copying a handoff can add a member.
    while waiting := [each for each in squad.members if each not in copies]:
        copies |= {each: _copy(each, squad, stored, findings) for each in waiting}
    for each, assistant in squad.members.items():
        if config.platform != "prompt" and _is_gpt_live(object_at(assistant, "model")):
            why = "Vapi runs it neither in a chat nor in a squad. Test it as a stand-in, with 'platform: prompt'"
            findings.refuse(f"{each}'s GPT-Live model", why)
    findings.raise_refusals()
    change_assistant(copies[member_to_change(config, list(copies))], config)
    members = {each: _member(copy) for each, copy in copies.items()}
    variables = {
        each: findings.without_credentials(object_at(assistant, "variableValues"), "the variable")
        for each, assistant in squad.members.items()
    }
    first = next(iter(members))
    return Agent(
        config=name,
        platform="vapi",
        prompt=joined_prompt({each: member.prompt for each, member in members.items()}),
        tools=findings.tools,
        first_message=members[first].first_message,
        members=members,
        variables=variables[first],
        notes=findings.notes,
        likely_reads=findings.likely_reads,
        definition={"assistants": copies, "variables": variables},
    )


def _copy(name: str, squad: Squad, stored: Stored, findings: ConfigFindings) -> JsonObject:
    assistant = squad.members[name]
    model, copier = object_at(assistant, "model"), ToolCopier(findings, stored, squad, assistant)
    if not text_at(model, "provider"):
        raise BadInput(f"the assistant {name} has no model.provider")
    if model["provider"] == "custom-llm":
        findings.refuse(f"{name}'s custom-llm model", "its server could run tools itself. Test it as a prompt config")
    knowledge = object_at(model, "knowledgeBase")
    if model.get("knowledgeBaseId") or knowledge.get("server") or knowledge.get("provider") == "custom-knowledge-base":
        findings.refuse(f"{name}'s knowledgeBase", "Vapi could call its server directly. Make it a tool")
    if model.get("workflow") or model.get("workflowId"):
        findings.refuse(f"{name}'s workflow", "Vapi has retired workflows")
    copy = findings.allowed(assistant, allowed.ASSISTANT, name)
    tools = {name_of(each): each for tool in _tools_of(name, assistant, stored) for each in copier.copies(tool)}
    copy["model"] |= {"messages": _messages_of(model, copy["model"].get("messages")), "tools": list(tools.values())}
    consent = object_at(assistant, "compliancePlan", "recordingConsentPlan")
    if consent.get("declineTool") or consent.get("declineToolId"):
        tool = object_at(consent, "declineTool") or stored.get("tool", consent.get("declineToolId"))
        match copier.run_by_vapi(tool, f"{name}'s recordingConsentPlan"):
            case [one]:
                copy["compliancePlan"]["recordingConsentPlan"]["declineTool"] = one
            case [_, *_]:
                findings.refuse(f"{name}'s declineTool", "it leads both to members and to numbers")
    hooks = [_hook(each, copier, stored, findings) for each in objects_in(assistant.get("hooks"), "hooks")]
    return copy | {"name": name, "hooks": hooks}


def _is_gpt_live(model: JsonObject) -> bool:
    return bool(model.get("speaker") or model.get("reasoner")) or str(model.get("model")).startswith("gpt-live")


def _skills_of(model: JsonObject) -> list[JsonObject]:
    return objects_in(object_at(model, "reasoner").get("skills"), "model.reasoner.skills")


def _tools_of(name: str, assistant: JsonObject, stored: Stored) -> list[JsonObject]:
    model = object_at(assistant, "model")
    inline = [tool for holder in (assistant, *_skills_of(model)) for tool in inline_tools(holder)]
    versions: dict[str, str | None] = {}
    for holder in (assistant, model, *_skills_of(model)):
        if not isinstance(ids := holder.get("toolIds") or [], list):
            raise BadInput(f"{name}'s toolIds must be a list")
        versions |= dict.fromkeys(map(str, ids))
    for each in objects_in(model.get("toolRefs"), "toolRefs"):
        versions[str(each.get("toolId"))] = text_at(each, "version")
    given = {text_at(tool, "id") for tool in inline}
    by_id = [stored.get("tool", each, version) for each, version in versions.items() if each not in given]
    return _with_transfers_joined([*inline, *by_id, *objects_in(assistant.get(APPENDED), APPENDED)])


def _with_transfers_joined(tools: list[JsonObject]) -> list[JsonObject]:
    """The tools with their transfers joined. Those often have no name, and a copy has only one tool of each."""
    joined: dict[object, JsonObject] = {}
    for number, tool in enumerate(tools):
        key = name_of(tool) if tool.get("type") == NATIVE_TRANSFER else number
        if earlier := joined.get(key):
            lists = [objects_in(each.get("destinations"), f"{key}'s destinations") for each in (earlier, tool)]
            joined[key] = tool | earlier | {"destinations": lists[0] + lists[1]}
        else:
            joined[key] = tool
    return list(joined.values())


def _messages_of(model: JsonObject, copied: object) -> list[JsonObject]:
    """An assistant's prompts. A stand-in for GPT-Live gets those of the speaker, the reasoner and its skills."""
    messages = objects_in(copied, "model.messages")
    own = text_at(model, "speaker", "instructions") or (None if messages else text_at(model, "systemPrompt"))
    more = [text_at(model, "reasoner", "instructions"), *(text_at(each, "content") for each in _skills_of(model))]
    return ([] if own else messages) + [{"role": "system", "content": text} for text in (own, *more) if text]


def _hook(hook: JsonObject, copier: ToolCopier, stored: Stored, findings: ConfigFindings) -> JsonObject:
    actions, owner = [], f"the {hook.get('on')} hook"
    for action in objects_in(hook.get("do"), "a hook's do"):
        match action.get("type"):
            case "say" | "message.add":
                actions.append(findings.allowed(action, allowed.SPEECH_ACTION, owner))
                continue
            case "tool":
                tool = object_at(action, "tool") or stored.get("tool", action.get("toolId"))
            case "transfer":
                tool = {"type": "transferCall", "destinations": [object_at(action, "destination")]}
            case "function":
                tool = action
            case other:
                findings.refuse(f"the {other} action of {owner}")
                continue
        actions += [{"type": "tool", "tool": copy} for copy in copier.run_by_vapi(tool, owner)]
    return findings.allowed(hook, allowed.HOOK, owner) | {"do": actions}


def change_assistant(assistant: JsonObject, config: Config) -> None:
    model = assistant["model"]
    if config.prompt is not None:
        others = [each for each in model["messages"] if each.get("role") != "system"]
        model["messages"] = [{"role": "system", "content": config.prompt}, *others]
    if config.first_message is not None:
        assistant["firstMessage"] = config.first_message
    if config.model:
        model["model"] = config.model.name


def prompt_of(assistant: JsonObject) -> str:
    return "\n\n".join(content_of(each) for each in assistant["model"]["messages"] if each.get("role") == "system")


def greeting_of(assistant: JsonObject) -> str:
    speaks_first = assistant.get("firstMessageMode", "assistant-speaks-first") == "assistant-speaks-first"
    return (text_at(assistant, "firstMessage") or "") if speaks_first else ""


def _member(assistant: JsonObject) -> Member:
    tools = assistant["model"]["tools"]
    return Member(
        prompt=prompt_of(assistant),
        first_message=greeting_of(assistant),
        tools=[name_of(tool) for tool in tools if tool["type"] == "function"]
        + [name for tool in tools for name in object_at(tool, MCP).get("tools", ())],
        handoffs={
            name_of(tool): {each["assistantName"]: text_at(each, "description") or "" for each in tool["destinations"]}
            for tool in tools
            if tool["type"] == "handoff"
        },
        static={
            name_of(tool): {each["key"]: each["value"] for each in tool["parameters"]}
            for tool in tools
            if tool.get("parameters")
        },
    )
