"""Work on a folder that is done on a stack, with its secrets. What the stack stores of the team does not change."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from dryline.authoring.generate.suite import Compiled
from dryline.authoring.pin import Pinned
from dryline.formats.calls_file import call_for_case, read_lines
from dryline.formats.folder import Folder
from dryline.model.base import JsonObject, is_name
from dryline.model.errors import BadInput
from dryline.model.plan import Described
from dryline.model.run import RunRequest
from dryline.model.values import brief
from dryline.reports.report import Report
from dryline.runs.checkup import Checkup
from dryline.runs.doctor import Diagnosis
from dryline.web.own_copy import with_places
from dryline_cli.folder_copy import naming_files, own_cases, own_grounds, own_settings
from dryline_cli.remote import Remote
from dryline_cli.workplace import Pin, PinChoices, Recording


@dataclass
class RemoteWorkplace:
    remote: Remote
    folder: Folder

    def check(self, config: str | None) -> Checkup:
        found = Checkup.model_validate(self._job("check", self._whole() | {"config": config}))
        return found.but(mistakes=[with_places(each, self.folder) for each in found.mistakes])

    def diagnose(self, config: str | None, public_url: str | None, port: int) -> Diagnosis:
        """A stack needs no tunnel."""
        return Diagnosis.model_validate(self._job("doctor", self._settings() | {"own_cases": [], "config": config}))

    def compile(self, recipes: Sequence[str], *, again: bool) -> Compiled:
        return Compiled.model_validate(self._job("compile", self._whole() | {"recipes": recipes, "again": again}))

    def describe(self, description: str, facts: Mapping[str, str]) -> Described:
        asked = {"description": description, "facts": facts, "save": False}
        return Described.model_validate(self._job("draft", self._whole() | asked))

    def pinner(self, choices: PinChoices) -> Pin:
        asked = self._settings() | asdict(choices) | {"save": False}

        def pin(source: Recording | str, name: str) -> Pinned:
            call = {"call_id": source} if isinstance(source, str) else {"call": source.as_written}
            pinned = Pinned.model_validate(self._job("pin", asked | call | {"case": name}))
            return pinned.but(why_no_config=pinned.why_no_config and with_places(pinned.why_no_config, self.folder))

        return pin

    def judge_again(self, run: str | None, concurrency: int) -> Report:
        if run is None:
            raise BadInput("a stack's latest run may be someone else's: name yours with --run")
        if not is_name(run):
            raise BadInput(f"--run: {brief(run, 60)!r} is not a run's id")
        return self._judged(f"runs/{run}/judge", {}, concurrency=concurrency)

    def judge_calls(self, calls: Path, request: RunRequest) -> Report:
        # Each is read here too, so that a wrong file is refused before anything of it is sent.
        lines = [
            {"case": call_for_case(data, where).case, "call": data["call"], "where": where}
            for data, where in read_lines(calls)
        ]
        return self._judged("judge-calls", request.as_written() | {"calls": lines})

    def _judged(self, path: str, request: JsonObject, **query: Any) -> Report:
        run = self._job(path, self._settings() | own_cases(self.folder) | request, **query)
        return self.remote.report(self.folder.team.id, run["id"])

    def _settings(self) -> JsonObject:
        return own_settings(self.remote, self.folder)

    def _whole(self) -> JsonObject:
        return self._settings() | own_cases(self.folder) | own_grounds(self.folder)

    def _job(self, path: str, request: JsonObject, **query: Any) -> Any:
        with naming_files(self.folder):
            return self.remote.job_result(self.folder.team.id, path, request, **query)
