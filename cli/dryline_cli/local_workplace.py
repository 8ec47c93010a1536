"""Work on a folder that is done on this machine, with its secrets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from dryline.authoring.generate.compiler import describe_case
from dryline.authoring.generate.suite import Compiled, compile_suite
from dryline.authoring.pin import Pinned, Pinner
from dryline.deps import Deps
from dryline.formats.calls_file import read_calls_file
from dryline.formats.folder import Folder
from dryline.model.catalog import Catalog
from dryline.model.plan import Described
from dryline.model.run import Run, RunRequest, RunResult
from dryline.reports.report import Report
from dryline.runs.checkup import Checkup, check_up
from dryline.runs.doctor import PROBE_REQUEST, Diagnosis, diagnose
from dryline.runs.rejudge import judge_run, start_judging_calls, start_rejudging
from dryline.threads import background, wait_for
from dryline_cli.progress import Progress
from dryline_cli.workplace import Pin, PinChoices, Recording


@dataclass
class LocalWorkplace:
    deps: Deps
    folder: Folder

    def check(self, config: str | None) -> Checkup:
        return check_up(self.deps, self.folder, config)

    def diagnose(self, config: str | None, public_url: str | None, port: int) -> Diagnosis:
        from dryline_cli.running import Job, run_jobs  # It loads every handler.

        def run_probe(probe: Catalog) -> RunResult:
            [report] = run_jobs(self.deps, [Job(probe, PROBE_REQUEST)], public_url, port)
            return report.result

        return diagnose(self.deps, self.folder, config, run_probe)

    def compile(self, recipes: Sequence[str], *, again: bool) -> Compiled:
        return compile_suite(self.deps, self.folder, recipes, again=again)

    def describe(self, description: str, facts: Mapping[str, str]) -> Described:
        return describe_case(self.deps, self.folder, description, facts)

    def pinner(self, choices: PinChoices) -> Pin:
        pinner = Pinner(self.deps, self.folder, choices.config)

        def pin(source: Recording | str, name: str) -> Pinned:
            return pinner.pin(
                pinner.fetch(source) if isinstance(source, str) else source.call,
                name,
                at_turn=choices.at_turn,
                keep_personal_data=choices.keep_personal_data,
                scripted=choices.scripted,
            )

        return pin

    def judge_again(self, run: str | None, concurrency: int) -> Report:
        return self._judged(start_rejudging(self.deps, self.folder, run, concurrency))

    def judge_calls(self, calls: Path, request: RunRequest) -> Report:
        return self._judged(start_judging_calls(self.deps, self.folder, read_calls_file(calls), request))

    def _judged(self, run: Run) -> Report:
        deps = self.deps
        deps.publish = progress = Progress(f"judging run {run.rejudges} again" if run.rejudges else run.team)
        judging = background(lambda: judge_run(deps, run.id))
        try:
            result = wait_for(judging)
        except KeyboardInterrupt:
            deps.stopping.set()  # No more requests are made, and what has been paid for is kept.
            result = wait_for(judging)
        finally:
            progress.close()
        return Report.from_store(deps, result)
