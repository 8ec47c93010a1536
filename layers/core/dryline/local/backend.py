"""Calling operations in this process, on the laptop's store."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from threading import Lock

from dryline.deps import Deps
from dryline.errors import Outage
from dryline.local.driver import Driver, forget, killed
from dryline.local.expiry import expire_after
from dryline.model.values import counted
from dryline.operations.access import FIRST_KEY
from dryline.operations.base import Context, Operation
from dryline.operations.jobs import JOB, Jobs
from dryline.platforms.cleanup import Cleanup
from dryline.platforms.scratch import ScratchRegistry
from dryline.reports.report import Report
from dryline.runs.baselines import finished_run
from dryline.runs.teardown import sweep
from dryline.threads import background, wait_for
from dryline.voice.lines import leases_of

_SWEEP = "run `dryline sweep`"
_KEEP_WHAT_IS_PAID_FOR = ("judge-again", "judge-calls", "blame", "mutate")


@dataclass
class LocalBackend:
    deps: Deps
    public_url: str | None = None
    port: int = 0
    url = "http://localhost"
    """What `push` and `pull` remember this store by."""

    def __post_init__(self) -> None:
        self._lock, self._users, self._tunnel = Lock(), 0, ExitStack()

    @property
    def interrupted(self) -> bool:
        return self.deps.stopping.is_set()

    def call[**P, R](self, operation: Operation[P, R], /, *args: P.args, **named: P.kwargs) -> R:
        """Call an operation as an admin, which whoever can open the store is."""
        ctx = Context(self.deps, FIRST_KEY, self.public_url, in_process=True)
        if operation.job not in _KEEP_WHAT_IS_PAID_FOR:
            return operation(ctx, *args, **named)
        work = background(lambda: operation(ctx, *args, **named))
        try:
            return wait_for(work)
        except KeyboardInterrupt:
            self.deps.stopping.set()
            return wait_for(work)

    @contextmanager
    def running(self) -> Iterator[None]:
        """Wrap calls that start runs: sweep up after killed ones, serve the tunnel, and leave none going."""
        with self._lock:
            if not self._users:  # Threads may share a client. The first one in prepares, and the last one out stops.
                self._prepare()
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    with self._tunnel:
                        self.deps.shared(Driver).stop()

    def _prepare(self) -> None:
        self.clear_up()
        self.deps.expose = cache(self._serve_trials)

    def clear_up(self) -> None:
        """Close what a killed process left, and say what came of it."""
        cleanup, warn = self.sweep(), self.deps.warn
        if cleanup.removed:
            warn(f"removed {counted(len(cleanup.removed), 'scratch object')} that an earlier run left at a vendor")
        if cleanup.left:
            warn(f"an earlier run is not yet cleared up, as `dryline sweep` will show: {cleanup.left[0]}")

    def _serve_trials(self) -> str:
        from dryline.local import host  # It loads a web server, which other runs can do without.

        if self.public_url is None:
            return self._tunnel.enter_context(host.hosting(self.deps, {"t": host.trial_routes}))
        self._tunnel.enter_context(host.behind_tunnel(self.deps, self.public_url, self.port))
        return self.public_url

    def sweep(self) -> Cleanup:
        cleanup = sweep(self.deps)
        for name in killed(self.deps):
            if name.startswith(JOB):
                Jobs(self.deps.records).abandon(name.removeprefix(JOB))
            if name not in self.deps.runs.unfinished():
                forget(self.deps, name)
        return cleanup

    def report(self, team: str, run: str) -> Report:
        """Wait for a run's end, and say what it could not clean up."""
        deps, driver = self.deps, self.deps.shared(Driver)
        driven = driver.wait(run)
        for number in leases_of(deps, deps.runs.get(run)):
            deps.publish("problem", {"text": f"test line {number} is not yet back on its own config: {_SWEEP}"})
        if left := ScratchRegistry(deps.records).of(run):
            deps.publish(
                "problem", {"text": f"{counted(len(left), 'scratch object')} may still be at the vendor: {_SWEEP}"}
            )
        if (result := driven or deps.runs.result(finished_run(deps, team, run).id)) is None:
            raise Outage(f"the store has lost the result of run {run}")
        if not driven:
            expire_after(deps, result)
        return Report.from_store(deps, result)

    def interrupt(self, run: tuple[str, str] | None = None) -> None:
        """Stop every run, and start no more."""
        self.deps.stopping.set()

    def latest_run(self, team: str, option: str) -> str:
        return finished_run(self.deps, team).id
