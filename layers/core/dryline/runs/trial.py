"""Holding one trial, from its slot to its verdicts."""

from dryline.deps import Deps
from dryline.intercept.lifecycle import new_token, open_trial, read_state, seal
from dryline.model.config import Agent, prompt_hash
from dryline.model.errors import DrylineError, NotFound
from dryline.model.outcome import Outcome
from dryline.model.run import Run, Slot, TrialRow
from dryline.model.team import Team
from dryline.platforms.base import Session
from dryline.platforms.registry import platform_named
from dryline.runs.cleanup import remove_scratch
from dryline.runs.judging import judge, settle
from dryline.store.scratch import ScratchRegistry
from dryline.store.trials import trial_id


def hold_trial(deps: Deps, run: Run, slot: Slot) -> TrialRow | None:
    """None if another worker has the slot."""
    token = new_token()
    row = TrialRow(**dict(slot), trial=trial_id(token))
    if not deps.runs.claim(run.id, row):
        return None
    subject = run.subjects[slot.side]
    team = deps.snapshots.get(subject.team_snapshot, Team)
    agent = deps.snapshots.get(subject.agent_snapshot, Agent)
    case = deps.runs.case(run.id, slot.case)
    journal = open_trial(deps, token, subject.team_snapshot, case, run.request.mode, run.id)
    session = Session(deps, team, agent, case, journal, token, run.public_url)
    platform = platform_named(agent.platform)
    try:
        platform.converse(session)
    except DrylineError as error:
        session.facts["error"] = deps.secrets.hide(str(error)).replace(token, "[token]")
    outcome = deps.trials.save_outcome(_outcome(session))
    if platform.scratch_kinds:
        remove_scratch(deps, ScratchRegistry(deps.records).of(run.id, row.trial))  # Teardown takes what this leaves.
    return settle(deps, run.id, row, outcome, judge(deps, team, case, outcome))


def _outcome(session: Session) -> Outcome:
    deps, trial, agent = session.deps, session.journal.trial, session.agent
    ledger = seal(deps, session.journal)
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
        prompt_hash=prompt_hash(agent.prompt),
        state=[] if "error" in session.facts else list(read_state(deps, trial)),
        usage=session.meter.usage,
        started_at=trial.opened_at,
        seconds=deps.clock() - trial.opened_at,
        ended_by=session.ended_by,
        end_reason=session.end_reason,
        **session.facts,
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
            error=why,
        )
        outcome = deps.trials.save_outcome(cut_short)
    team, case = deps.snapshots.get(subject.team_snapshot, Team), deps.runs.case(run.id, row.case)
    settle(deps, run.id, row, outcome, deps.trials.verdicts(row.trial, run.id) or judge(deps, team, case, outcome))
