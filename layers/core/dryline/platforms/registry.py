"""The adapter for each platform. They are imported on use, so a run pays only for its own."""

from dryline.model.errors import BadInput
from dryline.platforms.base import Platform


def platform_named(name: str | None) -> Platform:
    match name:
        case "prompt":
            from dryline.platforms.prompt import PromptPlatform

            return PromptPlatform()
    raise BadInput(f"there is no adapter for the platform {name}")
