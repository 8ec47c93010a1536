"""The vendors' own SDKs can talk to the fakes, and the fakes refuse what the vendors would."""

import pytest

from tests.fakes.openapi import spec_of
from tests.platforms.agents import agent, assistant, webhook


def test_vapi_s_sdk(vapi):
    from vapi import Vapi

    client = Vapi(token=vapi.key, base_url=vapi.url)

    made = client.assistants.create(**assistant())
    chat = client.chats.create(assistant_id=made.id, input="Hello")

    assert client.assistants.get(made.id).name == "Front"
    assert chat.output[0].content == "Answer the phone."


def test_elevenlabs_sdk(elevenlabs):
    from elevenlabs import ElevenLabs

    convai = ElevenLabs(api_key=elevenlabs.key, base_url=elevenlabs.url).conversational_ai

    tool = convai.tools.create(request={"tool_config": webhook("find", "https://example.com/find")})
    made = convai.agents.create(**agent(tool_ids=[tool.id]))

    assert convai.agents.get(made.agent_id).conversation_config.agent.prompt.tool_ids == [tool.id]
    assert [each.agent_id for each in convai.agents.list(search="Fro").agents] == [made.agent_id]
    convai.agents.delete(made.agent_id)
    convai.tools.delete(tool.id)
    assert elevenlabs.objects == {}


def test_the_schemas_bite(vapi, elevenlabs):
    with pytest.raises(AssertionError):
        spec_of("vapi").check(
            "CreateChatDTO", {"input": "Hi", "assistant": assistant({"type": "function", "function": {}})}
        )
    with pytest.raises(AssertionError):
        spec_of("elevenlabs").check(
            "ToolRequestModel", {"tool_config": webhook("find", "https://example.com", method="FETCH")}
        )
