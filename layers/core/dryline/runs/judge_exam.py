"""Examining a team's judge on conversations whose right verdicts are known."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from dryline.checks.evidence import Evidence
from dryline.deps import Deps
from dryline.errors import Outage
from dryline.formats.yaml_text import read_yaml
from dryline.llm.client import ChatModel, Meter
from dryline.llm.judge import JudgeRequest
from dryline.model.base import JsonObject, Record
from dryline.model.case import Case
from dryline.model.outcome import Usage, Verdict
from dryline.model.team import Team
from dryline.model.values import as_text, to_json
from dryline.platforms.recorded import outcome_of, read_recorded_call
from dryline.threads import map_concurrently
from dryline.verdicts.trial import judged_findings, worst_of

EXAM_FILE = Path(__file__).parent / "judge_exam.yaml"
_AT_ONCE = 8


class Marked(Record):
    id: str
    expected: Literal["pass", "fail"]
    got: Verdict
    why: str
    """The reason for the label or, if the judge gave no verdict, for that."""


class JudgeExam(Record):
    model: str
    conversations: list[Marked]
    usage: Usage

    def marked(self, expected: str, got: Verdict) -> list[Marked]:
        return [each for each in self.conversations if (each.expected, each.got) == (expected, got)]

    @property
    def agreed(self) -> int:
        return sum(each.expected == each.got for each in self.conversations)


def examine_judge(deps: Deps, team: Team) -> JudgeExam:
    """Raises `BadInput` if the judge's key is missing. What code alone would catch is left out of its marks."""
    model = ChatModel(deps, team.id, team.models.judge, "judge")
    exam = read_yaml(EXAM_FILE).data

    def sit(name: str) -> tuple[Marked, Usage]:
        case, evidence = exam_question(name, exam[name])
        meter, why = Meter(), exam[name]["why"]
        try:
            findings = judged_findings(case, evidence, JudgeRequest(case, evidence).ask(model, meter))
            got = worst_of(findings) or "error"
            why = next(each.actual for each in findings if each.status == "error") if got == "error" else why
        except Outage as error:
            got, why = "error", str(error)
        return Marked(id=name, expected=exam[name]["expect"], got=got, why=why), meter.usage

    # A judge that is out of reach is asked once, not forty times.
    first, *rest = exam
    sat = [sit(first)]
    sat += map_concurrently(sit, rest, _AT_ONCE) if sat[0][1].requests else []
    usage = sum((usage for _, usage in sat), Usage())
    return JudgeExam(model=model.spec.name, conversations=[marked for marked, _ in sat], usage=usage)


def exam_question(name: str, written: JsonObject) -> tuple[Case, Evidence]:
    team = Team.model_validate(
        {"id": "exam", "tools": {tool: {"kind": kind} for tool, kind in written["tools"].items()}}
    )
    case = Case.model_validate(
        {"id": name, "caller": {"goal": "any"}, "context": {"as_of": written["as_of"]}, "rubric": written["rubric"]}
    )
    assert case.context.as_of is not None
    messages = [message for step in written["conversation"] for message in _messages(step)]
    outcome = outcome_of(read_recorded_call(messages, name), team, name, name)
    started_at = team.locale.local(case.context.as_of).timestamp()
    return case, Evidence(outcome.replace(prompt=written["prompt"], started_at=started_at), team)


def _messages(step: JsonObject) -> Iterator[JsonObject]:
    if "tool" in step:
        function = {"name": step["tool"], "arguments": to_json(step.get("args", {}))}
        result = f"Error: {step['error']}" if "error" in step else as_text(step["result"])
        yield {"role": "assistant", "tool_calls": [{"id": "call", "function": function}]}
        yield {"role": "tool", "tool_call_id": "call", "content": result}
    else:
        yield {"role": "user" if "caller" in step else "assistant", "content": step.get("caller") or step["agent"]}
