"""What `run` and `judge` leave behind: a summary, the report files that were asked for, and an exit code."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from dryline.formats.files import write_files
from dryline.formats.folder import YAML_SUFFIXES, Folder
from dryline.formats.listing import explaining_os_errors
from dryline.model.catalog import refuse_all
from dryline.model.errors import BadInput
from dryline.model.run import EXIT_CODES
from dryline.reports.json_report import json_report
from dryline.reports.junit import junit_report
from dryline.reports.markdown import markdown_report
from dryline.reports.report import Report, overall_gate
from dryline_cli.console import say
from dryline_cli.report_files import RUN_REPORT, is_report, is_stream
from dryline_cli.summary import print_summary


@dataclass(frozen=True)
class Outputs:
    json: Path | None = None
    junit: Path | None = None
    markdown: Path | None = None
    html: Path | None = None

    def check(self, folders: Sequence[Folder], *results: str | None) -> None:
        """Before the run, so that a bad path costs nothing. Only `--json` may replace the `results` that it reads."""
        taken = {Path(name).resolve() for name in results if name and os.access(name, os.F_OK)}
        if self.json:
            taken.discard(self.json.resolve())
        for path in filter(None, vars(self).values()):
            check_report_path(path, folders)
            if path.resolve() in taken:
                raise BadInput(f"{path}: this file is named twice, and one use would overwrite the other")
            taken.add(path.resolve())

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
        """One file that cannot be written does not cost the others."""
        formats = {self.json: json_report, self.junit: junit_report, self.markdown: markdown_report}
        if self.html:
            from dryline.reports.html import html_report  # Jinja is slow to import.

            formats[self.html] = html_report
        problems = []
        for path, render in formats.items():
            try:
                if path:
                    write_report(path, render(reports))
            except BadInput as error:
                problems.append(f"{error}. The run is stored: 'dryline judge' can report it again")
        refuse_all(problems)


@explaining_os_errors()
def check_report_path(path: Path, folders: Sequence[Folder], beginning: re.Pattern[bytes] = RUN_REPORT) -> None:
    """Refuse a path where a report would destroy something, or become part of a team.

    Only an empty file or an earlier report may be replaced, which no link or other spelling of a name gets round.
    """
    if str(path) == "-":
        raise BadInput("a report is written to a file: give its name in place of '-'")
    if is_stream(path):
        return
    target = path.resolve()
    if path.suffix.lower() in YAML_SUFFIXES:
        raise BadInput(f"{path}: no report is YAML, and it could overwrite a team or case. Give another name")
    if target.is_file() and target.stat().st_size and not is_report(target, beginning):
        raise BadInput(f"{path}: this file is not a report, and would be overwritten. Give another name, or delete it")
    for source in (each for folder in folders for each in _source_folders(folder)):
        if any(each.resolve().is_relative_to(source.resolve()) for each in (path, path.parent)):
            raise BadInput(f"{path}: the team reads what is in {source}. Put the report somewhere else")
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.is_dir() or not all(os.access(each, os.W_OK) for each in (target, target.parent) if each.exists()):
        raise BadInput(f"{path}: cannot write a file there")


def _source_folders(folder: Folder) -> list[Path]:
    beside = [Path(document.name).parent for document in folder.team_file.documents]
    own = [each / name for each in beside for name in ("cases", "recipes")]
    return [*folder.team_file.case_folders, *own, folder.path / "knowledge"]


def write_report(path: Path, pieces: Iterable[str]) -> None:
    """Whole or not at all, and through a link."""
    if not is_stream(path):
        write_files({path.resolve(): map(str.encode, pieces)}, overwrite=True)
        return
    try:
        with suppress(BrokenPipeError), path.open("a", encoding="utf-8") as stream:
            stream.writelines(pieces)
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None
