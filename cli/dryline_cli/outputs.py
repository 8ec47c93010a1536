"""What `run` and `judge` leave behind: a summary, the report files that were asked for, and an exit code."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from dryline.formats.folder import YAML_SUFFIXES
from dryline.formats.listing import explaining_os_errors
from dryline.model.errors import BadInput
from dryline.model.run import EXIT_CODES
from dryline.reports.json_report import json_report
from dryline.reports.junit import junit_report
from dryline.reports.markdown import markdown_report
from dryline.reports.report import Report, overall_gate
from dryline_cli.console import say
from dryline_cli.summary import print_summary


@dataclass(frozen=True)
class Outputs:
    json: Path | None = None
    junit: Path | None = None
    markdown: Path | None = None
    html: Path | None = None

    @explaining_os_errors()
    def check(self, *inputs: Path | None) -> None:
        """Before the run, so that a bad path costs nothing and none of `inputs` is written over."""
        taken = {path.resolve() for path in inputs if path}
        for path in filter(None, vars(self).values()):
            if str(path) == "-":
                raise BadInput("a report is written to a file: give its name in place of '-'")
            if path.suffix.lower() in YAML_SUFFIXES:
                raise BadInput(f"{path}: no report is YAML, and it could overwrite a team or case. Give another name")
            if path.resolve() in taken:
                raise BadInput(f"{path}: this file is named twice, and one use would overwrite the other")
            taken.add(path.resolve())
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise BadInput(f"{path}: {error.strerror}") from None
            if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
                raise BadInput(f"{path}: cannot write a file there")

    def deliver(self, finishing: Iterable[Report]) -> int:
        """Print each run as it finishes, write the files, and return the exit code."""
        reports = []
        for report in finishing:
            reports.append(report)
            say()
            print_summary(report)
        self.write(reports)
        gate = overall_gate(reports)
        if len(reports) > 1:
            say(f"\ngate for all {len(reports)} teams: {gate}", bold=True)
        return EXIT_CODES[gate]

    def write(self, reports: Sequence[Report]) -> None:
        if self.json:
            _write(self.json, json_report(reports))
        if self.junit:
            _write(self.junit, junit_report(reports))
        if self.markdown:
            _write(self.markdown, markdown_report(reports))
        if self.html:
            from dryline.reports.html import html_report  # Jinja is slow to import.

            _write(self.html, html_report(reports))


def _write(path: Path, pieces: Iterable[str]) -> None:
    try:
        with path.open("w", encoding="utf-8") as file:
            file.writelines(pieces)
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}. The run is stored: 'dryline judge' can report it again") from None
