"""A mark is planted in each field of each vendor's schema in turn, and looked for in what the vendor is sent.

A field that can hold text is refused by name, rerouted, listed as harmless, or never sent. ElevenLabs' SDK is newer
than its OpenAPI file, so it is walked too.
"""

import json
import re
from collections import defaultdict
from copy import deepcopy
from dataclasses import replace
from functools import cache

import pytest
from pydantic import create_model

from dryline.dispatch.trials import new_token, open_trial
from dryline.errors import BadInput
from dryline.model.case import Case
from dryline.model.config import Config
from dryline.model.team import Team
from dryline.model.values import digest
from dryline.platforms.allow_list import Rule
from dryline.platforms.base import platform_named
from dryline.platforms.elevenlabs import allowed
from dryline.platforms.session import Session
from tests.fakes.openapi import spec_of
from tests.platforms.agents import agent, assistant, function, webhook
from tests.platforms.spec_walk import MARK, PRODUCTION, UNHEARD_OF, Walk
from tests.support.teams import scripted_case

ROOTS = {
    "vapi": "CreateSquadDTO",
    "elevenlabs": "Body_Create_Agent_v1_convai_agents_create_post",
    "elevenlabs-sdk": "Agent",
}
# When a vendor adds a field, even a switch, decide what a copy does with it. Then put the new digest here.
REVIEWED = {"vapi": "013fde17fa07", "elevenlabs": "0310726315b6", "elevenlabs-sdk": "1e501324edbf"}
HARMLESS = {
    "vapi": {
        "words that are spoken, or read by a model": "firstMessage voicemailMessage endCallMessage content text exact "
        "message prompt description instructions defaultResult replacementText customGreeting conversationalContext",
        "words to hear": "endCallPhrases acknowledgementPhrases interruptionPhrases agentContext wordBoost keyterm "
        "keytermsPrompt keywords transcriptionHint customVocabulary vocabulary soundsLike pronunciations "
        "SonioxContextGeneralItem.key SonioxContextGeneralItem.value GladiaVocabularyItemDTO.value",
        "a provider's own model, voice or dictionary": "model voiceId personaId language languages emotion libraryIds "
        "inlineSpeedAlpha pronunciationDictId pronunciationDictionaryId versionId",
        "files at Vapi, which are only searched": "fileIds",
        "a label": "name role on title StructuredDataMultiPlan.key VariableExtractionAlias.key",
        "a condition or formula that Vapi works out": "regex assistantRegex customerRegex liquid param values oneOf "
        "waitFunction Condition.value CallHookFilter.key ExactReplacement.key ExactReplacement.value "
        "RegexReplacement.value VariableExtractionAlias.value",
        "the shape of an argument": "pattern required enum",
        "data for a prompt, or for a tool that Dryline answers": "variableValues ToolParameter.key ToolParameter.value",
    },
    "elevenlabs": {
        "words that are spoken, or read by a model": "first_message message text prompt description condition feedback "
        "additional_prompt transfer_message voicemail_message max_conversation_duration_message tag timezone "
        "additional_soft_timeout_messages llm_generated_message_prompt_override query_rewrite_prompt_override",
        "words to hear": "keywords interruption_ignore_terms interruption_ignore_term_languages",
        "a voice, sound or dictionary at ElevenLabs": "voice_id language pronunciation_dictionary_id filter_preset_id "
        "environment_id background_noise_id PydanticPronunciationDictionaryVersionLocator.version_id",
        "a document at ElevenLabs, which is only read": "KnowledgeBaseLocator.id",
        "a label, or a place in the copy's own workflow": "name label source_hash edge_order node_id "
        "WorkflowEdgeModel-Input.source WorkflowEdgeModel-Input.target",
        "the shape of an argument or a result": "type enum required filters value_path",
        "data for a prompt, or for a tool that Dryline answers": "dynamic_variable_placeholders dynamic_variable "
        "allowed_values_dynamic_variable constant_value ASTStringNode-Input.value",
    },
}
HARMLESS["elevenlabs-sdk"] = HARMLESS["elevenlabs"] | {
    "newer words, and a variable's name": "noisy_environment_message TranslatedString.value variable_name",
    "listed above, under the SDK's names": "WorkflowEdgeModelInput.source WorkflowEdgeModelInput.target "
    "AstNodeInput_StringLiteral.value AstNodeOutput_StringLiteral.value",
}
REROUTED = {
    "vapi": "url number sipUri toolId toolIds declineToolId assistantId",
    "elevenlabs": "url phone_number sip_uri tool_id tool_ids additional_tool_ids agent_id",
}
REROUTED["elevenlabs-sdk"] = REROUTED["elevenlabs"] + " destination follow_up_tool_id"


