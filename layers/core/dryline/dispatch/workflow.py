"""Handing a test call's report to the company's post-call workflow: to its sandbox, or to nobody."""

from dryline.deps import Deps
from dryline.dispatch.forward import Sender, send
from dryline.dispatch.production import server_of
from dryline.formats.vapi_webhook import in_context
from dryline.model.base import JsonObject
from dryline.model.ledger import Answer
from dryline.model.team import Team
from dryline.model.tools import Dispatcher, Target, Tool, target_for
from dryline.model.values import object_at


def workflow_of(team: Team, platform: str) -> Target | None:
    given = team.voice.post_call
    if given.sandbox_url:
        own = Tool(sandbox_url=given.sandbox_url, headers=given.headers)
        return target_for("", own, Dispatcher(), sandbox=True)
    return server_of(team, sandbox=True) if platform == team.dispatcher.dialect == "vapi" else None


def send_report(
    deps: Deps, report: JsonObject, workflow: Target, sender: Sender, fields_url: str | None = None
) -> Answer:
    """Post a call's report in the vendor's own shape, with the case's caller in place of the phone that called."""
    if message := object_at(report, "message"):
        report = in_context(message, sender.caller, sender.as_of)
    elif sender.caller and (phone := object_at(report, "data", "metadata", "phone_call")):
        metadata = report["data"]["metadata"] | {"phone_call": phone | {"external_number": sender.caller}}
        report = report | {"data": report["data"] | {"metadata": metadata}}
    return send(deps, report, workflow, sender, {"x-dryline-fields-url": fields_url} if fields_url else {})
