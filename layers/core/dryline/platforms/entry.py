"""Importing what a config's `entry` names, as `python FILE` would find it, and afresh once its files have changed."""

import inspect
import os
import sys
from collections.abc import Iterator
from importlib import import_module, invalidate_caches
from pathlib import Path
from threading import RLock
from types import ModuleType
from typing import Any

from dryline.errors import BadInput, suggestion
from dryline.platforms.own_agent import described

_IMPORTING = RLock()
_stamps: dict[str, tuple[str, int]] = {}
"""The user's modules that were imported here, with each one's file and its time."""


def import_entry(entry: str) -> Any:
    """The object that `FILE.py:NAME` or `MODULE:NAME` stands for."""
    place, _, name = entry.rpartition(":")
    module = import_place(place)
    if not hasattr(module, name):
        own = [key for key, each in vars(module).items() if getattr(each, "__module__", None) == module.__name__]
        raise BadInput(f"{place} has no '{name}'. {suggestion(name, own)}")
    return getattr(module, name)


def import_place(place: str) -> ModuleType:
    file = Path(place).resolve() if place.endswith(".py") else None
    if file and not file.is_file():
        raise BadInput(f"there is no file {file}")
    root, name = _root_and_name(file) if file else (Path.cwd(), place)
    with _IMPORTING:
        _forget_stale(root)
        if file and name in sys.modules and _file_of(sys.modules[name]) != str(file):
            raise BadInput(f"{file} has the name of a module that is already in use: rename it")
        sys.path[:] = [str(root), *(each for each in sys.path if each != str(root))]
        invalidate_caches()
        before = set(sys.modules)
        try:
            return import_module(name)
        except BaseException as error:
            if isinstance(error, KeyboardInterrupt):
                raise
            advice = ". Run Dryline in the agent's own environment" * isinstance(error, ModuleNotFoundError)
            raise BadInput(f"{place} cannot be imported: {described(error)}{advice}") from None
        finally:
            for each in modules_below(root):
                if each.__name__ not in before:
                    _stamps[each.__name__] = _file_of(each), _time_of(_file_of(each))


def _root_and_name(file: Path) -> tuple[Path, str]:
    """Within a package, a file is imported by its whole name, so that its relative imports work."""
    root = file.parent
    while (root / "__init__.py").is_file():
        root = root.parent
    return root, ".".join(file.relative_to(root).with_suffix("").parts)


def _forget_stale(root: Path) -> None:
    """Forget the user's modules if one has been edited, or if this folder has another of the same name."""

    def is_stale(name: str, file: str, time: int) -> bool:
        top = root / name.partition(".")[0]
        has_its_own = not Path(file).is_relative_to(root) and (top.is_dir() or top.with_suffix(".py").is_file())
        return has_its_own or _time_of(file) != time

    if any(is_stale(name, *stamp) for name, stamp in _stamps.items()):
        for name in _stamps:
            sys.modules.pop(name, None)
        _stamps.clear()


def modules_below(root: Path) -> Iterator[ModuleType]:
    """The imported modules in a folder, without the packages of an environment that is there."""
    for name, module in list(sys.modules.items()):
        is_theirs = "site-packages" not in (file := _file_of(module)) and not name.startswith(("dryline.", "dryline_"))
        if is_theirs and file.startswith(f"{root}{os.sep}") and name != "dryline":
            yield module


def things_beside(entry: Any) -> Iterator[Any]:
    """What the modules in the entry's folder hold at their top level, and in their classes."""
    module = inspect.getmodule(getattr(entry, "func", entry))
    root = _root_and_name(Path(_file_of(module)))[0] if module and _file_of(module) else None
    for each in modules_below(root) if root else ():
        for thing in list(vars(each).values()):
            yield thing
            if isinstance(thing, type) and thing.__module__ == each.__name__:
                yield from vars(thing).values()


def _file_of(module: ModuleType) -> str:
    return str(getattr(module, "__dict__", {}).get("__file__") or "")


def _time_of(file: str) -> int:
    return Path(file).stat().st_mtime_ns if Path(file).exists() else 0
