"""Telling a team's webhook how a run ended."""

from datetime import UTC, datetime

from standardwebhooks.webhooks import EmptyWebhookSecretError, Webhook

from dryline.deps import Deps
from dryline.dispatch.transport import NoAnswer, Outgoing, exchange
from dryline.errors import BadInput, NotFound, Outage
from dryline.model.base import JsonObject, is_name
from dryline.model.team import Team
from dryline.model.values import counted, digest, to_json

_PATIENCE_SECONDS = 10


def notify(deps: Deps, kind: str, detail: JsonObject) -> bool:
    """Post an event to the team's webhook, if it has one. If that does not take it, raise `Outage` for a retry."""
    if not is_name(detail["team"]):  # A refused event may have named anything.
        return False
    try:
        team = deps.teams.get(detail["team"])
    except NotFound:
        return False
    if team.notify_url is None:
        return False
    body = to_json({"event": kind, "text": _sentence(kind, detail), **detail}).encode()
    headers = {"content-type": "application/json"} | _signature(deps, team, body)
    url = deps.secrets.expand_url(team.id, team.notify_url, raw_ending=True)  # Some chat tools put the key in a query.
    request = Outgoing("POST", url, headers, body)
    try:
        status = exchange(deps, request, _PATIENCE_SECONDS).status
    except NoAnswer:
        status = None
    if status is None or not 200 <= status < 300:
        deps.publish("webhook-failed", {"team": team.id, "run": detail.get("run"), "http_status": status})
        raise Outage(f"the notify_url of {team.id} did not take the message")
    return True


def _signature(deps: Deps, team: Team, body: bytes) -> dict[str, str]:
    """The headers of Standard Webhooks. A message keeps its id when it is sent again."""
    secret = deps.secrets.expand(team.id, team.notify_secret or team.webhook_secret or "")
    if not secret:
        return {}
    try:
        signer = Webhook(secret if secret.startswith("whsec_") else secret.encode())
    except (ValueError, EmptyWebhookSecretError):
        raise BadInput(f"the notify_secret of {team.id} must have base64 after 'whsec_'") from None
    message, now = f"msg_{digest(body.decode())[:32]}", int(deps.clock())
    signature = signer.sign(message, datetime.fromtimestamp(now, UTC), body)
    return {"webhook-id": message, "webhook-timestamp": str(now), "webhook-signature": signature}


def _sentence(kind: str, detail: JsonObject) -> str:
    """An event in a sentence, for chat tools. It holds only names, which cannot be markup."""
    if "gate" not in detail:
        return f"{detail['team']}: {'an audit' if kind.startswith('Audit') else 'a run'} could not start."
    if "audit" in detail:
        found = ", ".join(f"{kind.replace('_', ' ')} ({count:,})" for kind, count in detail["findings"].items())
        unread = f" {counted(detail['unreadable'], 'call')} could not be read." * bool(detail["unreadable"])
        calls = counted(detail["calls"], "call")
        return f"{detail['team']}, {calls}: {found or 'no finding'}.{unread} Audit {detail['audit']}."
    cases = ", ".join(f"{count} {status}" for status, count in sorted(detail["cases"].items()))
    return f"{detail['team']}, {detail['config']}: {detail['gate']} (cases: {cases or 'none'}). Run {detail['run']}."
