"""The client's side of an audit: reading files, and sending their calls a batch at a time."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from dryline.audit.auditor import without_excerpt
from dryline.audit.findings import key_of
from dryline.driving.backend import Backend
from dryline.errors import BadInput, DrylineError
from dryline.formats.files import os_errors_as_bad_input
from dryline.local.backend import LocalBackend
from dryline.model.audit import Audit, AuditFinding, Cause
from dryline.model.base import JsonObject
from dryline.model.bundle import TeamBundle
from dryline.model.recorded import RecordedCall
from dryline.model.validation import parsed
from dryline.model.values import digest
from dryline.operations.audits import AuditRequest, AuditStep, LabelledCall, audit_calls, list_findings
from dryline.operations.base import every_item
from dryline.platforms.base import agent_ids
from dryline.platforms.call_files import CallPlace, calls_in
from dryline.reports.audit import AuditReport

_CALLS_A_BATCH = 200
_BYTES_A_BATCH = 1_500_000  # Far less once compressed, so it fits in a job.
_MOST_UNREADABLE = 1_000


class _TeamAudit:
    def __init__(self, backend: Backend, bundle: TeamBundle, options: JsonObject) -> None:
        self._backend, self._bundle = backend, bundle
        self._request = parsed(AuditRequest.model_validate, options | {"calls": []}).using(bundle)
        self._batch: list[tuple[CallPlace, RecordedCall]] = []
        self._bytes = 0
        self._unsent_errors = 0
        self._unreadable: list[str] = []
        self._places: dict[str, CallPlace] = {}
        self._unnamed: dict[str, str] = {}

    def add(self, place: CallPlace, call: RecordedCall) -> None:
        size = 0 if isinstance(self._backend, LocalBackend) else len(call.to_json())
        if len(self._batch) == _CALLS_A_BATCH or (self._batch and self._bytes + size > _BYTES_A_BATCH):
            self._send(more=True)
        self._batch.append((place, call))
        self._bytes += size

    def add_unreadable(self, error: DrylineError) -> None:
        self._unsent_errors += 1
        self._unreadable += [without_excerpt(error)] * (len(self._unreadable) < _MOST_UNREADABLE)

    def _send(self, *, more: bool) -> Audit:
        calls = [
            LabelledCall.model_construct(call=call, label=place.label, where=digest(str(place)))
            for place, call in self._batch
        ]
        step = self._step(calls=calls, more=more, unreadable=self._unsent_errors)
        flagged = set(step.flagged)
        for (place, call), sent in zip(self._batch, calls, strict=True):
            if (key := key_of(call, sent.where)) in flagged:
                self._places[key] = place
                self._unnamed |= {} if call.id else {key: call.reference}
        self._batch, self._bytes, self._unsent_errors = [], 0, 0
        return step

    def _step(self, **fields: Any) -> AuditStep:
        step = self._backend.call(audit_calls, self._bundle.team.id, self._request.replace(**fields))
        self._request = self._request.replace(audit=step.id)
        return step

    def fetched(self) -> AuditReport:
        while not (step := self._step(calls=None)).finished_at:
            pass
        return self._report(step)

    def finished(self) -> AuditReport:
        return self._report(self._send(more=False))

    def _report(self, step: Audit) -> AuditReport:
        def findings_of(cause: Cause) -> Iterator[AuditFinding]:
            read = partial(self._backend.call, list_findings, step.team, step.id, cause=cause.id)
            for finding in every_item(read, _CALLS_A_BATCH):
                # The store is not told a file's name if that could be a caller's.
                is_unnamed = finding.call_key in self._unnamed
                yield finding.replace(call=self._places[finding.call_key].label) if is_unnamed else finding

        audit = Audit(**{name: getattr(step, name) for name in Audit.model_fields})
        return AuditReport(
            audit, findings_of, [*self._unreadable, *audit.unreadable_calls], self._places, self._unnamed
        )


def audit_vendor(backend: Backend, bundle: TeamBundle, options: JsonObject) -> AuditReport:
    return _TeamAudit(backend, bundle, options).fetched()


def audit_files(
    backend: Backend, bundles: Sequence[TeamBundle], paths: Sequence[Path], options: JsonObject
) -> list[AuditReport]:
    """With several teams, a call goes to the one whose config names its agent."""
    with os_errors_as_bad_input():
        for path in paths:
            path.stat()
    audits = [_TeamAudit(backend, bundle, options) for bundle in bundles]
    owners = {agent: audit for audit, bundle in zip(audits, bundles, strict=True) for agent in agent_ids(bundle.team)}
    seen: set[int] = set()
    for place, call in calls_in(paths):
        if isinstance(call, BadInput):
            audits[0].add_unreadable(call)
        elif (key := int(key_of(call, str(place)), 16)) not in seen:  # Exports often overlap.
            seen.add(key)
            owner = next((owners[each] for each in call.agent_ids if each in owners), None)
            if owner or len(audits) == 1 or call.is_test:
                (owner or audits[0]).add(place, call)
            else:
                audits[0].add_unreadable(BadInput(f"{place}: no config of these teams names this call's agent"))
    return [audit.finished() for audit in audits]
