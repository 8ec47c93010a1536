"""Following a trial's phone call until its report, verdict and post-call fields are all in."""

from contextlib import suppress

from dryline.checks.after_call import PostCallFields, State
from dryline.checks.base import checks_like
from dryline.dispatch.forward import Sender
from dryline.dispatch.hooks import send_report, workflow_of
from dryline.dispatch.redaction import strip_credentials
from dryline.dispatch.trials import trial_url
from dryline.errors import DrylineError, Outage
from dryline.model.base import JsonObject
from dryline.model.outcome import Usage
from dryline.model.recorded import RecordedCall
from dryline.model.values import brief
from dryline.platforms.base import platform_named
from dryline.platforms.phones import FIELDS
from dryline.platforms.recorded import read_recorded_call
from dryline.platforms.session import Session
from dryline.store.phone_calls import PhoneCall, PhoneCalls
from dryline.voice.callers import CallProgress, dialler_named
from dryline.voice.lines import hang_up

REPORT_SECONDS = 120
"""How long after the caller has finished the agent's vendor may take to tell of the call, and to analyse it."""
LAST_WORDS_SECONDS = 20
_SCORING_SECONDS = 120


class _NotYet(Exception):
    """Says what is still awaited."""


class CallPoller:
    """One look at a trial's phone call, which fills the session once the call's evidence is complete."""

    def __init__(self, session: Session, call: PhoneCall) -> None:
        deps = session.deps
        self._deps, self._session, self._call = deps, session, call
        self._calls = PhoneCalls(deps.records)
        session.prompt, session.prompt_hash = call.prompt, call.prompt_hash
        self._phones = platform_named(call.platform).phones(deps, call.team)
        self._dialler = dialler_named(deps, call.caller, call.team)
        self._wanted = {field for check in checks_like(self._session.case, PostCallFields) for field in check.post_call}

    def poll(self) -> bool:
        """Ask the vendors how the call stands. True once there is nothing more to wait for."""
        session, deps = self._session, self._deps
        longest = self._dialler.ring_seconds + session.team.voice.max_seconds + _SCORING_SECONDS + REPORT_SECONDS
        try:
            self._gather()
        except _NotYet as awaited:
            if self._call.reported_at or deps.clock() - self._call.placed_at < longest:
                return False
            session.fail(Outage(f"gave up after {longest // 60} minutes: {awaited}"))
        except DrylineError as error:
            session.fail(error)
        return True

    @property
    def patience(self) -> float:
        """The seconds that the post-call workflow still has for its effects."""
        reported_at = self._call.reported_at
        return self._session.team.voice.post_call.within_seconds - self._since(reported_at) if reported_at else 0

    def _gather(self) -> None:
        try:
            progress, reports = self._ask_vendors()
        except DrylineError as error:
            if self._since(self._call.reported_at) > REPORT_SECONDS + self._session.team.voice.post_call.within_seconds:
                raise
            raise _NotYet(str(error)) from None  # The call goes on, whether or not we can see it.
        self._session.vendor_verdict, self._session.recording_url = progress.verdict, progress.recording_url
        if progress.over:
            self._spend(progress.cost)
        report = self._only_report(progress, reports)
        recorded = read_recorded_call(report, "the call's report")
        self._adopt(progress, report, recorded)
        self._hear_from_workflow(report, recorded)

    def _ask_vendors(self) -> tuple[CallProgress, dict[str, JsonObject | None]]:
        """The caller's side, and each call that reached the copy, with its report if it has one yet."""
        call = self._call
        progress = self._dialler.progress(call.id, self._session.case) if call.id else CallProgress(over=False)
        if not progress.over:
            self._end_after_a_transfer()
            if call.id:
                raise _NotYet(f"{self._dialler.vendor.name} has not finished the call")
        pushed = self._calls.reports(call.trial)
        arrivals = dict.fromkeys([*pushed, *self._phones.arrivals(call)])
        reports = {each: pushed.get(each) or self._polled(each) for each in arrivals}
        if call.over_at is None and (progress.over or any(reports.values())):
            self._call = self._calls.save(call.replace(over_at=self._deps.clock()))
        return progress, reports

    def _polled(self, call_id: str) -> JsonObject | None:
        """A polled report, once its transcript and analysis are done, which its webhook would have waited for."""
        report: JsonObject | None = strip_credentials(self._phones.report(call_id))
        if report is None or self._since(self._call.over_at) >= REPORT_SECONDS:
            return report
        recorded = read_recorded_call(report, "the call's report")
        awaited = self._wanted - {*self._session.team.voice.post_call.fields, *(recorded.post_call or ())}
        return report if recorded.timeline and not awaited else None

    def _end_after_a_transfer(self) -> None:
        """End a call after a simulated transfer, which dials nobody, so that the call would otherwise go on."""
        journal = self._session.journal
        journal.catch_up()
        endings = [entry.at for entry in journal.entries if entry.ok and entry.kind in ("transfer", "end")]
        if endings and self._since(endings[0]) >= LAST_WORDS_SECONDS:
            hang_up(self._deps, self._phones, self._call)

    def _only_report(self, progress: CallProgress, reports: dict[str, JsonObject | None]) -> JsonObject:
        call, vendor = self._call, self._dialler.vendor.name
        if len(reports) > 1:
            raise Outage(f"{len(reports)} calls reached test line {call.number} in one trial, so its ledger is mixed")
        if report := next(iter(reports.values()), None):
            return report
        if reports:
            raise _NotYet("the call's report never came")
        if call.id is None and self._since(call.placed_at) >= self._dialler.ring_seconds:
            raise Outage(f"the call never connected: {vendor} did not confirm its start, and the line never rang")
        if progress.fault or self._since(call.over_at) >= REPORT_SECONDS:
            why = progress.fault or f"{vendor} finished, but no call reached the scratch copy on {call.number}"
            raise Outage(f"the call never connected: {why}")
        raise _NotYet("the line never rang")

    def _adopt(self, progress: CallProgress, report: JsonObject, recorded: RecordedCall) -> None:
        session = self._session
        self._spend(recorded.cost)
        session.post_call, session.seconds, session.audio = recorded.post_call, recorded.seconds, recorded.audio
        self._phones.adopt(session, report, self._call.scratch)
        if progress.timed_out or recorded.ended_by == "limit":
            session.end("limit", f"the call was cut off after {recorded.seconds:.0f} s")
        elif recorded.ended_by:
            session.end(recorded.ended_by, f"the {recorded.ended_by} hung up")
        if progress.fault:
            raise Outage(progress.fault)
        if self._dialler.judges and progress.verdict is None:
            raise Outage(f"{self._dialler.vendor.name} did not confirm the start, so its result cannot be fetched")
        if not any(line.role == "caller" for line in session.speech):
            raise Outage("the call connected, but the agent heard nothing of the caller")

    def _hear_from_workflow(self, report: JsonObject, recorded: RecordedCall) -> None:
        session, trial = self._session, self._session.journal.trial
        settings, workflow = session.team.voice.post_call, workflow_of(session.team, self._call.platform)
        if workflow is None:
            return
        if self._call.reported_at is None:
            # Noted first: a workflow may book or text, so it is told at most once.
            self._call = self._calls.save(
                self._call.replace(reported_at=self._deps.clock(), workflow_fault="no answer")
            )
            fields_url = f"{trial_url(str(session.public_url), trial.id)}/{FIELDS}"
            answer = send_report(self._deps, report, workflow, Sender.of_trial(trial, session.team), fields_url)
            with suppress(Outage):
                fault = None if answer.ok else brief(answer.result)
                self._call = self._calls.save(self._call.replace(workflow_fault=fault))
        posted = {name: value for name, value in self._calls.fields(trial.id).items() if name in settings.fields}
        session.post_call = (recorded.post_call or {}) | posted or None
        awaited = sorted(self._wanted & {*settings.fields} - posted.keys())
        if self._call.workflow_fault and (awaited or checks_like(session.case, State)):
            raise Outage(f"the post-call workflow did not take the report: {self._call.workflow_fault}")
        if awaited and self._since(self._call.reported_at) < settings.within_seconds:
            raise _NotYet("the workflow's fields")
        if awaited:
            raise Outage(f"the post-call workflow posted no {', '.join(awaited)} within {settings.within_seconds:g} s")

    def _spend(self, cost: float | None) -> None:
        self._session.meter.add(Usage(cost=cost or 0, unpriced=cost is None))

    def _since(self, moment: float | None) -> float:
        return -1 if moment is None else self._deps.clock() - moment
