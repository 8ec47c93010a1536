"""Reading and writing a user's file, with errors that name it."""

from pathlib import Path

from dryline.model import limits
from dryline.model.errors import BadInput, TooLarge


def read_bytes(path: Path, limit: int = limits.FILE_BYTES) -> bytes:
    try:
        if path.stat().st_size > limit:
            raise TooLarge(f"{path}: the file is larger than the limit of {limit // 2**20} MB")
        return path.read_bytes()
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None


def decode(data: bytes, name: str) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{name}:{line}: this is not UTF-8 text. Save the file as UTF-8") from None


def read_text(path: Path, limit: int = limits.FILE_BYTES) -> str:
    return decode(read_bytes(path, limit), str(path))


def write_text(path: Path, text: str, *, overwrite: bool = False) -> None:
    """A file that is replaced stays whole until its successor is."""
    written = path.with_name(f".{path.name}.new") if overwrite else path
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with written.open("w" if overwrite else "x", encoding="utf-8") as file:
            file.write(text)
        written.replace(path)
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None
