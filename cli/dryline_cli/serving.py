"""What `dryline serve` runs: a whole stack in one process, whose store is kept in step with the team folders."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from pathlib import Path
from threading import Lock
from urllib.parse import unquote

from pydantic import ValidationError

from dryline.authoring.load_config import unreachable
from dryline.deps import Deps, Handle
from dryline.dispatch import routes as dispatch_routes
from dryline.dispatch.production import server_of
from dryline.dispatch.team_cache import TeamCache, UnstoredEdits
from dryline.errors import BadInput, DrylineError
from dryline.formats.files import read_text
from dryline.formats.folder import Folder, read_folder
from dryline.formats.yaml_text import parse_yaml
from dryline.local.backend import LocalBackend
from dryline.local.driver import Driver, served_at
from dryline.local.host import ANY_OTHER_PATH, hosting, trial_routes
from dryline.local.scheduler import keep_schedules
from dryline.model import limits
from dryline.model.base import JsonObject
from dryline.model.team import Team, TestLine
from dryline.model.validation import raise_problems
from dryline.model.values import brief, leaves, object_at
from dryline.threads import background
from dryline.web import app
from dryline_cli.console import complain, say, warn
from dryline_cli.output import refusals
from dryline_cli.sync.push import push_team
from dryline_cli.sync.state import SyncState

_ROUTES = ("tools", "dispatcher", "extends")
_PHONE = re.compile(r"(?<![\w-])[+(]?\d[\d ().-]{5,18}\d(?![\w-])")


def unstored_edits(folder: Folder) -> UnstoredEdits:
    """What the folder's files now say that `folder`, as it was last taken up, does not."""
    numbers, lines, changes_routes = list[str](), list[TestLine](), False
    for document in folder.team_file.documents:
        try:
            text = read_text(Path(document.name))
        except BadInput:
            continue  # An editor has moved it aside for a moment.
        numbers += _phones_under("test_numbers", text)
        lines += _lines_in(text)
        changes_routes |= any(_setting(key, text) != _setting(key, document.text) for key in _ROUTES)
    phone = folder.team.locale.phone
    return UnstoredEdits([*filter(phone, numbers)], [line for line in lines if phone(line.number)], changes_routes)


def _blocks(key: str, text: str) -> list[str]:
    """Each place where the key is set, with the lines that belong to it."""
    return re.findall(rf"^[ \t]?{key}\s*:.*(?:\n(?:[ \t\r#\]}}\"'+(\d-].*|$))*", text, re.MULTILINE)


@lru_cache(maxsize=16)
def _parsed(text: str) -> JsonObject | None:
    """Parse a file once for all the keys, since a caller may be waiting."""
    with suppress(BadInput):
        return object_at(parse_yaml(text, "team.yaml").data)
    return None


def _setting(key: str, text: str) -> object:
    """A key's value, or else its text."""
    if (whole := _parsed(text)) is not None:
        return whole.get(key)
    blocks = _blocks(key, text)
    return blocks if (part := _parsed("\n".join(blocks))) is None else part.get(key)


def _lines_in(text: str) -> Iterator[TestLine]:
    """The test lines in a setting: whole where they can be read, since a call may give only its line's id."""
    listed = _setting("test_lines", text)
    for each in listed if isinstance(listed, list) else [listed]:
        with suppress(ValidationError):
            yield TestLine.model_validate(each)
    yield from (TestLine(number=each) for each in _phones_under("test_lines", text))


def _phones_under(key: str, text: str) -> Iterator[str]:
    for path, leaf in leaves([_setting(key, text)]):
        if "phone_number_id" not in path:
            yield from _PHONE.findall(re.sub("#.*", "", str(leaf)))


type _Stamps = dict[str, tuple[int, int, int]]
_REAL_CALL_WAITS_SECONDS = 1
_DRAIN_SECONDS = limits.TOOL_SECONDS + 4  # A real call's booking is seen through.
_OF_EVERY_TEAM = ("/", "/api/v1/fleet", "/api/v1/teams")
# These are polled, and answered from what was stored when the run or trial began.
_NEEDS_NO_FOLDER = re.compile(r"^(?:/api/v1)?/teams/[^/]+/(?:trials/|jobs/|runs/[^/]+(?:/result)?$)")


