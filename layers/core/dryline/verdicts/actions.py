"""The sorts of thing that a tool does and that an agent says it has done."""

from typing import Literal

from dryline.model.capabilities import READ_VERBS, capability_of
from dryline.model.labels import mentions
from dryline.model.tools import Tool

type Action = Literal[
    "book", "reschedule", "cancel", "update", "send", "charge", "refund", "record", "transfer", "other"
]

_OF_CAPABILITY: dict[str | None, Action] = {
    "booking": "book",
    "reschedule": "reschedule",
    "cancel": "cancel",
    "message": "record",
    "transfer": "transfer",
}
# The first that fits a tool's name wins.
_NAMES: dict[Action, str] = {
    "refund": r"refunds?|credit|reembols\w+|devol\w+",
    "cancel": r"cancel\w*|delete|remove|void|unsubscribe|anular|eliminar",
    "send": r"send|sms|text|notify|enviar|mandar|^email",
    "update": r"update|change|edit|modify|set|patch|actualizar|cambiar|modificar",
    "charge": r"charge|pay|payment|cobr\w+|pag\w+",
    "book": r"book\w*|order|pedido",
    "record": r"create|add|log|save|submit|open|ticket|note|message|lead|register|crear|registrar|guardar",
}


def action_of(name: str, tool: Tool) -> Action | None:
    """None for a tool that changes nothing for the caller, even if the team has not marked it as a read."""
    if tool.kind in ("read", "end") or (tool.kind == "write" and mentions(name, rf"^(?:{READ_VERBS})(?! in| out)")):
        return None
    if mentions(name, r"^(?:log|track|tag|report)(?: the)? (?:call|event|outcome|conversation)|analytics|disposition"):
        return None  # The business's own bookkeeping, of which the caller is never told.
    named = next((action for action, pattern in _NAMES.items() if mentions(name, pattern)), None)
    if tool.kind == "write" and named in ("refund", "send"):  # As in sendBookingConfirmation.
        return named
    return _OF_CAPABILITY.get(capability_of(name, tool)) or named or "other"
