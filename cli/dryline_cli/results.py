"""Printing runs and their like, and delivering their reports."""

from collections.abc import Iterable
from contextlib import suppress

import typer

from dryline.client import Client, Interrupted
from dryline.model.run import EXIT_CODES
from dryline.reports.files import ReportFiles
from dryline.reports.fleet import fleet_lines
from dryline.reports.report import Report, overall_gate
from dryline.reports.text import TextLine, summary_lines
from dryline_cli.console import COLOURS, say, styled

MOST_TEAMS_IN_FULL = 3


def print_lines(lines: Iterable[TextLine]) -> None:
    for line in lines:
        toned, rest = line.text[: line.toned], line.text[line.toned or len(line.text) :]
        typer.echo(styled(toned, COLOURS.get(line.tone or ""), bold=line.bold) + styled(rest))


def deliver(client: Client, finishing: Iterable[Report], files: ReportFiles, *, is_fleet: bool = False) -> int:
    """Print each run as it finishes, or a fleet's summary at the end. Write the files, and return the exit code."""
    reports = []
    with suppress(Interrupted):  # What was decided until then is reported all the same.
        for report in finishing:
            reports.append(report)
            try:
                if not is_fleet:
                    say()
                    print_lines(summary_lines(report.result, report.evidence))
            except KeyboardInterrupt:
                client.backend.interrupt()
    files.write(reports)
    gate = overall_gate(reports)
    if is_fleet:
        print_lines(fleet_lines(reports))
    if len(reports) > 1:
        say(f"\ngate for all {len(reports)} teams: {gate}", bold=True)
    return EXIT_CODES[gate]
