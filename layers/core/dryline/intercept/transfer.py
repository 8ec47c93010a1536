"""A transfer that finds its real destination and dials nothing."""

from dryline.deps import Deps
from dryline.formats import vapi_webhook
from dryline.intercept.forward import Sender, forward, send
from dryline.intercept.transport import Outgoing
from dryline.model.expressions import evaluate
from dryline.model.ledger import Answer, ToolCall
from dryline.model.team import Team
from dryline.model.tools import Lookup, Target
from dryline.model.values import as_text, brief, json_or_text
from dryline.resolver.precedence import Progress, Resolver
from dryline.resolver.transfers import configured_transfer, connected

DESTINATION_REQUEST = "transfer-destination-request"


def _dispatcher_to_ask(call: ToolCall, sender: Sender) -> Target | None:
    """Production is asked only where the team says that asking changes nothing."""
    team, tool = sender.team, sender.team.tool(call.tool)
    if tool.resolve == "dispatcher":
        return team.sandbox(call.tool) or team.production(call.tool)
    if sender.message.get("type") == DESTINATION_REQUEST and not tool.resolve and not tool.destinations:
        sandbox = team.sandbox(call.tool)
        return sandbox if sandbox and sandbox.dialect == "vapi" else None
    return None


def needs_lookup(call: ToolCall, sender: Sender) -> bool:
    return isinstance(sender.team.tool(call.tool).resolve, Lookup) or _dispatcher_to_ask(call, sender) is not None


def canned_transfer(call: ToolCall, answer: Answer, team: Team) -> Answer:
    """A recorded or mocked transfer goes where its result says, else where the agent sent it."""
    configured = configured_transfer(call.args, team.tool(call.tool), team.locale)
    return answer.but(destination=vapi_webhook.destination_in(answer.result) or configured.destination)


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
    else:
        target = _dispatcher_to_ask(call, sender)
        assert target is not None
        body = vapi_webhook.destination_request(sender.message, sender.caller, sender.as_of).encode()
        request = Outgoing("POST", target.url, {"content-type": "application/json"}, body)
        found = send(deps, request, target, sender, is_write=False)
        destination = vapi_webhook.destination_in(found.result)
    if found.ok and destination:
        return connected(destination)
    return Answer.error(f"The transfer failed: no destination was found in {brief(found.result)}", outage=found.outage)
