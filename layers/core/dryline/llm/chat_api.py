"""Chat Completions. Requests are built in its form, so only its answers need reading."""

from typing import Any

from dryline.formats.tool_calls import object_at, text_at
from dryline.llm.completion import Completion, token_count
from dryline.model.base import JsonObject


def first_choice(answer: Any) -> JsonObject:
    choices = object_at(answer).get("choices")
    return object_at(choices[0]) if isinstance(choices, list) and choices else {}


def read(answer: Any) -> Completion:
    choice, usage = first_choice(answer), object_at(answer, "usage")
    finish = text_at(choice, "finish_reason") or ""
    sent = token_count(usage, "prompt_tokens")
    return Completion(
        # A reply that was filtered, or spent on thinking, may have a reason for ending and no message.
        message=object_at(choice, "message") or ({} if finish and "text" not in choice else None),
        cut_off=finish.startswith(("length", "model_length", "content_filter")) or "malformed" in finish.lower(),
        input_tokens=sent,
        # Gemini bills for thinking, and counts it only in the total.
        output_tokens=max(token_count(usage, "completion_tokens"), token_count(usage, "total_tokens") - sent),
    )
