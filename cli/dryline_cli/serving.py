"""A whole stack in one process: dispatch, the API and the runs that it starts."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from threading import Lock, Thread
from urllib.parse import unquote

import dryline_api
import dryline_dispatch
from dryline.deps import Deps
from dryline.entry import Handle
from dryline.formats.folder import Folder
from dryline.model import limits
from dryline.model.base import JsonObject
from dryline.runs.teardown import tear_down
from dryline_cli.driver import INTERRUPTED, drive
from dryline_cli.host import ANY_OTHER_PATH, hosting
from dryline_cli.served_folder import ServedFolder
from dryline_cli.tunnel import trial_routes

_DRAIN_SECONDS = limits.TOOL_SECONDS + 4  # A real call's booking is seen through.

# These are polled, and answered from what was stored when the run or trial began.
_NEEDS_NO_FOLDER = re.compile(r"^(?:/api/v1)?/teams/[^/]+/(?:trials/|jobs/|runs/[^/]+(?:/result)?$)")


def take_up(deps: Deps, folders: Sequence[Folder]) -> list[ServedFolder]:
    """Push each folder to the store that this process is about to serve."""
    deps.hooks_run_elsewhere = False
    return [ServedFolder(deps, folder) for folder in folders]


def _after_looking(handle: Handle, served: Mapping[str, ServedFolder], look: Callable[[ServedFolder], None]) -> Handle:
    """`handle`, once any save to the folder of the team in the request's path has been taken up."""

    def looked_first(event: JsonObject, deps: Deps) -> JsonObject:
        path = unquote(event["rawPath"])
        if not _NEEDS_NO_FOLDER.search(path):
            for team in served.keys() & path.split("/"):
                look(served[team])
        return handle(event, deps)

    return looked_first


@contextmanager
def serving(deps: Deps, port: int = 0, folders: Sequence[ServedFolder] = ()) -> Iterator[str]:
    """Yields the base URL. On the way out, requests under way finish, and runs that are still going are torn down."""
    deps.hooks_run_elsewhere = False
    served = {folder.team: folder for folder in folders}
    routes = {
        "t": trial_routes,
        "hooks": _after_looking(dryline_dispatch.handle, served, ServedFolder.before_hook),
        ANY_OTHER_PATH: _after_looking(dryline_api.handle, served, ServedFolder.before_api),
    }
    drives: dict[str, Thread] = {}
    lock = Lock()

    def execute(run: str) -> None:
        with lock:
            if run not in drives:
                drives[run] = Thread(target=drive, args=(deps, run), daemon=True)
                drives[run].start()

    deps.execute = execute
    try:
        with hosting(deps, routes, port, _DRAIN_SECONDS) as url:
            try:
                yield url
            finally:
                deps.stopping.set()
    finally:
        for run in [run for run, driving in drives.items() if driving.is_alive()]:
            tear_down(deps, run, INTERRUPTED)
