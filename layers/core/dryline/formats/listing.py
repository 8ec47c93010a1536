"""Finding the files in a user's folder. None is passed over in silence, since a case that is not run cannot fail."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

from dryline.model.errors import BadInput
from dryline.model.values import brief


@contextmanager
def explaining_os_errors() -> Iterator[None]:
    """Even asking whether a file exists can fail, as when its name is too long."""
    try:
        yield
    except OSError as error:
        _refuse(error)


def _refuse(error: OSError) -> NoReturn:
    raise BadInput(f"{brief(str(error.filename), 300)}: {error.strerror}") from None


@explaining_os_errors()
def files_below(folder: Path) -> list[Path]:
    """In order, through links too. A folder that is reached twice counts once, and one that is absent is empty."""
    files: list[Path] = []
    seen: set[Path] = set()
    for parent, folders, names in folder.walk(on_error=_refuse, follow_symlinks=True) if _is_there(folder) else ():
        if (real := parent.resolve()) in seen or (parent != folder and folder.resolve().is_relative_to(real)):
            folders.clear()
        else:
            seen.add(real)
            folders.sort()
            files += [parent / name for name in names]
    if broken := next((file for file in files if not file.name.startswith(".") and not file.is_file()), None):
        raise BadInput(f"{broken}: this is not a file, nor a link that leads to one")
    return sorted(files)


def _is_there(path: Path) -> bool:
    return path.exists(follow_symlinks=False)
