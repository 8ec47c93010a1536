"""Runs: their cases, planned trials, finished trials and results."""

import json
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from secrets import token_hex
from zlib import crc32

from pydantic import RootModel
from pydantic_core import from_json

from dryline.errors import NotFound
from dryline.model.base import JsonObject, Record
from dryline.model.case import Case
from dryline.model.outcome import Usage
from dryline.model.run import CaseHeading, CaseResult, Gate, LatestResult, Run, RunResult, Side, Slot, TrialRow
from dryline.model.values import json_or_text, to_json
from dryline.startup import without_collecting
from dryline.store.records import Item, Records, Rejected, listing_key
from dryline.threads import map_concurrently
from dryline.verdicts.thresholds import failed_on_baseline, is_a_firm_pass

_WRITERS = 8
_MANY_CASES = 1_000  # From here on, how a run's cases ended is also stored apart, for the next run's page.
_BATCHES = 16  # A partition takes 1 MB a second, so an item for each of 10,000 cases would outlast an HTTP request.


class _Slots(RootModel[list[Slot]], defer_build=True):
    pass


class _Headings(RootModel[list[CaseHeading]], defer_build=True):
    pass


@dataclass(slots=True)
class CaseEnding:
    id: str
    status: Gate
    version: str = ""


class _Endings(Record):
    cases: list[CaseEnding]


def _row_key(slot: Slot) -> str:
    return f"row#{slot.case}#{slot.side}#{slot.index:04}#{slot.attempt}"


def _batch_key(case: str) -> str:
    return f"cases#{crc32(case.encode()) % _BATCHES}"


def _listing_key(run: Run) -> str:
    return listing_key(run.created_at, run.id)


def _latest_in(body: str | None) -> dict[str, LatestResult]:
    return {case: LatestResult._make(fields) for case, fields in from_json(body or "{}").items()}


