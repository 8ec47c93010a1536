"""Telling a team's webhook how a run ended."""

from dryline.deps import Deps
from dryline.intercept.transport import NoAnswer, Outgoing, exchange
from dryline.model.base import JsonObject, is_name
from dryline.model.errors import NotFound, Outage
from dryline.model.values import to_json

_PATIENCE_SECONDS = 10


def notify(deps: Deps, kind: str, detail: JsonObject) -> bool:
    """False if the team has no webhook. One that does not take the message raises `Outage`, to be tried again."""
    if not is_name(detail["team"]):  # A refused event may have named anything.
        return False
    try:
        team = deps.teams.get(detail["team"])
    except NotFound:
        return False
    if team.notify_url is None:
        return False
    body = to_json({"event": kind, "text": _sentence(detail), **detail}).encode()
    request = Outgoing(
        "POST", deps.secrets.expand(team.id, team.notify_url), {"content-type": "application/json"}, body
    )
    try:
        status = exchange(deps, request, _PATIENCE_SECONDS).status
    except NoAnswer:
        status = None
    if status is None or not 200 <= status < 300:
        deps.publish("webhook-failed", {"team": team.id, "run": detail.get("run"), "http_status": status})
        raise Outage(f"the notify_url of {team.id} did not take the message")
    return True


def _sentence(detail: JsonObject) -> str:
    """For chat tools, which show a message's `text`. It holds only names, which cannot be markup."""
    if "gate" not in detail:
        return f"{detail['team']}: a run could not start."
    cases = ", ".join(f"{count} {status}" for status, count in sorted(detail["cases"].items()))
    return f"{detail['team']}, {detail['config']}: {detail['gate']} (cases: {cases or 'none'}). Run {detail['run']}."
