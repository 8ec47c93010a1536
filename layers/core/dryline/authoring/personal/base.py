"""What every kind of personal data does: learn from the whole call, then say what to replace in each text."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dryline.model.locale import Locale


@dataclass(frozen=True)
class Passage:
    """One text of a call, and what is known of its place."""

    text: str
    key: tuple[str, ...] = ()
    """The words of the field that holds it."""
    around: frozenset[str] = frozenset()
    """The words of the enclosing field or tool, and of the fields beside it."""
    speaker: str | None = None
    asked: str = ""
    """For the caller's words: what the agent had just said."""
    is_key: bool = False


class Edit(NamedTuple):
    start: int
    end: int
    text: str
    kind: str
    identity: str
    """The same for every spelling of one thing."""


@dataclass(frozen=True)
class Setting:
    locale: Locale
    business: str
    """The business's own words. A number or address in them is no caller's."""
    business_words: frozenset[str]
    call_words: frozenset[str]
    """No stand-in may be one of these, or two things would become one."""
    lower_case_words: frozenset[str]
    """Those that the agent wrote without a capital, and so are no names."""


class Detector(ABC):
    def __init__(self, setting: Setting) -> None:
        self.setting = setting

    def study(self, passages: Sequence[Passage]) -> None:
        """Takes the whole call, before any of it is edited."""
        for passage in passages:
            self.learn(passage)

    @abstractmethod
    def learn(self, passage: Passage) -> None: ...

    @abstractmethod
    def edits(self, passage: Passage) -> Iterator[Edit]: ...