class Runs:
    def __init__(self, records: Records) -> None:
        self._records = records
        self._batch = lru_cache(maxsize=4 * _BATCHES)(self._read_batch)

    def create(self, run: Run, cases: Sequence[Case]) -> None:
        """Store a run, unless its id is taken. Each write points only to earlier ones, so dying between two is safe."""
        self.add_cases(run.id, cases)
        stored = self._records.create(f"run#{run.id}", "run", run.to_json())
        self._records.create("unfinished", run.id, to_json(run.team))
        self._list(stored.read(Run))

    def get(self, run: str) -> Run:
        item = self._records.get(f"run#{run}", "run")
        if item is None:
            raise NotFound(f"there is no run '{run}'")
        return item.read(Run)

    def of_team(self, team: str, run: str) -> Run:
        found = self.get(run)
        if found.team != team:
            raise NotFound(f"there is no run '{run}'")
        return found

    def change(self, run: str, change: Callable[[Run], Run]) -> Run:
        item = self._records.update(
            f"run#{run}", "run", lambda body: change(Run.model_validate_json(body or "")).to_json()
        )
        return item.read(Run)

    def newest_first(self, team: str, after: Run | None = None, page: int = 50) -> Iterator[Run]:
        """A team's runs, without their baselines, and as they stood at their start or finish."""
        items = self._records.query(f"runs#{team}", "", _listing_key(after) if after else None, page)
        return (item.read(Run) for item in items)

    def _list(self, run: Run) -> None:
        if run.is_aside:  # It would pass for the team's latest run.
            return
        self._records.update(f"runs#{run.team}", _listing_key(run), lambda _: run.replace(baseline=None).to_json())

    def unfinished(self) -> list[str]:
        return [item.sk for item in self._records.query("unfinished")]

    def add_cases(self, run: str, cases: Sequence[Case]) -> None:
        """Store the cases as the run will have them. The first of an id stands."""
        batches: dict[str, dict[str, str]] = defaultdict(dict)
        for case in cases:
            batches[_batch_key(case.id)][case.id] = case.to_json()

        def store(key: str) -> None:
            self._records.update(f"run#{run}", key, lambda body: to_json(batches[key] | json.loads(body or "{}")))

        map_concurrently(store, batches, _WRITERS)
        added = {case.id: CaseHeading(id=case.id, title=case.title, critical=case.critical) for case in cases}

        def extended(body: str | None) -> str:
            known = {each.id: each for each in _Headings.model_validate_json(body or "[]").root}
            return _Headings(list((added | known).values())).model_dump_json()

        self._records.update(f"run#{run}", "headings", extended)

    def headings(self, run: str) -> list[CaseHeading]:
        item = self._records.get(f"run#{run}", "headings")
        return item.read(_Headings).root if item else []

    def case(self, run: str, case: str) -> Case:
        key = _batch_key(case)
        if case not in self._batch(run, key):
            if item := self._records.get(f"run#{run}", f"case#{case}"):  # Earlier releases stored an item for each.
                return item.read(Case)
            self._batch.cache_clear()  # It may have been compiled since its bundle was read.
        if body := self._batch(run, key).get(case):
            return Case.model_validate_json(body)
        raise NotFound(f"run {run} has no case '{case}'")

    def _read_batch(self, run: str, key: str) -> dict[str, str]:
        item = self._records.get(f"run#{run}", key)
        return dict(json.loads(item.body)) if item else {}

    def add_generation_usage(self, run: str, usage: Usage) -> None:
        """Add to what generation cost, in a new item: two equal updates of one sum would pass for one sent twice."""
        self._records.create(f"run#{run}", f"generation#{token_hex(8)}", usage.to_json())

    def generation_usage(self, run: str) -> Usage:
        items = self._records.query(f"run#{run}", "generation#")
        return sum((Usage.from_json(item.body) for item in items), Usage())

    def plan(self, run: str, shard: int, slots: list[Slot]) -> None:
        self._records.update(f"run#{run}", f"shard#{shard}", lambda _: _Slots(slots).model_dump_json())

    def planned(self, run: str, shard: int) -> list[Slot]:
        item = self._records.get(f"run#{run}", f"shard#{shard}")
        return item.read(_Slots).root if item else []

    def claim(self, run: str, row: TrialRow) -> bool:
        """Take a slot. Two workers given the same shard never hold the same trial."""
        body = row.to_json()
        return self._records.create(f"run#{run}", _row_key(row), body).body == body

    def settle(self, run: str, row: TrialRow) -> None:
        """Store a claimed slot's result. The first stands."""
        with suppress(Rejected):
            self._records.put(Item(f"run#{run}", _row_key(row), row.to_json(), version=2))

    def rows(self, run: str, case: str | None = None) -> list[TrialRow]:
        return [
            TrialRow.from_json(item.body)
            for item in self._records.query(f"run#{run}", f"row#{case}#" if case else "row#")
        ]

    def roughly_started(self, run: Run) -> int:
        """Estimate how many trials have started from one worker's, since all take their slots at much one pace."""
        slots = self.planned(run.id, 0)
        taken = bisect_left(slots, True, key=lambda slot: self._records.get(f"run#{run.id}", _row_key(slot)) is None)
        return min(run.settled + taken * len(run.seats), run.planned)

    def stop(self, run: str, reason: str) -> None:
        """Stop a run, so that no more trials start."""
        self._records.create(f"run#{run}", "stop", to_json(reason))

    def stopped(self, run: str) -> str | None:
        item = self._records.get(f"run#{run}", "stop")
        return str(json_or_text(item.body)) if item else None

    def mark_failed_early(self, run: str) -> None:
        """Note that the gate has failed whatever follows. Unlike a stop, that leaves no gap in the result."""
        self._records.create(f"run#{run}", "doomed", "true")

    def failed_early(self, run: str) -> bool:
        return self._records.get(f"run#{run}", "doomed") is not None

    def finish(self, result: RunResult, now: float) -> RunResult:
        """Store a run's result. The first stands, so teardown can run twice."""
        body = result.to_json()
        stored = self._records.create(f"run#{result.run}", "result", body)
        if stored.body != body:  # Reading our own back would double the memory of a large run.
            result = stored.read(RunResult)
        if len(result.cases) > _MANY_CASES:
            endings = [{"id": case.id, "status": case.status, "version": case.version} for case in result.cases]
            self._records.create(f"run#{result.run}", "endings", to_json({"cases": endings}))
        counts = dict(Counter(case.status for case in result.cases))
        ending: JsonObject = {"gate": result.gate, "counts": counts, "waiting": False}
        ending |= {"flaky": sum(case.flaky for case in result.cases), "stopped": self.stopped(result.run)}
        ending["known_failures"] = sum(case.known_failure for case in result.cases)
        ending["planned"] = sum(len(case.trials) for case in result.cases)
        run = self.change(result.run, lambda run: run.replace(finished_at=run.finished_at or now, **ending))
        if not (run.is_aside or run.rejudges):
            self._note_latest(run, "candidate", result.cases)
            self._note_latest(run, "baseline", [*failed_on_baseline(result.cases, run.criteria)])
        self._list(run)
        return result

    def _note_latest(self, run: Run, side: Side, cases: Sequence[CaseResult]) -> None:
        subject, at = run.subjects.get(side), int(run.created_at)
        if not (cases and subject and subject.identity):
            return

        def noted(body: str | None) -> str:
            latest = _latest_in(body)
            for case in (each for each in cases if each.trials):
                before, score, version = latest.get(case.id), case.tally, case.version or case.trials[0].version
                status: Gate = "fail" if case.baseline else case.status  # Only a failure is compared.
                # A run that was cut short says nothing. Neither an outage nor a lucky trial may hide a failure.
                is_outage = any(row.status == "error" for row in case.trials)
                has_failed = before is not None and (before.status, before.version) == ("fail", version)
                says_more = {
                    "fail": True,
                    "pass": not has_failed or is_a_firm_pass(score, case.critical),
                    "inconclusive": is_outage and not has_failed,
                }[status]
                if says_more and not (before and before.at > at):
                    since = before.since if before and before.status == status else at
                    held = f"{subject.fingerprint} {run.request.mode}"
                    latest[case.id] = LatestResult(
                        status, score.passes, score.failures, version, held, run.id, at, since
                    )
            return to_json(latest)

        self._records.update(f"latest#{run.team}#{subject.identity}", "cases", noted)

    def latest(self, team: str, identity: str) -> dict[str, LatestResult]:
        """By case, for the config with this identity."""
        item = self._records.get(f"latest#{team}#{identity}", "cases")
        return _latest_in(item.body if item else None)

    def rename_latest(self, team: str, identity: str, old: str, new: str) -> None:
        def renamed(body: str | None) -> str:
            return to_json(
                {new if case == old else case: each for case, each in _latest_in(body).items() if case != new}
            )

        self._records.update(f"latest#{team}#{identity}", "cases", renamed)

    def note_refusal(self, team: str, why: str | None) -> None:
        """Keep why a team's last scheduled run did not start, or with None that it did."""
        self._records.update(f"latest#{team}", "refusal", lambda _: to_json(why))

    def refusal(self, team: str) -> str | None:
        item = self._records.get(f"latest#{team}", "refusal")
        return json.loads(item.body) if item else None

    def announced(self, run: str) -> bool:
        return self._records.get(f"run#{run}", "announced") is not None

    def mark_announced(self, run: str) -> None:
        self._records.create(f"run#{run}", "announced", "true")

    def cleaned_up(self, run: str) -> None:
        self._records.delete("unfinished", run)

    def result(self, run: str) -> RunResult | None:
        item = self._records.get(f"run#{run}", "result")
        with without_collecting():
            return item.read(RunResult) if item else None

    def endings(self, run: str) -> dict[str, CaseEnding] | None:
        """How a result's cases ended, at a fraction of the cost of the whole."""
        item = self._records.get(f"run#{run}", "endings") or self._records.get(f"run#{run}", "result")
        with without_collecting():
            return {case.id: case for case in item.read(_Endings).cases} if item else None
