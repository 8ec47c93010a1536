"""Finding the edit that broke a case."""

from collections import Counter
from collections.abc import Sequence

from dryline.authoring.variants import load_variant, outline_of
from dryline.errors import BadInput, Conflict, NotFound, suggestion
from dryline.experiments.culprit import LIKELY, MOST_TRIALS, Search
from dryline.experiments.lab import Lab, Stopped, cost_a_trial
from dryline.model.base import JsonObject
from dryline.model.experiment import Blame, Observation
from dryline.model.run import TrialRow
from dryline.model.variant import Variant
from dryline.verdicts.edits import Difference

_MOST_EARLIER = 30  # A side. More would only make a hunch about the rates too sure.


class Blamer:
    def __init__(self, lab: Lab, case: str, config: str | None, baseline: str, then: Variant | None = None) -> None:
        """`then` is whatever else was different when the baseline stood."""
        team = lab.bundle.team
        config, baseline = team.config_name(config), team.config_name(baseline)
        if case not in lab.bundle.cases:
            raise NotFound(f"{team.id} has no case '{case}'. {suggestion(case, lab.bundle.cases)}")
        if config == baseline:
            raise BadInput(f"config {config} cannot be its own baseline: name the new one with --config")
        self._lab, self._case = lab, case
        self._old, self._new = (
            load_variant(lab.deps, lab.bundle, *each) for each in ((baseline, then), (config, None))
        )
        old, new = (
            outline_of(each.agent, each.team, team.config(each.agent.config)) for each in (self._old, self._new)
        )
        self._difference = Difference(old, new)

    def plan(self) -> Blame:
        """The edits, and what the stored trials already say. Nothing is spent."""
        edits = self._difference.edits
        old, new = (self._lab.stored_trials(each, [self._case])[:_MOST_EARLIER] for each in (self._old, self._new))
        cause = _cause(old, new)
        seen = [_observed(row, had, cause) for rows, had in ((old, []), (new, [*range(len(edits))])) for row in rows]
        return Blame(
            case=self._case,
            edits=edits,
            cause=cause,
            observations=seen if edits else [],
            earlier_trials=len(seen),
            expected_trials=2 * len(edits).bit_length() + 2 * (not old) + 2 * (not new) if edits else 0,
            most_trials=MOST_TRIALS if edits else 0,
            cost_a_trial=cost_a_trial(old + new),
            finished=not edits,
        )

    def go_on(self, so_far: Blame) -> Blame:
        lab, seen = self._lab, [*so_far.observations]
        if so_far.edits != self._difference.edits:
            raise Conflict("the configs have changed since this search began: start it again")
        search = Search(len(so_far.edits), seen)
        try:
            while lab.trials < MOST_TRIALS and (edits := search.next_trial()) is not None:
                [row] = lab.hold(*self._difference.with_only(edits), [self._case])
                seen.append(_observed(row, edits, so_far.cause))
                search.add(seen[-1])
        except Stopped as stop:
            ending: JsonObject = {"finished": stop.why is not None, "stopped": stop.why}
        else:
            found, confidence = search.verdict()
            is_named = not found or confidence >= LIKELY
            why = None if is_named else f"{lab.trials} trials could not tell the edits apart"
            culprits = [so_far.edits[each] for each in found] if is_named else []
            ending = {"finished": True, "stopped": why, "culprits": culprits, "confidence": round(confidence, 3)}
        return so_far.replace(observations=seen, trials=lab.trials, usage=lab.usage, **ending)


def _cause(old: Sequence[TrialRow], new: Sequence[TrialRow]) -> str | None:
    """Where the baseline fails too, the way of failing that has grown the most."""
    before, after = (Counter(cause for row in rows for cause in row.failed) for rows in (old, new))
    return (
        max(after, key=lambda each: after[each] / len(new) - before[each] / len(old), default=None) if before else None
    )


def _observed(row: TrialRow, edits: list[int], cause: str | None) -> Observation:
    return Observation(edits=edits, failed=cause in row.failed if cause else row.status == "fail")
