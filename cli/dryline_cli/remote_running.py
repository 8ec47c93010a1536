"""Running teams from their folders on a stack, without changing what the stack stores of them."""

from collections import Counter
from collections.abc import Iterator, Sequence

from dryline.formats.folder import Folder
from dryline.model.base import JsonObject
from dryline.model.values import brief, counted
from dryline.reports.report import Report
from dryline_cli.console import warn
from dryline_cli.folder_copy import naming_files, own_cases, own_grounds, own_settings
from dryline_cli.progress import Progress
from dryline_cli.remote import Remote
from dryline_cli.running import Job


def run_jobs_remotely(remote: Remote, jobs: Sequence[Job]) -> Iterator[Report]:
    """As `run_jobs`. Ctrl-C cancels the run on the stack and waits for its result; a second one stops waiting."""
    for job, request in [(job, _request(remote, job)) for job in jobs]:
        team = job.catalog.team.id
        with naming_files(job.catalog):
            run = remote.start_run(team, request)
        progress = _RemoteProgress(team)
        try:
            report = remote.watch_run(team, run, progress.show)
        except KeyboardInterrupt:
            remote.cancel_run(team, run)
            warn(f"cancelled run {run}: waiting for the trials that are under way")
            yield remote.watch_run(team, run)
            return
        finally:
            progress.close()
        yield report


def _request(remote: Remote, job: Job) -> JsonObject:
    folder = job.catalog
    assert isinstance(folder, Folder)
    settings = own_settings(remote, folder)
    stored = (each["value"]["id"] for each in remote.listed(f"/teams/{folder.team.id}/cases"))
    if lacking := [case for case in stored if case not in folder.cases]:
        warn(
            f"the stack has {counted(len(lacking), 'case')} that {folder.path} lacks, so this run leaves out "
            f"{brief(', '.join(lacking))}. `dryline pull` fetches them"
        )
    generates = any(suite.recipes for suite in folder.team.suites.values()) or any(
        case.origin and case.origin.recipe for case in folder.cases.values()
    )
    grounds = own_grounds(folder) if generates else {"own_knowledge": [], "own_recipes": []}
    return job.request.as_written() | {"baseline": job.baseline} | settings | own_cases(folder) | grounds


class _RemoteProgress(Progress):
    def __init__(self, label: str) -> None:
        super().__init__(label)
        self._told: Counter[str] = Counter()

    def show(self, run: JsonObject) -> None:
        finished = Counter({status: number for status, number in run["trials"].items() if status != "running"})
        self("wave-planned", {"trials": run["planned"]})
        for status in (finished - self._told).elements():
            self("trial-finished", {"status": status})
        self._told = finished
