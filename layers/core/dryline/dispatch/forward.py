"""Sending one tool call to a dispatcher, in the dispatcher's dialect."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from secrets import token_hex
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from dryline.deps import Deps
from dryline.dispatch.mcp_client import UNWELL, exchange_mcp, mcp_request
from dryline.dispatch.redaction import strip_control_links, strip_credentials
from dryline.dispatch.transport import NoAnswer, Outgoing, exchange, text_of
from dryline.errors import BadInput, DrylineError, Outage
from dryline.formats import mcp, vapi_webhook
from dryline.formats.http import Response
from dryline.model.base import JsonObject, is_name
from dryline.model.secrets import mask_issued_credentials
from dryline.model.team import Team
from dryline.model.tools import Target, Tool, endpoint
from dryline.model.trial import Answer, ToolCall, Trial
from dryline.model.values import as_text, brief, object_at, text_at, to_json
from dryline.resolver.addresses import fill_placeholders
from dryline.resolver.results import is_good

# These say that the dispatcher is unwell or does not know us, not that it turned the call down.
_TURNED_AWAY = {401, 403, 429}
MOST_MCP_TOOLS = 5_000
_MOST_PAGES = 50
_NOT_AN_ANSWER = {*_TURNED_AWAY, 408, 502, 503, 504}


@dataclass(frozen=True)
class Sender:
    """On whose behalf a call is forwarded."""

    team: Team
    trial: str | None = None
    """None for a real call."""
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

    def headers(self, target: Target) -> dict[str, str]:
        marks = {
            "x-team-id": target.headers.get("x-team-id") or quote(self.team.id),
            "x-dryline-trial": self.trial,
            "x-dryline-calling-from": self.caller,
            "x-dryline-as-of": self.as_of.isoformat() if self.as_of else None,
        }
        return target.headers | {name: value for name, value in marks.items() if value and self.trial}


def forward(deps: Deps, call: ToolCall, target: Target, sender: Sender) -> Answer:
    """Send a test's call. Its answer will be stored, so it holds no secret."""
    tool = sender.team.tool(call.tool)
    call = with_id(call.replace(args=strip_control_links(call.args, sender.message)))
    if target.dialect == "vapi":
        sender = replace(sender, message=strip_credentials(sender.message))
    try:
        request = request_for(call, tool, target, sender)
    except BadInput as error:
        return Answer.error(str(error))
    answer = _exchanged(deps, request, target, sender, is_write=tool.kind == "write")
    if answer.ok and target.dialect == "plain":
        answer = answer.replace(ok=is_good(answer.result, tool))
    elif answer.ok and target.dialect == "mcp" and (reply := mcp.reply_in(answer.result)):
        answer = mcp.answer_of(reply)
        structured = answer.structured and hidden(deps, answer.structured, sender)
        answer = answer.replace(ok=answer.ok and is_good(answer.result, tool), structured=structured)
    elif answer.ok and (found := vapi_webhook.result_for(call, answer.result)):
        result, is_error = found
        answer = Answer.error(result) if is_error else Answer(result=result, ok=is_good(result, tool))
    elif answer.ok:
        why = f"{target.label} answered with no result for this call's id: {brief(hidden(deps, answer.result, sender))}"
        return no_answer(why, unknown=tool.kind == "write")
    return answer.replace(result=hidden(deps, answer.result, sender))


def ask(deps: Deps, message: JsonObject, target: Target, sender: Sender) -> Answer:
    """Send a test's Vapi message that only asks a question. The answer is as the server gave it."""
    envelope = vapi_webhook.in_context(strip_credentials(message), sender.caller, sender.as_of)
    return _exchanged(deps, _posted(target, envelope), target, sender, is_write=False)


def send(deps: Deps, body: JsonObject, target: Target, sender: Sender, headers: dict[str, str]) -> Answer:
    """Post a test's report."""
    request = _posted(target, strip_credentials(body))
    answer = _exchanged(deps, replace(request, headers=request.headers | headers), target, sender, is_write=True)
    return answer.replace(result=hidden(deps, answer.result, sender))


def with_id(call: ToolCall) -> ToolCall:
    return call if call.id else call.replace(id=f"call_{token_hex(8)}")


def request_for(call: ToolCall, tool: Tool, target: Target, sender: Sender) -> Outgoing:
    """One call in the target's dialect, without its headers or secrets."""
    if target.dialect == "vapi":
        return _posted(target, vapi_webhook.envelope_for(call, sender.message, sender.caller, sender.as_of))
    if target.dialect == "mcp":
        headers = dict(mcp.argument_headers(tool.parameters, call.args))
        return mcp_request(target.url, "tools/call", {"name": call.tool, "arguments": call.args}, headers)
    return _plain_request(call, tool, target)


