"""The start of a voice trial: lease a line, point it at a scratch copy, and have it dialled."""

from contextlib import suppress

from dryline.deps import Deps
from dryline.intercept.lifecycle import new_token
from dryline.model.config import prompt_hash
from dryline.model.errors import DrylineError, Outage
from dryline.model.run import Run, Slot, TrialRow
from dryline.model.voice import TestLine
from dryline.platforms.base import Session
from dryline.platforms.callers import dialler_for
from dryline.platforms.registry import platform_named
from dryline.platforms.vendor_api import Unconfirmed
from dryline.runs.cleanup import clear_away
from dryline.runs.lines import lease_line, pointing
from dryline.runs.trial import finish_trial, open_session
from dryline.store.calls import Calls, PhoneCall
from dryline.store.trials import trial_id


def dial_trial(deps: Deps, run: Run, slot: Slot) -> TrialRow | None:
    """A row only if the trial is already over. Otherwise its call is under way, or it never started."""
    token = new_token()
    row = TrialRow(**dict(slot), trial=trial_id(token))
    try:
        line = lease_line(deps, run, slot.side, row.trial)
    except Outage as error:
        deps.runs.stop(run.id, str(error))
        return None
    if line is None:
        deps.runs.change(run.id, lambda latest: latest.but(waiting=True))
        return None
    if not deps.runs.claim(run.id, row):
        deps.lines.release(line.number, row.trial)
        return None
    session, finished = open_session(deps, run, row, token), None
    try:
        _dial(session, line)
    except DrylineError as error:
        session.fail(error)
        finished = finish_trial(session, run, row)
    # A teardown that came while the line was being changed had to leave it.
    if finished or deps.stopping.is_set() or deps.runs.stopped(run.id):
        clear_away(deps, run, lambda trial: trial == row.trial)
    return finished


def _dial(session: Session, line: TestLine) -> None:
    deps, team, trial = session.deps, session.team, session.journal.trial
    platform, calls = platform_named(session.agent.platform), Calls(deps.records)
    phones, dialler = platform.phones(deps, team.id), dialler_for(team, session.case)(deps, team.id)
    platform.refresh(session)
    start = dialler.ready(session, line.number)
    copy = phones.store_copy(session)
    with pointing(deps, phones, session.agent.platform, line, trial.id, copy):
        session.check_time()
        if stopped := deps.runs.stopped(str(trial.run)):
            raise Outage(stopped)
        call = PhoneCall(
            trial=trial.id,
            team=team.id,
            platform=session.agent.platform,
            number=line.number,
            line_id=str(line.phone_number_id),
            scratch=copy,
            prompt=session.facts["prompt"],
            prompt_hash=prompt_hash(session.agent.prompt),
            caller=dialler.name,
            placed_at=deps.clock(),
        )
        calls.save(call)
        try:
            call_id = start()
        except Unconfirmed:
            return  # It may ring all the same, so the line is watched as for any call.
        except DrylineError:
            calls.save(call.but(over_at=deps.clock()))
            raise
        with suppress(Outage):  # Without its id, it is watched likewise.
            calls.save(call.but(id=call_id))
