"""Telling a broken path between the vendor and Dryline from a fault of the agent."""

from collections import Counter
from collections.abc import Iterable
from urllib.parse import urlsplit

from dryline.model.errors import Outage
from dryline.model.outcome import Attempt
from dryline.model.values import brief
from dryline.platforms.base import Session
from dryline.resolver.results import schema_violation


def require_arrival(session: Session, unanswered: Iterable[Attempt]) -> None:
    """Every tool of a scratch copy points at us, so a sound call to one that is not in the ledger was lost on the way.

    `unanswered` are the calls for which the vendor says that it got no good answer.
    """
    session.journal.catch_up()
    entries = session.journal.entries
    advice = f"Check that {urlsplit(session.url).netloc} is up and can be reached from the internet"
    missing = Counter[str]()
    missing.subtract(entry.tool for entry in entries)
    for event in session.timeline:
        if isinstance(event, Attempt) and _was_sound(session, event):
            missing[event.tool] += 1
            if missing[event.tool] > 0:
                raise Outage(f"a call to {event.tool} never reached Dryline ({brief(event.result or '')}). {advice}")
    failed = Counter(attempt.tool for attempt in unanswered if _was_sound(session, attempt))
    delayed = {mock.tool for mock in session.case.mocks + session.team.default_mocks if mock.delay_ms}
    for tool in (failed - Counter(entry.tool for entry in entries if not entry.ok)).keys() - delayed:
        raise Outage(f"Dryline answered a call to {tool}, but the answer never reached the agent. {advice}")


def _was_sound(session: Session, attempt: Attempt) -> bool:
    if not attempt.dispatched or attempt.unreadable or attempt.tool not in session.agent.tools:
        return False
    return not schema_violation(attempt.args, session.team.tool(attempt.tool))
