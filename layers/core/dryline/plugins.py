"""The registries of checks and platforms: Dryline's own, and those that other packages add by an entry point."""

from importlib import import_module
from pkgutil import iter_modules
from threading import RLock
from typing import Any

from dryline.errors import BadInput

_LOADING = RLock()


class Registry:
    """Classes by name. A class adds itself when it is defined, so finding one only takes importing its module."""

    def __init__(self, package: str) -> None:
        """`package` holds Dryline's own, and is also the name of the entry-point group."""
        self._package = package
        self._imported: set[str] = set()
        self.loaded: dict[str, Any] = {}

    def add(self, name: str, new: type) -> None:
        old = self.loaded.get(name, new)
        if _full_name(old) != _full_name(new):
            raise BadInput(f"{_full_name(old)} and {_full_name(new)} are both called '{name}': rename one")
        self.loaded[name] = new

    def find(self, name: str) -> Any:
        """The class of this name, or None. Other packages are searched only for a name that is not Dryline's."""
        if name not in self.loaded:
            self.load_own(only=name)
        if name not in self.loaded:
            self.load_own()
        return self.loaded.get(name) or self.all().get(name)

    def all(self) -> dict[str, Any]:
        """Every class by name: Dryline's own first."""
        self.load_own()
        self._load_installed()
        return dict(sorted(self.loaded.items(), key=lambda each: (not is_built_in(each[1]), each[1].__module__)))

    def load_own(self, only: str | None = None) -> None:
        """Import the package's modules, and the `platform` module of each of its folders."""
        with _LOADING:
            for each in () if "own" in self._imported else iter_modules(import_module(self._package).__path__):
                if only in (None, each.name):
                    import_module(f"{self._package}.{each.name}{'.platform' * each.ispkg}")
            if only is None:
                self._imported.add("own")

    def _load_installed(self) -> None:
        from importlib.metadata import entry_points  # It is slow to import, and most commands never get here.

        with _LOADING:
            for each in () if "installed" in self._imported else entry_points(group=self._package):
                try:
                    each.load()
                except Exception as error:
                    raise BadInput(
                        f"the plugin {each.value} cannot be loaded: {type(error).__name__}: {error}"
                    ) from error
            self._imported.add("installed")


def is_built_in(plugin: type) -> bool:
    return plugin.__module__.startswith("dryline.")


def _full_name(plugin: type) -> str:
    return f"{plugin.__module__}.{plugin.__qualname__}"


CHECKS = Registry("dryline.checks")
PLATFORMS = Registry("dryline.platforms")
