"""Real calls: passed on unchanged, and never stored."""

from dataclasses import replace
from urllib.parse import urlencode

from dryline.deps import Deps
from dryline.dispatch.forward import (
    Sender,
    answer_in,
    deliver,
    no_answer,
    request_for,
    with_id,
    with_query,
    with_secrets,
)
from dryline.dispatch.transport import HOP_BY_HOP, NoAnswer, Outgoing, exchange, text_of
from dryline.errors import BadInput, DrylineError, NotFound, Outage
from dryline.formats import mcp, vapi_webhook
from dryline.formats.bare_webhook import bare_reply, read_bare_call
from dryline.formats.http import Request, Response
from dryline.formats.vapi_webhook import Envelope
from dryline.model import limits
from dryline.model.base import JsonObject
from dryline.model.team import Team
from dryline.model.tools import Target, Tool, target_for
from dryline.model.trial import Answer, ToolCall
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
    if reads_only or (target and target.dialect != "plain"):
        return _bare_answer(deps, with_id(read_bare_call(request, name, tool)), Sender(team), reads_only)
    target = _required(target, team)
    if not PLACEHOLDER.search(target.url):
        return relay_message(deps, team, request, target)
    url, rest = fill_placeholders(target.url, read_bare_call(request, name, tool).args)
    query = urlencode([pair for pair in request.parameters if pair[0] in rest])
    return relay(deps, team, request, replace(target, url=url), query)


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
    results = map_concurrently(lambda call: _result_entry(deps, call, sender, reads_only), calls, len(calls))
    return Response.json({"results": results})


def _one_server_for(calls: list[ToolCall], team: Team) -> Target | None:
    first, *others = (team.production(name) for name in {call.tool for call in calls})
    if first is None or first.dialect != "vapi":
        return None
    alike = all(each and replace(each, timeout_seconds=first.timeout_seconds) == first for each in others)
    return first if alike else None


def _bare_answer(deps: Deps, call: ToolCall, sender: Sender, reads_only: bool) -> Response:
    answer = _rebuilt(deps, call, sender, reads_only)
    if _holds_results(answer, call, sender.team) and (found := vapi_webhook.result_for(call, answer.result)):
        answer = Answer.error(found[0]) if found[1] else Answer(result=found[0], ok=True)
    return bare_reply(answer)


def _result_entry(deps: Deps, call: ToolCall, sender: Sender, reads_only: bool) -> JsonObject:
    """A call's entry in the reply. A dispatcher's own is passed on whole, since it may hold a message to say."""
    sent = with_id(call)
    answer = _rebuilt(deps, sent, sender, reads_only)
    if _holds_results(answer, call, sender.team) and (entry := vapi_webhook.entry_for(sent, answer.result)):
        return {"name": call.tool} | entry | {"toolCallId": call.id or ""}
    return vapi_webhook.entry_of(call, answer)


def _holds_results(answer: Answer, call: ToolCall, team: Team) -> bool:
    target = team.production(call.tool)
    return answer.http_status is not None and target is not None and target.dialect == "vapi"


def _rebuilt(deps: Deps, call: ToolCall, sender: Sender, reads_only: bool) -> Answer:
    """Send one call in its own dispatcher's dialect, and give whatever the dispatcher said."""
    team = sender.team
    tool, target = team.tool(call.tool), team.production(call.tool)
    if call.unreadable:
        return Answer.error(call.unreadable)
    if reads_only and (tool.kind != "read" or (target and strays(call, target, team))):
        return Answer.error(UNCLASSIFIED.format(tool=call.tool))
    if target is None:
        return Answer.error(f"{call.tool} was not carried out: {team.id} has no production dispatcher for it.")
    # The vendor decides how long its caller waits.
    target = replace(target, timeout_seconds=limits.TOOL_SECONDS)
    try:
        reply = deliver(deps, request_for(call, tool, target, sender), target, sender)
    except DrylineError as error:
        return no_answer(str(error).removesuffix("."), unknown=False)
    except NoAnswer as error:
        return no_answer(f"{target.label} {error}", unknown=error.maybe_received)
    if 300 <= reply.status < 400:
        said = f": {text}" if (text := text_of(reply)) else ""
        return no_answer(f"{target.label} redirected (HTTP {reply.status}){said}", unknown=True)
    if target.dialect == "mcp" and (found := mcp.reply_in(text_of(reply))):
        return mcp.answer_of(found)
    return answer_in(reply.status, text_of(reply))


def server_of(team: Team, *, sandbox: bool) -> Target | None:
    """Where Vapi's messages other than tool calls go."""
    return target_for("", Tool(dialect="vapi"), team.dispatcher, sandbox=sandbox)


def relay_message(deps: Deps, team: Team, request: Request, target: Target) -> Response:
    return relay(deps, team, request, target, request.query)


def relay(deps: Deps, team: Team, request: Request, target: Target, query: str) -> Response:
    """Pass a request on with the same method, headers and bytes, and give the dispatcher's own reply."""
    headers = {name: value for name, value in request.headers.items() if name not in HOP_BY_HOP and name not in _OURS}
    try:
        # The query is added afterwards, so that a request cannot name a secret.
        target = with_secrets(deps, team, target)
        headers = {"accept-encoding": "identity"} | headers | target.headers
        outgoing = Outgoing(request.method, with_query(target.url, query), headers, request.body)
        return exchange(deps, outgoing, limits.TOOL_SECONDS, decoded=False)
    except BadInput as error:  # Our own settings are at fault, not the request.
        raise Outage(str(error)) from None
    except NoAnswer as error:
        answer = no_answer(f"{target.label} {error}", unknown=error.maybe_received)
        return Response.json({"error": answer.result}, 504 if error.maybe_received else 502)


def _required(target: Target | None, team: Team) -> Target:
    if target is None:
        raise NotFound(f"{team.id} has no production dispatcher to pass this call to")
    return target
