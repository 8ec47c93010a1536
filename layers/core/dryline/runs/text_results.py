"""How a spoken case last did by text, which tells a failure of hearing from one of reasoning."""

from functools import lru_cache
from itertools import islice

from dryline.deps import Deps
from dryline.model.audio import TextResult
from dryline.model.case import Case
from dryline.model.outcome import RECORDED
from dryline.model.run import Run, Side

_RUNS_SEARCHED = 20


class TextResults:
    def __init__(self, deps: Deps) -> None:
        self._deps = deps
        self._latest = lru_cache(maxsize=4)(self._read)

    def of(self, run: Run, side: Side, case: Case) -> TextResult | None:
        return self._latest(run.team, run.id, run.subjects[side].config).get((case.id, case.version))

    def _read(self, team: str, _run: str, config: str) -> dict[tuple[str, str], TextResult]:
        """By case and version. This config's own results come first: one that takes only audio has none."""
        recent = islice(self._deps.runs.newest_first(team), _RUNS_SEARCHED)
        by_text = [
            each
            for each in recent
            if each.gate and each.request.mode == "chat" and each.subjects["candidate"].platform != RECORDED
        ]
        found: dict[tuple[str, str], TextResult] = {}
        for run in sorted(by_text, key=lambda each: each.subjects["candidate"].config != config):
            result = self._deps.runs.result(run.id)
            for case in result.cases if result else ():
                if result and case.status != "inconclusive":
                    found.setdefault(
                        (case.id, case.version), TextResult(run=run.id, config=result.config, status=case.status)
                    )
        return found
