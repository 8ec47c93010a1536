"""What `dryline status` prints."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from dryline.client import Client
from dryline.formats.folder import read_folders, team_id_of
from dryline.local.backend import LocalBackend
from dryline.model.run import EXIT_CODES
from dryline.operations.status import CaseStanding, TeamStatus, get_fleet, get_status, team_status
from dryline.reports.wording import worst_gate
from dryline.runs.status import WORST_FIRST, ConfigStatus
from dryline.store.case_index import CaseLine
from dryline_cli.console import say
from dryline_cli.output import print_table
from dryline_cli.results import MOST_TEAMS_IN_FULL


def statuses_of(client: Client, teams: Sequence[str]) -> list[TeamStatus]:
    """On a laptop a folder stands for itself. A stack's team is the one that was pushed."""
    found, backend = [], client.backend
    for given in teams or [each.team for each in client.call(get_fleet).teams]:
        if teams and isinstance(backend, LocalBackend) and Path(given).exists():
            for folder in read_folders([Path(given)]):
                lines = {name: CaseLine.of(case) for name, case in sorted(folder.cases.items())}
                found.append(team_status(backend.deps, folder.team, lines))
        else:
            found.append(client.call(get_status, team_id_of(given) if teams else given))
    return sorted(found, key=lambda each: WORST_FIRST.index(each.gate))


def _when(at: int | None) -> str:
    return f"{datetime.fromtimestamp(at or 0, UTC).astimezone():%Y-%m-%d %H:%M}"


def _summary(status: ConfigStatus) -> str:
    counts = ", ".join(f"{number:,} {state}" for state, number in status.cases.items()) or "no cases"
    config = f"config {status.config}" if status.config else "no default_config"
    return f"{status.gate} on {config}: {counts}" + f"; oldest result {_when(status.oldest)}" * bool(status.oldest)


def _detail(case: CaseStanding) -> str:
    if case.state == "untested":
        return "edited since its last run" if case.run else "never run on this config as it is now"
    tally = f"passed {case.passes} of {case.passes + case.failures}" if case.state != "inconclusive" else "an outage"
    return f"{tally} in {case.run}" + f", failing since {_when(case.since)}" * (case.state == "fail")


def print_statuses(statuses: Sequence[TeamStatus]) -> int:
    """Print them, and return the exit code."""
    for status in statuses:
        say(f"{status.team}: {_summary(status)}", bold=True)
        for warning in status.warnings:
            say(f"  {warning}", "yellow")
        if len(statuses) <= MOST_TEAMS_IN_FULL:
            if status.worst:
                print_table([[case.state, case.id, _detail(case)] for case in status.worst])
            if more := sum(status.cases.values()) - status.cases.get("pass", 0) - len(status.worst):
                say(f"  …and {more:,} more")
            for candidate in status.candidates:
                say(f"  candidate: {_summary(candidate)}")
    if not statuses:
        say("No team is stored here. Name a team's folder.")
    return EXIT_CODES[worst_gate("inconclusive" if each.gate == "untested" else each.gate for each in statuses)]
