"""Opening a trial, sealing it, and reading the backend afterwards."""

from secrets import token_urlsafe

from dryline.deps import Deps
from dryline.dispatch.tool_calls import await_answers
from dryline.model import limits
from dryline.model.case import Case
from dryline.model.team import Team
from dryline.model.trial import Entry, Mode, Trial
from dryline.store.trials import Journal, JournalRecord, trial_id


def new_token() -> str:
    return token_urlsafe(24)


def trial_url(public_url: str, token: str) -> str:
    return f"{public_url.rstrip('/')}/t/{token}"


def open_trial(
    deps: Deps,
    token: str,
    team_snapshot: str,
    case: Case | None,
    mode: Mode,
    run: str | None = None,
    caller: str | None = None,
) -> Journal:
    now = deps.clock()
    trial = Trial(
        id=trial_id(token),
        team=deps.snapshots.get(team_snapshot, Team).id,
        team_snapshot=team_snapshot,
        case=case,
        mode=mode,
        run=run,
        caller=caller,
        opened_at=now,
        expires_at=now + limits.TRIAL_SECONDS,
    )
    return deps.trials.open(trial)


def lost_call(deps: Deps, journal: Journal) -> str | None:
    """Why the ledger may lack a call, where no vendor keeps a record to hold it against."""
    is_lost = deps.trials.has_failed_a_request(journal)
    return "the store failed while one of the agent's tool calls was being recorded" if is_lost else None


def seal(deps: Deps, journal: Journal, *, wait: bool = True) -> list[Entry]:
    """Close the trial to further calls and return its whole ledger. Calls under way are waited for."""

    def decide() -> JournalRecord | None:
        under_way = wait and any(due > deps.clock() for due in journal.due.values())
        return None if journal.sealed or under_way else JournalRecord(seals=True)

    journal.append(decide)
    while not journal.sealed:
        await_answers(deps, journal, list(journal.due))
        journal.append(decide)
    deps.trials.forget(journal.trial.id)
    return list(journal.entries)
