"""The settings of an ElevenLabs agent that a test copy keeps. None can hold a tool, a server or a number to dial."""

from dryline.platforms.allow_list import Rule, by_name, fields

SCHEMA = fields(
    "type description enum required property_kind dynamic_variable is_system_provided is_omitted "
    "allowed_values_dynamic_variable",
    constant_value=Rule.DATA,
    allowed_values=fields("dynamic_variable skip_if_missing"),
    required_constraints=fields(any_of=fields("required"), all_of=fields("required")),
)
SCHEMA |= fields(items=SCHEMA, any_of=SCHEMA, additional_properties=SCHEMA, properties=by_name(SCHEMA))

_EXPRESSION = fields("type name value prompt", value_schema=fields("type description enum"))
_EXPRESSION |= dict.fromkeys(("children", "left", "right", "condition"), _EXPRESSION)
_EXPRESSION |= dict.fromkeys(("trueExpression", "falseExpression"), _EXPRESSION)
_UPDATES = fields("type variable_name required", expression=_EXPRESSION)
_KNOWLEDGE = fields("type name id usage_mode")
_VOICE = fields("voice_id optimize_streaming_latency stability speed similarity_boost clone_strength gain_db")

_PROMPT = fields(
    "prompt llm reasoning_effort thinking_budget enable_reasoning_summary service_tier temperature max_tokens "
    "enable_parallel_tool_calls ignore_default_personality timezone cascade_timeout_seconds",
    skip="tools tool_ids mcp_server_ids tool_ids_strict built_in_tools",
    knowledge_base=_KNOWLEDGE,
    backup_llm_config=fields("preference order"),
    rag=fields(
        "enabled embedding_model max_vector_distance max_documents_length max_retrieved_rag_chunks_count "
        "num_candidates query_rewrite_prompt_override include_source_urls",
        knowledge_base_tool_info=fields("enabled_strategies"),
    ),
)
_SETTINGS = fields(
    asr=fields("quality provider user_input_audio_format keywords"),
    vad=fields("background_voice_detection"),
    turn=fields(
        "mode turn_timeout turn_eagerness turn_model initial_wait_time silence_end_call_timeout spelling_patience "
        "speculative_turn retranscribe_on_turn_timeout interruption_ignore_terms interruption_ignore_term_languages "
        "merge_with_default_ignore_terms transcribe_on_disabled_interruptions noisy_environment_detection "
        "noisy_environment_message",
        soft_timeout_config=fields(
            "timeout_seconds message additional_soft_timeout_messages use_llm_generated_message randomize_fillers "
            "max_soft_timeouts_per_generation llm_generated_message_prompt_override disable_until_first_user_message "
            "pause_after_filler"
        ),
    ),
    tts=_VOICE
    | fields(
        "model_id expressive_mode agent_output_audio_format text_normalisation_type enable_phoneme_tags",
        supported_voices=_VOICE | fields("label description language model_family"),
        suggested_audio_tags=fields("tag description"),
        pronunciation_dictionary_locators=fields("pronunciation_dictionary_id version_id"),
        audio_effects=fields("filter_preset_id environment_id background_noise_id distance send_level seed pan"),
    ),
    conversation=fields(
        "text_only max_duration_seconds max_duration_warning_seconds client_events source_attribution",
        skip="monitoring_enabled monitoring_events",
        file_input=fields("enabled max_files_in_memory max_files_per_conversation"),
        dtmf_input_settings=fields("dtmf_input_timeout hash_terminator redact_input"),
        background_sound=fields("source_type source_id volume crossfade_loop"),
    ),
    agent=fields(
        "first_message language hinglish_mode disable_first_message_interruptions max_conversation_duration_message",
        skip="dynamic_variables",
        text_behavior_overrides=by_name(fields("verbosity output_format interaction_budget")),
        prompt=_PROMPT,
    ),
)
_TRANSLATION = fields("source_hash text")
_PRESET = fields(
    overrides=_SETTINGS,
    first_message_translation=_TRANSLATION,
    soft_timeout_translation=_TRANSLATION,
    noisy_environment_message_translation=_TRANSLATION,
)
CONVERSATION = _SETTINGS | fields(language_presets=by_name(_PRESET))

