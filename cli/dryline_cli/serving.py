"""A whole stack in one process: dispatch, the API and the runs that it starts."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import Lock, Thread

import dryline_api
import dryline_dispatch
from dryline.deps import Deps
from dryline.formats.folder import Folder
from dryline.model.errors import BadInput
from dryline.model.values import brief
from dryline.runs.teardown import tear_down
from dryline_cli.console import warn
from dryline_cli.driver import INTERRUPTED, drive
from dryline_cli.host import ANY_OTHER_PATH, hosting
from dryline_cli.stores import open_store
from dryline_cli.sync.pair import Pair
from dryline_cli.sync.push import push_team
from dryline_cli.sync.telling import refusals
from dryline_cli.tunnel import trial_routes

_ROUTES = {"t": trial_routes, "hooks": dryline_dispatch.handle, ANY_OTHER_PATH: dryline_api.handle}


def take_up(deps: Deps, folders: Sequence[Folder]) -> None:
    store = open_store(deps, None)
    for folder in folders:
        pair = Pair(deps, folder, store)
        transfer = push_team(pair)
        if transfer.refused:
            raise BadInput(refusals(pair, transfer))
        if newer := ", ".join(transfer.newer_in_target):
            warn(f"{folder.path} lacks edits made through the API, which `dryline pull` fetches: {brief(newer)}")
        if conflicts := ", ".join(transfer.conflicts):
            warn(
                f"{folder.path} and the store both changed {brief(conflicts)}. The store's version is served: "
                "choose with `dryline push --force` or `dryline pull --force`"
            )


@contextmanager
def serving(deps: Deps, port: int = 0) -> Iterator[str]:
    """Yields the base URL. On the way out, runs that are still going are torn down."""
    drives: dict[str, Thread] = {}
    lock = Lock()

    def execute(run: str) -> None:
        with lock:
            if run not in drives:
                drives[run] = Thread(target=drive, args=(deps, run), daemon=True)
                drives[run].start()

    deps.execute = execute
    try:
        with hosting(deps, _ROUTES, port) as url:
            yield url
    finally:
        deps.stopping.set()
        for run in [run for run, driving in drives.items() if driving.is_alive()]:
            tear_down(deps, run, INTERRUPTED)
