"""JSON Lines of recorded calls, each naming the case that it is judged by."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from dryline.formats.recorded import RecordedCall, read_recorded_call
from dryline.formats.tool_calls import text_at
from dryline.model import limits
from dryline.model.errors import BadInput, TooLarge
from dryline.model.values import parse_json


@dataclass(frozen=True)
class CallForCase:
    where: str
    case: str
    call: RecordedCall


def call_for_case(data: Any, where: str) -> CallForCase:
    case = text_at(data, "case")
    if case is None or "call" not in data:
        raise BadInput(f'{where}: expected {{"case": ID, "call": …}}')
    return CallForCase(where, case, read_recorded_call(data["call"], where))


def read_calls_file(path: Path) -> Iterator[CallForCase]:
    return (call_for_case(data, where) for data, where in read_lines(path))


def read_lines(path: Path) -> Iterator[tuple[Any, str]]:
    """Each line's JSON and place. One at a time, so the file may be of any length."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            for number, line in enumerate(iter(partial(file.readline, limits.FILE_BYTES + 1), ""), 1):
                where = f"{path}:{number}"
                if len(line) > limits.FILE_BYTES:
                    raise TooLarge(f"{where}: this line is larger than the limit of {limits.FILE_BYTES // 2**20} MB")
                if line.strip():
                    yield parse_json(line, f"{where}: each call takes one line, and this one"), where
    except UnicodeDecodeError:
        raise BadInput(f"{path}: this is not UTF-8 text. Save the file as UTF-8") from None
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None
