"""The one client, under the commands, pytest and users' own programs. It emits events, and never prints."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from os import PathLike
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, TypedDict, Unpack

from dryline.authoring.earlier import GitBaselines
from dryline.driving.backend import Backend, showing_progress
from dryline.driving.runs import NOT_STARTED, FleetRun, RunOptions, listed_as_given
from dryline.errors import BadInput, DrylineError, Outage
from dryline.formats.credentials import lift_credentials
from dryline.formats.folder import Folder, distinct_teams, keep_in_folder, read_folder
from dryline.formats.git import GIT
from dryline.local.backend import LocalBackend
from dryline.local.home import local_deps
from dryline.model.base import JsonObject
from dryline.model.bundle import TeamBundle
from dryline.model.case import Case
from dryline.model.limits import DEFAULT_PORT
from dryline.model.team import Team
from dryline.model.validation import parsed
from dryline.model.variant import Changes
from dryline.operations.base import Operation
from dryline.operations.results import get_changes
from dryline.operations.runs import get_run, locate
from dryline.platforms.call_files import read_calls_file
from dryline.reports.report import Report
from dryline.runs.baselines import NOTHING_FAILED

if TYPE_CHECKING:
    from dryline.authoring.generate.compiler import Compiled
    from dryline.model.experiment import Blame, Mutation
    from dryline.remote import RemoteBackend
    from dryline.reports.audit import AuditReport
    from dryline.runs.check import CheckReport
    from dryline.runs.doctor import Diagnosis

type TeamLike = str | PathLike[str] | Team | TeamBundle
"""A team's folder, or a team built in Python."""


