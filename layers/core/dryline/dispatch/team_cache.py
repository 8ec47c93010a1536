"""The teams behind the standing routes, kept warm so that a real call seldom needs a store request."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from dryline.deps import Deps
from dryline.errors import NotFound, Outage
from dryline.model.team import Team, TestLine
from dryline.threads import background

FRESH_SECONDS = 5
_PATIENCE_SECONDS = 1
_KEEPS_TESTS_FROM_PRODUCTION = ("test_numbers", "test_lines", "region", "dispatcher", "tools")


@dataclass(frozen=True)
class _Copy:
    stored: Team
    team: Team
    asked_at: float
    epoch: object


@dataclass(frozen=True)
class UnstoredEdits:
    """What a saved folder says that the store has not taken up."""

    numbers: Sequence[str] = ()
    lines: Sequence[TestLine] = ()
    changes_routes: bool = False
    """Then nothing tells a test's read from a write, or a sandbox from production, so a test reaches neither."""

    def on_top_of(self, team: Team) -> Team:
        team = team.replace(
            test_numbers=[*team.test_numbers, *self.numbers], test_lines=[*team.test_lines, *self.lines]
        )
        if not self.changes_routes:
            return team
        tools = {
            name: tool.replace(
                kind="write" if tool.kind == "read" else tool.kind, always_live=False, sandbox_url=None, resolve=None
            )
            for name, tool in team.tools.items()
        }
        return team.replace(tools=tools, dispatcher=team.dispatcher.replace(sandbox_url=None))


class TeamCache:
    def __init__(self, deps: Deps) -> None:
        self._deps = deps
        self._copies: dict[str, _Copy] = {}
        self._epoch = object()
        self._unstored: dict[str, UnstoredEdits] = {}

    def expire(self) -> None:
        """Have every team read again, even one that is being read now. The copies are kept in case of an outage."""
        self._epoch = object()

    def invalidate(self, before: Team | None, after: Team) -> None:
        """Return once no process can answer a call as it would have before this stored edit."""
        self.expire()
        if before is None or not before.webhook_secret or not self._deps.hooks_run_elsewhere:
            return
        if any(getattr(before, key) != getattr(after, key) for key in _KEEPS_TESTS_FROM_PRODUCTION):
            time.sleep(FRESH_SECONDS)  # A warm Lambda cannot be told, so its copy is waited out.

    def set_unstored(self, team_id: str, unstored: UnstoredEdits) -> None:
        """Apply this on top of the stored team, in place of what was given here before."""
        self._unstored[team_id] = unstored
        self.expire()

    def team(self, team_id: str) -> Team:
        """The team, at most `FRESH_SECONDS` old. If both table and bucket are down or slow, the last copy serves."""
        copy, now, epoch = self._copies.get(team_id), self._deps.clock(), self._epoch
        if copy and copy.epoch is epoch and 0 <= now - copy.asked_at < FRESH_SECONDS:
            return copy.team
        team = copy.stored if copy else None
        for read in (self._deps.teams.get, self._deps.teams.spare_copy):
            try:
                with suppress(Outage, TimeoutError):
                    team = background(partial(read, team_id)).result(_PATIENCE_SECONDS * (1 if copy else 3))
                    break
            except NotFound:
                self._copies.pop(team_id, None)
                raise
        if team is None:
            raise Outage("the store cannot be reached, and this team has not been seen before")
        listed = self._unstored.get(team_id, UnstoredEdits()).on_top_of(team)
        self._copies[team_id] = _Copy(team, listed, now, epoch)
        return listed
