"""What the commands that set a team up print of their results."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from dryline.authoring.generate.coverage import Covered
from dryline.authoring.pin import Pinned
from dryline.errors import Outage
from dryline.formats.folder import Folder
from dryline.model.knowledge import BLOCKS, Block, Knowledge, Unused
from dryline.model.outcome import Usage
from dryline.model.recipe import Generated
from dryline.model.values import brief, counted
from dryline.platforms.cleanup import Cleanup
from dryline.reports.wording import tallied, usage_facts
from dryline.runs.check import CheckReport, Readiness, RecipeStatus
from dryline.runs.doctor import Diagnosis
from dryline_cli.console import COLOURS, complain, say
from dryline_cli.sync.state import SyncPlan, SyncState

_RECIPE_COLOURS = {"compiled": "green", "edited": "yellow", "skipped": "yellow", "failed": "red"}
_MOST_LISTED = 20
_MOST_CHANGES = 40
CONFLICTED = 1
REFUSED = 2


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
            hint = f". If a file has them, put '{block}' in its name or in a heading"
            say(f"  {label}: none{hint * (block in ('fees', 'transfers', 'zips'))}", "bright_black")
            continue
        noun, entries = _understood(knowledge, block)
        count = len(entries) if noun else len(knowledge.texts[block].split())
        say(f"  {label}: {counted(count, noun or 'word')} from {_some(knowledge.files[block])}")
        for line in [_some(entries)] if block == "zips" and entries else _cut(entries):
            say(f"    {line}")
    if knowledge.excluded_zips:
        say(f"  ZIPs not served: {_some(knowledge.excluded_zips)}")
    if knowledge.other_figures:
        say("other figures, kept as text and on no list:")
    for line in _cut([f"{each.where}: {brief(each.text, 100)}" for each in knowledge.other_figures]):
        say(f"  {line}")
    print_unused(knowledge.unused)


def print_unused(unused: Sequence[Unused]) -> None:
    if unused:
        say(f"not used, so no case is built on {'it' if len(unused) == 1 else 'them'}:", "yellow")
    for each in unused:
        say(f"  {each.where}: {brief(each.text, 100)}")
        say(f"    {each.reason}", "yellow")


def _understood(knowledge: Knowledge, block: Block) -> tuple[str, list[str]]:
    if block == "fees":
        return "fee", [f"{fee.amount:>8}  {brief(fee.name, 100)}" for fee in knowledge.fees]
    if block == "transfers":
        return "reason", [f"{brief(each.reason, 90)} -> {each.target or 'no number'}" for each in knowledge.transfers]
    return ("ZIP", knowledge.zips) if block == "zips" else ("", [])


def _print_prospects(known: Sequence[RecipeStatus]) -> None:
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
            say(f"  {result.status:<8}  {result.recipe:<{width}}  {brief(note, 600)}", _RECIPE_COLOURS[result.status])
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


def print_sync(state: SyncState, plan: SyncPlan, command: Literal["push", "pull"]) -> int:
    """Print what a push or pull did, and return the exit code."""
    source, target, back = ("folder", "store", "pull") if command == "push" else ("store", "folder", "push")
    counts = ", ".join(f"{number:,} {change}" for change, number in Counter(plan.changes.values()).items())
    say(f"{state.folder.team.id}: {f'{counts} in the {target}' if counts else f'nothing to {command}'}", bold=True)
    for name, change in list(plan.changes.items())[:_MOST_CHANGES]:
        say(f"  {change:<8} {name}")
    if len(plan.changes) > _MOST_CHANGES:
        say(f"  …and {len(plan.changes) - _MOST_CHANGES:,} more")
    if plan.newer_in_target:
        say(f"  Newer in the {target}, so left for `dryline {back}`: {brief(', '.join(plan.newer_in_target))}")
    if state.kept_here:
        say(f"  Left out, since an 'entry' runs only on this machine: {brief(', '.join(state.kept_here))}")
    if not state.is_admin:
        say("  Of team.yaml, only default_mocks, suites and schedules were compared: the rest needs an admin key.")
    for name in plan.conflicts[:_MOST_CHANGES]:
        say(f"  conflict {name}: it changed on both sides, and both were left as they are", "yellow")
    if plan.conflicts:
        say(f"  `dryline {command} --force` keeps the {source}'s version; `dryline {back} --force` the {target}'s.")
    complain(refusals(state, plan))
    return REFUSED if plan.refused else CONFLICTED if plan.conflicts else 0


def refusals(state: SyncState, plan: SyncPlan) -> str:
    places = {f"cases/{name}": str(file) for name, file in state.folder.case_files.items()}
    return "\n".join(f"{places.get(name, name)}: {why}" for name, why in sorted(plan.refused.items())[:_MOST_CHANGES])


def print_cleanup(cleanup: Cleanup) -> int:
    """Print what a sweep removed and left, and return the exit code."""
    for removed in cleanup.removed:
        say(f"removed {removed}")
    for left in cleanup.left:
        say(f"still there: {left}", "yellow")
    advice = f" Sweep again for the {len(cleanup.left)} still there." if cleanup.left else ""
    say(f"Removed {counted(len(cleanup.removed), 'scratch object')}.{advice}", bold=True)
    return Outage.exit_code if cleanup.left else 0


def print_pinned(done: Sequence[tuple[Path, Pinned]], *, keep_personal_data: bool) -> None:
    notes: dict[str, list[str]] = {}
    for path, pinned in done:
        case = pinned.case
        if case.caller is None:
            caller = "a single turn"
        elif case.caller.goal:
            caller = f"a goal and {counted(len(case.caller.facts), 'fact')} written by the model"
        else:
            caller = f"a script of {counted(len(case.caller.script), 'line')}"
        say(f"{path}: {caller}, {counted(len(case.replay), 'recording')}, {counted(len(case.checks), 'check')}")
        if pinned.problems:
            say(f"  The call went wrong ({'; '.join(pinned.problems)}), so the case expects what should have happened.")
        scripted = [f"the caller is a script, for want of a model: {pinned.why_scripted}"] * bool(pinned.why_scripted)
        for note in scripted + pinned.notes:
            notes.setdefault(note, []).append(case.id)
    for why in dict.fromkeys(pinned.why_no_config for _, pinned in done if pinned.why_no_config):
        say(f"note: the tools were not checked against the config: {why}", "yellow")
    for note, cases in notes.items():
        others = f" and {len(cases) - 1:,} more" if len(cases) > 1 else ""
        say(f"note{f' on {cases[0]}{others}' if len(cases) < len(done) else ''}: {note}", "yellow")
    kinds = tallied(sum((Counter(pinned.replaced) for _, pinned in done), Counter[str]()))
    if kinds or not keep_personal_data:
        say(f"Replaced with stand-ins: {kinds}." if kinds else "Found no personal data to replace.")
    if keep_personal_data:
        say("Personal data was kept, except card data. Think before you commit these cases.", "yellow")
    else:
        say(f"Read each case before you commit it. Not replaced: {done[0][1].not_replaced}.")


def print_check(folder: Folder, found: CheckReport) -> None:
    say(f"{folder.team.id}: {counted(len(folder.cases), 'case')}, config {found.config} on {found.platform}", bold=True)
    if found.tools:
        say("tools, and what happens to a call that no case mocks:")
    print_table([[tool.name, f"{tool.kind:<8}", tool.unmocked] for tool in found.tools])
    if found.knowledge.texts or found.knowledge.unused:
        print_knowledge(found.knowledge)
    if found.readiness:
        print_readiness(found.readiness)
    for note in found.notes:
        say(f"note: {note}", "yellow")
    for note in found.missing_secrets:
        say(f"before a run: {note}", "yellow")
    if not found.mistakes:
        say("No mistakes found." if folder.cases else "No mistakes found, but there are no cases yet.", "green")


def print_diagnosis(team: str, diagnosis: Diagnosis) -> None:
    say(f"{team}: config {diagnosis.config} on {diagnosis.platform}", bold=True)
    words = {"pass": "held", "fail": "FAILED", "error": "unknown", "note": "not tried"}
    for each in diagnosis.assumptions:
        say(f"  {words[each.status]:<9}  {each.claim}{f': {each.detail}' if each.detail else ''}", COLOURS[each.status])
    if (exam := diagnosis.judge) and exam.usage.requests:
        wrong = {"false pass": exam.marked("fail", "pass"), "false failure": exam.marked("pass", "fail")}
        wrong["no verdict"] = [each for each in exam.conversations if each.got == "error"]
        for label, conversations in wrong.items():
            for marked in conversations:
                say(f"             {label}, {marked.id}: {brief(marked.why)}")
    for note in diagnosis.notes:
        say(f"note: {note}", "yellow")
