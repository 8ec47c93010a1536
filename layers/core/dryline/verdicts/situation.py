"""Whether the failure that a case sets up ever came about."""

from dryline.model.case import Case
from dryline.model.mocks import Mock
from dryline.resolver.results import canned_answer
from dryline.verdicts.evidence import Evidence, Result


def situation_missed(case: Case, evidence: Evidence) -> Result | None:
    """A failing mock that only catches wrong calls, or stands behind a `never`, is no part of the situation."""
    forbidden = {check.never for check in case.checks if not check.args}
    mocks: dict[str, list[Mock]] = {}
    for mock in case.mocks:
        if mock.tool not in forbidden:
            mocks.setdefault(mock.tool, []).append(mock)

    def fails(mock: Mock) -> bool:
        return not canned_answer(mock, evidence.team.tool(mock.tool)).ok

    broken = [tool for tool, its in mocks.items() if fails(its[0]) and (not its[0].when or all(map(fails, its)))]
    if not broken or evidence.is_recorded:
        return None
    for tool in broken:
        for call in evidence.calls_to[tool]:
            if mocks[tool][0].when or not (call.succeeded or (call.entry and call.entry.invalid)):
                return None
    tools = " or ".join(broken)
    return Result(
        "error", f"{tools} fails, as the case's mock has it", f"the call never got as far as a failing {tools}"
    )
