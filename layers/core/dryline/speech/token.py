"""One thing that a listener hears."""

import re
from collections.abc import Callable
from typing import NamedTuple


class Token(NamedTuple):
    text: str
    """One spelling for each value: `booked`, `$89.5`, `20%`, `9:30am`, `march 9` or `0199`."""
    also: tuple[str, ...] = ()
    """What else a listener has heard: `89` in `$89`, or `9:30` in "nine thirty"."""
    cuts: tuple[int, ...] = ()
    """The places in a run of digits where one number may end and the next begin."""
    negated: bool = False
    """As "can" is in "can't"."""
    alone: bool = False
    """As "no" is in "No, fees apply"."""


type Rule = tuple[str, Callable[[re.Match[str]], Token]]
"""A pattern over `with_digits` text, and how to read what it finds."""


def preceding(found: re.Match[str]) -> str:
    return found.string[max(found.start() - 80, 0) : found.start()]