_SWITCH = fields("is_enabled")
_TRIGGER = fields("type feedback")
_TOPICS = fields(
    "sexual sexual_minors violence violence_graphic harassment harassment_threatening hate hate_threatening self_harm "
    "self_harm_instructions self_harm_intent profanity religion_or_politics medical_and_legal_information"
)
_FILTER = fields(
    "execution_mode", config=dict.fromkeys(_TOPICS, fields("is_enabled threshold")), trigger_action=_TRIGGER
)
_CUSTOM_GUARDRAIL = fields(
    "is_enabled name prompt execution_mode model service_tier history_message_count history_include_tool_calls "
    "evaluate_full_response_only include_rationale",
    trigger_action=_TRIGGER,
)
AGENT = fields(
    skip="agent_id name tags metadata access_info version_id branch_id main_branch_id phone_numbers whatsapp_accounts "
    "default_hold_audio_url conversation_config workflow",
    platform_settings=fields(
        skip="auth overrides workspace_overrides widget testing evaluation analysis_items analysis_llm archived safety "
        "data_collection data_collection_scopes call_limits queueing_config alerting summary_language trust_context "
        "auto_translate_transcript_to_app_language topic_discovery sentiment_analysis",
        # Zero retention and redaction would empty or alter the transcript that a trial is judged on.
        privacy=fields(
            "record_voice", skip="retention_days delete_audio delete_transcript_and_pii apply_to_existing_conversations"
        ),
        guardrails=fields(
            "version",
            focus=_SWITCH,
            prompt_injection=_SWITCH,
            synthetic_voice=_SWITCH,
            human_voice=_SWITCH,
            content=_FILTER,
            moderation=_FILTER,
            custom=fields(config=fields(configs=_CUSTOM_GUARDRAIL)),
        ),
    ),
)
DATA_COLLECTION = by_name(fields("type description enum"))

_ANY_TOOL = fields(
    "name description response_timeout_secs disable_interruptions interruption_mode force_pre_tool_speech "
    "pre_tool_speech tool_error_handling_mode",
    skip="id type tool_call_sound tool_call_sound_behavior",
    assignments=fields("source dynamic_variable value_path sanitize preserve_native_type"),
    large_result_handling=fields("enabled max_text_result_length max_voice_result_length"),
)
TOOL = _ANY_TOOL | fields(
    "execution_mode",
    skip="api_schema parameters expects_response dynamic_variables follow_redirects follow_redirects_allowed_domains",
)
API_SCHEMA = fields(
    "method",
    skip="url request_headers content_type auth_connection auth_resolved_params",
    path_params_schema=by_name(SCHEMA),
    query_params_schema=SCHEMA,
    request_body_schema=SCHEMA,
    response_body_schema=SCHEMA,
    response_filter=fields("mode filters content_type"),
)
BUILT_IN = _ANY_TOOL | fields(
    "type",
    params=fields(
        "system_tool_type only_at_conversation_start use_out_of_band_dtmf suppress_turn_after_dtmf voicemail_message "
        "wait_timeout_secs",
        skip="transfers follow_up_tool_id",
        updates=_UPDATES,
    ),
)

_POSITION = fields("x y")
NODE = fields("type label edge_order", position=_POSITION)
TRANSFER = NODE | fields(
    "condition node_id delay_ms transfer_message enable_transferred_agent_first_message is_workflow_node_transfer "
    "preserve_client_tts_overrides preserve_voice_settings",
    skip="agent_id branch_id",
)
PLAIN_NODE = NODE | fields("outcome", updates=_UPDATES)
SPEAKING_NODE = NODE | fields(
    "additional_prompt entry_behavior allow_interruptions_on_entry wait_for_speech_completion wait_for_user_response",
    skip="conversation_config additional_tool_ids",
    additional_knowledge_base=_KNOWLEDGE,
    message=fields("type text prompt", text_translations=by_name(fields("value"))),
)
TOOL_OF_A_NODE = fields(
    skip="tool_id", schema_overrides=by_name(fields("source dynamic_variable prompt", constant_value=Rule.DATA))
)
_CONDITION = fields("type label condition successful", expression=_EXPRESSION)
_EDGE = fields("source target", skip="reroutes", forward_condition=_CONDITION, backward_condition=_CONDITION)
WORKFLOW = fields("prevent_subagent_loops", skip="nodes", edges=by_name(_EDGE))

_MCP_MANNERS = (
    "force_pre_tool_speech pre_tool_speech disable_interruptions interruption_mode tool_call_sound "
    "tool_call_sound_behavior execution_mode response_timeout_secs"
)
MCP_SERVER = fields(
    f"description disable_compression {_MCP_MANNERS}",
    skip="name url transport approval_policy tool_approval_hashes secret_token request_headers auth_connection",
    tool_config_overrides=fields(f"tool_name {_MCP_MANNERS}", assignments=_ANY_TOOL["assignments"]),
)
