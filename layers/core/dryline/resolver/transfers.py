"""Where a transfer would have gone."""

from dryline.model.base import JsonObject
from dryline.model.locale import Locale
from dryline.model.tools import Tool
from dryline.model.trial import Answer
from dryline.model.values import as_text, mentions

_DESTINATION = r"destin\w+|(?:transfer|forward|target)\w* (?:to|number|phone)|^(?:to|target|number|n[uú]mero)$"


def connected(destination: str | None) -> Answer:
    to = f" to {destination}" if destination else ""
    return Answer(
        result=f"The transfer{to} is connected. The caller is being helped.", ok=True, destination=destination
    )


def needs_resolving(tool: Tool) -> bool:
    """Whether neither the tool's settings nor its arguments can say where a transfer goes."""
    arguments = (tool.parameters or {}).get("properties") or {}
    return not (tool.resolve or tool.destinations or any(mentions(name, _DESTINATION) for name in arguments))


def configured_transfer(args: JsonObject, tool: Tool, locale: Locale) -> Answer:
    """A transfer among the config's destinations, or to wherever the agent said if it lists none."""
    asked = next((as_text(value) for name, value in args.items() if value and mentions(name, _DESTINATION)), None)
    if not tool.destinations:
        return connected(asked)
    if asked is None and len(tool.destinations) == 1:
        return connected(tool.destinations[0].number)
    # The argument may have any name, such as `department`.
    for given in [asked] if asked else [value for value in args.values() if isinstance(value, str) and value]:
        for each in tool.destinations:
            if locale.same_phone(given, each.number) or given.casefold() == each.name.casefold():
                return connected(each.number)
    choices = ", ".join(each.number for each in tool.destinations)
    return Answer.error(f"The transfer failed: 'destination' must be one of {choices}.")