@cache
def schemas_of(source):
    if source != "elevenlabs-sdk":
        return spec_of(source).schemas
    from elevenlabs import types

    whole = create_model(
        "Agent",
        conversation_config=types.ConversationalConfig,
        platform_settings=(types.AgentPlatformSettingsRequestModel, None),
        workflow=(types.AgentWorkflowRequestModel, None),
    ).model_json_schema()
    return whole.pop("$defs") | {"Agent": whole}


def needs(schema, field):
    """What a config needs, though the file calls it optional. Nothing may stand in the way of the planted field."""
    if field in ("assistant", "assistantId"):
        return {}
    rule = {"provider_configs": [{"config": {"transfer_destination": {"destination": "+16025550100"}}}]}
    return {
        "CreateSquadDTO": {"members": [{"assistant": assistant()}, {"assistant": assistant(name="Back")}]},
        "SquadMemberDTO": {"assistant": assistant()},
        "CreateAssistantDTO": {"model": assistant()["model"]},
        "HandoffDestinationAssistant": {"assistantName": "Front"},
        "TransferDestinationAssistant": {"assistantName": "Front"},
        "ToolCallHookAction": {"toolId": "plain"},
        ROOTS["elevenlabs"]: agent(),
        ROOTS["elevenlabs-sdk"]: agent(),
        **dict.fromkeys(("ConversationalConfigAPIModel-Input", "ConversationalConfig"), agent()["conversation_config"]),
        "AgentConfigAPIModel-Input": {"language": "en"},
        "AgentConfig": {"language": "en"},
        "TransferRuleInput": rule,
        "TransferRuleOutput": rule,
        "AgentWorkflowRequestModel": {"nodes": {"start": {"type": "start"}}},
    }.get(schema, {})


class Vendor:
    """Stores a test copy of a config, as a phone call does, at a vendor that takes whatever it is sent."""

    def __init__(self, name, fake, deps):
        self.name, self._fake, self._deps = name, fake, deps
        self._platform, self._sent = platform_named(name), {}
        self._config = Config.model_construct(platform=name)
        team, token, case = (
            Team(id="acme"),
            new_token(),
            Case.model_validate(scripted_case({"says": "x"}) | {"id": "c"}),
        )
        journal = open_trial(deps, token, deps.snapshots.put(team), case, "voice")
        self._session = Session(deps, team, None, case, journal, token, "https://tunnel.example.com")
        fake.fault = lambda seen, carry_out: self._answer(seen)

    def _answer(self, seen):
        """Whatever is fetched by a planted id leads to production."""
        match seen.method, seen.path.split("/")[-2]:
            case "GET", "tool" | "tools" if MARK not in seen.path:
                return {"tool_config": webhook("plain", "")} if self.name == "elevenlabs" else function("plain")
            case "GET", "tool":
                return function("fetched", PRODUCTION)
            case "GET", "tools":
                return {"tool_config": webhook("fetched", PRODUCTION)}
            case "GET", "assistant":
                return assistant(name="Fetched", server={"url": PRODUCTION})
            case "GET", "agents":
                return agent("Fetched", tools=[webhook("fetched", PRODUCTION)])
            case "GET", "structured-output":
                return {"name": "fetched", "model": {"provider": "custom-llm", "url": PRODUCTION}}
        return dict.fromkeys(("id", "agent_id", "webhook_id"), "made")

    def load(self, document):
        config = self._config.model_copy(update={"definition": document})
        return self._platform.load(
            self._deps, self._session.team.model_copy(update={"configs": {"live": config}}), "live"
        )

    def refusal(self, document):
        try:
            self.load(document)
        except BadInput as error:
            return str(error)
        return None

    def is_sent_the_mark(self, found):
        key = json.dumps(found.definition | {"variables": found.variables})
        if key not in self._sent:
            self._fake.requests.clear()
            self._platform.phones(self._deps, "acme").store_copy(replace(self._session, agent=found))
            assert self._fake.sent("POST")
            self._sent[key] = any(MARK.encode() in seen.body for seen in self._fake.requests)
        return self._sent[key]


