"""The `--json` file, written a trial at a time so that its size is not held in memory."""

from collections.abc import Iterable, Iterator, Sequence

from dryline.model.base import JsonObject
from dryline.model.run import CaseResult, TrialRow
from dryline.model.values import to_json
from dryline.reports.report import Report, overall_gate, trial_view


def json_report(reports: Sequence[Report]) -> Iterator[str]:
    """One run as an object; several as `{"gate", "runs"}`."""
    if len(reports) == 1:
        yield from _run(reports[0])
    else:
        yield from with_list({"gate": overall_gate(reports)}, "runs", map(_run, reports))
    yield "\n"


def _run(report: Report) -> Iterator[str]:
    def trial(row: TrialRow) -> list[str]:
        return [to_json(trial_view(*report.evidence(row.trial)) | {"index": row.index, "attempt": row.attempt})]

    def case(each: CaseResult) -> Iterator[str]:
        head = each.model_dump(mode="json", exclude={"trials"}) | {"retried_errors": each.retried_errors}
        head["baseline_trials"] = [row.trial for row in each.trials if row.side == "baseline"]
        return with_list(head, "trials", (trial(row) for row in each.trials if row.side == "candidate"))

    result = report.result
    head = result.model_dump(mode="json", exclude={"cases"}) | {"retried_errors": result.retried_errors}
    return with_list(head, "cases", map(case, result.cases))


def with_list(head: JsonObject, key: str, items: Iterable[Iterable[str]]) -> Iterator[str]:
    yield f'{to_json(head)[:-1]},"{key}":['
    for index, item in enumerate(items):
        yield ",\n" if index else "\n"
        yield from item
    yield "]}"
