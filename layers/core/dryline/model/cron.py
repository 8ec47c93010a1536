"""When a schedule is next due, by EventBridge Scheduler's rules."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from dryline.errors import BadInput

_SKIPPED_AT_MOST = 200  # Each minute of the hours that a change of clocks leaves out or repeats.


def next_time(cron: str, timezone: str, after: float) -> float | None:
    """A time that the clocks jump over is skipped, and one that they repeat counts once. None if it never comes."""
    from aws_croniter import AwsCroniter  # Every command loads this module, and few have a schedule to read.
    from aws_croniter.exceptions import AwsCroniterExpressionError

    zone = ZoneInfo(timezone)
    try:
        rule = AwsCroniter(" ".join(cron.upper().split()))
    except (AwsCroniterExpressionError, ValueError) as error:
        raise BadInput(f"this is not a schedule such as 0 3 * * ? *. {error}") from None
    wall = datetime.fromtimestamp(after, zone).replace(tzinfo=UTC, fold=0)  # The library knows only UTC.
    for _ in range(_SKIPPED_AT_MOST):
        if (wall := rule.get_next(wall)[0]) is None:
            break
        moment: float = wall.replace(tzinfo=zone).timestamp()
        if moment > after and datetime.fromtimestamp(moment, zone).replace(tzinfo=UTC) == wall:
            return moment
    return None
