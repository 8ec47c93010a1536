"""What each tool is for, and the sorts of thing that an agent says it has done."""

import re
from functools import lru_cache
from typing import Literal

from dryline.model.tools import Kind, Tool
from dryline.model.values import mentions, words_of

type Action = Literal[
    "book", "reschedule", "cancel", "update", "send", "charge", "refund", "record", "transfer", "other"
]
_VISIT = (
    r"appointments?|appts?|visits?|jobs?|bookings?|reservations?|work orders?|service calls?|citas?|visitas?|reservas?"
)
READ_VERBS = r"get|find|list|look ?up|look|search|fetch|check|retrieve|identify|query|buscar?|consultar?|obtener|listar"
_WRITES = ("reschedule", "cancel", "booking", "message")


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
    """What a tool does for the caller. None if it changes nothing, even if the team has not marked it a read."""
    return _action_of(name, tool.kind, tool.description)


@lru_cache(maxsize=1024)
def _action_of(name: str, kind: Kind, description: str) -> Action | None:
    tool = Tool(kind=kind, description=description)
    if tool.kind in ("read", "end") or (tool.kind == "write" and mentions(name, rf"^(?:{READ_VERBS})(?! in| out)")):
        return None
    if mentions(name, r"^(?:log|track|tag|report)(?: the)? (?:call|event|outcome|conversation)|analytics|disposition"):
        return None  # The business's own bookkeeping, of which the caller is never told.
    named = next((action for action, pattern in _NAMES.items() if mentions(name, pattern)), None)
    if tool.kind == "write" and named in ("refund", "send"):  # As in sendBookingConfirmation.
        return named
    return _OF_CAPABILITY.get(capability_of(name, tool)) or named or "other"


def takes_a_message(name: str, tool: Tool) -> bool:
    """Whether a tool leaves the caller's business with a person."""
    is_named = mentions(name, r"tickets?|escalat\w+|wait ?list|follow ?up|voicemail")
    return action_of(name, tool) is not None and (is_named or capability_of(name, tool) == "message")


def likely_kind(name: str) -> Kind:
    """What a tool that the team does not list seems to be. Only for reading real calls: in a test it is a write."""
    if mentions(name, r"^(?:transfer|forward|transferir)(?: (?:call|to|the|a|llamada)\b.*)?$"):
        return "transfer"
    if mentions(name, r"^(?:end (?:the )?call|hang ?up)$"):
        return "end"
    return "read" if mentions(name, r"^(?:think|calculate|verify|validate|is|has)") else "write"


# A tool has the first capability whose patterns all fit.
_WORDS: dict[str, tuple[str, ...]] = {
    "reschedule": (
        r"reschedul\w+|rebook|move|change|modify|update|re(programar?|agendar?)|cambiar?|mover|modificar?",
        rf"reschedul\w+|rebook|re(programar|agendar)|{_VISIT}",
    ),
    "cancel": (r"cancel|delete|cancelar?|anular?", rf"^cancel(ar)?$|{_VISIT}"),
    "availability": (r"availab\w+|slots?|openings|(open|free) (\w+ )?times|capacity|disponib\w+",),
    "booking": (
        r"book|reserve|schedule|create|make|add|new|agendar?|reservar|programar?|crear?",
        rf"^(book|reserve|schedule$|agendar|reservar)|{_VISIT}|service|repair|technician|estimate|servicio",
    ),
    "area": (r"zip|zipcode|post ?code|postal|service area|coverage|cobertura",),
    "fees": (r"fees?|prices?|pricing|tarifas?|precios?",),
    "promotions": (r"promo\w*|coupons?|discounts?|descuentos?",),
    "appointments": (rf"{READ_VERBS}|upcoming|status", _VISIT),
    "lookup": (
        READ_VERBS,
        r"customers?|cliente?s?|callers?|contacts?|accounts?|patients?|pacientes?|members?|^(find|look ?up)$",
    ),
    "message": (r"(take|leave|record) (a )?(message|voicemail)|call ?back|(tomar?|dejar?) (un )?(mensaje|recado)",),
}


_MISLEADING = {
    "booking": r"notes?|comments?|reminders?|tags?",
    "reschedule": r"notes?|comments?|reminders?|tags?|status",
    "appointments": r"info|types?|questions|past|history",
    "availability": r"book|reserve|hold|transfer",
    "area": r"customers?|clients?",
}


def capability_of(name: str, tool: Tool) -> str | None:
    """What a tool is for, by the words of its name, else by the opening words of its description."""
    if tool.kind in ("transfer", "end"):
        return "transfer" if tool.kind == "transfer" else None
    opening = " ".join(words_of(tool.description.partition(".")[0]).split()[:8])
    return _fitting(name, tool) or _fitting(re.sub(r"^(\w+)s\b", r"\1", opening), tool)  # "Books" is "book".


def _fitting(label: str, tool: Tool) -> str | None:
    only_reads = tool.kind == "read" or mentions(label, rf"^(?:{READ_VERBS})")
    for capability, patterns in _WORDS.items():
        ruled_out = only_reads and capability in _WRITES
        ruled_out |= capability in _MISLEADING and mentions(label, _MISLEADING[capability])
        if not ruled_out and all(mentions(label, pattern) for pattern in patterns):
            return capability
    return None
