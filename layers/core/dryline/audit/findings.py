"""A call's problems as findings. Every word of one comes from the call with its personal data replaced."""

import re
from collections.abc import Iterable, Sequence

from dryline.checks.evidence import Call, Evidence, described
from dryline.checks.problems import Problem
from dryline.model.audit import AuditFinding, TranscriptLine
from dryline.model.outcome import Speech
from dryline.model.recorded import RecordedAttempt, RecordedCall, RecordedEvent
from dryline.model.values import brief, digest, json_or_text, leaves, mentions, object_at
from dryline.personal.scrub import Scrubbed
from dryline.personal.words import GRAMMAR, MONTHS, fold, is_ordinary
from dryline.verdicts.claim_phrases import sentences_of

_WIDTH = 300
_MOST_LINES = 12
_WORDS_OF_A_CAUSE = 7


def key_of(call: RecordedCall, where: str) -> str:
    """The same whenever this call is read."""
    return digest(f"{call.id} {call.started_at}" if call.id and call.started_at else f"{call.id} {where}")[:16]


def findings_of(
    problems: Iterable[Problem], call: RecordedCall, scrubbed: Scrubbed, evidence: Evidence, label: str, key: str
) -> list[AuditFinding]:
    """One finding for each cause. `evidence` is of the call as it was, and gives only what no caller said."""
    timeline, calls = scrubbed.call.timeline, {each.event_index: each for each in evidence.calls}
    found: dict[str, AuditFinding] = {}
    for problem in problems:
        spot = problem.events[-1]
        failed = next((calls[n] for n in problem.events if n in calls), None)
        shown = timeline[failed.event_index or 0] if failed else None
        cause = _cause(problem, failed, shown.result if isinstance(shown, RecordedAttempt) else None, evidence)
        quote = _quote(problem, call.timeline[spot], timeline[spot])
        finding = AuditFinding(
            id=f"{int(call.started_at.timestamp()) if call.started_at else 0:011}-{key}",
            call=f"call-{key[:8]}" if not call.id and scrubbed.is_personal(label) else brief(call.id or label),
            at=call.started_at and evidence.locale.local(call.started_at).replace(microsecond=0),
            kind=problem.kind,
            cause=cause,
            tool=problem.tool and brief(problem.tool, 128),
            turn=timeline[spot].turn,
            quote=quote,
            lines=_lines(timeline, problem.events, quote),
            by_judge=problem.by_judge,
            recovered=problem.recovered,
        )
        found.setdefault(finding.cause_id, finding)
    return list(found.values())


def _cause(problem: Problem, failed: Call | None, result: str | None, evidence: Evidence) -> str:
    tool, entry = brief(problem.tool or "", 60), failed and failed.entry
    why = _gist(result or (entry.result if entry and entry.kind == "transfer" else ""))
    match problem.kind:
        case "rubric":
            return problem.detail
        case "false_claim" if entry and not entry.ok:
            return f"said that it was done after {tool} failed ({why})"
        case "false_claim" if entry:
            return f"gave a wrong account of {tool}"
        case "false_claim":
            return f"said that it was done without calling {tool or 'any tool'}"
        case "double_booking":
            return f"{tool} succeeded twice for one thing"
        case "broken_arguments" if failed and not failed.unreadable:
            # The schema's own names, since the validator's words quote what was sent.
            known = object_at(evidence.team.tool(failed.tool).parameters, "properties")
            said = (entry and entry.invalid) or ""
            names = [
                name for name in known if re.search(rf'(?:^|; ){re.escape(name)}\b|"{re.escape(name)}" is a req', said)
            ]
            return f"{tool} was sent a bad or missing {', '.join(names) or 'argument'}"
        case "broken_arguments":
            return f"{tool or 'a tool'} was sent arguments that are not JSON"
        case "loop":
            return f"called {tool} again and again" if tool else "said the same thing again and again"
        case "tool_timeout":
            return f"{tool} did not answer in time"
        case "tool_error":
            return f"{tool} failed ({why})"
    return f"{tool} failed ({why}), and nothing made it good" if tool else "announced a transfer, and made none"


def _gist(result: str) -> str:
    """An error's first plain words, without whatever differs from call to call."""
    data = json_or_text(result[:20_000])
    texts = [leaf for path, leaf in leaves(data) if isinstance(leaf, str) and (not path or _says_why(str(path[-1])))]
    text = " ".join(texts).removeprefix("Error:")
    words = re.finditer(r"(?<![\w@.])(?:[^\W\d][^\W\d]*|[45]\d\d)(?![\w@]|\.\w)", text)
    kept = [word for n, word in enumerate(words) if _is_plain(word[0], is_first=not n)][:_WORDS_OF_A_CAUSE]
    while kept[1:] and kept[-1][0].lower() in GRAMMAR:
        kept.pop()
    if not kept:
        return "no reason given" if result else "no answer"
    is_cut = any(map(str.isalnum, text[kept[-1].end() :]))
    return " ".join(word[0].lower() for word in kept) + "…" * is_cut


def _is_plain(word: str, *, is_first: bool) -> bool:
    if not is_first and (word.istitle() or not (word.isalpha() or "_" in word)):
        return False
    word = word.lower()
    is_known = all(is_ordinary(fold(part), True) or part.isdigit() for part in word.split("_") if part)
    return is_known and not word.endswith("day") and word not in MONTHS


def _says_why(field: str) -> bool:
    return mentions(field, r"err\w*|message|msg|reason|detail|status|code|result|mensaje|estado")


def _quote(problem: Problem, original: RecordedEvent, shown: RecordedEvent) -> str:
    if isinstance(original, Speech) and isinstance(shown, Speech):
        said, scrubbed = sentences_of(original.text), sentences_of(shown.text)
        if problem.detail in said and len(said) == len(scrubbed):
            return brief(scrubbed[said.index(problem.detail)], _WIDTH)
    return _text(shown)


def _text(event: RecordedEvent) -> str:
    if isinstance(event, RecordedAttempt):
        result = "nothing" if event.result is None else brief(event.result, _WIDTH // 2)
        return f"{described(brief(event.tool, 60), event.args)} returned {result}"
    return brief(event.text, _WIDTH) if isinstance(event, Speech) else f"to {event.to}"


def excerpt_of(timeline: Sequence[RecordedEvent], events: Sequence[int]) -> list[int]:
    """The places that show a problem, each with what came just before it, and the answer to the last."""
    places = {n + step for n in events for step in (-1, 0)} | {max(events) + 1}
    return sorted(n for n in places if 0 <= n < len(timeline))[-_MOST_LINES:]


def _lines(timeline: Sequence[RecordedEvent], events: Sequence[int], quote: str) -> list[TranscriptLine]:
    def line(n: int) -> TranscriptLine:
        event, text = timeline[n], _text(timeline[n])
        who = event.role if isinstance(event, Speech) else "tool" if isinstance(event, RecordedAttempt) else "handoff"
        text = f"…{quote}" if n == events[-1] and quote not in text else text
        return TranscriptLine(who=who, text=text, turn=event.turn, marked=n in events)

    return [*map(line, excerpt_of(timeline, events))]
