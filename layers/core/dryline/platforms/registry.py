"""The adapter for each platform. They are imported on use, so a run pays only for its own."""

from dryline.model.base import JsonObject
from dryline.model.config import PlatformName
from dryline.model.errors import BadInput
from dryline.platforms.base import Platform


def platform_named(name: str | None) -> Platform:
    match name:
        case "prompt":
            from dryline.platforms.prompt import PromptPlatform

            return PromptPlatform()
        case "vapi":
            from dryline.platforms.vapi.platform import VapiPlatform

            return VapiPlatform()
        case "elevenlabs":
            from dryline.platforms.elevenlabs.platform import ElevenLabsPlatform

            return ElevenLabsPlatform()
    raise BadInput(f"there is no adapter for the platform {name}")


def platform_of_export(export: JsonObject) -> PlatformName | None:
    if export.keys() & {"conversation_config", "conversationConfig"}:
        return "elevenlabs"
    return "vapi" if export.keys() & {"model", "members", "assistant", "squad"} else None