def _push_folder(deps: Deps, folder: Folder) -> list[str]:
    """Push the folder to the laptop's store, and return what could not be pushed because both had changed it."""
    deps.secrets.remember(folder.team.id, folder.inline_secrets)
    raise_problems(what_would_fail_real_calls(deps, folder.team))
    state = SyncState(deps, folder, LocalBackend(deps))
    plan = push_team(state)
    if plan.refused:
        raise BadInput(refusals(state, plan))
    if newer := ", ".join(plan.newer_in_target):
        warn(f"{folder.path} lacks edits made through the API, which `dryline pull` fetches: {brief(newer)}")
    if conflicts := ", ".join(plan.conflicts):
        warn(
            f"{folder.path} and the store both changed {brief(conflicts)}. The store's version is served: "
            "choose with `dryline push --force` or `dryline pull --force`"
        )
    return plan.conflicts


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
    """A folder that is pushed when it is saved. It is looked at before each request, so none overtakes a save."""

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
        """Take up a save of the team's own settings. A caller is on the line, so a push is not waited out."""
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
                folder = read_folder(self._settings_files()[0])
                if folder.team.id != self.team:
                    raise BadInput(f"{folder.place(None, ('id',))}: start `dryline serve` again to change an id")
                self._push(folder, stamps)
                say(f"Took up {folder.path}.")
            except DrylineError as error:
                complain(str(error))
                self._deps.folder_problems[self.team] = "have a mistake, so their latest changes are not shown here"
                warn(f"{self._folder.path} is served as it was before, but with the test phones that it lists now")
                if unstored_edits(self._folder).changes_routes:
                    warn("until it is mended, test phones reach neither production nor a sandbox")

    def _push(self, folder: Folder, stamps: _Stamps) -> None:
        conflicts = _push_folder(self._deps, folder)
        self._deps.folder_problems.pop(self.team, None)
        if conflicts:
            self._deps.folder_problems[self.team] = f"and this page both changed {brief(', '.join(conflicts))}"
        with self._lock:
            self._folder = folder
            if stamps is self._stamps and not conflicts:  # No later save is waiting, and the store has all of this one.
                self._deps.shared(TeamCache).set_unstored(self.team, UnstoredEdits())

    def _heed_the_files(self) -> None:
        self._deps.shared(TeamCache).set_unstored(self.team, unstored_edits(self._folder))

    def _settings_files(self) -> list[Path]:
        return [Path(document.name) for document in self._folder.team_file.documents]

    def _all_files(self) -> Iterator[str | Path]:
        yield from self._settings_files()
        yield from self._folder.team_file.config_files
        beside = [file.parent / name for file in self._settings_files() for name in ("cases", "recipes", "knowledge")]
        for place in {*beside, *self._folder.team_file.case_folders}:
            yield from [place] if place.is_file() else _paths_below(place)


def _paths_below(folder: Path) -> Iterator[str]:
    """Every file below a folder, as text: making 10,000 `Path`s takes several times as long as looking at them."""
    seen = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
        else:
            seen.add(real)
            yield from (f"{parent}{os.sep}{name}" for name in names)


def _stamps(files: Iterable[str | Path]) -> _Stamps:
    """Each file's time, size and inode. One that an editor has moved aside for a moment has none."""
    stamps = {}
    for file in map(str, files):
        with suppress(OSError):
            found = os.stat(file)  # noqa: PTH116
            stamps[file] = found.st_mtime_ns, found.st_size, found.st_ino
    return stamps


def take_up(deps: Deps, folders: Sequence[Folder]) -> list[ServedFolder]:
    """Push each folder to the store that this process is about to serve."""
    deps.hooks_run_elsewhere = False
    return [ServedFolder(deps, folder) for folder in folders]


def _after_looking(handle: Handle, served: Mapping[str, ServedFolder], look: Callable[[ServedFolder], None]) -> Handle:
    """`handle`, once any save to the folder of the team in the request's path has been taken up."""

    def looked_first(event: JsonObject, deps: Deps) -> JsonObject:
        path = unquote(event["rawPath"])
        if not _NEEDS_NO_FOLDER.search(path):
            for team in served if path in _OF_EVERY_TEAM else served.keys() & path.split("/"):
                look(served[team])
        return handle(event, deps)

    return looked_first


@contextmanager
def serving(deps: Deps, port: int = 0, folders: Sequence[ServedFolder] = ()) -> Iterator[str]:
    """Serve the whole stack, and yield its URL. On the way out, requests finish and runs are torn down."""
    deps.hooks_run_elsewhere = False
    served = {folder.team: folder for folder in folders}
    routes = {
        "t": trial_routes,
        "hooks": _after_looking(dispatch_routes.handle, served, ServedFolder.before_hook),
        ANY_OTHER_PATH: _after_looking(app.handle, served, ServedFolder.before_api),
    }
    try:
        with hosting(deps, routes, port, _DRAIN_SECONDS) as url, served_at(deps, url):
            try:
                background(
                    partial(keep_schedules, deps, lambda team: served[team].before_api() if team in served else None)
                )
                yield url
            finally:
                deps.stopping.set()
    finally:
        deps.shared(Driver).stop()
