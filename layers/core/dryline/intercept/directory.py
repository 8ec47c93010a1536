"""The teams behind the standing routes, kept warm so that a real call needs no store request."""

from contextlib import suppress
from functools import partial

from dryline.deps import Deps
from dryline.model.errors import NotFound, Outage
from dryline.model.team import Team
from dryline.threads import background

FRESH_SECONDS = 30
_PATIENCE_SECONDS = 1


class Directory:
    def __init__(self, deps: Deps) -> None:
        self._deps = deps
        self._teams: dict[str, tuple[Team, float]] = {}

    def expire(self) -> None:
        """Have every team read again, keeping the copies in case of an outage."""
        self._teams = {team_id: (team, 0) for team_id, (team, _) in self._teams.copy().items()}

    def team(self, team_id: str) -> Team:
        """At most `FRESH_SECONDS` old, unless the store is down or slow: then the last copy serves."""
        known, read_at = self._teams.get(team_id, (None, 0))
        now = self._deps.clock()
        if known and now - read_at < FRESH_SECONDS:
            return known
        for read in (self._deps.teams.get, self._deps.teams.spare_copy):
            try:
                with suppress(Outage, TimeoutError):
                    known = background(partial(read, team_id)).result(_PATIENCE_SECONDS * (1 if known else 3))
                    break
            except NotFound:
                self._teams.pop(team_id, None)
                raise
        if known is None:
            raise Outage("the store cannot be reached, and this team has not been seen before")
        self._teams[team_id] = known, now
        return known
