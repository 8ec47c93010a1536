"""The cap on conversations at once: seats leased to workers, and the queue of runs that wait for some."""

from collections.abc import Callable

from pydantic import Field

from dryline.model.base import Record
from dryline.store.records import Records

LEASE_SECONDS = 1_380  # A worker's 15 minutes, and the longest that the state machine retries starting it.
PLACE_SECONDS = 300  # A waiting run asks again within a minute.


class Lease(Record):
    run: str
    shard: int = 0
    seats: int
    expires_at: float


class _Book(Record):
    leases: list[Lease] = Field(default_factory=list)
    queue: list[Lease] = Field(default_factory=list)


class Grant(Record):
    seats: list[int]
    """For each worker. Empty if the run must wait."""
    ahead: int
    """Seats that runs earlier in the queue want."""


class Capacity:
    """One item holds it all, so one conditional write decides who is next."""

    def __init__(self, records: Records) -> None:
        self._records = records

    def take(self, run: str, wanted: int, per_worker: int, limit: int, now: float) -> Grant:
        """Seats for a run's next wave, in place of any that it holds. Runs take turns, a wave each."""
        wanted = min(wanted, limit)
        grant = Grant(seats=[], ahead=0)

        def booked(book: _Book) -> _Book:
            nonlocal grant
            leases = [each for each in book.leases if each.run != run and each.expires_at > now]
            queue = {each.run: each for each in book.queue if each.expires_at > now}
            queue[run] = Lease(run=run, seats=wanted, expires_at=now + PLACE_SECONDS)
            ahead = sum(each.seats for each in list(queue.values())[: list(queue).index(run)])
            free = limit - ahead - sum(each.seats for each in leases)
            # A few stray seats are not worth a whole worker's time.
            seats = share_out(min(wanted, free), per_worker) if free >= min(wanted, per_worker) else []
            grant = Grant(seats=seats, ahead=ahead)
            if seats:
                del queue[run]
            leases += [
                Lease(run=run, shard=n, seats=each, expires_at=now + LEASE_SECONDS) for n, each in enumerate(seats)
            ]
            return _Book(leases=leases, queue=list(queue.values()))

        self._change(booked)
        return grant

    def release(self, run: str, shard: int | None = None) -> None:
        """One worker's seats, or all of the run's and its place in the queue."""

        def others(leases: list[Lease]) -> list[Lease]:
            return [each for each in leases if each.run != run or shard not in (None, each.shard)]

        self._change(lambda book: _Book(leases=others(book.leases), queue=others(book.queue)))

    def _change(self, change: Callable[[_Book], _Book]) -> None:
        self._records.update("capacity", "book", lambda body: change(_Book.model_validate_json(body or "{}")).to_json())


def share_out(seats: int, per_worker: int) -> list[int]:
    """Evenly, among as few workers as can hold them."""
    workers = -(-seats // per_worker)
    return [len(range(worker, seats, workers)) for worker in range(workers)]
