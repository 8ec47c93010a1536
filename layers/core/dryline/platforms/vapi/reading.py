"""From an assistant or a squad to an `Agent`. Only what is listed here is copied."""

from dryline.deps import Deps
from dryline.formats.messages import content_of
from dryline.formats.recorded.fields import objects_in
from dryline.formats.tool_calls import object_at, text_at
from dryline.model.base import JsonObject
from dryline.model.config import Agent, Config, Member
from dryline.model.errors import BadInput
from dryline.platforms.findings import Findings, member_to_change, only, way_out
from dryline.platforms.squads import joined_prompt
from dryline.platforms.vapi.api import Stored
from dryline.platforms.vapi.squad import APPENDED, Squad
from dryline.platforms.vapi.tools import ToolCopier, legacy_tools, name_of

_ASSISTANT = (
    *("firstMessage", "firstMessageMode", "firstMessageInterruptionsEnabled", "endCallMessage", "endCallPhrases"),
    *("voicemailMessage", "maxDurationSeconds", "voice", "transcriber", "startSpeakingPlan", "stopSpeakingPlan"),
    *("backgroundSpeechDenoisingPlan", "keypadInputPlan", "analysisPlan", "compliancePlan"),
)
_ARTIFACTS = ("recordingEnabled", "structuredOutputIds", "structuredOutputs")
_MODEL = (
    *("provider", "model", "fallbackModels", "temperature", "maxTokens", "reasoningEffort", "thinking"),
    *("toolStrictCompatibilityMode", "emotionRecognitionEnabled", "numFastTurns", "knowledgeBase"),
)


def read_agent(deps: Deps, team: str, name: str, config: Config, choice: JsonObject) -> Agent:
    findings, stored = Findings(deps, team, config), Stored(deps, team, config.tool_definitions)
    squad = Squad(stored, choice)
    copies: dict[str, JsonObject] = {}
    # Copying a handoff can add a member.
    while waiting := [each for each in squad.members if each not in copies]:
        copies |= {each: _copy(each, squad, stored, findings) for each in waiting}
    findings.conclude()
    _change(copies[member_to_change(config, list(copies))], config)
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
        definition={"assistants": copies, "variables": variables},
    )


def _copy(name: str, squad: Squad, stored: Stored, findings: Findings) -> JsonObject:
    assistant = squad.members[name]
    model, copier = object_at(assistant, "model"), ToolCopier(findings, squad, assistant)
    if not text_at(model, "provider"):
        raise BadInput(f"the assistant {name} has no model.provider")
    if model["provider"] == "custom-llm":
        findings.refuse(f"{name}'s custom-llm model", "its server could run tools itself. Test it as a prompt config")
    if model.get("knowledgeBaseId") or way_out(object_at(model, "knowledgeBase")):
        findings.refuse(f"{name}'s knowledgeBase", "Vapi could call its server directly. Make it a tool")
    pinned = {each.get("toolId"): text_at(each, "version") for each in objects_in(model.get("toolRefs"), "toolRefs")}
    ids = model.get("toolIds") or []
    if not isinstance(ids, list):
        raise BadInput(f"{name}'s model.toolIds must be a list")
    tools = [
        *objects_in(model.get("tools"), "model.tools"),
        *(stored.get("tool", each, version) for each, version in (dict.fromkeys(map(str, ids)) | pinned).items()),
        *objects_in(assistant.get(APPENDED), APPENDED),
        *legacy_tools(assistant),
    ]
    messages = [only(each, ("role", "content")) for each in objects_in(model.get("messages"), "model.messages")]
    if legacy_prompt := text_at(model, "systemPrompt"):
        messages = messages or [{"role": "system", "content": legacy_prompt}]
    copied = {name_of(copy): copy for tool in tools for copy in copier.copies(tool)}
    hooks = [_hook(each, copier, stored, findings) for each in objects_in(assistant.get("hooks"), "hooks")]
    settings = findings.harmless(assistant, _ASSISTANT)
    if artifacts := findings.harmless(object_at(assistant, "artifactPlan"), _ARTIFACTS):
        settings["artifactPlan"] = artifacts
    return settings | {
        "name": name,
        "model": only(model, _MODEL) | {"messages": messages, "tools": list(copied.values())},
        "hooks": hooks,
    }


def _hook(hook: JsonObject, copier: ToolCopier, stored: Stored, findings: Findings) -> JsonObject:
    actions = []
    for action in objects_in(hook.get("do"), "a hook's do"):
        match action.get("type"):
            case "say" | "message.add":
                actions.append(only(action, ("type", "exact", "prompt", "message", "triggerResponseEnabled")))
                continue
            case "tool":
                tool = object_at(action, "tool") or stored.get("tool", action.get("toolId"))
            case "transfer":
                tool = {"type": "transferCall", "destinations": [object_at(action, "destination")]}
            case "function":
                tool = action
            case other:
                findings.refuse(f"the {other} action of the {hook.get('on')} hook")
                continue
        actions += [{"type": "tool", "tool": copy} for copy in copier.copies(tool)]
    return only(hook, ("on", "name", "filters", "options")) | {"do": actions}


def _change(assistant: JsonObject, config: Config) -> None:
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
        tools=[name_of(tool) for tool in tools if tool["type"] == "function"],
        handoffs={
            name_of(tool): {each["assistantName"]: text_at(each, "description") or "" for each in tool["destinations"]}
            for tool in tools
            if tool["type"] == "handoff"
        },
    )
