"""The settings of a Vapi assistant that a test copy keeps. None can hold a tool, a server or a number to dial."""

from dryline.platforms.allow_list import Rule, by_name, fields

SCHEMA = fields(
    "type title description pattern format required enum nullable minimum maximum exclusiveMinimum exclusiveMaximum "
    "multipleOf minLength maxLength minItems maxItems uniqueItems $ref",
)
SCHEMA |= dict.fromkeys(("default", "const", "examples", "value"), Rule.DATA)
SCHEMA |= dict.fromkeys(("items", "additionalProperties", "anyOf", "oneOf", "allOf"), SCHEMA)
SCHEMA |= dict.fromkeys(("properties", "$defs"), by_name(SCHEMA))

_MESSAGE = fields("role content")
_REGEX_OPTIONS = fields("type enabled")

VOICE = fields(
    "provider voiceId model version language languageCode languageBoost region role speed speakingRate pitch volume "
    "emotion style styleDegree stability similarityBoost temperature instructions description cachingEnabled autoMode "
    "useSpeakerBoost optimizeStreamingLatency enableSsml enableSsmlParsing mipOptOut isCustomHumeVoice libraryIds "
    "voiceGuidance styleGuidance textGuidance pauseBetweenBrackets phonemizeBetweenBrackets reduceLatency subtitleType "
    "inlineSpeedAlpha textNormalizationEnabled pronunciationDictId personaId conversationalContext customGreeting",
    server=Rule.SERVER,
    chunkPlan=fields(
        "enabled minCharacters punctuationBoundaries",
        formatPlan=fields(
            "enabled numberToDigitsCutoff formattersEnabled",
            replacements=fields("type key value regex replaceAllEnabled", options=_REGEX_OPTIONS),
        ),
    ),
    experimentalControls=fields("speed emotion"),
    generationConfig=fields("speed volume", experimental=fields("accentLocalization")),
    pronunciationDictionary=fields("provider pronunciationDictId versionId"),
    pronunciationDictionaryLocators=fields("pronunciationDictionaryId versionId"),
)
VOICE["fallbackPlan"] = fields(voices=VOICE)

TRANSCRIBER = fields(
    "provider model speechModel version mode region language languages languageCodes languageBehaviour prompt "
    "languageHintsStrict agentContext transcriptionHint keyterm keywords keytermsPrompt wordBoost numerals "
    "smartFormat formatTurns profanityFilter redaction removeDisfluencies mipOptOut prosody audioEnhancer turnTaking "
    "operatingPoint enableDiarization customVocabularyEnabled disablePartialTranscripts receivePartialTranscripts "
    "confidenceThreshold speechThreshold endpointing eotThreshold eotTimeoutMs endOfTurnConfidenceThreshold maxDelay "
    "endOfTurnSensitivity endUtteranceSilenceThreshold maxEndpointDelayMs maxTurnSilence minSilenceDurationMs "
    "minEndOfTurnSilenceWhenConfident minSpeechDurationMs minimumSpeechDuration silenceThresholdSeconds "
    "segmentationStrategy segmentationSilenceTimeoutMs segmentationMaximumTimeMs vadAssistedEndpointingEnabled "
    "wordFinalizationMaxWaitTime numeralStyle",
    server=Rule.SERVER,
    contextGeneral=fields("key value"),
    customVocabulary=fields("content soundsLike"),
    customVocabularyConfig=fields("defaultIntensity", vocabulary=fields("value pronunciations intensity language")),
)
TRANSCRIBER["fallbackPlan"] = fields(transcribers=TRANSCRIBER)

MODEL = fields(
    "provider model version fallbackModels temperature maxTokens reasoningEffort serviceTier promptCacheRetention "
    "toolStrictCompatibilityMode emotionRecognitionEnabled numFastTurns",
    skip="tools toolIds toolRefs functions systemPrompt speaker reasoner promptCacheKey",
    messages=_MESSAGE,
    thinking=fields("type budgetTokens"),
    knowledgeBase=fields("provider fileIds topK"),
    realtimeConfig=fields(
        "topP topK presencePenalty frequencyPenalty",
        speechConfig=fields(voiceConfig=fields(prebuiltVoiceConfig=fields("voiceName"))),
    ),
)

STRUCTURED_OUTPUT = fields(
    "type name description regex",
    skip="id orgId createdAt updatedAt assistantIds workflowIds",
    schema=SCHEMA,
    model=fields(
        "provider model temperature maxTokens", url=Rule.SERVER, messages=_MESSAGE, thinking=fields("type budgetTokens")
    ),
    compliancePlan=fields("forceStoreOnHipaaEnabled"),
    conditions=fields("type count seconds operator values"),
)
_ANALYSIS = fields("enabled timeoutSeconds rubric", messages=_MESSAGE, schema=SCHEMA)

