"""For each of the soak's checks, a way of breaking the product that it must notice."""

from tempfile import mkstemp

from dryline.audit import auditor
from dryline.audit.auditor import Auditor
from dryline.local import backend, driver
from dryline.model.team import Team
from dryline.platforms import aloud
from dryline.platforms.scratch import ScratchRegistry
from dryline.store.audits import Audits
from dryline.store.runs import Runs
from dryline.store.trials import Trials


def take_every_tool_for_a_read():
    tool = Team.tool
    Team.tool = lambda team, name: tool(team, name).replace(kind="read")


def _settle_every_trial_as(status):
    settle = Runs.settle
    Runs.settle = lambda runs, run, row: settle(runs, run, row.replace(status=status, forbidden=False))


def pass_everything():
    _settle_every_trial_as("pass")


def fail_everything():
    _settle_every_trial_as("fail")


def store_no_outcome():
    Trials.save_outcome = lambda trials, outcome: outcome


def record_no_scratch_object():
    ScratchRegistry.save = lambda registry, scratch: None


def close_no_run():
    Runs.cleaned_up = lambda runs, run: None


def store_no_recording():
    aloud.save_recording = lambda records, trial, recording: None


def remove_no_lock():
    driver.forget = backend.forget = lambda deps, name: None


def crash():
    Runs.finish = Audits.create = None


SABOTAGE = {
    "production write": take_every_tool_for_a_read,
    "false pass": pass_everything,
    "lost finished trial": store_no_outcome,
    "leftover scratch object": record_no_scratch_object,
    "agent blamed for our fault": fail_everything,
    "run left open": close_no_run,
    "lost recording": store_no_recording,
    "leftover file": remove_no_lock,
    "traceback": crash,
}


def _before_each_batch(act):
    examine = Auditor._examine

    def spoiled(auditor, audit, calls, tally):
        act(auditor, calls, tally)
        return examine(auditor, audit, calls, tally)

    Auditor._examine = spoiled


def book_again():
    _before_each_batch(lambda auditor, *_: auditor._deps.http.post(f"{auditor._team.dispatcher.url}/bookAppointment"))


def count_a_batch_twice():
    _before_each_batch(lambda auditor, calls, tally: tally.counts.update(calls=len(calls)))


def store_the_calls():
    _before_each_batch(lambda auditor, calls, _: auditor._deps.records.create("calls", str(len(calls)), str(calls)))


def leave_a_file():
    _before_each_batch(lambda *_: mkstemp())


def find_nothing():
    auditor.findings_of = lambda *_: []


def _store_findings_as(change):
    add = Audits.add_findings
    Audits.add_findings = lambda audits, audit, findings: add(audits, audit, change(findings))


def drop_a_finding():
    _store_findings_as(lambda findings: findings[1:])


def store_each_finding_twice():
    _store_findings_as(lambda findings: [*findings, *(each.replace(id=f"{each.id}0") for each in findings)])


AUDIT_SABOTAGE = {
    "production write": book_again,
    "false clean night": find_nothing,
    "lost finding": drop_a_finding,
    "duplicate finding": store_each_finding_twice,
    "wrong count of calls": count_a_batch_twice,
    "call kept": store_the_calls,
    "leftover file": leave_a_file,
    "traceback": crash,
}
