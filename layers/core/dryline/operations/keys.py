"""Making, listing and revoking keys."""

from collections.abc import Iterator

from pydantic import Field

from dryline.model.base import InputModel, Location, Name, NonEmptyText
from dryline.operations.base import PAGE, Context, Cursor, Limit, Page, operation, page_of
from dryline.store.keys import Key, Keys, Role


class KeyRequest(InputModel):
    name: NonEmptyText = Field(max_length=200, description="Who or what will hold it.")
    role: Role
    team: Name | None = None

    def problems(self) -> Iterator[tuple[Location, str]]:
        if self.role == "admin" and self.team:
            yield ("team",), "an admin key is for every team, so name none"
        if self.role != "admin" and not self.team:
            yield ("team",), f"name the team that this {self.role} key is for"


class NewKey(Key):
    secret: str = Field(description="Shown this once.")


@operation("GET /me", role="viewer")
def get_own_key(ctx: Context) -> Key:
    return ctx.key


@operation("GET /keys", role="admin")
def list_keys(ctx: Context, *, cursor: Cursor = None, limit: Limit = PAGE) -> Page[Key]:
    return page_of(Keys(ctx.deps.records).after(cursor), limit, lambda key: key.id)


@operation("POST /keys", role="admin", status=201)
def create_key(ctx: Context, request: KeyRequest) -> NewKey:
    if request.team:
        ctx.deps.teams.as_written(request.team)
    key, secret = Keys(ctx.deps.records).create(request.name, request.role, request.team, ctx.deps.clock())
    return NewKey(**dict(key), secret=secret)


@operation("DELETE /keys/{key}", role="admin")
def revoke_key(ctx: Context, key: str) -> Key:
    """Revoke a key. It stops working at once, and stays in the list."""
    return Keys(ctx.deps.records).revoke(key, ctx.deps.clock())
