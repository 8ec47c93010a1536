"""Real calls: passed on unchanged, and never stored."""

from urllib.parse import urlencode

from dryline.deps import Deps
from dryline.formats import vapi_webhook
from dryline.formats.bare_webhook import bare_reply, read_bare_call
from dryline.formats.http import Request, Response
from dryline.formats.vapi_webhook import Envelope
from dryline.intercept.forward import Sender, fill_placeholders, forward, with_query
from dryline.intercept.transport import HOP_BY_HOP, NoAnswer, Outgoing, exchange
from dryline.model import limits
from dryline.model.errors import NotFound
from dryline.model.ledger import Answer, ToolCall
from dryline.model.team import Team
from dryline.model.tools import Target, Tool, target_for
from dryline.threads import map_concurrently

UNCLASSIFIED = (
    "{tool} was not carried out: the request does not say who is calling, so it could be a test. "
    "It needs Vapi's `call` object or an X-Dryline-Caller header."
)
_OURS = frozenset({"x-dryline-secret", "x-forwarded-port", "x-forwarded-proto", "x-amzn-trace-id"})


def pass_bare(deps: Deps, team: Team, request: Request, name: str, *, reads_only: bool) -> Response:
    if reads_only and team.tool(name).kind != "read":
        return bare_reply(Answer.error(UNCLASSIFIED.format(tool=name)))
    target = _required(team.production(name), team)
    if target.dialect == "vapi":
        return bare_reply(forward(deps, read_bare_call(request, name, team.tool(name)), target, Sender(team)))
    parameters = request.parameters
    url, rest = fill_placeholders(target.url, dict(parameters))
    query = request.query if url == target.url else urlencode([pair for pair in parameters if pair[0] in rest])
    return relay(deps, team, request, target, with_query(url, query))


def pass_envelope(deps: Deps, team: Team, request: Request, envelope: Envelope, *, reads_only: bool) -> Response:
    if envelope.type != "tool-calls":
        if reads_only:
            return Response.json({"error": UNCLASSIFIED.format(tool=envelope.type)})
        return relay_message(deps, team, request, _required(server_of(team, sandbox=False), team))
    calls = envelope.calls()
    targets = [_required(team.production(call.tool), team) for call in calls]
    # An unclassified envelope is rebuilt: its other lists could hold a write that the one we read does not.
    if not reads_only and targets[0].dialect == "vapi" and all(target == targets[0] for target in targets):
        return relay_message(deps, team, request, targets[0])

    def one(pair: tuple[ToolCall, Target]) -> Answer:
        call, target = pair
        if call.unreadable:
            return Answer.error(call.unreadable)
        if reads_only and team.tool(call.tool).kind != "read":
            return Answer.error(UNCLASSIFIED.format(tool=call.tool))
        return forward(deps, call, target, Sender(team, message=envelope.message))

    return Response.json(vapi_webhook.reply(calls, map_concurrently(one, zip(calls, targets, strict=True), len(calls))))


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