class AuditOptions(TypedDict, total=False):
    """The options of `dryline audit`."""

    since: str | None
    config: str | None
    judge: bool | None
    max_cost: float | None


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped the work, which has been torn down. `reports` holds what was decided until then."""

    def __init__(self, reports: list[Report]) -> None:
        self.reports = reports


class Client:
    """Calls Dryline's operations in this process, or with `remote` on a stack, with the same results."""

    def __init__(
        self,
        remote: str | None = None,
        *,
        api_key: str | None = None,
        home: str | PathLike[str] | None = None,
        public_url: str | None = None,
        port: int = DEFAULT_PORT,
        on_event: Callable[[str, JsonObject], None] = lambda kind, detail: None,
    ) -> None:
        self.remote, self._api_key = remote, api_key
        self._home, self._public_url, self._port = Path(home) if home else None, public_url, port
        self._emit = on_event
        self._opening = Lock()
        self._backend: Backend | None = None

    @property
    def backend(self) -> Backend:
        """Where operations are called. One that was interrupted starts nothing more, so it is replaced."""
        with self._opening:
            if self._backend is None or self._backend.interrupted:
                self._backend = self.local() if self.remote is None else self._stack(self.remote)
            return self._backend

    def local(self) -> LocalBackend:
        """Open this machine's store, which also remembers what was pushed to a stack."""
        deps = local_deps(self._home)
        deps.publish = self._emit
        return LocalBackend(deps, self._public_url, self._port)

    def _stack(self, url: str) -> "RemoteBackend":
        from dryline.remote import RemoteBackend  # Its operations load code that a local run does not need.

        stack = RemoteBackend.at(url, self._api_key)
        stack.publish = self._emit
        return stack

    def call[**P, R](self, operation: Operation[P, R], /, *args: P.args, **named: P.kwargs) -> R:
        """Call any operation of `dryline.operations`, and wait for its result."""
        return self.backend.call(operation, *args, **named)

    def run(self, team: TeamLike, **options: Unpack[RunOptions]) -> Report:
        """Run a team's cases. A failed gate is in the report; only a run that cannot be held raises."""
        [report] = self.run_teams([team], **options)
        return report

    def run_teams(self, teams: Iterable[TeamLike], **options: Unpack[RunOptions]) -> Iterator[Report]:
        """Run the teams, with `concurrency` conversations between them, and yield their reports in order.

        One that cannot start stops no other, and has an inconclusive report. If none starts, their errors are raised.
        """
        bundles, errors, reports = (
            [*map(_bundle_or_error, listed_as_given(teams))],
            list[DrylineError](),
            list[Report](),
        )
        distinct = distinct_teams(each for _, each in bundles if isinstance(each, TeamBundle))
        backend, told = self.backend, 0
        with backend.running(), closing(FleetRun(backend, self._emit, distinct, options)) as fleet:
            for name, bundle in bundles:
                try:
                    if isinstance(bundle, DrylineError):
                        raise bundle
                    if any(bundle is each for each in distinct) and (report := fleet.report(bundle)):
                        reports.append(report)
                except DrylineError as error:
                    errors.append(error)
                    reports.append(Report.not_run(name, str(error)))
                except KeyboardInterrupt:  # With no run to wait for, or after a second Ctrl-C.
                    if not told or backend.interrupted:
                        raise
                    backend.interrupt()
                    reports.append(Report.not_run(name, NOT_STARTED))
                if len(reports) > len(errors):  # Until one has run, they may all be refused.
                    yield from reports[told:]
                    told = len(reports)
        if backend.interrupted:
            raise Interrupted(reports[:told])
        if not told:
            raise _joined(errors) if errors else BadInput(NOTHING_FAILED if bundles else "no team was given")

    def judge(
        self,
        team: TeamLike,
        run: str | None = None,
        *,
        calls: str | PathLike[str] | None = None,
        cases: Sequence[Case] = (),
        config: str | None = None,
        suite: str | None = None,
        keep_personal_data: bool = False,
        concurrency: int = 20,
    ) -> Report:
        """Judge a stored run, by default the latest, or a file of recorded `calls`, by today's cases and any given."""
        from dryline.operations.runs import JudgeAgain, JudgeCalls, judge_again, judge_calls

        if calls and run is not None:
            raise BadInput("give --run or --calls, not both")
        if not calls and (config or suite):
            raise BadInput("a stored run keeps its own config and suite: --config and --suite go with --calls")
        bundle = open_team(team).with_cases(cases)
        name, backend = bundle.team.id, self.backend
        if not any(case.rubric for case in bundle.cases.values()):
            concurrency = 1  # With no model to wait for, threads only get in each other's way.
        run = run if calls or run is not None else backend.latest_run(name, "--run")
        with showing_progress(self._emit, name if calls else f"judging run {run} again"):
            if calls:
                asked = {"calls": read_calls_file(Path(calls)), "config": config, "suite": suite}
                request = parsed(
                    JudgeCalls.model_validate,
                    asked | {"concurrency": concurrency, "keep_personal_data": keep_personal_data},
                )
                judged = self.call(judge_calls, name, request.using(bundle))
            else:
                judged = self.call(judge_again, name, str(run), JudgeAgain().using(bundle), concurrency=concurrency)
        report = backend.report(name, judged.id)
        if backend.interrupted:
            raise Interrupted([report])
        return report

    def report(self, run: str) -> Report:
        """The report of a stored run."""
        found = self.call(locate, run)
        if self.call(get_run, found.team, found.run).state != "finished":
            raise BadInput(f"run {found.run} has not finished. If it was killed, 'dryline sweep' will close it")
        return self.backend.report(found.team, found.run)

    def diff(self, before: str | Report, after: str | Report) -> Changes:
        """What differs between two runs of one team."""
        one, other = (self.call(locate, each if isinstance(each, str) else each.run) for each in (before, after))
        if one.trial or other.trial or one.team != other.team:
            raise BadInput("give two runs of one team. `dryline runs` lists them")
        return self.call(get_changes, other.team, other.run, against=one.run)

    def blame(
        self,
        team: TeamLike,
        case: str,
        *,
        baseline: str,
        config: str | None = None,
        max_cost: float | None = None,
        dry_run: bool = False,
    ) -> "Blame":
        """Find the edit that broke a case, between `baseline` (a config, or `git:REF`) and `config`."""
        from dryline.driving.experiments import carry_out
        from dryline.operations.experiments import BlameRequest, blame_edit

        bundle = open_team(team)
        asked: JsonObject = {
            "case": case,
            "config": config,
            "baseline": baseline,
            "max_cost": max_cost,
            "plan_only": dry_run,
        }
        if baseline.startswith(GIT):
            with closing(GitBaselines()) as git:
                earlier = git.of(bundle, config, baseline.removeprefix(GIT))
            if isinstance(earlier, str):
                raise BadInput(f"there is nothing to compare with: {earlier}")
            bundle, asked = earlier.bundle, asked | {"baseline": earlier.config, "baseline_variant": earlier.variant}
        return carry_out(self.backend, self._emit, blame_edit, bundle, parsed(BlameRequest.model_validate, asked))

    def mutate(
        self,
        team: TeamLike,
        *,
        config: str | None = None,
        suite: str | None = None,
        cases: Sequence[str] | None = None,
        tags: Sequence[str] | None = None,
        max_cost: float | None = None,
        dry_run: bool = False,
    ) -> "Mutation":
        """Break the agent on purpose, and find which breaks no case catches."""
        from dryline.driving.experiments import carry_out
        from dryline.operations.experiments import MutateRequest, mutate_agent

        asked = {
            "config": config,
            "suite": suite,
            "cases": cases,
            "tags": tags,
            "max_cost": max_cost,
            "plan_only": dry_run,
        }
        return carry_out(
            self.backend, self._emit, mutate_agent, open_team(team), parsed(MutateRequest.model_validate, asked)
        )

    def audit(self, team: TeamLike, *paths: str | PathLike[str], **options: Unpack[AuditOptions]) -> "AuditReport":
        """Find what went wrong in the real calls in these files and folders, or in the vendor's `since` a time."""
        return self.audit_teams([team], *paths, **options)[0]

    def audit_teams(
        self, teams: Iterable[TeamLike], *paths: str | PathLike[str], **options: Unpack[AuditOptions]
    ) -> list["AuditReport"]:
        """Audit each team. One that cannot be stops no other, and has an inconclusive report."""
        from dryline.driving.audits import audit_files, audit_vendor
        from dryline.reports.audit import AuditReport

        if not paths and not options.get("since"):
            raise BadInput("give the files or folders of recorded calls, or --since to fetch them from the vendor")
        opened = dict(map(_bundle_or_error, listed_as_given(teams)))
        results: dict[str, AuditReport | DrylineError] = {}
        bundles = [each for each in opened.values() if isinstance(each, TeamBundle)]
        if paths and bundles:
            results |= {
                each.audit.team: each for each in audit_files(self.backend, bundles, [*map(Path, paths)], dict(options))
            }
        for name, bundle in opened.items():
            try:
                if name not in results:
                    results[name] = (
                        bundle
                        if isinstance(bundle, DrylineError)
                        else audit_vendor(self.backend, bundle, dict(options))
                    )
            except DrylineError as error:
                results[name] = error
        if len(errors := [each for each in results.values() if isinstance(each, DrylineError)]) == len(results):
            raise _joined(errors) if errors else BadInput("no team was given")
        return [
            each if isinstance(each, AuditReport) else AuditReport.not_held(name, str(each))
            for name, each in results.items()
        ]

    def check(self, team: TeamLike, *, config: str | None = None, cases: Sequence[Case] = ()) -> "CheckReport":
        """Find what `dryline check` does, with no model asked. The result's `mistakes` is empty if all is well."""
        from dryline.operations.diagnosis import CheckRequest, check_team

        bundle, request = open_team(team).with_cases(cases), parsed(CheckRequest.model_validate, {"config": config})
        return self.call(check_team, bundle.team.id, request.using(bundle))

    def doctor(self, team: TeamLike, *, config: str | None = None, audio: bool = False) -> "Diagnosis":
        """Test what Dryline assumes about the team's vendor, dispatcher and judge."""
        from dryline.operations.diagnosis import DoctorRequest, diagnose_team

        bundle, request = open_team(team), parsed(DoctorRequest.model_validate, {"config": config, "audio": audio})
        with self.backend.running():
            return self.call(diagnose_team, bundle.team.id, request.using(bundle))

    def generate(self, team: TeamLike, *, recipes: Sequence[str] = (), again: bool = False) -> "Compiled":
        """Compile recipes into cases, by default all. They are written into the team's folder, if it has one."""
        from dryline.operations.generation import CompileRequest, compile_cases

        bundle = open_team(team)
        request = parsed(CompileRequest.model_validate, {"recipes": listed_as_given(recipes), "again": again})
        compiled = self.call(compile_cases, bundle.team.id, request.using(bundle))
        if isinstance(bundle, Folder):
            keep_in_folder(bundle, compiled.results)
        return compiled


def open_team(team: TeamLike) -> TeamBundle:
    """Read a team's folder, or take a team that was built in Python. A credential in it is never stored."""
    if isinstance(team, TeamBundle):
        return team
    if not isinstance(team, Team):
        return read_folder(Path(team))
    written = team.as_written()
    inline_secrets = lift_credentials(written)
    return TeamBundle(Team.model_validate(written), {}, inline_secrets=inline_secrets)


def _bundle_or_error(team: TeamLike) -> tuple[str, TeamBundle | DrylineError]:
    try:
        bundle = open_team(team)
    except BadInput as error:
        return Path(str(team)).name.removesuffix("team.yaml") or str(team), error
    return bundle.team.id, bundle


def _joined(errors: Sequence[DrylineError]) -> DrylineError:
    kinds = {type(each) for each in errors}
    lines = dict.fromkeys(line for each in errors for line in str(each).splitlines())
    return errors[0] if len(errors) == 1 else (Outage if kinds == {Outage} else BadInput)("\n".join(lines))
