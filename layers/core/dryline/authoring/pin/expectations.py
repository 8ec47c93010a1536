"""A call's tool calls as recordings, and the checks that say the same thing happened again."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from dryline.formats.bare_webhook import as_declared
from dryline.model import limits
from dryline.model.base import JsonObject
from dryline.model.ledger import Entry
from dryline.model.recorded import RecordedAttempt
from dryline.model.team import Team
from dryline.model.tools import Tool
from dryline.model.values import dotted, json_or_text, leaves, object_at
from dryline.resolver.indexes import VOLATILE
from dryline.resolver.transfers import needs_resolving

_WORDS_IN_PROSE = 8


def recording_of(attempt: RecordedAttempt, tool: Tool) -> JsonObject:
    # What the platform adds is ignored in matching, and is where a constant key would stand.
    ignored = set(tool.static).difference(name.split(".")[0] for name in tool.match_on or ())
    args = {name: value for name, value in attempt.sent_args.items() if name not in ignored}
    if attempt.sent is not None:
        # A query string was recorded as text, but dispatch reads it by the tool's schema.
        texts = {name: value for name, value in args.items() if isinstance(value, str)}
        args |= {
            name: as_declared(text, object_at(tool.parameters, "properties", name)) for name, text in texts.items()
        }
    text = attempt.result or ""
    answer = {"error": text or "The tool failed."} if attempt.is_error else {"result": _readable(text)}
    return {"tool": attempt.tool, "args": args} | answer


def _readable(result: str) -> Any:
    """JSON as data, unless a case file could not give it back unchanged."""
    data = json_or_text(result)
    fits = isinstance(data, dict | list) and all(
        len(path) < limits.NESTING // 2 and (not isinstance(leaf, int | float) or abs(leaf) <= 1e18)
        for path, leaf in leaves(data)
    )
    return data if fits else result


def call_checks(attempts: Sequence[RecordedAttempt], team: Team) -> list[JsonObject]:
    """An agent may read less or more than it did and still be right, but each write matters."""
    recorded = Counter(attempt.tool for attempt in attempts if attempt.answered)
    checks: list[JsonObject] = []
    for name in dict.fromkeys(attempt.tool for attempt in attempts):
        kind = team.tool(name).kind
        if name in recorded:
            checks.append(
                {"replayed": name} | ({"times": recorded[name]} if kind == "write" and recorded[name] > 1 else {})
            )
        elif kind in ("read", "write"):
            checks.append({"attempted": name})
    return checks


def transfer_checks(ledger: Sequence[Entry], team: Team) -> list[JsonObject]:
    """The number is expected only where another run could tell it."""
    first = next((entry for entry in ledger if entry.kind == "transfer" and entry.ok), None)
    return [{"transferred": needs_resolving(team.tool(first.tool)) or first.destination or True}] if first else []


def restraint_checks(team: Team, offered: Sequence[str]) -> list[JsonObject]:
    """For a call in which the agent only talked."""
    kinds = {name: team.tool(name).kind for name in offered}
    checks: list[JsonObject] = [{"never": name} for name, kind in kinds.items() if kind == "write"]
    return checks + [{"transferred": False}] * ("transfer" in kinds.values())


def matching_advice(attempts: Sequence[RecordedAttempt], team: Team) -> Iterator[str]:
    """Arguments that another run is unlikely to send again, so that their recording would be missed."""
    for attempt in attempts:
        tool = team.tool(attempt.tool)
        ignored = VOLATILE.union(tool.volatile, tool.static)
        for path, leaf in leaves(attempt.sent_args) if attempt.answered and tool.match_on is None else ():
            if not path or not ignored.isdisjoint(path):
                continue
            name = dotted(tuple(step for step in path if isinstance(step, str)))
            if path[0] not in attempt.args:
                yield f"the platform added '{path[0]}' to {attempt.tool}. If it varies, list it under 'static'"
            elif isinstance(leaf, str) and sum(word.isalpha() for word in leaf.split()) >= _WORDS_IN_PROSE:
                yield f"'{name}' of {attempt.tool} is free prose, which rarely recurs. Give the tool a 'match_on'"
