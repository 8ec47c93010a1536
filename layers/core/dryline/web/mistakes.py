"""Bad input that remembers which field each mistake is in, so that a form can show it there."""

from collections.abc import Callable, Iterable

from pydantic import ValidationError

from dryline.model.base import Location
from dryline.model.catalog import mistakes, refuse_all
from dryline.model.errors import BadInput
from dryline.model.values import dotted


class Mistakes(BadInput):
    def __init__(self, message: str, found: list[tuple[Location, str]]) -> None:
        super().__init__(message)
        self.found = found


def refuse_mistakes(found: Iterable[tuple[Location, str]]) -> None:
    listed = list(found)
    try:
        refuse_all(f"{dotted(where) or 'the request'}: {why}" for where, why in listed)
    except BadInput as error:
        raise Mistakes(str(error), listed) from None


def parsed[D, T](validate: Callable[[D], T], data: D, within: Location = ()) -> T:
    """As in `parsed(Case.model_validate, data)`."""
    try:
        return validate(data)
    except ValidationError as error:
        refuse_mistakes(((*within, *where), why) for where, why in mistakes(error))
        raise
