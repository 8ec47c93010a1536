"""One trial, from its slot to its verdicts."""

import time
from collections.abc import Callable, Collection, Iterable, Iterator

from dryline.checks.after_call import State
from dryline.checks.base import checks_like
from dryline.checks.evidence import Evidence
from dryline.deps import Deps
from dryline.dispatch.forward import Sender, forward
from dryline.dispatch.trials import new_token, open_trial, seal
from dryline.errors import DrylineError, NotFound, Outage
from dryline.llm.client import ChatModel, Meter
from dryline.llm.judge import JudgeRequest
from dryline.model.audio_settings import AudioSettings
from dryline.model.case import Case
from dryline.model.config import Agent, prompt_hash
from dryline.model.expressions import holds
from dryline.model.outcome import Outcome, StateReading, Usage, Verdicts
from dryline.model.run import Run, Slot, TrialRow
from dryline.model.team import Team
from dryline.model.trial import ToolCall, Trial
from dryline.model.values import json_or_text
from dryline.platforms.base import platform_named
from dryline.platforms.cleanup import remove_scratch
from dryline.platforms.scratch import ScratchRegistry
from dryline.platforms.session import Session
from dryline.plugins import is_built_in
from dryline.runs.by_hand import PersonCalling
from dryline.runs.text_results import TextResults
from dryline.store.trials import Journal, partition, trial_id
from dryline.threads import map_concurrently
from dryline.verdicts.trial import fault_in, verdicts_of

_STATE_POLL_SECONDS = 0.5


def run_trial(deps: Deps, run: Run, slot: Slot, check_cost: Callable[[Usage], None]) -> TrialRow | None:
    """Run one conversation and store its outcome. Returns None if another worker has already claimed it."""
    token = new_token()
    row = TrialRow.starting(slot, trial_id(token))
    if not deps.runs.claim(run.id, row):
        return None
    session = open_session(deps, run, row, token)
    session.check_cost = check_cost
    platform = platform_named(session.agent.platform)
    person = PersonCalling(session, run) if run.purpose == "chat" else None
    session.person = person.speak if person else None
    try:
        (platform.converse_aloud if run.request.mode == "audio" else platform.converse)(session)
    except DrylineError as error:
        session.fail(error)
        if platform.vendor and session.error:
            session.meter.add(Usage(unpriced=1))  # It may bill for what it did not get to report.
    except BaseException as error:
        if is_built_in(type(platform)):
            raise
        session.fail(Outage(f"the platform {platform.name} failed: {type(error).__name__}: {error}"))
    if person:
        person.finish()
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
    settings = (case.audio or AudioSettings()).over(run.criteria.audio)
    return Session(
        deps, team, agent, case, journal, token, run.public_url, audio_settings=settings, seed=f"{case.id} {row.index}"
    )


def finish_trial(session: Session, run: Run, row: TrialRow, patience: float = 0) -> TrialRow:
    """Seal, store and judge a trial. `patience` is how long a `state` check waits for what it expects."""
    deps = session.deps
    if session.audio:
        session.audio = session.audio.replace(by_text=deps.shared(TextResults).of(run, row.side, session.case))
    outcome = deps.trials.save_outcome(_outcome(session, patience))
    return settle(deps, run.id, row, session.case, outcome, judge(deps, session.team, session.case, outcome))


def _outcome(session: Session, patience: float) -> Outcome:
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
        state=[] if session.error else list(read_state(deps, trial, patience)),
        usage=session.meter.usage,
        started_at=trial.opened_at,
        ended_by=session.ended_by,
        end_reason=session.end_reason,
        seconds=deps.clock() - trial.opened_at if session.seconds is None else session.seconds,
        prompt=session.prompt or agent.prompt,
        prompt_hash=session.prompt_hash or (agent.prompt and prompt_hash(agent.prompt)),
        history=session.history,
        vendor_verdict=session.vendor_verdict,
        recording_url=session.recording_url,
        audio=session.audio,
        post_call=session.post_call,
        error=session.error,
        agent_fault=session.agent_fault,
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


def read_state(deps: Deps, trial: Trial, patience: float = 0) -> Iterator[StateReading]:
    """What each `state` check finds in the real backend. No mock applies. The checks share the `patience`."""
    team, patient_until = deps.snapshots.get(trial.team_snapshot, Team), deps.clock() + patience
    for check in checks_like(trial.case, State) if trial.case else ():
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


def settle_orphans(deps: Deps, run: Run, why: str, on_calls: Collection[str] = ()) -> list[TrialRow]:
    """Settle the running trials that are not `on_calls`. Call this only when no worker is at work."""
    rows = deps.runs.rows(run.id)
    if orphans := [row for row in rows if row.status == "running" and row.trial not in on_calls]:
        map_concurrently(lambda row: recover_trial(deps, run, row, why), orphans, run.request.concurrency)
        return deps.runs.rows(run.id)
    return rows


def judge(
    deps: Deps, team: Team, case: Case, outcome: Outcome, earlier: Iterable[Verdicts] = (), *, may_ask: bool = True
) -> Verdicts:
    """A trial's verdicts. A model is asked only about a rubric, and not if `earlier` already holds its answer."""
    evidence = Evidence(outcome, team)
    if not case.rubric or fault_in(evidence) or outcome.agent_fault:
        return verdicts_of(case, evidence, None)
    request, meter = JudgeRequest(case, evidence), Meter()
    opinion = next((each.opinion for each in earlier if each.opinion_key == request.key and each.said != "error"), None)
    try:
        if opinion is None and deps.stopping.is_set():
            raise Outage("the run was interrupted before the judge was asked")
        if opinion is None and may_ask:
            opinion = request.ask(ChatModel(deps, team.id, team.models.judge, "judge"), meter)
        verdicts = verdicts_of(case, evidence, opinion).replace(opinion_key=request.key)
    except Outage as error:
        verdicts = verdicts_of(case, evidence, None, str(error))
    return verdicts.replace(usage=meter.usage)


def earlier_verdicts(deps: Deps, trial: str) -> Iterator[Verdicts]:
    """A trial's verdicts from every run that has judged it. Nothing is read until it is iterated."""
    for item in deps.records.query(partition(trial), "verdicts#"):
        yield Verdicts.model_validate_json(item.body)


def settle(deps: Deps, run: str, row: TrialRow, case: Case, outcome: Outcome, verdicts: Verdicts) -> TrialRow:
    """Store the verdicts, then the row that points to them."""
    deps.trials.save_verdicts(outcome.id, run, verdicts)
    problems = verdicts.problems
    failures = [each for each in problems if each.status == "fail"]
    row = row.replace(
        status=verdicts.status,
        did=verdicts.did,
        said=verdicts.said,
        forbidden=verdicts.forbidden,
        error=next((each.actual for each in problems if each.status == "error"), None),
        failed=tuple(dict.fromkeys(cause for each in failures for cause in each.causes or (each.subject,))),
        version=case.version,
        usage=verdicts.usage + outcome.usage if outcome.run == run else verdicts.usage,
    )
    deps.runs.settle(run, row)
    return row
