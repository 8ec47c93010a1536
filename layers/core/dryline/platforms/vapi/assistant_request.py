"""Asking the company's server for its agent, as Vapi does when a call comes in."""

from datetime import UTC, datetime
from urllib.parse import quote, urlsplit

from dryline.deps import Deps
from dryline.formats.tool_calls import object_at
from dryline.formats.vapi_webhook import in_context
from dryline.intercept.forward import Sender
from dryline.intercept.transport import NoAnswer, Outgoing, exchange
from dryline.model.base import JsonObject
from dryline.model.config import Config
from dryline.model.errors import BadInput, Outage
from dryline.model.values import brief, json_or_text, to_json
from dryline.platforms.findings import only

_SECONDS = 7.5  # Vapi's own limit.
_ANY_CALLER = "+12025550100"  # Reserved for fiction.


def request_assistant(deps: Deps, config: Config, sender: Sender) -> JsonObject:
    assert config.assistant_request_url is not None
    called = only({"id": config.phone_number_id, "number": config.phone_number}, ("id", "number"))
    call = {"id": sender.trial, "type": "inboundPhoneCall", "status": "ringing"}
    call |= {"phoneNumberId": config.phone_number_id} if config.phone_number_id else {}
    message = {"type": "assistant-request", "call": call} | ({"phoneNumber": called} if called else {})
    body = in_context(message, sender.caller or _ANY_CALLER, sender.as_of or datetime.fromtimestamp(deps.clock(), UTC))
    own = {name.lower(): value for name, value in deps.secrets.expand_all(sender.team.id, config.headers).items()}
    marks = {
        "content-type": "application/json",
        "x-team-id": own.get("x-team-id") or quote(sender.team.id),
        "x-dryline-trial": sender.trial,
        "x-dryline-calling-from": sender.caller,
        "x-dryline-as-of": sender.as_of.isoformat() if sender.as_of else None,
    }
    url = deps.secrets.expand_url(sender.team.id, config.assistant_request_url)
    request = Outgoing("POST", url, own | only(marks, marks), to_json(body).encode())
    server = f"the assistant-request server at {urlsplit(config.assistant_request_url).netloc}"
    try:
        reply = exchange(deps, request, _SECONDS)
    except NoAnswer as error:
        raise Outage(f"{server} {error}") from None
    text = reply.body.decode(errors="replace")
    if reply.status >= 300:
        failure = Outage if reply.status >= 500 or reply.status == 429 else BadInput
        raise failure(f"{server} answered HTTP {reply.status}: {brief(deps.secrets.hide(text))}")
    choice = object_at(json_or_text(text))
    if not any(choice.get(key) for key in ("assistant", "assistantId", "squad", "squadId")):
        said = deps.secrets.hide(str(choice.get("error") or ", ".join(choice) or text))
        raise BadInput(f"{server} gave no assistant or squad, but: {brief(said)}")
    return choice
