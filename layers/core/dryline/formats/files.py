"""Reading, writing and listing a user's files, with errors that name them."""

import os
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from secrets import token_hex
from typing import NoReturn

from dryline.errors import BadInput, TooLarge
from dryline.model import limits
from dryline.model.values import brief


def read_bytes(path: Path, limit: int = limits.FILE_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            # A device or a pipe has no size to ask for.
            if path.stat().st_size <= limit and len(data := file.read(limit + 1)) <= limit:
                return data
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None
    raise TooLarge(f"{path}: the file is larger than the limit of {limit // 2**20} MB")


def decode(data: bytes, name: str) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{name}:{line}: this is not UTF-8 text. Save the file as UTF-8") from None


def read_text(path: Path, limit: int = limits.FILE_BYTES) -> str:
    return decode(read_bytes(path, limit), str(path))


def encoded_like(original: bytes, text: str) -> bytes:
    """`text` with the byte order mark and the line ends of the file that it replaces."""
    line_end = "\r\n" if b"\r\n" in original else "\n"
    encoding = "utf-8-sig" if original.startswith(BOM_UTF8) else "utf-8"
    return text.replace("\r\n", "\n").replace("\n", line_end).encode(encoding)


def write_text(path: Path, text: str, *, overwrite: bool = False) -> None:
    write_files({path: [text.encode()]}, overwrite=overwrite)


def write_files(files: Mapping[Path, Iterable[bytes]], *, overwrite: bool = False) -> None:
    """Write each file from its pieces. If one cannot be written whole, nothing changes and nothing is left behind.

    A link is replaced, not followed.
    """
    partials = {path: path.with_name(f".{token_hex(8)}.partial") for path in files}
    with ExitStack() as undo:
        try:
            for path, partial in partials.items():
                for folder in reversed([each for each in path.parents if not each.exists()]):
                    folder.mkdir(exist_ok=True)
                    undo.callback(_remove, folder.rmdir)
                undo.callback(_remove, partial.unlink)
                with partial.open("wb") as file:
                    if path.exists():
                        partial.chmod(path.stat().st_mode)
                    file.writelines(files[path])
            for path in () if overwrite else files:
                path.touch(exist_ok=False)
                undo.callback(_remove, path.unlink)
            for path, partial in partials.items():
                partial.replace(path)
        except OSError as error:
            raise BadInput(f"{path}: {error.strerror}") from None
        undo.pop_all()


def _remove(remove: Callable[[], None]) -> None:
    with suppress(OSError):  # It was never made, or another thread has put a file in the folder.
        remove()


@contextmanager
def os_errors_as_bad_input() -> Iterator[None]:
    """Even asking whether a file exists can fail, as when its name is too long."""
    try:
        yield
    except OSError as error:
        _refuse(error)


def _refuse(error: OSError) -> NoReturn:
    raise BadInput(f"{brief(str(error.filename), 300)}: {error.strerror}") from None


@os_errors_as_bad_input()
def files_below(folder: Path) -> list[Path]:
    """The files below a folder, in order and through links. One reached twice counts once; an absent one is empty."""
    seen: set[Path] = set()

    def walk(parent: Path) -> Iterator[Path]:
        if (real := parent.resolve()) in seen or (parent != folder and folder.resolve().is_relative_to(real)):
            return
        seen.add(real)
        with os.scandir(parent) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
        for entry in entries:
            if entry.is_dir():
                yield from walk(parent / entry.name)
            elif entry.name.startswith(".") or entry.is_file():
                yield parent / entry.name
            else:
                raise BadInput(f"{entry.path}: this is not a file, nor a link that leads to one")

    return [*walk(folder)] if _is_there(folder) else []


def _is_there(path: Path) -> bool:
    return path.exists(follow_symlinks=False)
