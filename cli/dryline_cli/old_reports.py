"""Setting aside an earlier run's reports, so that none can pass for this one's."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path
from zlib import crc32

from dryline.errors import BadInput
from dryline_cli.console import warn
from dryline_cli.report_options import REPORT_OPTIONS, words_of


@contextmanager
def replacing_old_reports(arguments: Sequence[str]) -> Iterator[None]:
    """First move away the reports that this command line would replace, so that none outlives a failure as if new.

    A report that it also names in another way, as `--baseline` does, is an input. That stays until its successor is
    whole, with a note if there is none.
    """
    outputs, inputs = _files_named(arguments)
    kept, set_aside = {}, {}
    for path in outputs:
        from dryline.reports.files import is_report  # Most commands have no report, and start without it.

        with suppress(OSError, BadInput):  # The command refuses a file that cannot be read or replaced.
            if is_report(path):
                kept[path] = _identity(path)
                if kept[path] not in map(_identity, inputs):
                    set_aside[path] = _set_aside(path.resolve())
                    del kept[path]
    try:
        yield
    finally:
        for path, identity in kept.items():
            if _identity(path) == identity:
                warn(f"{path} is still the report of an earlier run")
        for path, place in set_aside.items():
            if path.exists():
                place.unlink(missing_ok=True)
            else:
                warn(f"there is no new {path}. The earlier one is now {place}")


def _set_aside(report: Path) -> Path:
    """Move a report into the store's folder, since it may be the only copy of a baseline."""
    from dryline.local.home import home, make_home

    if not home().exists():
        make_home(home())
    folder = home() / "earlier-reports"
    folder.mkdir(exist_ok=True)
    return Path(shutil.move(report, folder / f"{crc32(bytes(report)):08x}-{report.name}"))


def _files_named(arguments: Sequence[str]) -> tuple[list[Path], list[Path]]:
    """The reports of a command, and whatever else might be a file. Read loosely, since a flag may be wrong."""
    words = words_of(arguments)
    if "--help" in words or next((word for word in words if not word.startswith("-")), None) not in (
        "run",
        "judge",
        "audit",
    ):
        return [], []
    outputs = {option: Path(word) for option, word in pairwise(words) if option in REPORT_OPTIONS}
    return list(outputs.values()), [Path(word) for option, word in pairwise(words) if option not in REPORT_OPTIONS]


def _identity(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        found = path.stat()
        return found.st_dev, found.st_ino
    return None
