"""Real calls in files: one to a file, a list of them, or one to a line. They are read one at a time."""

from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

from dryline.errors import BadInput, TooLarge
from dryline.formats.files import os_errors_as_bad_input, read_text
from dryline.model import limits
from dryline.model.recorded import RecordedCall
from dryline.model.values import counted, object_at, parse_json
from dryline.platforms.recorded import CallForCase, call_for_case, read_for_audit, read_recorded_call

_LINES = (".jsonl", ".ndjson")
_SUFFIXES = (".json", *_LINES)
_LISTS = ("calls", "conversations", "results", "data", "items")
"""Where an export that is an object keeps its calls."""
_DEPTHS = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
_MOST_UNREADABLE_IN_A_ROW = 10_000


class CallPlace(NamedTuple):
    path: Path
    number: int = 0
    """Its line, or its place in a list, from 1. It is 0 for a file that is one call."""

    @property
    def label(self) -> str:
        return f"{self.path.stem}-{self.number}" if self.number else self.path.stem

    def __str__(self) -> str:
        return f"{self.path}:{self.number}" if self.number else str(self.path)


type _Item = tuple[CallPlace, Any]
"""A call's JSON, or the `BadInput` that says why there is none."""


def calls_in(paths: Iterable[Path]) -> Iterator[tuple[CallPlace, RecordedCall | BadInput]]:
    """Each call in these files and folders, or why it cannot be read."""
    for file in (file for path in paths for file in _files(path)):
        unreadable = 0
        for place, data in _items(file):
            if unreadable == _MOST_UNREADABLE_IN_A_ROW:
                yield place, BadInput(f"{place}: the rest is not read, after {unreadable:,} in a row that are no calls")
                break
            try:
                call = data if isinstance(data, BadInput) else read_for_audit(data, str(place))
            except BadInput as error:
                call = error
            unreadable = unreadable + 1 if isinstance(call, BadInput) else 0
            yield place, call


def call_at(place: CallPlace) -> RecordedCall:
    data = next((data for each, data in _items(place.path) if each == place), BadInput(f"{place}: the call is gone"))
    if isinstance(data, BadInput):
        raise data
    return read_recorded_call(data, str(place))


def read_calls_file(path: Path) -> Iterator[CallForCase]:
    """The lines of `judge --calls`, each of which names a case."""
    with os_errors_as_bad_input():
        for place, data in _lines(path):
            if isinstance(data, BadInput):
                raise data
            yield call_for_case(data, str(place))


def _files(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    unlisted: list[Path] = []
    for parent, folders, names in path.walk(on_error=lambda error: unlisted.append(Path(error.filename))):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        files = (parent / name for name in sorted(names) if name.lower().endswith(_SUFFIXES) and name[0] != ".")
        yield from (each for each in files if not each.is_fifo())  # Opening one would wait for ever.
    yield from unlisted  # Reading one then says why it cannot be.


def _items(path: Path) -> Iterator[_Item]:
    try:
        if path.suffix.lower() in (".zip", ".gz"):
            yield CallPlace(path), BadInput(f"{path}: unpack this first, and give the files that it holds")
        elif path.suffix.lower() in _LINES:
            yield from _lines(path)
        elif path.stat().st_size > limits.FILE_BYTES:
            yield from _lines(path) if _has_lines(path) else _long_list(path)
        else:
            yield from _whole(path)
    except OSError as error:
        yield CallPlace(path), BadInput(f"{path}: {error.strerror}")


def _whole(path: Path) -> Iterator[_Item]:
    try:
        data = parse_json(read_text(path), str(path))
    except BadInput as error:
        yield from _lines(path) if path.is_file() and _has_lines(path) else [(CallPlace(path), error)]
        return
    listed = next((data[key] for key in _LISTS if isinstance(object_at(data).get(key), list)), data)
    if not isinstance(listed, list) or any(isinstance(each, dict) and "role" in each for each in listed):
        yield CallPlace(path), data
    else:
        yield from ((CallPlace(path, number * (len(listed) > 1)), each) for number, each in enumerate(listed, 1))


def _has_lines(path: Path) -> bool:
    """Whether the file has a call to a line, whatever its name says."""
    first = [data for _, data in islice(_lines(path), 2)]
    return len(first) == 2 and isinstance(first[0], dict | list)


def _lines(path: Path) -> Iterator[_Item]:
    with path.open("rb") as file:
        for number, line in enumerate(iter(partial(file.readline, limits.FILE_BYTES + 1), b""), 1):
            place = CallPlace(path, number)
            if len(line) > limits.FILE_BYTES:
                yield place, TooLarge(f"{place}: this line is larger than the limit of {limits.FILE_BYTES // 2**20} MB")
                if not path.is_file():  # A stream's line may never end.
                    return
                while line and not line.endswith(b"\n"):
                    line = file.readline(limits.FILE_BYTES)
            elif line.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
                yield place, BadInput(f"{path}: this is not UTF-8 text. Save the file as UTF-8")
                return
            elif line.removeprefix(BOM_UTF8).strip():
                try:
                    yield place, parse_json(line, f"{place}: each call takes one line, and this one")
                except BadInput as error:
                    yield place, error


class _Metered:
    """A file that stops giving bytes once more than a call may have were read since `mark`."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.mark = file, 0

    def read(self, size: int) -> bytes:
        if self._file.tell() - self.mark > limits.FILE_BYTES:
            raise TooLarge(f"one call is larger than the limit of {limits.FILE_BYTES // 2**20} MB")
        return self._file.read(size)


def _long_list(path: Path) -> Iterator[_Item]:
    import ijson

    number = 0
    with path.open("rb") as file:
        file.seek(len(BOM_UTF8) * (file.read(len(BOM_UTF8)) == BOM_UTF8))
        metered = _Metered(file)
        try:
            for data in _listed(ijson.basic_parse(metered, use_float=True), ijson.ObjectBuilder):
                if "role" in object_at(data):
                    break
                number, metered.mark = number + 1, file.tell()
                yield CallPlace(path, number), data
        except (ijson.JSONError, UnicodeDecodeError, BadInput) as error:
            why = str(error).partition("\n")[0]  # Its other lines quote the file.
            why = why if isinstance(error, BadInput) else f"it is not valid JSON: {why}"
            yield CallPlace(path, number + 1), BadInput(f"{path}: after {counted(number, 'call')} {why}")
            return
    if not number:
        yield CallPlace(path), TooLarge(f"{path}: one call is larger than the limit of {limits.FILE_BYTES // 2**20} MB")


def _listed(events: Iterable[tuple[str, Any]], new_builder: Callable[[], Any]) -> Iterator[Any]:
    """The items of a file's list of calls. `ijson.items` would take memory by the square of their depth."""
    depth, list_depth, is_next, builder = 0, 0, True, new_builder()
    for event, value in events:
        depth += _DEPTHS.get(event, 0)
        if depth > limits.NESTING:
            raise BadInput(f"it is nested more than {limits.NESTING} levels deep")
        if not list_depth:
            list_depth = depth if is_next and event == "start_array" else 0
            is_next = depth == 1 and event == "map_key" and value in _LISTS
        elif depth < list_depth:
            list_depth = limits.NESTING + 1  # The rest is only read for mistakes.
        else:
            builder.event(event, value)
            if depth == list_depth:
                yield builder.value
                builder = new_builder()