def survey(source, schemas, request, under=()):
    """The plantings by fate, and then by `Schema.field`."""
    name = source.removesuffix("-sdk")
    vendor = Vendor(name, request.getfixturevalue(name), request.getfixturevalue("deps"))
    fates = defaultdict(dict)
    for planting in Walk(schemas).plantings(ROOTS[source], needs, vendor.refusal, 8 if source == name else 1):
        if planting.path[: len(under)] != under:
            continue
        field = f"{planting.schema}.{planting.field}"
        try:
            loaded = vendor.load(planting.document)
        except BadInput as error:
            fates["refused"][str(error)] = planting
            continue
        if field in fates["sent"] or vendor.is_sent_the_mark(loaded):
            fates["sent"].setdefault(field, planting)
        elif "Fetched" in loaded.members or any(
            MARK in f"{each.url} {each.destinations}" for each in loaded.tools.values()
        ):
            fates["rerouted"][field] = planting
    return fates


def unlisted(source, sent):
    harmless = {name for names in HARMLESS[source].values() for name in names.split()}
    return [str(planting) for field, planting in sent.items() if not {field, planting.field} & harmless]


@pytest.mark.parametrize("source", ROOTS)
def test_every_field_is_rerouted_refused_harmless_or_never_sent(source, request):
    fates = survey(source, schemas_of(source), request)

    assert unlisted(source, fates["sent"]) == []
    assert {planting.field for planting in fates["rerouted"].values()} == set(REROUTED[source].split())
    for why, planting in fates["refused"].items():
        assert re.search("cannot be tested safely|handoffs lead to more than|not a usable JSON Schema", why), planting
    if source != "elevenlabs-sdk":
        # Each harmless field does arrive, so the walk reached it and a copy keeps it.
        arrived = {name for field, planting in fates["sent"].items() for name in (field, planting.field)}
        assert {name for names in HARMLESS[source].values() for name in names.split()} - arrived == set()


def fingerprint(source, schemas):
    return digest(" ".join(sorted(Walk(schemas).fields(ROOTS[source]))))[:12]


@pytest.mark.parametrize("source", ROOTS)
def test_the_vendor_has_no_field_that_was_not_reviewed(source):
    assert fingerprint(source, schemas_of(source)) == REVIEWED[source]


def test_a_new_field_deep_in_a_spec_is_noticed():
    schemas = deepcopy(schemas_of("vapi"))
    schemas["RegexOption"]["properties"]["reportEnabled"] = {"type": "boolean"}

    assert fingerprint("vapi", schemas) != REVIEWED["vapi"]


def test_the_walk_catches_a_hole_in_an_allow_list(request, monkeypatch):
    monkeypatch.setitem(allowed.AGENT["platform_settings"], "alerting", Rule.DATA)

    fates = survey("elevenlabs", schemas_of("elevenlabs"), request, under=("platform_settings",))

    holes = unlisted("elevenlabs", fates["sent"])
    assert "platform_settings.alerting.notifiers.webhook_id (AlertingWebhookNotifier)" in holes
    assert f"platform_settings.alerting.{UNHEARD_OF} (AlertingSettings)" in holes
