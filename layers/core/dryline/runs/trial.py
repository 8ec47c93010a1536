"""Holding one trial, from its slot to its verdicts."""

from collections.abc import Callable

from dryline.deps import Deps
from dryline.intercept.lifecycle import new_token, open_trial, read_state, seal
from dryline.model.config import Agent, prompt_hash
from dryline.model.errors import DrylineError, NotFound
from dryline.model.outcome import Outcome, Usage
from dryline.model.run import Run, Slot, TrialRow
from dryline.model.team import Team
from dryline.platforms.base import Session
from dryline.platforms.registry import platform_named
from dryline.runs.cleanup import remove_scratch
from dryline.runs.judging import judge, settle
from dryline.store.journal import Journal
from dryline.store.scratch import ScratchRegistry
from dryline.store.trials import trial_id


def hold_trial(deps: Deps, run: Run, slot: Slot, check_cost: Callable[[Usage], None]) -> TrialRow | None:
    """None if another worker has the slot."""
    token = new_token()
    row = TrialRow(**dict(slot), trial=trial_id(token))
    if not deps.runs.claim(run.id, row):
        return None
    session = open_session(deps, run, row, token)
    session.check_cost = check_cost
    platform = platform_named(session.agent.platform)
    try:
        platform.converse(session)
    except DrylineError as error:
        session.fail(error)
        if platform.vendor:
            session.meter.add(Usage(unpriced=1))  # It may bill for what it did not get to report.
    row = finish_trial(session, run, row)
    if platform.scratch_kinds:
        remove_scratch(deps, ScratchRegistry(deps.records).of(run.id, row.trial))  # Teardown takes what this leaves.
    return row


def open_session(deps: Deps, run: Run, row: TrialRow, token: str) -> Session:
    case = deps.runs.case(run.id, row.case)
    journal = open_trial(deps, token, run.subjects[row.side].team_snapshot, case, run.request.mode, run.id)
    return session_of(deps, run, row, journal, token)


def session_of(deps: Deps, run: Run, row: TrialRow, journal: Journal, token: str = "") -> Session:
    subject, case = run.subjects[row.side], journal.trial.case
    assert case is not None
    team, agent = deps.snapshots.get(subject.team_snapshot, Team), deps.snapshots.get(subject.agent_snapshot, Agent)
    return Session(deps, team, agent, case, journal, token, run.public_url)


def finish_trial(session: Session, run: Run, row: TrialRow, patience: float = 0) -> TrialRow:
    """`patience` is how long a `state` check waits for what it expects."""
    deps = session.deps
    outcome = deps.trials.save_outcome(_outcome(session, patience))
    return settle(deps, run.id, row, session.case, outcome, judge(deps, session.team, session.case, outcome))


def _outcome(session: Session, patience: float) -> Outcome:
    deps, trial, agent = session.deps, session.journal.trial, session.agent
    ledger = seal(deps, session.journal)
    unless_known = {"prompt_hash": prompt_hash(agent.prompt), "seconds": deps.clock() - trial.opened_at}
    return Outcome(
        id=trial.id,
        team=trial.team,
        case=session.case.id,
        run=trial.run,
        config=agent.config,
        platform=agent.platform,
        stand_in=agent.stand_in,
        mode=trial.mode,
        timeline=session.timeline,
        ledger=ledger,
        state=[] if "error" in session.facts else list(read_state(deps, trial, patience)),
        usage=session.meter.usage,
        started_at=trial.opened_at,
        ended_by=session.ended_by,
        end_reason=session.end_reason,
        **unless_known | session.facts,
    )


def recover_trial(deps: Deps, run: Run, row: TrialRow, why: str) -> None:
    """Settle a trial whose worker is gone. A conversation that was stored is judged; any other is an error."""
    subject = run.subjects[row.side]
    outcome = deps.trials.outcome(row.trial)
    if outcome is None:
        try:
            ledger = seal(deps, deps.trials.journal(row.trial), wait=False)
        except NotFound:
            ledger = []
        cut_short = Outcome(
            id=row.trial,
            team=run.team,
            case=row.case,
            run=run.id,
            config=subject.config,
            platform=subject.platform,
            mode=run.request.mode,
            ledger=ledger,
            usage=Usage(unpriced=1),  # What it spent was lost with its worker.
            error=why,
        )
        outcome = deps.trials.save_outcome(cut_short)
    team, case = deps.snapshots.get(subject.team_snapshot, Team), deps.runs.case(run.id, row.case)
    verdicts = deps.trials.verdicts(row.trial, run.id) or judge(deps, team, case, outcome)
    settle(deps, run.id, row, case, outcome, verdicts)
