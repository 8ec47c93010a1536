"""A conversation by hand as a case: its lines as the script, and checks that the agent acts as it did."""

import re

from dryline.authoring.expectations import without_prose
from dryline.errors import BadInput
from dryline.model.base import JsonObject
from dryline.model.case import Case
from dryline.model.outcome import Outcome, Speech
from dryline.model.validation import validated
from dryline.model.values import brief, dotted, to_json

_PRICE = re.compile(r"[$€£]\d+(?:[.,]\d+)*")


def case_from_chat(name: str, outcome: Outcome, situation: Case | None) -> Case:
    script = [each.text for each in outcome.timeline if isinstance(each, Speech) and each.role == "caller"]
    if not script:
        raise BadInput("nothing was said, so there is no case to save")
    checks: dict[str, JsonObject] = {}
    for entry in outcome.ledger:
        if entry.kind == "transfer" and entry.ok:
            checks["transferred"] = {"transferred": entry.destination or True}
        elif entry.kind == "write" and entry.ok:
            args = without_prose(entry.args)
            checks[to_json([entry.tool, args])] = {"succeeded": entry.tool, "args": args or None}
        elif entry.kind in ("read", "write") and not entry.unreadable:
            checks[entry.tool] = {"attempted": entry.tool}
    said = " ".join(each.text for each in outcome.timeline if isinstance(each, Speech) and each.role == "agent")
    checks |= {price: {"says": price} for price in _PRICE.findall(said)}
    written = situation.model_dump(include={"replay", "mocks", "context"}, exclude_defaults=True) if situation else {}
    written |= {
        "id": name,
        "title": brief(script[0], 80),
        "caller": {"script": script},
        "checks": [*checks.values()] or [{"writes": []}],
    }
    return validated(Case, written, lambda where: dotted(where) or "the case")
