"""What all runs share: seats leased to workers, and the queue of runs that wait for some.

A seat is room for one conversation at a time. It draws on several pools, such as a vendor account's lines.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pydantic import Field

from dryline.model.base import Record
from dryline.store.records import Records

LEASE_SECONDS = 1_380  # A worker's 15 minutes, and the longest that the state machine retries starting it.
RENEWAL_SECONDS = 30  # So long does a lease outlive a killed worker that had started.
PLACE_SECONDS = 300  # A waiting run asks again within half of this.


@dataclass(frozen=True)
class Pool:
    """Something scarce, and how much of it one run's seats and workers take."""

    name: str
    size: int
    per_seat: int = 1
    per_worker: int = 0

    def used_by(self, seats: int, workers: int) -> int:
        return seats * self.per_seat + workers * self.per_worker


class Lease(Record):
    run: str
    shard: int = 0
    uses: dict[str, int] = Field(default_factory=dict)
    """By pool."""
    expires_at: float


class _Book(Record):
    leases: list[Lease] = Field(default_factory=list)
    queue: list[Lease] = Field(default_factory=list)


class Grant(Record):
    seats: list[int]
    """For each worker. Empty if the run must wait."""
    ahead: int
    """Runs earlier in the queue that wait for the same pools."""


class Capacity:
    """Leases of seats. One item holds them all, so one conditional write decides who is next."""

    def __init__(self, records: Records) -> None:
        self._records = records

    def take(
        self,
        run: str,
        wanted: int,
        per_worker: int,
        pools: Sequence[Pool],
        now: float,
        *,
        kept: int = 0,
        seconds: float = LEASE_SECONDS,
    ) -> Grant:
        """Lease seats for a run's next wave, in place of all but `kept` of those that it holds. Runs take turns.

        A run that must wait holds its turn in the first pool that is short and in those before it, and so does not
        keep runs that need none of these from the later pools.
        """
        grant = Grant(seats=[], ahead=0)

        def lease(seats: int, workers: int, shard: int = 0, of: Sequence[Pool] = pools) -> Lease:
            uses = {pool.name: pool.used_by(seats, workers) for pool in of}
            return Lease(run=run, shard=shard, uses=uses, expires_at=now + seconds)

        def most_in(pool: Pool, others: Sequence[Lease]) -> int:
            free = pool.size - sum(each.uses.get(pool.name, 0) for each in others) - pool.used_by(kept, 0)
            return next((n for n in range(wanted, 0, -1) if pool.used_by(n, _workers(n, per_worker)) <= free), 0)

        # Whatever the run could have if it were alone.
        wanted = min([wanted, *(most_in(pool, []) for pool in pools)])

        def booked(book: _Book) -> _Book:
            nonlocal grant
            leases = [each for each in book.leases if each.run != run and each.expires_at > now]
            queue = [each for each in book.queue if each.expires_at > now]
            place = next((n for n, each in enumerate(queue) if each.run == run), len(queue))
            ahead, behind = queue[:place], queue[place + 1 :]
            room = [most_in(pool, leases + ahead) for pool in pools]
            # A few stray seats are not worth a whole worker's time.
            short = next((n for n, most in enumerate(room) if most < min(wanted, per_worker)), None)
            if short is None:
                grant = Grant(seats=_share_out(min([wanted, *room]), per_worker), ahead=0)
            else:
                grant = Grant(seats=[], ahead=sum(pools[short].name in each.uses for each in ahead))
                turn = lease(wanted, _workers(wanted, per_worker), of=pools[: short + 1])
                ahead.append(turn.replace(expires_at=now + PLACE_SECONDS))
            leases += [lease(seats, 1, shard) for shard, seats in enumerate(grant.seats)]
            leases += [lease(kept, 0, len(grant.seats))] if kept else []
            return _Book(leases=leases, queue=ahead + behind)

        self._change(booked)
        return grant

    def renew(self, run: str, shard: int, now: float, *, gives_way: bool = False) -> bool:
        """Keep a worker's seats a little longer. False if it has lost them, or `gives_way` to a run that waits."""

        def is_ours(lease: Lease) -> bool:
            return (lease.run, lease.shard) == (run, shard)

        def renewed(book: _Book) -> _Book:
            later = now + RENEWAL_SECONDS
            return book.replace(
                leases=[each.replace(expires_at=later) if is_ours(each) else each for each in book.leases]
            )

        book = self._change(renewed)
        awaited = {name for each in book.queue if gives_way and each.expires_at > now for name in each.uses}
        return any(is_ours(each) and awaited.isdisjoint(each.uses) for each in book.leases)

    def release(self, run: str, shard: int | None = None) -> None:
        """Free one worker's seats, or all of the run's and its place in the queue."""

        def others(leases: list[Lease]) -> list[Lease]:
            return [each for each in leases if each.run != run or shard not in (None, each.shard)]

        self._change(lambda book: _Book(leases=others(book.leases), queue=others(book.queue)))

    def _change(self, change: Callable[[_Book], _Book]) -> _Book:
        item = self._records.update(
            "capacity", "book", lambda body: change(_Book.model_validate_json(body or "{}")).to_json()
        )
        return _Book.model_validate_json(item.body)


def _workers(seats: int, per_worker: int) -> int:
    return -(-seats // per_worker)


def _share_out(seats: int, per_worker: int) -> list[int]:
    """Share seats out evenly, among as few workers as can hold them."""
    workers = _workers(seats, per_worker)
    return [len(range(worker, seats, workers)) for worker in range(workers)]
