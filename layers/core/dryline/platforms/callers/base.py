"""The seam between a voice trial and whoever dials its line."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

from dryline.deps import Deps
from dryline.model.case import Case
from dryline.model.outcome import VendorVerdict
from dryline.model.team import Team
from dryline.platforms.base import Session
from dryline.platforms.vendor_api import Vendor, VendorApi


@dataclass(frozen=True)
class Progress:
    """The call, as the caller's side sees it."""

    over: bool
    """It will not ring the line again, and has all its results."""
    fault: str | None = None
    """Why the call is no fair test."""
    timed_out: bool = False
    verdict: VendorVerdict | None = None
    recording_url: str | None = None
    cost: float | None = None


class Dialler(ABC):
    name: str
    vendor: Vendor
    ring_seconds: int
    """How long after a start the line may take to ring."""
    judges: bool = False
    """Whether a trial needs its verdict."""

    def __init__(self, deps: Deps, team: str) -> None:
        self.api = VendorApi(deps, self.vendor, team)

    @abstractmethod
    def check(self, team: Team) -> None:
        """Raise `BadInput` if it cannot place this team's calls."""

    @abstractmethod
    def ready(self, session: Session, number: str) -> Callable[[], str]:
        """What starts the call, by one request that is never repeated, and gives its id."""

    @abstractmethod
    def progress(self, call_id: str, case: Case) -> Progress: ...

    @abstractmethod
    def hang_up(self, call_id: str) -> None:
        """As far as the vendor has a way to."""

    @abstractmethod
    def may_ring(self, call_id: str) -> bool: ...
