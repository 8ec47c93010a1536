"""Text from a user, a model or a server is shown as text, and never obeyed as a terminal code."""

import re

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def without_control_codes(text: str) -> str:
    return _CONTROL.sub("\ufffd", text)
