"""Starting a client's runs and waiting for them: one team's, or many at once under one cap."""

from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from functools import cache
from os import PathLike
from pathlib import Path
from secrets import token_hex
from typing import Any, TypedDict

from dryline.authoring.earlier import GitBaselines
from dryline.driving.backend import Backend, Emit, showing_progress
from dryline.errors import BadInput, DrylineError, NotFound, Outage, suggestion
from dryline.formats.folder import Folder
from dryline.formats.git import GIT
from dryline.local.backend import LocalBackend
from dryline.model.base import JsonObject, is_name
from dryline.model.bundle import TeamBundle
from dryline.model.case import Case
from dryline.model.run import Baseline, RunRequest
from dryline.model.team import Team
from dryline.model.validation import parsed
from dryline.model.values import brief, counted
from dryline.operations.base import every_item
from dryline.operations.cases import list_cases
from dryline.operations.results import get_changes
from dryline.operations.runs import RunProgress, StartRun, get_run, start_run
from dryline.platforms.base import platform_named
from dryline.reports.report import Report
from dryline.runs.baselines import Scores, baseline_of, read_result_file
from dryline.threads import background, map_concurrently, wait_for

NOT_STARTED = "interrupted before it started"
_LEAST_SHARE = 5  # Conversations for each team that runs at once on a stack.


class RunOptions(TypedDict, total=False):
    """The options of `dryline run`."""

    config: str | None
    suite: str | None
    cases: Sequence[str | Case] | None
    """Ids of the team's cases, or cases built in Python."""
    tags: Sequence[str] | None
    repeat: int | None
    baseline: str | PathLike[str] | Report | None
    """A config, a run's id or report, a `--json` file, or `git:REF`."""
    changed: bool
    failed: bool
    failed_in: str | PathLike[str] | None
    voice: bool
    audio: bool
    concurrency: int
    max_cost: float | None
    fail_fast: bool
    skip_other_modes: bool
    """Leave out the cases that need audio or a phone call. By default they are, unless `cases` is given."""