def _posted(target: Target, envelope: JsonObject) -> Outgoing:
    return Outgoing("POST", target.url, {"content-type": "application/json"}, to_json(envelope).encode())


def with_secrets(deps: Deps, team: Team, target: Target) -> Target:
    """The target with each `${NAME}` filled in. Raises `BadInput` if one is not set."""
    url = deps.secrets.expand_url(team.id, target.url)
    # Two addresses that were written differently can turn out to be one.
    if target.is_sandbox and url != target.url:
        production = (deps.secrets.reveal_url(team.id, each) for each in team.production_urls())
        if endpoint(url) in map(endpoint, production):
            raise BadInput(f"with its secrets filled in, the sandbox of {team.id} is a production address")
    return replace(target, url=url, headers=deps.secrets.expand_all(team.id, target.headers))


def deliver(deps: Deps, request: Outgoing, target: Target, sender: Sender) -> Response:
    """Send a request with its secrets filled in. Arguments are escaped, so they can name none."""
    own = sender.headers(with_secrets(deps, sender.team, target))
    url, give_up_at = deps.secrets.expand_url(sender.team.id, request.url), deps.clock() + target.timeout_seconds

    def send(each: Outgoing, seconds: float = 0) -> Response:
        seconds = seconds or max(give_up_at - deps.clock(), 0.001)
        return exchange(deps, Outgoing(each.method, url, each.headers | own, each.body), seconds)

    return exchange_mcp(deps, send, request) if target.dialect == "mcp" else send(request, target.timeout_seconds)


def list_mcp_tools(deps: Deps, team: Team, target: Target) -> dict[str, JsonObject]:
    """Every tool that an MCP server lists, by name. Raises `BadInput` or `Outage`."""
    tools, page, where = dict[str, JsonObject](), dict[str, Any](), f"the MCP server at {urlsplit(target.url).netloc}"
    listed = 0
    for _ in range(_MOST_PAGES):
        try:
            response = deliver(deps, mcp_request(target.url, "tools/list", page), target, Sender(team))
        except NoAnswer as error:
            raise (BadInput if "as an MCP" in str(error) else Outage)(deps.secrets.hide(f"{where} {error}")) from None
        result = object_at(mcp.reply_in(text_of(response)), "result")
        if not isinstance(result.get("tools"), list):
            said = f"HTTP {response.status}: {brief(deps.secrets.hide(text_of(response)))}"
            is_down = response.status >= 500 or response.status in UNWELL
            raise (Outage if is_down else BadInput)(f"{where} did not list its tools ({said})")
        if (listed := listed + len(result["tools"])) > MOST_MCP_TOOLS:
            raise BadInput(f"{where} lists more than {MOST_MCP_TOOLS:,} tools")
        for name, each in ((text_at(each, "name") or "", each) for each in result["tools"]):
            if is_name(name):
                tools[name] = each
            else:
                deps.warn(f"{where} has a tool called {brief(name, 60)!r}, which cannot be a name, so tests lack it")
        if not (cursor := text_at(result, "nextCursor")):
            return tools
        page = {"cursor": cursor}
    raise BadInput(f"{where} lists more than {_MOST_PAGES} pages of tools")


def _exchanged(deps: Deps, request: Outgoing, target: Target, sender: Sender, *, is_write: bool) -> Answer:
    """Send a request and give the raw answer, `ok` if it was HTTP 2xx."""
    where = f"{target.label} at {urlsplit(target.url).netloc}"
    try:
        reply = deliver(deps, request, target, sender)
    except DrylineError as error:
        return no_answer(str(error), unknown=False)
    except NoAnswer as error:
        return no_answer(f"{where} {error}", unknown=is_write and error.maybe_received)
    text = text_of(reply)
    if 300 <= reply.status < 400:  # A server can redirect after it has done the work.
        return no_answer(f"{where} redirected (HTTP {reply.status}), and redirects are not followed", unknown=is_write)
    if reply.status in _NOT_AN_ANSWER:
        why = f"{where} answered HTTP {reply.status}: {brief(hidden(deps, text, sender))}"
        return no_answer(why, unknown=is_write and reply.status not in _TURNED_AWAY)
    return answer_in(reply.status, text)


def answer_in(status: int, text: str) -> Answer:
    ok = status < 300
    return Answer(result=text if ok or text else f"HTTP {status}", ok=ok, is_error=not ok, http_status=status)


def hidden(deps: Deps, text: str, sender: Sender) -> str:
    """What a server told a test, fit to be stored."""
    return mask_issued_credentials(deps.secrets.hide(text, sender.team.id))


def no_answer(why: str, *, unknown: bool) -> Answer:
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
