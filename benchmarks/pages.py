"""Each page, with 40 teams and runs of 10,000 trials, on a laptop's store: `uv run python -m benchmarks.pages`."""

import gc
import time
from base64 import b64decode
from dataclasses import asdict
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

import dryline_api
from benchmarks.audit import a_call
from benchmarks.support import company
from dryline.local.home import local_deps
from dryline.model.case import Case
from dryline.model.config import Agent
from dryline.model.outcome import Finding, Outcome, Speech, Verdicts
from dryline.model.run import Run, RunRequest, Slot, Subject, TrialRow
from dryline.model.suite import Criteria
from dryline.model.team import Team
from dryline.operations.access import FIRST_KEY
from dryline.operations.audits import AuditRequest, audit_calls
from dryline.operations.base import Context
from dryline.runs.teardown import close_run
from dryline.runs.trial import settle
from dryline.store.teams import KnowledgeFile
from dryline.web.pages.session import sign_in

TEAMS, RUNS, TRIALS = 40, 1_000, 10_000
ENVIRON = {"DRYLINE_API_KEY": "benchmark"}
CASE = {
    "caller": {"script": ["My furnace stopped.", "Monday works."]},
    "mocks": [{"tool": "book", "result": {"status": "booked"}}],
    "checks": [{"succeeded": "book"}, {"never": "cancel"}],
}
TIMELINE = [Speech(role=("caller", "agent")[n % 2], text="Some words. " * 12, turn=n // 2 + 1) for n in range(20)]


class Counting:
    """A table or blob store that counts its requests."""

    def __init__(self, store, requests):
        self._store, self._requests = store, requests

    def __getattr__(self, name):
        self._requests.append(name)
        return getattr(self._store, name)


def add_run(deps, team, name, cases, repeat, *, finished=True):
    """Every trial of each fifth case fails."""
    agent = Agent(config="live", platform="prompt", tools={}, prompt="A rule.\n" * 150 + name)
    stored = deps.teams.get(team)
    snapshots = {"team_snapshot": deps.snapshots.put(stored), "agent_snapshot": deps.snapshots.put(agent)}
    subject = Subject(
        config="live", platform="prompt", identity=stored.identity("live") if stored.configs else "", **snapshots
    )
    slots = [Slot(case=case.id, index=index) for index in range(repeat) for case in cases]
    run = Run(
        id=name,
        team=team,
        request=RunRequest(),
        criteria=Criteria(repeat=repeat),
        subjects={"candidate": subject},
        created_at=deps.clock(),
        planned=len(slots),
        seats=[20],
    )
    deps.runs.create(run, cases)
    deps.runs.plan(name, 0, slots)
    by_id = {case.id: case for case in cases}
    for number, slot in enumerate(slots if finished else slots[: len(slots) * 9 // 10]):
        row, status = TrialRow(**asdict(slot), trial=f"{name}-{number}"), "fail" if slot.case[-1] in "05" else "pass"
        outcome = Outcome(id=row.trial, team=team, case=slot.case, run=name, platform="prompt", timeline=TIMELINE)
        findings = [Finding(about="did", status=status, subject="succeeded: book", expected="a booking", event=3)]
        deps.runs.claim(name, row)
        verdicts = Verdicts(did=status, said=None, findings=findings)
        settle(deps, name, row, by_id[slot.case], deps.trials.save_outcome(outcome), verdicts)
    if finished:
        close_run(deps, name, None)


def fill(deps, case_count):
    cases = [Case(id=f"case-{number}", title=f"Case {number}", **CASE) for number in range(case_count)]
    for number in range(TEAMS):
        config = {"platform": "prompt", "model": "agent", "prompt": "Answer."}
        deps.teams.save(Team(id=f"team-{number}", tools={"book": {}, "cancel": {}}, configs={"live": config}))
        for run in range(RUNS // TEAMS):
            add_run(deps, f"team-{number}", f"small-{number}-{run}", cases[:2], 1)
    for case in cases:
        deps.teams.save_case("team-0", case)
    for name in ("before", "large", "going"):
        add_run(deps, "team-0", name, cases, TRIALS // case_count, finished=name != "going")
    for name, rows in company.knowledge(company.SIZES["Large"]).items():
        deps.teams.knowledge_collection("team-0").save(name, KnowledgeFile(name=name, text=rows), None)
    dice = Random(1)
    calls = [{"call": a_call(number, dice)[0]} for number in range(case_count // 5)]
    return audit_calls(Context(deps, FIRST_KEY), "team-0", AuditRequest(calls=calls)).id


def measure(home, path):
    """The first request has nothing cached from the store."""
    deps, requests = local_deps(home, ENVIRON), []
    cookie = f"__Host-dryline={sign_in(deps, 'benchmark').token}"
    records = deps.records
    records.table, records.blobs = Counting(records.table, requests), Counting(records.blobs, requests)
    event = dict(zip(("rawPath", "rawQueryString"), path.partition("?")[::2], strict=True))
    event |= {"cookies": [cookie], "requestContext": {"domainName": "", "http": {"method": "GET"}}}
    costs = []
    gc.collect()  # What earlier measurements left.
    for _ in range(6):
        requests.clear()
        started = time.process_time()
        reply = dryline_api.handle(event, deps)
        costs.append(((time.process_time() - started) * 1000, len(requests)))
        assert reply["statusCode"] == 200, b64decode(reply["body"])
    return costs[0], median(ms for ms, _ in costs[1:]), len(b64decode(reply["body"]))


PAGES = {
    "Teams": "/",
    "Team": "/teams/team-0",
    "Cases": "/teams/team-0/cases",
    "Case editor": "/teams/team-0/cases/case-1",
    "Cases, searched": "/teams/team-0/cases?search=case+5&state=fail",
    "Case history": "/teams/team-0/cases/case-1/history",
    "Agent": "/teams/team-0/agent",
    "Suites": "/teams/team-0/settings/suites",
    "Audits": "/teams/team-0/audits",
    "Audit": "/teams/team-0/audits/{audit}",
    "Knowledge": "/teams/team-0/knowledge",
    "Default answers": "/teams/team-0/settings/defaults",
    "Schedules": "/teams/team-0/settings/schedules",
    "Add a business": "/new-team",
    "Run, going": "/teams/team-0/runs/going",
    "Run, finished": "/teams/team-0/runs/large",
    "Trial": "/teams/team-0/runs/large/trials/large-0",
}

if __name__ == "__main__":
    cells = {label: [] for label in PAGES}
    for case_count in (100, 10_000):
        with TemporaryDirectory() as folder:
            audit = fill(local_deps(Path(folder), ENVIRON), case_count)
            for label, pattern in PAGES.items():
                path = pattern.format(audit=audit)
                measure(Path(folder), path)  # Compiles its templates, as a process does once.
                (first, requests), later, size = measure(Path(folder), path)
                cells[label] += [f"{first:.0f} / {later:.0f}", str(requests), f"{size / 1000:.0f}"]
    sizes = "100 cases × 100, CPU ms | Store requests | KB | 10,000 cases × 1, CPU ms | Store requests | KB"
    print(f"| Page | {sizes} |\n{'|---' * 7}|")
    for label, figures in cells.items():
        print(f"| {label} | {' | '.join(figures)} |")