class FleetRun:
    def __init__(self, backend: Backend, emit: Emit, bundles: Sequence[TeamBundle], options: RunOptions) -> None:
        self._backend, self._emit, self._options = backend, emit, options
        self._git = GitBaselines()
        self._under_way: set[tuple[str, str]] = set()
        self._together = [each for each in bundles if _can_share(each, options)]
        cap = options.get("concurrency") or RunRequest().concurrency
        # A stack's runs are in other processes, so each has a fixed share of the cap.
        at_once = min(len(self._together), cap if isinstance(backend, LocalBackend) else cap // _LEAST_SHARE)
        self._shared: JsonObject = (
            {"together": token_hex(8)} if isinstance(backend, LocalBackend) else {"concurrency": cap // max(at_once, 1)}
        )
        self._at_once = at_once
        self._reports: dict[int, Future[Report | None]] = {id(each): Future() for each in self._together if at_once > 1}
        self._started: Future[object] | None = None

    def close(self) -> None:
        if self._started and not all(each.done() for each in self._reports.values()):
            self._interrupt()
        self._git.close()

    def report(self, bundle: TeamBundle) -> Report | None:
        """One team's report, or None if only failed cases are wanted and it has none."""
        if self._backend.interrupted:  # It came while the last report was being printed.
            self._interrupt()
        if id(bundle) in self._reports and not self._started:
            self._started = background(lambda: map_concurrently(self._settle, self._together, self._at_once))
        if id(bundle) in self._reports:
            return self._wait(self._reports[id(bundle)])
        if self._started:
            self._wait(self._started)
        return self._run(bundle, {})

    def _wait[T](self, future: Future[T]) -> T:
        try:
            return wait_for(future)
        except KeyboardInterrupt:
            if self._backend.interrupted:
                raise
            self._interrupt()
            return wait_for(future)

    def _interrupt(self) -> None:
        self._backend.interrupt()
        for run in list(self._under_way):
            self._backend.interrupt(run)

    def _settle(self, bundle: TeamBundle) -> None:
        try:
            self._reports[id(bundle)].set_result(self._run(bundle, self._shared))
        except Exception as error:
            self._reports[id(bundle)].set_exception(error)

    def _run(self, bundle: TeamBundle, more: JsonObject) -> Report | None:
        backend, options, team = self._backend, self._options, bundle.team.id
        if backend.interrupted:
            raise Outage(NOT_STARTED)
        if (baseline := str(options.get("baseline"))).startswith(GIT):
            earlier = self._git.of(bundle, options.get("config"), baseline.removeprefix(GIT))
            if isinstance(earlier, str):
                self._emit("note", {"text": f"{team} has no baseline, so every failure counts: {earlier}"})
                more = more | {"baseline": None}
            else:
                then = Baseline(label=earlier.config, config=earlier.config, rewritten=earlier.rewritten)
                bundle, more = earlier.bundle, more | {"baseline": then, "baseline_variant": earlier.variant}
        bundle, request = _run_request(bundle, options, more)
        if failed_in := options.get("failed_in") or (options.get("failed") and backend.latest_run(team, "--failed-in")):
            scores = read_result_file(Path(failed_in), team) if _is_file(failed_in) else str(failed_in)
            if (
                scores.all_passed
                if isinstance(scores, Scores)
                else set(backend.call(get_run, team, scores).counts) == {"pass"}
            ):
                return None
            request = request.replace(failed_in=scores)
        if isinstance(bundle, Folder) and not isinstance(backend, LocalBackend):
            self._warn_of_cases_left_out(bundle)
        with showing_progress(self._emit, team):
            started = backend.call(start_run, team, request.using(bundle))
            try:
                report = self._finish(started)
            except DrylineError as error:
                raise Outage(f"run {started.id} began, but its result cannot be read: {error}") from None
        return (
            replace(report, changes=cache(lambda: backend.call(get_changes, team, started.id)))
            if request.baseline
            else report
        )

    def _finish(self, started: RunProgress) -> Report:
        backend, run = self._backend, (started.team, started.id)
        self._under_way.add(run)
        try:
            if backend.interrupted:  # It came while this run was being started.
                backend.interrupt(run)
            for note in started.notes:
                self._emit("note", {"text": note})
            return backend.report(*run)
        except KeyboardInterrupt:
            backend.interrupt(run)
            return backend.report(*run)
        finally:
            self._under_way.discard(run)

    def _warn_of_cases_left_out(self, folder: Folder) -> None:
        with suppress(NotFound):  # Starting the run says what to do about that.
            known = {*folder.case_files, *folder.cases}
            stored = every_item(lambda **page: self._backend.call(list_cases, folder.team.id, **page))
            if lacking := [each.value.id for each in stored if each.value.id not in known]:
                has = f"the stack has {counted(len(lacking), 'case')} that {folder.path} lacks"
                text = f"{has}, so this run leaves out {brief(', '.join(lacking))}. `dryline pull` fetches them"
                self._emit("warning", {"text": text})


def _can_share(bundle: TeamBundle, options: RunOptions) -> bool:
    """Whether it can run beside others. One team fills a vendor's lines, and an agent's code is guarded alone."""
    try:
        config = bundle.team.config(bundle.team.config_name(options.get("config")))
        return not (options.get("voice") or platform_named(config.platform).vendor or "entry" in config.settings)
    except BadInput:
        return False


def _run_request(bundle: TeamBundle, options: RunOptions, more: JsonObject) -> tuple[TeamBundle, StartRun]:
    """The request that the options stand for, and the team with the cases that they bring."""
    if unknown := options.keys() - RunOptions.__annotations__.keys():
        raise TypeError(f"there is no option '{min(unknown)}'. {suggestion(min(unknown), RunOptions.__annotations__)}")
    cases = [
        parsed(Case.model_validate, each) if type(each) is dict else each
        for each in listed_as_given(options.get("cases"))
    ]
    if options.get("cases") is not None and not cases:
        raise BadInput("cases: the list is empty, and an empty run proves nothing")
    ids = [case.id if isinstance(case, Case) else case for case in cases]
    bundle = bundle.with_cases([case for case in cases if isinstance(case, Case)])
    baseline: Any = options.get("baseline")
    baseline = baseline.run if isinstance(baseline, Report) else baseline
    if baseline == "":  # As from a variable that CI left unset.
        raise BadInput("the baseline '' is no config, run or result file")
    if baseline is not None and "baseline" not in more and baseline not in bundle.team.configs and _is_file(baseline):
        baseline = baseline_of(read_result_file(Path(baseline), bundle.team.id))
    plain = {name: value for name, value in options.items() if name in RunRequest.model_fields}
    if options.get("voice") and options.get("audio"):
        raise BadInput("give --voice or --audio, not both")
    mode = "voice" if options.get("voice") else "audio" if options.get("audio") else "chat"
    asked = {"cases": ids, "tags": listed_as_given(options.get("tags")), "mode": mode}
    return bundle, parsed(
        StartRun.model_validate, {"skip_other_modes": not ids} | plain | asked | {"baseline": baseline} | more
    )


def listed_as_given(given: Any) -> list[Any]:
    return [given] if isinstance(given, str | PathLike | dict | Case | Team) else list(given or ())


def _is_file(name: str | PathLike[str]) -> bool:
    """Whether an earlier run is given as a result file, and not by its id."""
    return not isinstance(name, str) or (
        bool(name) and (not is_name(name) or name.endswith(".json") or Path(name).is_file())
    )
