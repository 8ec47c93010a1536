"""Real calls: passed on unchanged, and never stored."""

from dataclasses import replace
from urllib.parse import urlencode

from dryline.deps import Deps
from dryline.formats import vapi_webhook
from dryline.formats.bare_webhook import bare_reply, read_bare_call
from dryline.formats.http import Request, Response
from dryline.formats.vapi_webhook import Envelope
from dryline.intercept.forward import Sender, forward, with_query
from dryline.intercept.transport import HOP_BY_HOP, NoAnswer, Outgoing, exchange
from dryline.model import limits
from dryline.model.errors import NotFound
from dryline.model.ledger import Answer, ToolCall
from dryline.model.team import Team
from dryline.model.tools import Target, Tool, target_for
from dryline.resolver.addresses import PLACEHOLDER, fill_placeholders, strays
from dryline.threads import map_concurrently

UNCLASSIFIED = (
    "{tool} was not carried out: the request does not say who is calling, so it could be a test. "
    "It needs Vapi's `call` object or an X-Dryline-Caller header."
)
_OURS = frozenset({"x-dryline-secret", "x-forwarded-port", "x-forwarded-proto", "x-amzn-trace-id"})


def pass_bare(deps: Deps, team: Team, request: Request, name: str, *, reads_only: bool) -> Response:
    tool, target = team.tool(name), team.production(name)
    # An unclassified read is rebuilt: passed on with its own method, it could be a DELETE.
    if reads_only or (target and target.dialect == "vapi"):
        return bare_reply(_rebuilt(deps, read_bare_call(request, name, tool), Sender(team), reads_only))
    target = _required(target, team)
    if not PLACEHOLDER.search(target.url):
        return relay_message(deps, team, request, target)
    url, rest = fill_placeholders(target.url, read_bare_call(request, name, tool).args)
    query = urlencode([pair for pair in request.parameters if pair[0] in rest])
    return relay(deps, team, request, target, with_query(url, query))


def pass_envelope(deps: Deps, team: Team, request: Request, envelope: Envelope, *, reads_only: bool) -> Response:
    if envelope.type != "tool-calls":
        if reads_only:
            return Response.json({"error": UNCLASSIFIED.format(tool=envelope.type)})
        return relay_message(deps, team, request, _required(server_of(team, sandbox=False), team))
    calls = envelope.calls()
    # An unclassified envelope is rebuilt: its other lists could hold a write that the one we read does not.
    if not reads_only and (target := _one_server_for(calls, team)):
        return relay_message(deps, team, request, target)
    sender = Sender(team, message=envelope.message)
    answers = map_concurrently(lambda call: _rebuilt(deps, call, sender, reads_only), calls, len(calls))
    return Response.json(vapi_webhook.reply(calls, answers))


def _one_server_for(calls: list[ToolCall], team: Team) -> Target | None:
    first, *others = (team.production(name) for name in {call.tool for call in calls})
    if first is None or first.dialect != "vapi":
        return None
    alike = all(each and replace(each, timeout_seconds=first.timeout_seconds) == first for each in others)
    return first if alike else None


def _rebuilt(deps: Deps, call: ToolCall, sender: Sender, reads_only: bool) -> Answer:
    """One call, sent in its own dispatcher's dialect."""
    team = sender.team
    target = team.production(call.tool)
    if call.unreadable:
        return Answer.error(call.unreadable)
    if reads_only and (team.tool(call.tool).kind != "read" or (target and strays(call, target, team))):
        return Answer.error(UNCLASSIFIED.format(tool=call.tool))
    if target is None:
        return Answer.error(f"{call.tool} was not carried out: {team.id} has no production dispatcher for it.")
    return forward(deps, call, target, sender)


def server_of(team: Team, *, sandbox: bool) -> Target | None:
    """Where Vapi's messages other than tool calls go."""
    return target_for("", Tool(dialect="vapi"), team.dispatcher, sandbox=sandbox)


def relay_message(deps: Deps, team: Team, request: Request, target: Target) -> Response:
    return relay(deps, team, request, target, with_query(target.url, request.query))


def relay(deps: Deps, team: Team, request: Request, target: Target, url: str) -> Response:
    """The same method, headers and bytes, and the dispatcher's own reply."""
    headers = {name: value for name, value in request.headers.items() if name not in HOP_BY_HOP and name not in _OURS}
    headers = {"accept-encoding": "identity"} | headers | deps.secrets.expand_all(team.id, target.headers)
    try:
        return exchange(deps, Outgoing(request.method, url, headers, request.body), limits.TOOL_SECONDS, decoded=False)
    except NoAnswer as error:
        return Response.json({"error": f"{target.label} {error}"}, 504 if error.maybe_received else 502)


def _required(target: Target | None, team: Team) -> Target:
    if target is None:
        raise NotFound(f"{team.id} has no production dispatcher to pass this call to")
    return target
