"""Lists, a page at a time."""

from collections.abc import Callable, Iterable, Iterator
from typing import Annotated

from pydantic import Field

from dryline.errors import BadInput
from dryline.model.base import Name, Record
from dryline.model.values import to_json

PAGE = 100
LARGEST_PAGE = 1_000
_PAGE_BYTES = 2_000_000  # Lambda's reply holds 6 MB, after base64.

Cursor = Annotated[Name | None, Field(description="The `next` of the page before.")]
Limit = Annotated[int, Field(ge=1, le=LARGEST_PAGE, description="Large items make a page shorter than this.")]


class Page[T](Record):
    items: list[T]
    next: str | None = Field(None, description="The `cursor` for the next page, if there is one.")


def page_of[T](items: Iterable[T], limit: int, cursor_of: Callable[[T], str]) -> Page[T]:
    taken: list[T] = []
    size = 0
    for item in items:
        size += len(to_json(item).encode())
        if len(taken) == limit or (taken and size > _PAGE_BYTES):
            return Page(items=taken, next=cursor_of(taken[-1]))
        taken.append(item)
    return Page(items=taken)


def past[T](items: list[T], cursor: str | None, cursor_of: Callable[[T], str]) -> list[T]:
    """For a list that never changes."""
    cursors = [None, *map(cursor_of, items)]
    if cursor not in cursors:
        raise BadInput("cursor: give the 'next' of the page before")
    return items[cursors.index(cursor) :]


def every_item[T](read_page: Callable[..., Page[T]]) -> Iterator[T]:
    """All the items of a list. `read_page` is given `cursor` and `limit`."""
    page = read_page(limit=LARGEST_PAGE)
    yield from page.items
    while page.next:
        page = read_page(cursor=page.next, limit=LARGEST_PAGE)
        yield from page.items
