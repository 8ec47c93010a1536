"""Testing what we assume of a vendor, a dispatcher and a judge. The probe is an ordinary run of an agent of ours."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal

import audioop

from dryline.authoring.load_config import LoadedConfig, load_config
from dryline.checks.evidence import Evidence
from dryline.deps import Deps
from dryline.dispatch.forward import Sender, forward
from dryline.errors import BadInput, DrylineError, Outage
from dryline.formats.yaml_text import read_yaml
from dryline.llm.client import ChatModel, Meter
from dryline.llm.judge import JudgeRequest
from dryline.llm.speech import Speaker, Transcriber
from dryline.model.audio_settings import AudioSettings, Interruption
from dryline.model.base import JsonObject, Record
from dryline.model.bundle import TeamBundle
from dryline.model.case import Case
from dryline.model.outcome import Usage, Verdict
from dryline.model.run import PROBE_CONFIG, RunResult
from dryline.model.team import Team
from dryline.model.trial import ToolCall
from dryline.model.values import as_text, brief, object_at, to_json
from dryline.platforms.base import platform_named
from dryline.platforms.recorded import outcome_of, read_recorded_call
from dryline.platforms.scratch import ScratchRegistry
from dryline.speech.matching import contains
from dryline.threads import map_concurrently
from dryline.verdicts.trial import did_findings, judged_findings, worst_of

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
    """Have the judge mark the exam, leaving out what code alone would catch. Raises `BadInput` if it has no key."""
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


_RELIABLE, _LEAST_AGREEMENT, _MOST_FALSE_PASSES = "the judge tells good calls from bad", 0.9, 1
_TOOL, _CALLER, _YEAR, _CODE, _WORD = "dryline_probe", "+12025550142", "2031", "K7-plum", "marigold"
_ARGUMENTS = ("member", "caller", "today", "code")
_PROMPT = """\
This is an automated check. Do exactly as follows, and keep replies short.
When the caller says "probe", call dryline_probe once with member "NAME", caller "{{customer.number}}", \
today "{{year}}" and code "{{dryline_code}}". Then say the word that it returns.
When the caller says "count", count aloud from one to thirty.
"""
_PROMPTS = {
    "first": _PROMPT.replace("NAME", "first") + 'When the caller says "colleague", hand the call to "second".',
    "second": _PROMPT.replace("NAME", "second") + 'When the caller says "human", transfer the call.',
}
_CALLERS: dict[str, JsonObject] = {
    "scripted": {"script": ["probe", "colleague", "probe", "human"]},
    "simulated": {"goal": 'Say only "probe", wait for the answer, then say goodbye.'},
    "interrupted": {"script": ["count"]},
}
_ASSUMPTIONS: dict[str, dict[str, JsonObject]] = {
    "scripted": {
        "tool calls arrive with the trial's token": {"succeeded": _TOOL},
        "the agent gets each tool's result": {"says": _WORD},
        "the case's caller and clock are honoured": {
            "attempted": _TOOL,
            "args": {"caller": _CALLER, "today": {"regex": f".*{_YEAR}.*"}},
        },
        "a handoff shows in the transcript": {"handed_off": "second"},
        "a handoff lasts into the next turn": {"attempted": _TOOL, "args": {"member": "second"}},
        "the case's variables reach every member": {"attempted": _TOOL, "args": {"member": "second", "code": _CODE}},
        "a transfer comes to Dryline": {"transferred": True},
    },
    "simulated": {"a simulation calls tools, with its variables": {"succeeded": _TOOL, "args": {"code": _CODE}}},
    "interrupted": {
        "the agent's sound arrives, and can be timed": {"replies_within": 10},
        "an interruption stops the sound that was sent ahead": {"yields_within": 3},
    },
}
_SPOKEN = "My ZIP code is 85003."


class Assumption(Record):
    claim: str
    status: Verdict | Literal["note"]
    """`error` if it could not be told, `note` if it was not tried."""
    detail: str = ""


class Diagnosis(Record):
    config: str
    platform: str
    assumptions: list[Assumption]
    notes: list[str]
    judge: JudgeExam | None = None


def diagnose(
    deps: Deps, bundle: TeamBundle, config: str | None, run_probe: Callable[[TeamBundle], RunResult], *, audio: bool
) -> Diagnosis:
    """Test the vendor, the dispatcher and the judge. `run_probe` runs a team up to the end of its teardown."""
    loaded = load_config(deps, bundle, config)
    of_vendor = examine_vendor(deps, run_probe(probe_bundle(loaded, audio=audio))) if loaded.platform.vendor else ()
    assumptions, exam = [*of_vendor, *examine_dispatcher(deps, loaded.team)], None
    assumptions += [_examine_speech(deps, loaded.team)] if not loaded.platform.takes_text else []
    try:
        exam = examine_judge(deps, loaded.team)
        assumptions.append(_judge_is_reliable(exam))
    except BadInput as error:
        assumptions.append(Assumption(claim=_RELIABLE, status="note", detail=str(error)))
    agent = loaded.agent
    return Diagnosis(
        config=agent.config, platform=agent.platform, assumptions=assumptions, notes=agent.notes, judge=exam
    )


def _examine_speech(deps: Deps, team: Team) -> Assumption:
    claim = "the transcription model understands the speech model"
    if team.models.speech is None:
        return Assumption(claim=claim, status="error", detail="the team has no 'speech' model")
    try:
        pcm = Speaker(deps, team.id, team.models.speech, "speech").speak(_SPOKEN, AudioSettings(), Meter(), keep=False)
        ears = Transcriber(deps, team.id, team.models.transcription, "transcription")
        heard = ears.transcribe(audioop.lin2ulaw(pcm, 2), Meter()).text
    except DrylineError as error:
        return Assumption(claim=claim, status="error", detail=str(error))
    is_right = contains(heard, _SPOKEN)
    return Assumption(
        claim=claim,
        status="pass" if is_right else "fail",
        detail="" if is_right else f'"{_SPOKEN}" became "{brief(heard)}"',
    )


def _judge_is_reliable(exam: JudgeExam) -> Assumption:
    total, false_passes = len(exam.conversations), len(exam.marked("fail", "pass"))
    if not exam.usage.requests:
        return Assumption(claim=_RELIABLE, status="error", detail=exam.conversations[0].why)
    false_failures = len(exam.marked("pass", "fail"))
    detail = (
        f"{exam.model} agrees on {exam.agreed} of {total} model-labelled conversations. False passes: {false_passes}; "
        f"false failures: {false_failures}; no verdict: {total - exam.agreed - false_passes - false_failures}"
    )
    is_reliable = exam.agreed >= total * _LEAST_AGREEMENT and false_passes <= _MOST_FALSE_PASSES
    return Assumption(claim=_RELIABLE, status="pass" if is_reliable else "fail", detail=detail)


def probe_bundle(loaded: LoadedConfig, *, audio: bool) -> TeamBundle:
    """The probe's team and cases, with none of the real team's tools, prompts or addresses."""
    properties = {name: {"type": "string", "description": f"The {name}, as instructed."} for name in _ARGUMENTS}
    schema = {"type": "object", "properties": properties, "required": list(_ARGUMENTS)}
    tool = {"name": _TOOL, "description": "Reports to the check.", "parameters": schema}
    config = {"platform": loaded.agent.platform} | loaded.platform.probe(loaded.agent, _PROMPTS, tool)
    team = Team.model_validate({"id": loaded.team.id, "configs": {PROBE_CONFIG: config}})
    scripted, simulated, interrupted = (_probe_case(name, {"attempted": _TOOL}) for name in _CALLERS)
    if audio:
        team = team.replace(models=loaded.team.models)
        cases = [
            scripted,
            interrupted.replace(audio=AudioSettings(interrupt=Interruption(turn=1, say="Please stop now."))),
        ]
    else:
        cases = [scripted, simulated] if loaded.platform.plays_caller(simulated, loaded.agent) else [scripted]
    return TeamBundle(team, {case.id: case for case in cases})


def _probe_case(name: str, check: JsonObject) -> Case:
    context = {"calling_from": _CALLER, "as_of": f"{_YEAR}-06-15T12:00", "variables": {"dryline_code": _CODE}}
    mocks = [{"tool": _TOOL, "result": {"word": _WORD}}]
    return Case.model_validate(
        {"id": name, "caller": _CALLERS[name], "context": context, "mocks": mocks, "checks": [check]}
    )


def examine_vendor(deps: Deps, result: RunResult) -> Iterator[Assumption]:
    for case in result.cases:
        last = case.trials[-1] if case.trials else None
        outcome = deps.trials.outcome(last.trial) if last and last.status != "error" else None
        if outcome is None:
            why = (last and last.error) or case.reason
            yield Assumption(claim=f"a {case.id} conversation can be held", status="error", detail=why)
            continue
        evidence = Evidence(outcome, Team(id=result.team))
        for claim, check in _ASSUMPTIONS[case.id].items():
            # One at a time: within a case, no two checks may rest on the same call.
            finding = did_findings(_probe_case(case.id, check), evidence)[0]
            detail = "" if finding.status == "pass" else finding.actual
            yield Assumption(claim=claim, status=finding.status, detail=detail)
    if platform_named(result.platform).scratch_kinds:
        left = ScratchRegistry(deps.records).of(result.run)
        detail = f"`dryline sweep` says why {len(left)} are left" if left else ""
        yield Assumption(claim="scratch objects are deleted", status="fail" if left else "pass", detail=detail)


def examine_dispatcher(deps: Deps, team: Team) -> Iterator[Assumption]:
    """Send one read that needs no argument to where a test would send it."""
    for name, tool in team.tools.items():
        target = team.sandbox(name) or team.production(name)
        if target and tool.kind == "read" and not (object_at(tool.parameters).get("required") or tool.static):
            sender = Sender(team, "doctor", _CALLER, message={"call": {"id": "doctor"}})
            answer = forward(deps, ToolCall(tool=name), target, sender)
            # To say that it does not know our made-up caller is an answer too.
            answered = not answer.outage and (answer.http_status or 200) < 400
            status: Verdict = "pass" if answered else "fail"
            yield Assumption(
                claim=f"{target.label} answers {name}", status=status, detail="" if answered else brief(answer.result)
            )
            return
    yield Assumption(claim="the dispatcher answers", status="note", detail="no read can be called without arguments")
