"""A model's thinking, which is never spoken."""

import re

_TAG = "think|thinking|thought|reasoning"
_THINKING = re.compile(rf"<({_TAG})>.*?(?:</\1>|$)", re.DOTALL | re.IGNORECASE)
_END_OF_THINKING = re.compile(rf"</(?:{_TAG})>", re.IGNORECASE)


def without_reasoning(text: str) -> str:
    return _END_OF_THINKING.split(_THINKING.sub("", text))[-1] if "<" in text else text
