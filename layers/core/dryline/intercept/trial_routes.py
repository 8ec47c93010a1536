"""A test's requests, in either dialect."""

from dryline.deps import Deps
from dryline.formats import vapi_webhook
from dryline.formats.bare_webhook import bare_reply, read_bare_call
from dryline.formats.http import Request, Response
from dryline.formats.tool_calls import object_at, text_at
from dryline.formats.vapi_webhook import DESTINATION_REQUEST, Envelope
from dryline.intercept.answering import Switchboard
from dryline.model.errors import BadInput
from dryline.model.ledger import ToolCall
from dryline.model.team import NATIVE_TRANSFER, Team
from dryline.store.journal import Journal

_NEEDS_AN_ANSWER = ("function-call", "assistant-request", "handoff-destination-request", "knowledge-base-request")


def answer_bare(deps: Deps, journal: Journal, request: Request, name: str) -> Response:
    switchboard = Switchboard(deps, journal)
    [answer] = switchboard.answer([read_bare_call(request, name, switchboard.team.tool(name))])
    return bare_reply(answer)


def answer_envelope(deps: Deps, journal: Journal, envelope: Envelope) -> Response:
    switchboard = Switchboard(deps, journal, envelope.message)
    if envelope.type == "tool-calls":
        calls = envelope.calls()
        return Response.json(vapi_webhook.reply(calls, switchboard.answer(calls)))
    if envelope.type == DESTINATION_REQUEST:
        [answer] = switchboard.answer([_transfer_in(envelope, switchboard.team)])
        # Vapi dials any `destination` that it is given, so `error` is the only reply that leaves the phone alone.
        return Response.json({"error": answer.result})
    if envelope.type in _NEEDS_AN_ANSWER:
        raise BadInput(f"a trial cannot answer a message of type {envelope.type}")
    return Response.json({})


def _transfer_in(envelope: Envelope, team: Team) -> ToolCall:
    """The message need not name its tool."""
    transfers = [name for name, tool in team.tools.items() if tool.kind == "transfer"]
    likeliest_first = [text_at(envelope.message, "functionCall", "name"), NATIVE_TRANSFER, *transfers]
    name = next((each for each in likeliest_first if each and each in transfers), NATIVE_TRANSFER)
    return ToolCall(tool=name, args=object_at(envelope.message, "functionCall", "parameters"), turn=envelope.turn)
