"""Where a command's work on a folder is done: on this machine, or with `--remote` on a stack.

A workplace only returns results. The command prints them and writes the files, so both give the same output.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from dryline.authoring.generate.suite import Compiled
from dryline.authoring.pin import Pinned
from dryline.formats.folder import Folder
from dryline.formats.recorded import RecordedCall
from dryline.model.plan import Described
from dryline.model.run import RunRequest
from dryline.reports.report import Report
from dryline.runs.checkup import Checkup
from dryline.runs.doctor import Diagnosis
from dryline_cli.local import local_deps, open_folders


@dataclass(frozen=True)
class PinChoices:
    config: str | None
    at_turn: int | None
    scripted: bool
    keep_personal_data: bool


@dataclass(frozen=True)
class Recording:
    as_written: Any
    call: RecordedCall


type Pin = Callable[[Recording | str, str], Pinned]
"""From a recording, or the id of a call to fetch, and the name of the case. Threads may share it."""


class Workplace(Protocol):
    folder: Folder

    def check(self, config: str | None) -> Checkup: ...

    def diagnose(self, config: str | None, public_url: str | None, port: int) -> Diagnosis: ...

    def compile(self, recipes: Sequence[str], *, again: bool) -> Compiled: ...

    def describe(self, description: str, facts: Mapping[str, str]) -> Described: ...

    def pinner(self, choices: PinChoices) -> Pin: ...

    def judge_again(self, run: str | None, concurrency: int) -> Report: ...

    def judge_calls(self, calls: Path, request: RunRequest) -> Report: ...


def open_workplaces(teams: Sequence[Path], remote: str | None) -> list[Workplace]:
    deps = local_deps()
    folders = open_folders(deps, teams)
    if remote is None:
        from dryline_cli.local_workplace import LocalWorkplace

        return [LocalWorkplace(deps, folder) for folder in folders]

    from dryline_cli.remote import Remote
    from dryline_cli.remote_workplace import RemoteWorkplace

    stack = Remote.at(remote)
    return [RemoteWorkplace(stack, folder) for folder in folders]
