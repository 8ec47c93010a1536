"""The `--html` file, and the templates that the web pages share with it."""

import json
from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from hashlib import sha256
from importlib.resources import files
from itertools import islice
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from dryline.model.audit import heading_of
from dryline.model.outcome import Outcome
from dryline.model.run import TrialRow
from dryline.model.values import brief, counted, json_or_text
from dryline.reports import audit, wording
from dryline.reports.report import Report, overall_gate
from dryline.reports.wording import explaining_trial, history_rows, timeline_rows

MOST_CONVERSATIONS = 1_000
MOST_RECORDED_MS = 20 * 60_000  # 51 MB
_LONGEST_VALUE = 6_000


@cache
def stylesheet() -> str:
    return (files("dryline.reports") / "templates" / "style.css").read_text(encoding="utf-8")


@cache
def player_script() -> str:
    return (files("dryline.reports") / "templates" / "player.js").read_text(encoding="utf-8")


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
    environment.globals.update(audits=audit, heading_of=heading_of, first=islice)
    environment.filters.update(counted=counted, brief=brief, pretty=_pretty, plain=str)
    return environment


def html_report(reports: Sequence[Report], titles: Mapping[str, str] | None = None) -> Iterator[str]:
    """`titles` are what to call the teams, in place of their ids."""
    room_ms = MOST_RECORDED_MS

    def recording(report: Report, outcome: Outcome) -> str | None:
        """A trial's recording, while there is room. The worst cases come first."""
        nonlocal room_ms
        if not (outcome.audio and 0 < outcome.audio.recorded_ms <= room_ms):
            return None
        room_ms -= outcome.audio.recorded_ms
        return f"data:audio/wav;base64,{b64encode(report.recording(outcome.id)).decode()}"

    return page(
        "report.html",
        reports=reports,
        titles={each.result.team: each.result.team for each in reports} | dict(titles or {}),
        gate=overall_gate(reports),
        shown=_worth_showing(reports),
        explaining_trial=explaining_trial,
        recording=recording,
        has_recordings=lambda: room_ms < MOST_RECORDED_MS,
        script=player_script(),
    )


def page(template: str, **values: Any) -> Iterator[str]:
    """A report that stands alone in one file."""

    def hash_of(text: str) -> str:
        return b64encode(sha256(text.encode()).digest()).decode()

    return templates().get_template(template).generate(stylesheet=stylesheet(), hash_of=hash_of, **values)


def _worth_showing(reports: Sequence[Report]) -> set[TrialRow]:
    """The trials to show, as many as a browser opens quickly: each case's explaining one, failures, then passes."""
    ranked: list[tuple[tuple[bool, bool, int], TrialRow]] = []
    for report in reports:
        for case in wording.worst_first(report.result):
            explaining = explaining_trial(case)
            ranked += [((row is not explaining, row.status == "pass", row.index), row) for row in case.trials]
    return {row for _, row in sorted(ranked, key=lambda each: each[0])[:MOST_CONVERSATIONS]}


def _pretty(value: Any, longest: int | None = _LONGEST_VALUE) -> str:
    value = json_or_text(value) if isinstance(value, str) else value
    text = value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)
    left_out = len(text) - (longest or len(text))
    return f"{text[:longest]}\n…and {counted(left_out, 'more character')}" if left_out > 0 else text
