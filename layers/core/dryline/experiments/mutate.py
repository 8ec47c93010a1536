"""Breaking an agent on purpose, to see which breaks its cases miss."""

from collections import Counter
from collections.abc import Mapping, Sequence
from threading import Lock
from typing import NamedTuple

from dryline.authoring.load_config import load_config
from dryline.authoring.variants import outline_of
from dryline.errors import BadInput, Conflict
from dryline.experiments.lab import Lab, Stopped, cost_a_trial
from dryline.experiments.mutants import Breakage, breakages_of
from dryline.model.experiment import Mutant, Mutation
from dryline.model.outcome import Speech
from dryline.model.run import RunRequest, TrialRow
from dryline.model.values import leaves, words_of
from dryline.runs.selection import select
from dryline.runs.start import for_other_modes
from dryline.threads import map_concurrently

_FAILURES_TO_CONFIRM = 3
_PASSES_TO_TRUST = 2
_AT_ONCE = 8


class Mutator:
    def __init__(self, lab: Lab, request: RunRequest) -> None:
        self._lab, bundle = lab, lab.bundle
        self._loaded = loaded = load_config(lab.deps, bundle, request.config)
        self._config = loaded.agent.config
        self._breakages = [*breakages_of(outline_of(loaded.agent, loaded.team))]
        if not self._breakages:
            raise BadInput(
                f"config {self._config} has no prompt or tool that Dryline can change: its own code holds them"
            )
        cases, recipes = select(bundle, request)
        other_mode = set() if request.cases else for_other_modes(cases, loaded, loaded.platform.usual_mode)
        self._cases = [
            *(case.id for case in cases if case.id not in other_mode),
            *(each.case_id for each in recipes if each.case_id in bundle.cases),
        ]
        self._plain: dict[str, list[TrialRow]] = {case: [] for case in self._cases}
        """Each case's trials on the agent as it is."""
        for row in lab.stored_trials(loaded, self._cases, newest=True):
            self._plain[row.case].append(row)
        self._lock = Lock()

    def plan(self) -> Mutation:
        rows, mutants, cases = (
            [row for each in self._plain.values() for row in each],
            len(self._breakages),
            len(self._cases),
        )
        untried = sum(not each for each in self._plain.values())
        return Mutation(
            config=self._config,
            mutants=[each.mutant for each in self._breakages],
            earlier_trials=len(rows),
            expected_trials=untried + mutants * (cases + _FAILURES_TO_CONFIRM) // 2,
            most_trials=cases * (_PASSES_TO_TRUST + mutants * (_FAILURES_TO_CONFIRM + 1)),
            cost_a_trial=cost_a_trial(rows),
        )

    def go_on(self, so_far: Mutation) -> Mutation:
        lab, mutants, why, is_over = self._lab, [*so_far.mutants], None, True
        if [each.before for each in mutants] != [each.mutant.before for each in self._breakages]:
            raise Conflict("the config has changed since this began: start it again")

        def settle(place: int) -> None:
            mutants[place] = self._tried(self._breakages[place], seen)

        seen: dict[str, _Seen] = {}
        try:
            if untried := [case for case, rows in self._plain.items() if not rows and case not in so_far.left_out]:
                self._try_plain(untried)
            seen = {case: self._read(case) for case in self._cases if self._passes(case)}
            if not seen:
                raise Stopped("no case passes on the agent as it is, so none can catch anything")
            # Under a ceiling, or on a vendor's few lines, one at a time.
            is_alone = lab.max_cost or self._loaded.platform.vendor or self._loaded.platform.runs_unseen_code
            map_concurrently(
                settle, [n for n, each in enumerate(mutants) if each.status == "untried"], 1 if is_alone else _AT_ONCE
            )
        except Stopped as stop:
            why, is_over = stop.why, stop.why is not None
        passing = [case for case in self._cases if self._passes(case)]
        left_out = [case for case in self._cases if case not in passing and (seen or self._plain[case])]
        ending = {"finished": is_over, "stopped": why, "cases": passing, "left_out": left_out}
        return so_far.replace(mutants=mutants, trials=lab.trials, usage=lab.usage, **ending)

    def _try_plain(self, cases: Sequence[str]) -> None:
        for row in self._lab.hold(self._config, None, cases):
            self._plain[row.case].append(row)

    def _passes(self, case: str) -> bool:
        """Whether the case passes steadily enough that three failures mean something."""
        rows = self._plain[case]
        return bool(rows) and sum(row.status == "fail" for row in rows) * 5 <= len(rows)

    def _read(self, case: str) -> "_Seen":
        passed = [row for row in self._plain[case] if row.status == "pass"][:_FAILURES_TO_CONFIRM]
        outcomes = [*filter(None, (self._lab.deps.trials.outcome(row.trial) for row in passed))]
        written = self._lab.bundle.cases[case].model_dump(include={"title", "caller", "history", "checks", "rubric"})
        said = [each.text if isinstance(each, Speech) else "" for outcome in outcomes[:1] for each in outcome.timeline]
        tools = {entry.tool for outcome in outcomes for entry in outcome.ledger}
        own = " ".join(str(leaf) for _, leaf in leaves(written))
        return _Seen(_stems(own), _stems(" ".join([*said, *tools])), tools)

    def _tried(self, breakage: Breakage, seen: Mapping[str, "_Seen"]) -> Mutant:
        mutant, trials = breakage.mutant, 0
        for case in _likeliest_first(breakage, seen):
            failures = passes = 0
            while (
                failures < _FAILURES_TO_CONFIRM
                and passes <= min(failures, 1)
                and (failures or not passes)
                and self._passes(case)
            ):
                [row] = self._lab.hold(self._config, breakage.variant, [case])
                trials, failures, passes = (
                    trials + 1,
                    failures + (row.status == "fail"),
                    passes + (row.status == "pass"),
                )
            if failures == _FAILURES_TO_CONFIRM:
                with self._lock:
                    if len(self._plain[case]) < _PASSES_TO_TRUST:
                        self._try_plain([case])
                if self._passes(case):
                    return mutant.replace(status="caught", caught_by=case, trials=trials)
        return mutant.replace(status="survived", trials=trials)


class _Seen(NamedTuple):
    """What a case is about."""

    written: set[str]
    happened: set[str]
    tools: set[str]


def _stems(text: str) -> set[str]:
    return {word[:4] for word in words_of(text).split() if len(word) > 2 or word.isdigit()}


def _likeliest_first(breakage: Breakage, seen: Mapping[str, _Seen]) -> list[str]:
    """The cases that share the rarest words with what was broken. What a case asks for counts double."""
    wanted = _stems(f"{breakage.mutant.where} {breakage.mutant.before}")
    spread = Counter(stem for each in seen.values() for stem in (each.written | each.happened) & wanted)

    def likeness(case: str) -> float:
        return sum((2 * (stem in seen[case].written) + (stem in seen[case].happened)) / spread[stem] for stem in spread)

    return sorted(
        (case for case, each in seen.items() if breakage.tool in (None, *each.tools)), key=likeness, reverse=True
    )
