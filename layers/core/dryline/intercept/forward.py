"""Sending one tool call to a dispatcher, in the dispatcher's dialect."""

from dataclasses import dataclass, field
from datetime import datetime
from secrets import token_hex
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from dryline.deps import Deps
from dryline.formats import vapi_webhook
from dryline.formats.http import Response
from dryline.intercept.transport import NoAnswer, Outgoing, exchange
from dryline.model.base import JsonObject
from dryline.model.errors import BadInput, DrylineError
from dryline.model.ledger import Answer, ToolCall
from dryline.model.team import Team
from dryline.model.tools import Target, Tool
from dryline.model.trial import Trial
from dryline.model.values import as_text, brief, to_json
from dryline.resolver.addresses import fill_placeholders
from dryline.resolver.results import is_good

# These say that the dispatcher is unwell or does not know us, not that it turned the call down.
_NOT_AN_ANSWER = {401, 403, 408, 429, 502, 503, 504}


@dataclass(frozen=True)
class Sender:
    """On whose behalf a call is forwarded."""

    team: Team
    trial: str | None = None
    caller: str | None = None
    as_of: datetime | None = None
    message: JsonObject = field(default_factory=dict)
    """The Vapi message that brought the call, if one did."""

    @classmethod
    def of_trial(cls, trial: Trial, team: Team, message: JsonObject | None = None) -> "Sender":
        context = trial.case.context if trial.case else None
        caller = team.locale.phone(context.calling_from) if context and context.calling_from else trial.caller
        as_of = team.locale.local(context.as_of) if context and context.as_of else None
        # Dispatchers commonly key their work on the call's id, and a chat has none.
        return cls(team, trial.id, caller, as_of, {"call": {"id": trial.id}} | (message or {}))

    def headers(self, target: Target, deps: Deps) -> dict[str, str]:
        own = deps.secrets.expand_all(self.team.id, target.headers)
        marks = {
            "x-team-id": own.get("x-team-id") or quote(self.team.id),
            "x-dryline-trial": self.trial,
            "x-dryline-calling-from": self.caller,
            "x-dryline-as-of": self.as_of.isoformat() if self.as_of else None,
        }
        return own | {name: value for name, value in marks.items() if value and self.trial}


def forward(deps: Deps, call: ToolCall, target: Target, sender: Sender) -> Answer:
    tool = sender.team.tool(call.tool)
    call = call if call.id else call.but(id=f"call_{token_hex(8)}")
    try:
        if target.dialect == "vapi":
            request = _posted(target, vapi_webhook.envelope_for(call, sender.message, sender.caller, sender.as_of))
        else:
            request = _plain_request(call, tool, target)
    except BadInput as error:
        return Answer.error(str(error))
    answer = send(deps, request, target, sender, is_write=tool.kind == "write")
    if not answer.ok:
        return answer
    if target.dialect == "plain":
        return answer.but(ok=is_good(answer.result, tool))
    if found := vapi_webhook.result_for(call, answer.result):
        result, is_error = found
        return Answer.error(result) if is_error else Answer(result=result, ok=is_good(result, tool))
    why = f"{target.label} answered with no result for this call's id: {brief(answer.result)}"
    return _no_answer(why, unknown=tool.kind == "write")


def ask(deps: Deps, message: JsonObject, target: Target, sender: Sender) -> Answer:
    """Send a Vapi message that only asks a question."""
    request = _posted(target, vapi_webhook.in_context(message, sender.caller, sender.as_of))
    return send(deps, request, target, sender, is_write=False)


def _posted(target: Target, envelope: JsonObject) -> Outgoing:
    return Outgoing("POST", target.url, {"content-type": "application/json"}, to_json(envelope).encode())


def send(deps: Deps, request: Outgoing, target: Target, sender: Sender, *, is_write: bool) -> Answer:
    """The raw answer, `ok` if it was HTTP 2xx."""
    where = f"{target.label} at {urlsplit(target.url).netloc}"
    try:
        headers = request.headers | sender.headers(target, deps)
        reply = exchange(deps, Outgoing(request.method, request.url, headers, request.body), target.timeout_seconds)
    except DrylineError as error:
        return _no_answer(str(error), unknown=False)
    except NoAnswer as error:
        return _no_answer(f"{where} {error}", unknown=is_write and error.maybe_received)
    return _answer_in(reply, deps.secrets.hide(reply.body.decode(errors="replace")), where, is_write)


def _answer_in(reply: Response, text: str, where: str, is_write: bool) -> Answer:
    if 300 <= reply.status < 400:
        return _no_answer(f"{where} redirected (HTTP {reply.status}), and redirects are not followed", unknown=False)
    if reply.status in _NOT_AN_ANSWER:
        why = f"{where} answered HTTP {reply.status}: {brief(text)}"
        return _no_answer(why, unknown=is_write and reply.status in (502, 504))
    ok = reply.status < 300
    return Answer(
        result=text if ok or text else f"HTTP {reply.status}", ok=ok, is_error=not ok, http_status=reply.status
    )


def _no_answer(why: str, *, unknown: bool) -> Answer:
    advice = "It may or may not have gone through, so do not try it again." if unknown else "Nothing was done."
    return Answer.error(f"The tool is unavailable: {why}. {advice}", outage=True, unknown=unknown)


def _plain_request(call: ToolCall, tool: Tool, target: Target) -> Outgoing:
    url, rest = fill_placeholders(target.url, call.args)
    has_body = target.method not in ("GET", "DELETE")
    in_body = {name: value for name, value in rest.items() if has_body and name not in tool.query}
    # An argument never overrides the address's own query, which may be all that sets a sandbox apart.
    taken = {*in_body, *dict(parse_qsl(urlsplit(url).query, keep_blank_values=True))}
    url = with_query(url, _form({name: value for name, value in rest.items() if name not in taken}))
    if not has_body:
        return Outgoing(target.method, url, {})
    if target.encoding == "form":
        headers = {"content-type": "application/x-www-form-urlencoded"}
        return Outgoing(target.method, url, headers, _form(in_body).encode())
    return Outgoing(target.method, url, {"content-type": "application/json"}, to_json(in_body).encode())


def with_query(url: str, query: str) -> str:
    return f"{url}{'&' if '?' in url else '?'}{query}" if query else url


def _form(args: JsonObject) -> str:
    def values(value: Any) -> list[str]:
        return [as_text(each) for each in (value if isinstance(value, list) else [value]) if each is not None]

    return urlencode({name: values(value) for name, value in args.items()}, doseq=True)
