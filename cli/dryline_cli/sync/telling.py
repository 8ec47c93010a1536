"""What a push or a pull did, on the terminal."""

from collections import Counter
from typing import Literal

from dryline.model.values import brief
from dryline_cli.console import complain, say
from dryline_cli.sync.comparison import Transfer
from dryline_cli.sync.pair import Pair

_MOST_LISTED = 40
CONFLICTED = 1
REFUSED = 2


def tell(pair: Pair, transfer: Transfer, command: Literal["push", "pull"]) -> int:
    """Returns the exit code."""
    source, target, back = ("folder", "store", "pull") if command == "push" else ("store", "folder", "push")
    counts = ", ".join(f"{number:,} {change}" for change, number in Counter(transfer.changes.values()).items())
    say(f"{pair.folder.team.id}: {f'{counts} in the {target}' if counts else f'nothing to {command}'}", bold=True)
    for name, change in list(transfer.changes.items())[:_MOST_LISTED]:
        say(f"  {change:<8} {name}")
    if len(transfer.changes) > _MOST_LISTED:
        say(f"  …and {len(transfer.changes) - _MOST_LISTED:,} more")
    if transfer.newer_in_target:
        say(f"  Newer in the {target}, so left for `dryline {back}`: {brief(', '.join(transfer.newer_in_target))}")
    if not pair.is_admin:
        say("  Of team.yaml, only default_mocks, suites and schedules were compared: the rest needs an admin key.")
    for name in transfer.conflicts[:_MOST_LISTED]:
        say(f"  conflict {name}: it changed on both sides, and both were left as they are", "yellow")
    if transfer.conflicts:
        say(f"  `dryline {command} --force` keeps the {source}'s version; `dryline {back} --force` the {target}'s.")
    complain(refusals(pair, transfer))
    return REFUSED if transfer.refused else CONFLICTED if transfer.conflicts else 0


def refusals(pair: Pair, transfer: Transfer) -> str:
    places = {f"cases/{name}": str(file) for name, file in pair.folder.case_files.items()}
    return "\n".join(
        f"{places.get(name, name)}: {why}" for name, why in sorted(transfer.refused.items())[:_MOST_LISTED]
    )
