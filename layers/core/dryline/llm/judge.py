"""Asking a model about a trial: one request, and one more if code finds faults in its answer."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from pydantic import ValidationError

from dryline.checks.evidence import Evidence
from dryline.errors import Outage
from dryline.llm.client import ChatModel, Meter, UnusableReply, strict_object
from dryline.model.base import JsonObject
from dryline.model.case import Case
from dryline.model.outcome import NO_TOOL, Attempt, Event, Handoff, Opinion, Speech
from dryline.model.values import brief, digest, dotted, to_json
from dryline.speech.utterances import without_thinking
from dryline.verdicts.claims import HANDOFF, place_of
from dryline.verdicts.rubric import shown_call, weigh

_INSTRUCTIONS = (Path(__file__).parent / "judge.md").read_text(encoding="utf-8")
_LONGEST_PROMPT = 100_000


class JudgeRequest:
    def __init__(self, case: Case, evidence: Evidence) -> None:
        self._lines = range(1, len(case.rubric) + 1)
        self._evidence = evidence
        actions = _actions(evidence)
        # What all of a team's trials share comes first, so that a provider can cache it.
        question = {
            "actions": actions,
            "background": _background(case, evidence),
            "rubric": [{"line": number, "text": line} for number, line in enumerate(case.rubric, 1)],
            "conversation": list(_conversation(evidence)),
        }
        self._schema = _schema(list(actions))
        self._messages = [{"role": "system", "content": _INSTRUCTIONS}, {"role": "user", "content": to_json(question)}]
        judge = evidence.team.models.judge
        self.key = digest(to_json([judge.name, judge.options, self._messages]))

    def ask(self, model: ChatModel, meter: Meter) -> Opinion:
        try:
            first = self._opinion(model, meter, [])
        except UnusableReply as error:
            return self._opinion(model, meter, [_asking_again([str(error)])])
        bad_lines, bad_claims = self._faults(first)
        if not bad_lines and not bad_claims:
            return first
        faults = [f"line {number}: {why}" for number, why in bad_lines.items()] + bad_claims
        try:
            second = self._opinion(
                model, meter, [{"role": "assistant", "content": first.to_json()}, _asking_again(faults)]
            )
        except Outage:
            return first  # Its sound answers may already fail the trial.
        # What was sound the first time stands, so that asking again cannot talk a failure away.
        answers = [a for n in self._lines for a in (second if n in bad_lines else first).answers_to(n)]
        sound = [claim for claim in first.claims if place_of(claim, self._evidence) is not None]
        known = {(place_of(claim, self._evidence), claim.tool) for claim in sound}
        mended = [claim for claim in second.claims if (place_of(claim, self._evidence), claim.tool) not in known]
        return Opinion(rubric=answers, claims=sound + mended if bad_claims else sound)

    def _opinion(self, model: ChatModel, meter: Meter, more: list[JsonObject]) -> Opinion:
        try:
            return Opinion.model_validate(model.structured([*self._messages, *more], "opinion", self._schema, meter))
        except ValidationError as error:
            first = error.errors()[0]
            where = dotted(first["loc"]) or "the top"
            raise UnusableReply(f"the judge's reply broke its schema at {where}: {first['msg']}") from None

    def _faults(self, opinion: Opinion) -> tuple[dict[int, str], list[str]]:
        """What code finds wrong in an opinion, by line and in the claims. To be unsure is no fault."""
        lines = {}
        for number in self._lines:
            answers = opinion.answers_to(number)
            weighed = weigh(answers, self._evidence)
            if weighed.status == "error" and {answer.verdict for answer in answers} != {"unsure"}:
                lines[number] = weighed.actual
        unsaid = [claim for claim in opinion.claims if place_of(claim, self._evidence) is None]
        return lines, [f'the agent never said the claim "{brief(claim.quote)}"' for claim in unsaid]


def _asking_again(faults: list[str]) -> JsonObject:
    return {"role": "user", "content": to_json({"answer_again_in_full_and_fix": faults})}


def _actions(evidence: Evidence) -> dict[str, str]:
    team, outcome = evidence.team, evidence.outcome
    called = {call.tool for call in evidence.calls}
    called |= {event.tool for event in outcome.history if isinstance(event, Attempt)}
    actions = {
        name: tool.description
        for name in sorted(team.tools.keys() | called)
        if (tool := team.tool(name)).kind != "read" and (tool.offered or name in called)
    }
    if any(isinstance(event, Handoff) for event in outcome.timeline):
        actions[HANDOFF] = "Passes the call to another agent of the same business."
    return actions


def _background(case: Case, evidence: Evidence) -> JsonObject:
    outcome = evidence.outcome
    started = datetime.fromtimestamp(outcome.started_at, UTC) if outcome.started_at else None
    moment = started if evidence.is_recorded else case.context.as_of or started
    background = {
        "agent_prompt": outcome.prompt[:_LONGEST_PROMPT],
        "time_of_call": moment and f"{evidence.locale.local(moment):%A %Y-%m-%d %H:%M}, {evidence.locale.timezone}",
        "earlier": [_shown(event) for event in outcome.history],
    }
    return {key: value for key, value in background.items() if value}


def _conversation(evidence: Evidence) -> Iterator[JsonObject]:
    """The conversation for the judge, numbered by the timeline from 1. Words after a transfer reached nobody."""
    calls, timeline = {call.event_index: call for call in evidence.calls}, evidence.outcome.timeline
    for index, event in enumerate(timeline):
        if not (isinstance(event, Speech) and evidence.is_after_transfer(index)):
            yield {"n": index + 1} | (shown_call(calls[index]) if index in calls else _shown(event))
    only_in_ledger = (call for call in evidence.calls if call.event_index is None)
    yield from ({"n": n} | shown_call(call) for n, call in enumerate(only_in_ledger, len(timeline) + 1))


def _shown(event: Event) -> JsonObject:
    match event:
        case Speech():
            return {event.role: without_thinking(event.text)}
        case Handoff():
            return {"handoff_to": event.to}
        case Attempt():
            return {"tool": event.tool, "arguments": event.args, "result": event.result}


def _schema(actions: list[str]) -> JsonObject:
    text, number, flag = {"type": "string"}, {"type": "integer"}, {"type": "boolean"}
    quotes = {"type": "array", "items": strict_object(message=number, text=text)}
    verdict = text | {"enum": ["pass", "fail", "did_not_arise", "unsure"]}
    answer = strict_object(line=number, about_absence=flag, reason=text, quotes=quotes, verdict=verdict)
    tool = text | {"enum": [*actions, NO_TOOL]}
    claim = strict_object(message=number, quote=text, tool=tool, same_call=flag, reason=text, borne_out=flag)
    return strict_object(rubric={"type": "array", "items": answer}, claims={"type": "array", "items": claim})
