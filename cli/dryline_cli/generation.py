"""What the commands show of knowledge, recipes and coverage."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from dryline.authoring.generate.coverage import Covered
from dryline.model.errors import BadInput
from dryline.model.knowledge import BLOCKS, Block, Knowledge
from dryline.model.outcome import Usage
from dryline.model.plan import Generated
from dryline.model.values import brief, counted
from dryline.reports.wording import usage_facts
from dryline.runs.checkup import Prospect, Readiness
from dryline_cli.console import say

_COLOURS = {"compiled": "green", "edited": "yellow", "skipped": "yellow", "failed": "red"}
_MOST_LISTED = 20


def parse_facts(typed: Sequence[str]) -> dict[str, str]:
    facts = {}
    for each in typed:
        name, _, value = map(str.strip, each.partition("="))
        if not name or not value:
            raise BadInput(f"--fact {each!r}: write NAME=VALUE, such as 'customerName=Dana Whitfield'")
        facts[name] = value
    return facts


def print_table(rows: Sequence[Sequence[str]], indent: str = "  ") -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say(indent + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def print_readiness(readiness: Readiness) -> None:
    _print_prospects(readiness.recipes)
    say(f"tools that recipes can use:{'' if readiness.capabilities else ' none'}")
    print_table([[capability, tool] for tool, capability in readiness.capabilities.items()])


def print_knowledge(knowledge: Knowledge) -> None:
    say("knowledge:")
    for block, label in BLOCKS.items():
        if block not in knowledge.texts:
            say(f"  {label}: none", "bright_black")
            continue
        noun, entries = _understood(knowledge, block)
        count = len(entries) if noun else len(knowledge.texts[block].split())
        say(f"  {label}: {counted(count, noun or 'word')} from {_some(knowledge.files[block])}")
        for line in [_some(entries)] if block == "zips" and entries else _cut(entries):
            say(f"    {line}")


def _understood(knowledge: Knowledge, block: Block) -> tuple[str, list[str]]:
    if block == "fees":
        return "fee", [f"{fee.amount:>8}  {brief(fee.name, 100)}" for fee in knowledge.fees]
    if block == "transfers":
        return "reason", [f"{brief(each.reason, 90)} -> {each.number or 'no number'}" for each in knowledge.transfers]
    return ("ZIP", knowledge.zips) if block == "zips" else ("", [])


def _print_prospects(known: Sequence[Prospect]) -> None:
    states = Counter(each.status for each in known)
    say(f"recipes: {', '.join(f'{number} {state}' for state, number in states.items())}")
    by_reason = defaultdict(list)
    for each in known:
        if each.reason:
            by_reason[f"{each.status}, {each.reason}"].append(each.recipe)
    for reason, recipes in by_reason.items():
        say(f"  {_some(recipes)}: {brief(reason)}")


def print_results(results: Sequence[Generated], folder: Path) -> None:
    width = max(len(result.recipe) for result in results)
    for result in results:
        if result.status != "current":
            note = result.reason or (result.case.title if result.case else "")
            say(f"  {result.status:<8}  {result.recipe:<{width}}  {brief(note, 600)}", _COLOURS[result.status])
    counts = Counter(result.status for result in results)
    where = f". The cases are in {folder}" if folder.is_dir() else ""
    say(", ".join(f"{number} {status}" for status, number in sorted(counts.items())) + where, bold=True)
    print_usage(sum((result.usage for result in results), Usage()))


def print_usage(usage: Usage) -> None:
    if usage.requests:
        hint = ["give the generator model a 'price' to see the cost"] if usage.unpriced else []
        say("; ".join(usage_facts(usage) + hint))


def print_coverage(rows: Sequence[Covered]) -> None:
    table = [["coverage", "touched", "no case touches"]]
    for kind in dict.fromkeys(row.kind for row in rows):
        total = sum(row.kind == kind for row in rows)
        missed = [brief(row.name, 80) for row in rows if row.kind == kind and not row.cases]
        first, *rest = _cut(missed) or ["-"]
        table += [[f"{kind}s", f"{total - len(missed)} of {total}", first], *(["", "", name] for name in rest)]
    if rows:
        say()
        print_table(table, indent="")


def _cut(lines: Sequence[str]) -> list[str]:
    more = len(lines) - _MOST_LISTED
    return [*lines[:_MOST_LISTED], *([f"…and {more:,} more"] if more > 0 else [])]


def _some(names: Sequence[str]) -> str:
    return ", ".join(_cut(names))
