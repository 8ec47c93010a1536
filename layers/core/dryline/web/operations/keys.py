"""Making, listing and revoking keys."""

from collections.abc import Iterator

from pydantic import Field

from dryline.deps import Deps
from dryline.model.base import Authored, Line, Location, Name
from dryline.store.keys import Key, Keys, Role
from dryline.web.access import needs
from dryline.web.paging import PAGE, Cursor, Limit, Page, page_of


class KeyRequest(Authored):
    name: Line = Field(max_length=200)
    """Who or what will hold it."""
    role: Role
    team: Name | None = None

    def problems(self) -> Iterator[tuple[Location, str]]:
        if self.role == "admin" and self.team:
            yield ("team",), "an admin key is for every team, so name none"
        if self.role != "admin" and not self.team:
            yield ("team",), f"name the team that this {self.role} key is for"


class NewKey(Key):
    secret: str
    """Shown this once."""


@needs("viewer")
def get_own_key(deps: Deps, asker: Key) -> Key:
    return asker


@needs("admin")
def list_keys(deps: Deps, asker: Key, *, cursor: Cursor = None, limit: Limit = PAGE) -> Page[Key]:
    return page_of(Keys(deps.records).after(cursor), limit, lambda key: key.id)


@needs("admin")
def create_key(deps: Deps, asker: Key, request: KeyRequest) -> NewKey:
    if request.team:
        deps.teams.as_written(request.team)
    key, secret = Keys(deps.records).create(request.name, request.role, request.team, deps.clock())
    return NewKey(**dict(key), secret=secret)


@needs("admin")
def revoke_key(deps: Deps, asker: Key, key: str) -> Key:
    """It stops working at once, and stays in the list."""
    return Keys(deps.records).revoke(key, deps.clock())
