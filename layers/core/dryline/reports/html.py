"""The `--html` file, and the templates that the web pages share with it."""

import json
from base64 import b64encode
from collections.abc import Iterator, Sequence
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from dryline.model.run import TrialRow
from dryline.model.values import brief, counted, json_or_text
from dryline.reports import wording
from dryline.reports.report import Report, overall_gate
from dryline.reports.wording import explaining_trial, history_rows, timeline_rows

MOST_CONVERSATIONS = 1_000
_LONGEST_VALUE = 6_000


@cache
def stylesheet() -> str:
    return (files("dryline.reports") / "templates" / "style.css").read_text(encoding="utf-8")


@cache
def templates() -> Environment:
    """What `macros.html` needs. For more templates, `overlay` it with a loader that includes this one's."""
    environment = Environment(
        loader=PackageLoader("dryline.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(wording=wording, timeline_rows=timeline_rows, history_rows=history_rows)
    environment.filters.update(counted=counted, brief=brief, pretty=_pretty)
    return environment


def html_report(reports: Sequence[Report]) -> Iterator[str]:
    return (
        templates()
        .get_template("report.html")
        .generate(
            reports=reports,
            gate=overall_gate(reports),
            shown=_worth_showing(reports),
            explaining_trial=explaining_trial,
            stylesheet=stylesheet(),
            stylesheet_hash=b64encode(sha256(stylesheet().encode()).digest()).decode(),
        )
    )


def _worth_showing(reports: Sequence[Report]) -> set[TrialRow]:
    """The trials to show, as many as a browser opens quickly: each case's explaining one, failures, then passes."""
    ranked: list[tuple[tuple[bool, bool, int], TrialRow]] = []
    for report in reports:
        for case in wording.worst_first(report.result):
            explaining = explaining_trial(case)
            ranked += [((row is not explaining, row.status == "pass", row.index), row) for row in case.trials]
    return {row for _, row in sorted(ranked, key=lambda each: each[0])[:MOST_CONVERSATIONS]}


def _pretty(value: Any) -> str:
    value = json_or_text(value) if isinstance(value, str) else value
    text = value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)
    left_out = len(text) - _LONGEST_VALUE
    return f"{text[:_LONGEST_VALUE]}\n…and {counted(left_out, 'more character')}" if left_out > 0 else text