ASSISTANT = fields(
    "firstMessage firstMessageMode firstMessageInterruptionsEnabled endCallMessage endCallPhrases voicemailMessage "
    "maxDurationSeconds",
    skip="id orgId createdAt updatedAt latestVersion name metadata hooks variableValues tools:append tools toolIds "
    "functions server serverUrl serverUrlSecret isServerUrlSecretSet serverMessages clientMessages credentials "
    "credentialIds monitorPlan observabilityPlan voicemailDetection backgroundSound transportConfigurations "
    "forwardingPhoneNumber forwardingPhoneNumbers endCallFunctionEnabled dialKeypadFunctionEnabled",
    model=MODEL,
    voice=VOICE,
    transcriber=TRANSCRIBER,
    startSpeakingPlan=fields(
        "waitSeconds smartEndpointingEnabled",
        smartEndpointingPlan=fields("provider waitFunction", server=Rule.SERVER),
        transcriptionEndpointingPlan=fields("onPunctuationSeconds onNoPunctuationSeconds onNumberSeconds"),
        customEndpointingRules=fields(
            "type regex assistantRegex customerRegex timeoutSeconds",
            regexOptions=_REGEX_OPTIONS,
            assistantRegexOptions=_REGEX_OPTIONS,
            customerRegexOptions=_REGEX_OPTIONS,
        ),
    ),
    stopSpeakingPlan=fields("numWords voiceSeconds backoffSeconds acknowledgementPhrases interruptionPhrases"),
    backgroundSpeechDenoisingPlan=fields(
        smartDenoisingPlan=fields("enabled"),
        fourierDenoisingPlan=fields(
            "enabled mediaDetectionEnabled staticThreshold baselineOffsetDb windowSizeMs baselinePercentile"
        ),
    ),
    keypadInputPlan=fields("enabled timeoutSeconds delimiters"),
    analysisPlan=fields(
        "minMessagesThreshold",
        summaryPlan=_ANALYSIS,
        structuredDataPlan=_ANALYSIS,
        structuredDataMultiPlan=fields("key", plan=_ANALYSIS),
        successEvaluationPlan=_ANALYSIS,
    ),
    artifactPlan=fields(
        "recordingEnabled structuredOutputIds",  # A trial puts copies of the stored outputs in place of their ids.
        skip="recordingFormat recordingPath videoRecordingEnabled pcapEnabled pcapS3PathPrefix loggingEnabled "
        "loggingPath recordingUseCustomStorageEnabled pcapUseCustomStorageEnabled loggingUseCustomStorageEnabled "
        "fullMessageHistoryEnabled transcriptPlan scorecards scorecardIds",
        structuredOutputs=STRUCTURED_OUTPUT,
    ),
    compliancePlan=fields(
        "hipaaEnabled pciEnabled",
        securityFilterPlan=fields("enabled mode replacementText", filters=fields("type regex")),
        recordingConsentPlan=fields(
            "type message firstMessageMode waitSeconds", skip="declineTool declineToolId", voice=VOICE
        ),
    ),
)

HOOK = fields(
    "on name",
    skip="do",
    filters=fields("type key oneOf"),
    options=fields("timeoutSeconds triggerMaxCount triggerResetMode"),
)
SPEECH_ACTION = fields("type exact triggerResponseEnabled", prompt=fields("role content message"), message=_MESSAGE)

FUNCTION = fields(
    "name description strict", skip="id type async server serverUrl serverUrlSecret url", parameters=SCHEMA
)
_CONDITION = fields("type regex liquid negate operator", target=fields("role position"))
_CONDITION["conditions"] = _CONDITION
_EXTRACTION = fields(schema=SCHEMA, aliases=fields("key value"))
_ANY_TOOL = fields(
    skip="type id orgId createdAt updatedAt latestVersion function metadata server serverUrl serverUrlSecret",
    rejectionPlan=fields(conditions=_CONDITION),
    messages=fields(
        "type role content blocking timingMilliseconds endCallAfterSpokenEnabled",
        contents=fields("type text language"),
        conditions=fields("param operator value"),
    ),
)
TOOL = _ANY_TOOL | fields(
    "async",
    skip="name description method url body headers parameters destinations timeoutSeconds credentialId backoffPlan",
    variableExtractionPlan=_EXTRACTION,
)
QUERY_TOOL = _ANY_TOOL | fields(
    "type", skip="async", function=FUNCTION, knowledgeBases=fields("name provider model description fileIds")
)
HANDOFF_TOOL = _ANY_TOOL | fields("defaultResult", skip="async destinations")
HANDOFF_DESTINATION = fields(
    "type description",
    skip="assistant assistantId assistantName assistantOverrides transferMode",
    contextEngineeringPlan=fields("type maxMessages"),
    variableExtractionPlan=_EXTRACTION,
)
SPEECH_OVERRIDES = fields("firstMessage firstMessageMode", skip="variableValues", voice=VOICE, transcriber=TRANSCRIBER)
MCP_TOOL = _ANY_TOOL | fields(skip="async metadata", toolMessages=fields("name", messages=_ANY_TOOL["messages"]))
