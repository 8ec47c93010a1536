"""Reading and writing a user's file, with errors that name it."""

from pathlib import Path

from dryline.model import limits
from dryline.model.errors import BadInput, TooLarge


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


def write_text(path: Path, text: str, *, overwrite: bool = False) -> None:
    try:
        if overwrite:
            replace_file(path, text.encode())
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("x", encoding="utf-8") as file:
                file.write(text)
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None


def replace_file(path: Path, content: bytes) -> None:
    """The old file stays whole until its successor is. A link is replaced, not followed. Raises `OSError`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    partial.write_bytes(content)
    if path.exists():
        partial.chmod(path.stat().st_mode)
    partial.replace(path)
