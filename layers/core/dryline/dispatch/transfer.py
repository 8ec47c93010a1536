"""A transfer that finds its real destination and dials nothing."""

from dryline.deps import Deps
from dryline.dispatch.forward import Sender, ask, forward, hidden
from dryline.formats import vapi_webhook
from dryline.model.expressions import evaluate
from dryline.model.ledger import Answer, ToolCall
from dryline.model.team import Team
from dryline.model.tools import Lookup, Target
from dryline.model.values import as_text, brief, json_or_text
from dryline.resolver.precedence import Progress, Resolver
from dryline.resolver.transfers import configured_transfer, connected

_NOBODY_TO_ASK = Answer.error(
    "The transfer failed: 'resolve: dispatcher' needs a dispatcher with 'dialect: vapi'.", outage=True
)


def _dispatcher_to_ask(call: ToolCall, sender: Sender) -> Target | None:
    """Production is asked only where the team says that asking changes nothing."""
    team, tool = sender.team, sender.team.tool(call.tool)
    target = None
    if tool.resolve == "dispatcher":
        target = team.sandbox(call.tool) or team.production(call.tool)
    elif sender.message.get("type") == vapi_webhook.DESTINATION_REQUEST and not tool.destinations:
        target = team.sandbox(call.tool)
    # A plain dispatcher would take any request to the tool's address as an order to transfer.
    return target if target and target.dialect == "vapi" else None


def needs_lookup(call: ToolCall, sender: Sender) -> bool:
    return bool(sender.team.tool(call.tool).resolve or _dispatcher_to_ask(call, sender))


def canned_transfer(call: ToolCall, answer: Answer, team: Team) -> Answer:
    """A recorded or mocked transfer goes where its result says, else where the agent sent it."""
    configured = configured_transfer(call.args, team.tool(call.tool), team.locale)
    return answer.replace(destination=vapi_webhook.destination_in(answer.result) or configured.destination)


def look_up_transfer(deps: Deps, call: ToolCall, sender: Sender, resolver: Resolver, progress: Progress) -> Answer:
    lookup = sender.team.tool(call.tool).resolve
    if isinstance(lookup, Lookup):
        # The lookup is ours, not the agent's: mocks apply to it, but it uses none up and has no ledger entry.
        read = ToolCall(tool=lookup.tool, args=call.args)
        chosen = next(filter(progress.allows, resolver.candidates(read)))
        found = forward(deps, read, chosen.target, sender) if chosen.target else chosen.answer
        assert found is not None
        value = evaluate(lookup.path, json_or_text(found.result))
        destination = as_text(value) if isinstance(value, str | int) and value else None
    elif target := _dispatcher_to_ask(call, sender):
        found = ask(deps, vapi_webhook.destination_request(call, sender.message), target, sender)
        found = found.replace(result=hidden(deps, found.result, sender))
        destination = vapi_webhook.destination_in(found.result)
    else:
        return _NOBODY_TO_ASK
    if found.ok and destination:
        return connected(destination)
    return Answer.error(f"The transfer failed: no destination was found in {brief(found.result)}", outage=found.outage)
