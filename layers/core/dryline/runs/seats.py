"""A run's share of vendors' lines and of a stack's Lambda concurrency, both of which real calls need too."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from threading import Event

from dryline.deps import Deps
from dryline.errors import Outage
from dryline.model import limits
from dryline.model.case import Case
from dryline.model.run import Run, Slot
from dryline.model.team import Team
from dryline.platforms.base import platform_named
from dryline.platforms.vendor_api import Vendor, VendorApi
from dryline.store.capacity import LEASE_SECONDS, RENEWAL_SECONDS, Grant, Pool
from dryline.threads import background, wait_for
from dryline.voice.callers import dialler_for
from dryline.voice.lines import leases_of

HEARTBEAT_SECONDS = 10.0
TURN_SECONDS = 180
"""After this long, a worker starts no more trials if another run waits for its seats."""


def vendor_lines(platform: str, team: Team, dialled: Case | None = None) -> Counter[Vendor]:
    """How many lines one conversation takes at each vendor. A `dialled` case takes one at each end of its call."""
    ends = [platform_named(platform).vendor, dialler_for(team, dialled).vendor if dialled else None]
    return Counter(vendor for vendor in ends if vendor and vendor.answers_real_calls)


def take_seats(deps: Deps, run: Run, wanted: int, slots: Sequence[Slot], on_lines: Sequence[Slot]) -> Grant:
    """Lease seats for a wave of `slots`. The phone calls `on_lines` keep theirs."""
    is_voice = run.request.mode == "voice"
    lines: Counter[Vendor] = Counter()
    for side, case in {(slot.side, slot.case if is_voice else None) for slot in (*slots, *on_lines)}:
        subject = run.subjects[side]
        team = deps.snapshots.get(subject.team_snapshot, Team)
        lines |= vendor_lines(subject.platform, team, deps.runs.case(run.id, case) if case else None)
    accounts = [VendorApi(deps, vendor, run.team) for vendor in sorted(lines, key=lambda vendor: vendor.name)]
    pools = [Pool(f"{api.vendor.name} {api.account}", api.concurrency, lines[api.vendor]) for api in accounts]
    pools += [Pool("conversations", deps.most_conversations)] if deps.most_conversations else []
    # A vendor's agent keeps an instance of Dispatch busy with its tool calls. Our own calls its tools in the worker.
    pools += _lambdas(deps, per_seat=int(bool(lines)))
    per_worker, seconds = deps.conversations_per_worker, _lease_seconds(deps, run)
    return deps.capacity.take(run.id, wanted, per_worker, pools, deps.clock(), kept=len(on_lines), seconds=seconds)


def _lease_seconds(deps: Deps, run: Run) -> float:
    if run.request.mode == "voice":
        return limits.TRIAL_SECONDS  # A call goes on when its run is killed. Its hold on the test line lasts as long.
    return LEASE_SECONDS if deps.lambda_concurrency else RENEWAL_SECONDS  # Only Lambda can be slow to start a worker.


def take_worker(deps: Deps, run: Run) -> Grant:
    """Lease one instance, for a step that takes minutes. The run's next wave replaces the lease."""
    return deps.capacity.take(run.id, 1, 1, _lambdas(deps, per_seat=0), deps.clock())


def _lambdas(deps: Deps, per_seat: int) -> list[Pool]:
    """The runs' pool of Lambda instances: half. The rest is for real calls on /hooks, the API and short steps."""
    return [Pool("lambda", deps.lambda_concurrency // 2, per_seat, per_worker=1)] if deps.lambda_concurrency else []


@contextmanager
def holding_seats(deps: Deps, run: Run, shard: int) -> Iterator[Event]:
    """Renew a worker's lease until the block ends, then free it. The event is set once the worker's turn is over."""
    turn_over, ended, turn_ends_at = Event(), Event(), deps.clock() + TURN_SECONDS

    def renew() -> None:
        while not ended.wait(HEARTBEAT_SECONDS):
            now = deps.clock()
            with suppress(Outage):  # The lease outlasts two missed renewals.
                if not deps.capacity.renew(run.id, shard, now, gives_way=now >= turn_ends_at):
                    turn_over.set()

    with suppress(Outage):
        deps.capacity.renew(run.id, shard, deps.clock())
    heartbeat = background(renew)
    try:
        yield turn_over
    finally:
        ended.set()
        wait_for(heartbeat)
        with suppress(Outage):  # The next wave, or teardown, frees it too.
            deps.capacity.release(run.id, shard)


def release_seats(deps: Deps, run: Run) -> None:
    """Free all that a run holds, unless one of its phone calls may still be going on."""
    if not leases_of(deps, run):
        deps.capacity.release(run.id)
