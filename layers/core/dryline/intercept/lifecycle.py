"""Opening a trial, sealing it, and reading the backend afterwards."""

import time
from collections.abc import Iterator
from secrets import token_urlsafe

from dryline.deps import Deps
from dryline.intercept.answering import await_answers
from dryline.intercept.forward import Sender, forward
from dryline.model import limits
from dryline.model.case import Case
from dryline.model.expressions import holds
from dryline.model.ledger import Entry, ToolCall
from dryline.model.outcome import StateReading
from dryline.model.team import Team
from dryline.model.trial import Mode, Trial
from dryline.model.values import json_or_text
from dryline.store.journal import Journal, Line
from dryline.store.trials import trial_id

_STATE_POLL_SECONDS = 0.5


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


def seal(deps: Deps, journal: Journal, *, wait: bool = True) -> list[Entry]:
    """Close the trial to further calls and return its whole ledger. Calls under way are waited for."""

    def decide() -> Line | None:
        under_way = wait and any(due > deps.clock() for due in journal.due.values())
        return None if journal.sealed or under_way else Line(seals=True)

    journal.append(decide)
    while not journal.sealed:
        await_answers(deps, journal, list(journal.due))
        journal.append(decide)
    deps.trials.forget(journal.trial.id)
    return list(journal.entries)


def read_state(deps: Deps, trial: Trial, patience: float = 0) -> Iterator[StateReading]:
    """What each `state` check finds in the real backend. No mock applies. The checks share the `patience`."""
    team, patient_until = deps.snapshots.get(trial.team_snapshot, Team), deps.clock() + patience
    for check in trial.case.checks if trial.case else ():
        if check.state is None:
            continue
        call = ToolCall(tool=check.state, args=check.args or {})
        target = team.sandbox(call.tool) or team.production(call.tool)
        if target is None or team.tool(call.tool).kind != "read":
            yield StateReading(tool=call.tool, args=call.args, result="there is no such read to call", ok=False)
            continue
        give_up_at = deps.clock() + check.within_seconds if check.within_seconds else patient_until
        while True:
            answer = forward(deps, call, target, Sender.of_trial(trial, team))
            if (answer.ok and holds(str(check.expect), json_or_text(answer.result))) or deps.clock() >= give_up_at:
                break
            time.sleep(_STATE_POLL_SECONDS)
        yield StateReading(tool=call.tool, args=call.args, result=answer.result, ok=answer.ok)
