"""A case's mocks, one at a time. They are known by position, from 0, and share the case's version."""

from dryline.deps import Deps
from dryline.model.case import Case
from dryline.model.errors import NotFound
from dryline.model.mocks import Mock
from dryline.model.values import counted
from dryline.store.keys import Key
from dryline.store.shelves import Versioned, require_version
from dryline.web.access import needs
from dryline.web.operations.cases import get_case, save_case


@needs("viewer")
def list_mocks(deps: Deps, asker: Key, team: str, case: str) -> Versioned[list[Mock]]:
    return _mocks_of(get_case(deps, asker, team, case))


@needs("editor")
def add_mock(
    deps: Deps, asker: Key, team: str, case: str, mock: Mock, *, version: str | None = None
) -> Versioned[list[Mock]]:
    """It goes last. Adding overwrites nothing, so `version` is optional."""
    stored = get_case(deps, asker, team, case)
    return _save(deps, asker, team, stored, [*stored.value.mocks, mock], version or stored.version)


@needs("editor")
def replace_mock(
    deps: Deps, asker: Key, team: str, case: str, position: str, mock: Mock, *, version: str
) -> Versioned[list[Mock]]:
    stored = get_case(deps, asker, team, case)
    return _save(deps, asker, team, stored, _spliced(stored, position, [mock], version), version)


@needs("editor")
def delete_mock(deps: Deps, asker: Key, team: str, case: str, position: str, *, version: str) -> Versioned[list[Mock]]:
    stored = get_case(deps, asker, team, case)
    return _save(deps, asker, team, stored, _spliced(stored, position, [], version), version)


def _spliced(stored: Versioned[Case], position: str, instead: list[Mock], version: str) -> list[Mock]:
    case = stored.value
    require_version(f"case '{case.id}'", stored.version, version)  # A position means nothing in another version.
    if position not in map(str, range(len(case.mocks))):
        raise NotFound(
            f"there is no mock {position}: {case.id} has {counted(len(case.mocks), 'mock')}, numbered from 0"
        )
    return [*case.mocks[: int(position)], *instead, *case.mocks[int(position) + 1 :]]


def _save(
    deps: Deps, asker: Key, team: str, stored: Versioned[Case], mocks: list[Mock], version: str
) -> Versioned[list[Mock]]:
    return _mocks_of(save_case(deps, asker, team, stored.value.but(mocks=mocks), version=version))


def _mocks_of(case: Versioned[Case]) -> Versioned[list[Mock]]:
    return Versioned(version=case.version, value=case.value.mocks)
