"""Where a transfer would have gone."""

from dryline.model.base import JsonObject
from dryline.model.ledger import Answer
from dryline.model.locale import Locale
from dryline.model.tools import Tool
from dryline.model.values import as_text

_DESTINATION_ARGUMENTS = ("destination", "transfer_number", "transferTo", "transfer_to")


def connected(destination: str | None) -> Answer:
    to = f" to {destination}" if destination else ""
    return Answer(
        result=f"The transfer{to} is connected. The caller is being helped.", ok=True, destination=destination
    )


def configured_transfer(args: JsonObject, tool: Tool, locale: Locale) -> Answer:
    """A transfer among the config's destinations, or to wherever the agent said if it lists none."""
    asked = next((as_text(args[name]) for name in _DESTINATION_ARGUMENTS if args.get(name)), None)
    if not tool.destinations:
        return connected(asked)
    if asked is None and len(tool.destinations) == 1:
        return connected(tool.destinations[0].number)
    for each in tool.destinations:
        if asked and (locale.same_phone(asked, each.number) or asked.casefold() == each.name.casefold()):
            return connected(each.number)
    choices = ", ".join(each.number for each in tool.destinations)
    return Answer.error(f"The transfer failed: 'destination' must be one of {choices}.")
