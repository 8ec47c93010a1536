"""A folder that `dryline serve` keeps its store in step with."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Lock

from dryline.authoring.prepare import unreachable
from dryline.deps import Deps
from dryline.formats.files import read_text
from dryline.formats.folder import Folder
from dryline.intercept.directory import Directory, Unstored
from dryline.intercept.production import server_of
from dryline.model.catalog import refuse_all
from dryline.model.errors import BadInput, DrylineError
from dryline.model.team import Team
from dryline.model.values import brief
from dryline.threads import background
from dryline_cli.console import complain, say, warn
from dryline_cli.local import open_folders
from dryline_cli.stores import open_store
from dryline_cli.sync.pair import Pair
from dryline_cli.sync.push import push_team
from dryline_cli.sync.telling import refusals
from dryline_cli.unstored_edits import unstored_edits

type _Stamps = dict[str, tuple[int, int, int]]

_REAL_CALL_WAITS_SECONDS = 1


def _push_folder(deps: Deps, folder: Folder) -> list[str]:
    """Push the folder to the laptop's store, and return what could not be pushed because both had changed it."""
    refuse_all(what_would_fail_real_calls(deps, folder.team))
    pair = Pair(deps, folder, open_store(deps, None))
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
    return transfer.conflicts


def what_would_fail_real_calls(deps: Deps, team: Team) -> Iterator[str]:
    if not team.webhook_secret:
        return  # Its standing routes are closed.
    try:
        deps.secrets.expand(team.id, team.webhook_secret)
    except BadInput as error:
        yield str(error)
    for target in filter(None, [server_of(team, sandbox=False), *map(team.production, team.tools)]):
        yield from unreachable(deps, team, target)


class ServedFolder:
    """It looks for a save before each of the team's requests, so no request can overtake one."""

    def __init__(self, deps: Deps, folder: Folder) -> None:
        self.team = folder.team.id
        self._deps = deps
        self._folder = folder
        self._lock, self._pushing = Lock(), Lock()
        self._taken_up: Future[None] | None = None
        stamps = _stamps(self._all_files())
        is_as_read = all(read_text(Path(each.name)) == each.text for each in folder.team_file.documents)
        self._stamps = stamps if is_as_read else {}
        self._heed_the_files()
        self._push(folder, self._stamps)

    def before_hook(self) -> None:
        """A caller is on the line, so only the team's own settings are looked at, and a push is not waited out."""
        with self._lock:
            stamps = _stamps(self._settings_files())
            if not stamps.items() <= self._stamps.items():
                self._start_push(self._stamps | stamps)
            elif self._taken_up is None or self._taken_up.done():
                return
        wait(filter(None, [self._taken_up]), _REAL_CALL_WAITS_SECONDS)

    def before_api(self) -> None:
        stamps = _stamps(self._all_files())
        with self._lock:
            if stamps != self._stamps:
                self._start_push(stamps)
        wait(filter(None, [self._taken_up]))

    def _start_push(self, stamps: _Stamps) -> None:
        self._stamps = stamps
        self._heed_the_files()
        self._taken_up = background(partial(self._read_and_push, stamps))

    def _read_and_push(self, stamps: _Stamps) -> None:
        with self._pushing:
            try:
                [folder] = open_folders(self._deps, self._settings_files()[:1])
                if folder.team.id != self.team:
                    raise BadInput(f"{folder.place(None, ('id',))}: start `dryline serve` again to change an id")
                self._push(folder, stamps)
                say(f"Took up {folder.path}.")
            except DrylineError as error:
                complain(str(error))
                warn(f"{self._folder.path} is served as it was before, but with the test phones that it lists now")
                if unstored_edits(self._folder).changes_routes:
                    warn("until it is mended, test phones reach neither production nor a sandbox")

    def _push(self, folder: Folder, stamps: _Stamps) -> None:
        conflicts = _push_folder(self._deps, folder)
        with self._lock:
            self._folder = folder
            if stamps is self._stamps and not conflicts:  # No later save is waiting, and the store has all of this one.
                self._deps.shared(Directory).heed(self.team, Unstored())

    def _heed_the_files(self) -> None:
        self._deps.shared(Directory).heed(self.team, unstored_edits(self._folder))

    def _settings_files(self) -> list[Path]:
        return [Path(document.name) for document in self._folder.team_file.documents]

    def _all_files(self) -> Iterator[str | Path]:
        yield from self._settings_files()
        yield from self._folder.team_file.config_files
        beside = [file.parent / name for file in self._settings_files() for name in ("cases", "recipes", "knowledge")]
        for place in {*beside, *self._folder.team_file.case_folders}:
            yield from [place] if place.is_file() else _paths_below(place)


def _paths_below(folder: Path) -> Iterator[str]:
    """As text, since making a `Path` of each of 10,000 cases takes several times as long as looking at them."""
    seen = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
        else:
            seen.add(real)
            yield from (f"{parent}{os.sep}{name}" for name in names)


def _stamps(files: Iterable[str | Path]) -> _Stamps:
    """A file that an editor has moved aside for a moment has none."""
    stamps = {}
    for file in map(str, files):
        with suppress(OSError):
            found = os.stat(file)  # noqa: PTH116
            stamps[file] = found.st_mtime_ns, found.st_size, found.st_ino
    return stamps
