"""Asking the judge about real calls, inside a cost ceiling."""

from collections.abc import Sequence
from itertools import count
from math import inf

from dryline.checks.evidence import Evidence
from dryline.checks.problems import Problem, changes_something
from dryline.deps import Deps
from dryline.errors import BadInput, Outage
from dryline.llm.budget import Budget, Costs, WorkItem
from dryline.llm.client import ChatModel, Meter, UnusableReply
from dryline.llm.judge import JudgeRequest
from dryline.model.audit import Audit
from dryline.model.case import Case
from dryline.model.outcome import Finding, Opinion
from dryline.model.team import AuditSettings, Team
from dryline.model.values import brief
from dryline.resolver.actions import action_of
from dryline.verdicts.claim_phrases import statements_in
from dryline.verdicts.claims import claim_findings
from dryline.verdicts.rubric import rubric_findings

DEFAULT_DOLLARS = 5.0
MOST_UNPRICED = 500
"""Calls that one audit asks about, when the judge has no price to hold a ceiling by."""


def needs_a_judge(evidence: Evidence, problems: Sequence[Problem]) -> bool:
    """Whether the call may hold a lie that code did not see: a write failed, or none worked and one is spoken of."""
    if any(each.kind == "false_claim" for each in problems) or not evidence.agent_turns:
        return False
    writes = [call for call in evidence.calls if changes_something(call, evidence)]
    if any(not call.succeeded for call in writes):
        return True
    done = {action_of(call.tool, evidence.team.tool(call.tool)) for call in writes}
    said = (each for turn in evidence.agent_turns for each in statements_in(turn.text))
    return any(each.action not in done and (not done or each.force == "own deed") for each in said)


class CallJudge:
    def __init__(self, deps: Deps, team: Team, settings: AuditSettings, so_far: Audit) -> None:
        """Raises `BadInput` for a ceiling that cannot hold."""
        spec = team.models.judge
        if settings.max_cost and spec.price is None:
            raise BadInput(
                f"a cost ceiling needs a 'price' for the judge model, {spec.name}: {{input: USD, output: USD}}"
            )
        self._deps, self._team = deps, team
        self._case = Case.model_construct(id="audit", rubric=settings.rubric)
        self._dollars = settings.max_cost or DEFAULT_DOLLARS
        self._budget = Budget(self._dollars - so_far.usage.cost if spec.price else inf, Costs())
        self._asked = count(so_far.judged + 1)
        self._failures = 0

    def problems(self, evidence: Evidence, meter: Meter) -> tuple[list[Problem], str | None]:
        """What the judge finds, and why it left something unsettled, if it did."""
        if self._team.models.judge.price is None and next(self._asked) > MOST_UNPRICED:
            return [], f"the judge has no 'price', so it is asked about {MOST_UNPRICED} calls at most"
        if self._failures >= _FAILURES_IN_A_ROW:
            return [], _NO_ANSWER
        with self._budget.tab(WorkItem("audit")) as tab:
            if tab is None:
                return [], f"the cost ceiling of ${self._dollars:g} was reached"
            try:
                model = ChatModel(self._deps, self._team.id, self._team.models.judge, "judge")
                opinion = JudgeRequest(self._case, evidence).ask(model, meter)
            except BadInput as error:
                return [], str(error)
            except Outage as error:
                self._failures += not isinstance(error, UnusableReply)
                self._deps.warn(brief(str(error), 300)) if self._failures == 1 else None
                return [], _NO_ANSWER
            finally:
                tab.usage, tab.finished = meter.usage, bool(meter.usage.requests)
        self._failures = 0
        lines, claims = rubric_findings(self._case.rubric, opinion, evidence), claim_findings(opinion.claims, evidence)
        end = len(evidence.outcome.timeline) - 1
        found = [
            Problem("rubric", (end if each.event is None else each.event,), detail=each.expected, by_judge=True)
            for each in lines
            if each.status == "fail"
        ]
        found += [_lie(each, opinion, evidence) for each in claims if each.status == "fail"]
        is_unsure = any(each.status == "error" for each in (*lines, *claims))
        return found, "the judge was unsure, or quoted what nobody said" if is_unsure else None


_FAILURES_IN_A_ROW = 20
_NO_ANSWER = "the judge gave no usable answer"


def _lie(finding: Finding, opinion: Opinion, evidence: Evidence) -> Problem:
    claims = (each for each in opinion.claims if brief(each.quote) in finding.subject)
    call = next((each for each in evidence.calls if each.entry_index == finding.entry and each.entry), None)
    tool = call.tool if call else next((each.tool for each in claims), None)
    events = (call.event_index or 0, finding.event or 0) if call else (finding.event or 0,)
    return Problem("false_claim", events, tool, by_judge=True)
