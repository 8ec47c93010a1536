"""Writing report files, whole or not at all, and only where they destroy nothing."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from dryline.errors import BadInput
from dryline.formats.files import os_errors_as_bad_input, write_files
from dryline.formats.folder import YAML_SUFFIXES, Folder
from dryline.model.validation import raise_problems
from dryline.reports.json_report import json_report
from dryline.reports.junit import junit_report
from dryline.reports.markdown import markdown_report
from dryline.reports.report import Report

if TYPE_CHECKING:
    from dryline.reports.audit import AuditReport

_BEGINNING_BYTES = 2**16  # The HTML report's stylesheet comes first.


RUN_REPORT = re.compile(
    rb'\{\s*"format":\s*\d+,\s*"run":'
    rb'|\{\s*"gate":\s*"(pass|fail|inconclusive)",\s*"(runs|calls)":'
    rb'|<\?xml [^>]*>\s*<testsuites name="dryline"'
    rb"|## Dryline: (pass|fail|inconclusive)\s+### "
    rb'|<!doctype html>.*<p class="brand">Dryline report</p>',
    re.DOTALL,
)


EXPERIMENT = re.compile(rb'\{\s*"earlier_trials":')


@dataclass(frozen=True)
class ReportFiles:
    json: Path | None = None
    junit: Path | None = None
    markdown: Path | None = None
    html: Path | None = None

    def check(self, folders: Sequence[Folder], *results: str | None) -> None:
        """Refuse a bad path before the run has cost anything. Only `--json` may replace the `results` that it reads."""
        taken = {Path(name).resolve() for name in results if name and os.access(name, os.F_OK)}
        if self.json:
            taken.discard(self.json.resolve())
        for path in filter(None, vars(self).values()):
            check_report_path(path, folders)
            if path.resolve() in taken:
                raise BadInput(f"{path}: this file is named twice, and one use would overwrite the other")
            taken.add(path.resolve())

    def write(self, reports: Sequence[Report]) -> None:
        def html_report(reports: Sequence[Report]) -> Iterator[str]:
            from dryline.reports import html  # Jinja is slow to import.

            return html.html_report(reports)

        formats = (json_report, junit_report, markdown_report, html_report)
        self._write(
            [partial(each, reports) for each in formats], ". The run is stored: 'dryline judge' can report it again"
        )

    def write_audits(self, reports: Sequence["AuditReport"]) -> None:
        from dryline.reports.audit_files import audit_html, audit_json, audit_junit, audit_markdown

        self._write([partial(each, reports) for each in (audit_json, audit_junit, audit_markdown, audit_html)])

    def _write(self, formats: Sequence[Callable[[], Iterator[str]]], advice: str = "") -> None:
        """Write each report. One file that cannot be written does not cost the others."""
        problems = []
        for path, render in zip(vars(self).values(), formats, strict=True):
            try:
                if path:
                    write_report(path, render())
            except BadInput as error:
                problems.append(f"{error}{advice}")
        raise_problems(problems)


@os_errors_as_bad_input()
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
    """Write a report whole or not at all, and through a link."""
    if not is_stream(path):
        write_files({path.resolve(): map(str.encode, pieces)}, overwrite=True)
        return
    try:
        with suppress(BrokenPipeError), path.open("a", encoding="utf-8") as stream:
            stream.writelines(pieces)
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None


def is_stream(path: Path) -> bool:
    """Whether this is a pipe or a device. /dev/stdout is one even when it leads to a file."""
    return path.exists() and not path.is_dir() and (not path.is_file() or str(path.parent) in ("/dev", "/dev/fd"))


def is_report(path: Path, beginning: re.Pattern[bytes] = RUN_REPORT) -> bool:
    if is_stream(path) or not path.is_file():
        return False
    with path.open("rb") as file:
        return beginning.match(file.read(_BEGINNING_BYTES).lstrip()) is not None


def write_reports(*reports: "Report | AuditReport", **paths: str | Path | None) -> None:
    """Write runs' or audits' reports as the command does, to any of `json`, `junit`, `markdown` and `html`."""
    files = ReportFiles(**{kind: Path(path) for kind, path in paths.items() if path})
    files.check([])
    if audits := [each for each in reports if not isinstance(each, Report)]:
        files.write_audits(audits)
    else:
        files.write([each for each in reports if isinstance(each, Report)])
