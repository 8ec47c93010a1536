"""What `blame` and `mutate` print."""

from collections.abc import Iterable, Iterator

from dryline.model.experiment import Blame, Experiment, Mutant, Mutation, Observation
from dryline.model.values import brief, counted
from dryline.model.variant import Edit
from dryline.reports.changes import edit_lines, toned
from dryline.reports.text import TextLine
from dryline.reports.wording import usage_facts


def cost_line(plan: Experiment, max_cost: float | None) -> str:
    what = counted(len(plan.edits), "edit") if isinstance(plan, Blame) else ""
    what = counted(len(plan.mutants), "mutant") if isinstance(plan, Mutation) else what
    dollars = "" if plan.cost_a_trial is None else f" (${plan.expected_trials * plan.cost_a_trial:.2f})"
    unknown = " Their cost is not known: no stored trial has a price." * (
        plan.cost_a_trial is None and bool(plan.most_trials)
    )
    ceiling = f" It stops at ${max_cost:g}." if max_cost else ""
    return (
        f"{what}, and {counted(plan.earlier_trials, 'stored trial')} to start from. "
        f"Expect about {counted(plan.expected_trials, 'new trial')}{dollars}, and at most {plan.most_trials:,}."
        f"{unknown}{ceiling}"
    )


def _spent(result: Experiment) -> TextLine:
    return TextLine("; ".join([counted(result.trials, "new trial"), *usage_facts(result.usage)]))


def _shown(edit: Edit) -> Iterator[TextLine]:
    return map(toned, edit_lines(edit))


def _why_none(seen: list[Observation]) -> str:
    if seen and all(each.failed for each in seen if not each.edits):
        return "No edit is to blame: the baseline fails this case every time."
    return "There is no real difference to blame on an edit, unless it is too small for these trials to show."


def blame_lines(result: Blame) -> Iterator[TextLine]:
    def failing(seen: Iterable[Observation]) -> str:
        failed = [each.failed for each in seen]
        return f"{sum(failed)} of {len(failed)}"

    everything = range(len(result.edits))
    guilty = {n for n in everything if result.edits[n] in result.culprits} or set(everything)
    with_them = failing(each for each in result.observations if guilty <= set(each.edits))
    without = failing(
        each for each in result.observations if not (guilty <= set(each.edits) if result.culprits else each.edits)
    )
    if not result.edits:
        yield TextLine("The two configs do not differ in anything that Dryline can see.", "inconclusive", True)
    elif not result.finished:
        yield from (line for edit in result.edits for line in _shown(edit))
        return
    elif result.culprits:
        what = "This edit breaks" if len(result.culprits) == 1 else "These two edits together, and neither alone, break"
        yield TextLine(f"\n{what} {result.case} ({result.confidence:.0%} sure):", bold=True)
        yield from (line for edit in result.culprits for line in _shown(edit))
        yield TextLine(
            f"It failed {with_them} trials with {'it' if len(guilty) == 1 else 'both'}, and {without} without."
        )
    else:
        verdict = f"No answer: {result.stopped}." if result.stopped else _why_none(result.observations)
        yield TextLine(f"\n{verdict}", "inconclusive", True)
        yield TextLine(f"{result.case} failed {with_them} trials on the new config, and {without} on the baseline.")
    if result.cause:
        yield TextLine(f"Only this way of failing was counted: {brief(result.cause)}")
    yield _spent(result)


def _one_line(mutant: Mutant) -> str:
    if mutant.what == "tool" and not mutant.after:
        return f"remove the tool {mutant.where}"
    where = f"{mutant.where}: " * bool(mutant.where)
    if not mutant.after:
        return f'{where}drop "{brief(mutant.before, 150)}"'
    changed = [(old, new) for old, new in zip(mutant.before.split(), mutant.after.split(), strict=False) if old != new]
    return f'{where}{changed[0][0].strip(".,")} becomes {changed[0][1].strip(".,")} in "{brief(mutant.before, 120)}"'


def mutation_lines(result: Mutation) -> Iterator[TextLine]:
    by_status = {
        status: [each for each in result.mutants if each.status == status]
        for status in ("caught", "untried", "survived")
    }
    for each in by_status["caught"]:
        yield TextLine(f"  caught    {brief(_one_line(each), 90)}, by {each.caught_by}", "pass", toned=11)
    yield from (TextLine(f"  untried   {_one_line(each)}", "note") for each in by_status["untried"])
    yield from (TextLine(f"  survived  {_one_line(each)}", "fail", toned=11) for each in by_status["survived"])
    if result.left_out:
        yield TextLine(
            f"note: left out, since they do not pass on the agent as it is: {brief(', '.join(result.left_out))}", "note"
        )
    if result.stopped:
        yield TextLine(f"Not finished: {result.stopped}.", "inconclusive")
    if result.finished:
        counts = ", ".join(f"{len(each):,} {status}" for status, each in by_status.items() if each)
        yield TextLine(
            f"\n{counted(len(result.mutants), 'mutant')} against {counted(len(result.cases), 'case')}: {counts}",
            bold=True,
        )
        yield _spent(result)
