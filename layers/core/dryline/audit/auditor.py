"""Auditing calls a batch at a time, from files or from a vendor, whatever memory and time a worker has."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from threading import Lock
from typing import Any, NamedTuple

from dryline.audit.findings import excerpt_of, findings_of, key_of
from dryline.audit.judging import CallJudge, needs_a_judge
from dryline.authoring.review import Reviewer, ranked
from dryline.checks.problems import Problem
from dryline.deps import Deps
from dryline.errors import BadInput, DrylineError
from dryline.llm.client import Meter
from dryline.model.audit import WORST_FIRST, Audit, AuditFinding, Cause, ProblemKind
from dryline.model.base import JsonObject
from dryline.model.bundle import TeamBundle
from dryline.model.outcome import Usage
from dryline.model.recorded import RecordedAttempt, RecordedCall
from dryline.model.team import AuditSettings
from dryline.model.values import brief, text_at
from dryline.personal.base import OwnWords
from dryline.platforms.base import Platform, platform_named
from dryline.platforms.recorded import read_for_audit
from dryline.store.audits import Audits
from dryline.store.records import new_id
from dryline.threads import map_concurrently

_AT_ONCE = 20
_EARLIER_AUDITS = 10
_MOST_NAMED = 100
_SECONDS_FOR_A_PAGE = 300
_LONGEST_RESULT = 1_500


class GivenCall(NamedTuple):
    call: RecordedCall
    label: str = ""
    """What to call it if it has no id."""
    where: str = ""
    """Tells it from others with the same label."""


@dataclass
class _Tally:
    findings: list[AuditFinding] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    unjudged: Counter[str] = field(default_factory=Counter)
    replaced: Counter[str] = field(default_factory=Counter)
    unreadable: list[str] = field(default_factory=list)
    unfinished: list[str] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)

    def added_to(self, audit: Audit) -> Audit:
        return audit.replace(
            **{name: getattr(audit, name) + number for name, number in self.counts.items()},
            unreadable_calls=[*audit.unreadable_calls, *self.unreadable][:_MOST_NAMED],
            unfinished_calls=[*audit.unfinished_calls, *self.unfinished],
            unjudged=dict(Counter(audit.unjudged) + self.unjudged),
            replaced=dict(Counter(audit.replaced) + self.replaced),
            usage=audit.usage + self.usage,
        )


def without_excerpt(error: DrylineError) -> str:
    """Why a call cannot be read, without the part of it that the message shows."""
    return brief(re.sub(r", not .*", "", str(error), flags=re.DOTALL), 400)


class Auditor:
    def __init__(self, deps: Deps, bundle: TeamBundle, settings: AuditSettings) -> None:
        self._deps, self._team, self._settings = deps, bundle.team, settings
        self._reviewer = Reviewer(deps, bundle, settings.config)
        self._named = OwnWords(" ; ".join(settings.rubric))
        self._store = Audits(deps.records)

    def begin(self, **fields: Any) -> Audit:
        now, why = self._deps.clock(), self._reviewer.why_no_config
        notes = [f"the config was not read, so only team.yaml's tools are known: {brief(why, 400)}"] if why else []
        given = {"id": new_id(now), "created_at": now, "notes": notes, "through": fields.get("since")} | fields
        audit = Audit(team=self._team.id, **given)
        self._judge(audit)
        return self._store.create(audit)

    def _judge(self, audit: Audit) -> CallJudge | None:
        return CallJudge(self._deps, self._team, self._settings, audit) if self._settings.judge else None

    def add(self, audit: Audit, calls: Sequence[GivenCall], unreadable: int = 0) -> tuple[Audit, list[AuditFinding]]:
        """Audit a batch, of which a client could not read `unreadable` more."""
        recent = [
            each
            for each in calls
            if not (each.call.started_at and each.call.started_at.timestamp() < (audit.since or 0))
        ]
        undated = sum(not (each.call.started_at or self._reviewer.is_test(each.call)) for each in recent if audit.since)
        tally = self._examine(audit, recent, _Tally(counts=Counter(unreadable=unreadable, undated=undated)))
        return self._store.change(audit.id, tally.added_to), tally.findings

    def fetch(self, audit: Audit) -> Audit:
        """Audit the vendor's calls from where the audit stands, to its end or for as long as this worker has."""
        assert audit.through is not None
        assert audit.until is not None
        config = self._team.config(self._team.config_name(self._settings.config))
        platform = platform_named(config.platform)
        for page in platform.list_calls(self._deps, self._team, config, audit.through, audit.until):
            # Those left over from the audit before go with the first page.
            waiting = audit.unfinished_calls if audit.through == audit.since else []
            tally = _Tally()
            read = map_concurrently(partial(self._read, platform, tally), [*waiting, *page.calls], _AT_ONCE)
            self._examine(audit, [GivenCall(call) for call in read if call], tally)

            def advanced(
                latest: Audit, start: float | None = audit.through, tally: _Tally = tally, end: float = page.through
            ) -> Audit:
                if latest.through != start:  # Another worker has counted this page.
                    return latest
                fresh = latest.replace(unfinished_calls=[]) if start == latest.since else latest
                return tally.added_to(fresh).replace(through=end)

            audit = self._store.change(audit.id, advanced)
            if audit.through != page.through or self._deps.seconds_left() < _SECONDS_FOR_A_PAGE:
                break
        return audit

    def _read(self, platform: Platform, tally: _Tally, given: JsonObject | str) -> RecordedCall | None:
        name = given if isinstance(given, str) else text_at(given, "id") or "with no id"
        try:
            data = platform.fetch_call(self._deps, self._team, given) if isinstance(given, str) else given
            call = read_for_audit(data, f"call {name}")
        except BadInput as error:
            tally.unreadable.append(without_excerpt(error))
            return None
        if not call.is_over:
            tally.unfinished.append(call.id)
        return call if call.is_over else None

    def _examine(self, audit: Audit, calls: Sequence[GivenCall], tally: _Tally) -> _Tally:
        """Store the calls' findings, and count the rest."""
        real = [each for each in calls if not self._reviewer.is_test(each.call)]
        tally.counts.update(calls=len(real), test_calls=len(calls) - len(real), unreadable=len(tally.unreadable))
        judge, lock = self._judge(audit), Lock()
        map_concurrently(partial(self._examine_one, judge, tally, lock), real, _AT_ONCE if judge else 1)
        self._store.add_findings(audit.id, tally.findings)
        return tally

    def _examine_one(self, judge: CallJudge | None, tally: _Tally, lock: Lock, given: GivenCall) -> None:
        call, reviewer = given.call, self._reviewer
        evidence = reviewer.evidence(call)
        problems = reviewer.problems(evidence)
        is_asked = judge and evidence.agent_turns and (self._settings.rubric or needs_a_judge(evidence, problems))
        if not (problems or is_asked):
            return
        scrubbed, meter, why = (
            reviewer.scrub(call.replace(post_call=None) if is_asked else _trimmed(call, problems), named=self._named),
            Meter(),
            None,
        )
        if judge and is_asked:
            shown = scrubbed.call.replace(
                prompt=scrubbed.call.prompt or (reviewer.agent.prompt if reviewer.agent else "")
            )
            judged, why = judge.problems(reviewer.evidence(shown), meter)
            known = {each.tool for each in problems if each.kind == "false_claim"}
            problems = ranked(
                [*problems, *(each for each in judged if each.kind == "rubric" or each.tool not in known)]
            )
        findings = findings_of(problems, call, scrubbed, evidence, given.label, key_of(call, given.where))
        with lock:
            tally.findings += findings
            tally.replaced += scrubbed.replaced if findings else Counter()
            tally.usage += meter.usage
            tally.counts["judged"] += bool(meter.usage.requests)
            tally.unjudged.update([why] if why else [])

    def finish(self, audit: Audit) -> Audit:
        """Count the findings, and set them beside the earlier audits'."""
        causes: dict[str, Cause] = {}
        calls: dict[ProblemKind, set[str]] = {}
        for finding in self._store.findings(audit.id):
            known = causes.get(finding.cause_id) or Cause(
                id=finding.cause_id, kind=finding.kind, cause=finding.cause, calls=0
            )
            causes[known.id] = known.replace(calls=known.calls + 1)
            calls.setdefault(finding.kind, set()).add(finding.call_key)
        earlier = [*islice(self._store.newest_first(audit.team, audit, _EARLIER_AUDITS), _EARLIER_AUDITS)]
        summary = {
            "finished_at": self._deps.clock(),
            "counts": {kind: len(each) for kind, each in calls.items()},
            "causes": sorted(causes.values(), key=lambda each: (WORST_FIRST.index(each.kind), -each.calls, each.cause)),
            "earlier_calls": sum(each.calls for each in earlier),
            "earlier_counts": dict(sum((Counter(each.counts) for each in earlier), Counter())),
        }
        audit = self._store.change(audit.id, lambda latest: latest if latest.finished_at else latest.replace(**summary))
        self._store.add_to_list(audit)
        return audit


def _trimmed(call: RecordedCall, problems: Sequence[Problem]) -> RecordedCall:
    """The call without what no finding shows and is slow to scrub: its prompt, and other tools' long results."""
    shown = {n for problem in problems for n in excerpt_of(call.timeline, problem.events)}
    timeline = [
        event.replace(result="")
        if isinstance(event, RecordedAttempt) and n not in shown and len(event.result or "") > _LONGEST_RESULT
        else event
        for n, event in enumerate(call.timeline)
    ]
    return call.replace(timeline=timeline, prompt="", post_call=None)
