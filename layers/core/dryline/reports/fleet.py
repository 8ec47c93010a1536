"""Many teams' runs on one screen, the worst first."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from dryline.model.outcome import Usage
from dryline.model.run import RunResult
from dryline.model.values import brief, counted
from dryline.reports.causes import SharedCause, causes_of
from dryline.reports.changes import agent_diff, toned
from dryline.reports.report import Report
from dryline.reports.text import TextLine
from dryline.reports.wording import case_totals, label, label_counts, left_out, timeline_rows, usage_facts

_MOST_CAUSES, _MOST_TEAMS, _MOST_PROBLEMS = 4, 6, 3
_MOST_EDITS = 4


def fleet_lines(reports: Sequence[Report]) -> Iterator[TextLine]:
    results, by_team = [each.result for each in reports], {each.result.team: each for each in reports}
    gates, labels = Counter(each.gate for each in results), sum(map(label_counts, results), Counter[str]())
    teams = ", ".join(f"{gates[gate]:,} {gate}" for gate in ("fail", "inconclusive", "pass") if gates[gate])
    cases = ", ".join(f"{number:,} {name}" for name, number in labels.items()) or "none"
    yield TextLine(f"\n{counted(len(results), 'team')}: {teams}. Their cases: {cases}", bold=True)
    causes = causes_of(results)
    for number, cause in enumerate(causes[:_MOST_CAUSES]):
        team, case, rows = cause.failures[0]
        yield TextLine(
            f"\n{label(case)}: {brief(cause.text, 150)}", "fail" if label(case) == "fail" else "inconclusive", True
        )
        yield TextLine(f"  {extent(cause)}")
        yield TextLine(f"  for example {team}, {case.id}: dryline show {rows[0].trial}")
        outcome, verdicts = by_team[team].evidence(rows[0].trial)
        yield from (TextLine(f"    {brief(each.actual, 150)}") for each in verdicts.problems[:1])
        said = [row for row in timeline_rows(outcome, verdicts.problems) if row.problems and not row.call]
        said = said or [row for row in timeline_rows(outcome) if row.who == "agent"][-1:]
        yield from (TextLine(f"    {row.who}: {brief(row.text, 150)}") for row in said[:1] if number == 0)
        if number == 0 and case.baseline and (diff := agent_diff(by_team[team].changes())):
            edits = [brief(line, 150) for line in diff if line[0] in "+-"]
            yield TextLine(f"  what changed in {team}'s agent{', in part' * (len(edits) > _MOST_EDITS)}:")
            yield from (toned(line) for line in edits[:_MOST_EDITS])
    if len(causes) > _MOST_CAUSES:
        yield TextLine(f"\n…and {counted(len(causes) - _MOST_CAUSES, 'rarer cause')}")
    yield from _problems(results)
    worst = sorted((each for each in results if each.gate != "pass" and each.run), key=_harm, reverse=True)
    yield from [TextLine("")] * bool(worst)
    width = max((len(each.team) for each in worst[:_MOST_TEAMS]), default=0)
    for each in worst[:_MOST_TEAMS]:
        yield TextLine(f"  {each.gate:<12} {each.team:<{width}}  {each.run}  {case_totals(each)}", each.gate, toned=14)
    if len(worst) > _MOST_TEAMS:
        yield TextLine(f"  …and {counted(len(worst) - _MOST_TEAMS, 'more team')}. `dryline runs` lists them all")
    usage = sum((each.usage for each in results), Usage())
    trials = counted(sum(len(case.trials) for each in results for case in each.cases), "trial")
    yield TextLine("; ".join([trials, *usage_facts(usage), *left_out(*results)]))


def extent(cause: SharedCause) -> str:
    teams = counted(len(cause.teams), "team") if len(cause.teams) > 3 else ", ".join(cause.teams)
    return f"{counted(cause.trials, 'trial')} in {teams}; {brief(', '.join(cause.cases), 100)}"


def _problems(results: Sequence[RunResult]) -> Iterator[TextLine]:
    """What kept teams from running or being decided. One outage usually hits them all."""
    teams_with: dict[str, dict[str, None]] = defaultdict(dict)
    for each in results:
        errors = [row.error for case in each.cases if case.status == "inconclusive" for row in case.trials if row.error]
        for why in (*errors, *(each.gaps if each.run else each.reasons)):
            teams_with[f"{'error' if each.run else 'not run'}: {brief(why, 250)}"][each.team] = None
    commonest = sorted(teams_with.items(), key=lambda each: -len(each[1]))
    for why, teams in commonest[:_MOST_PROBLEMS]:
        yield TextLine(f"\n{why}\n  in {brief(', '.join(teams), 100)}", "inconclusive")
    if others := {team: None for _, teams in commonest[_MOST_PROBLEMS:] for team in teams}:
        yield TextLine(f"\nother errors, or not run: {brief(', '.join(others), 200)}", "inconclusive")


def _harm(result: RunResult) -> tuple[bool, int, int]:
    failing = [case for case in result.cases if label(case) == "fail"]
    return result.gate == "fail", sum(case.critical for case in failing), len(failing)
