"""The report files that a command was asked for."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from dryline.model.errors import BadInput
from dryline.reports.json_report import json_report
from dryline.reports.report import Report


@dataclass(frozen=True)
class Outputs:
    json: Path | None = None

    def check(self) -> None:
        """Before the run, so that a bad path costs nothing."""
        for path in filter(None, vars(self).values()):
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise BadInput(f"{path}: {error.strerror}") from None
            if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
                raise BadInput(f"{path}: cannot write a file there")

    def write(self, reports: Sequence[Report]) -> None:
        if self.json:
            with self.json.open("w", encoding="utf-8") as file:
                file.writelines(json_report(reports))
