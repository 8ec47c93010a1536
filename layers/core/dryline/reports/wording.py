"""What every report shares: the words for a run and its cases, and a conversation as rows with their findings."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import median

from dryline.checks.evidence import Call, calls_of
from dryline.model.audio import Audio
from dryline.model.outcome import RECORDED, Attempt, Event, Finding, Handoff, Outcome, Speech, Usage
from dryline.model.run import CaseResult, Gate, RunResult, TrialRow
from dryline.model.values import brief, counted

OTHER_MODE = "not tested without audio or a phone call"
_WORST_FIRST = ("fail", "inconclusive", "known fail", "flaky pass", "pass")


def label(case: CaseResult) -> str:
    return "known fail" if case.known_failure else "flaky pass" if case.flaky else case.status


def worst_first(result: RunResult) -> list[CaseResult]:
    return sorted(result.cases, key=lambda case: _WORST_FIRST.index(label(case)))


def label_counts(result: RunResult) -> Counter[str]:
    counts = Counter(map(label, result.cases))
    return Counter({name: counts[name] for name in _WORST_FIRST if counts[name]})


def case_totals(result: RunResult) -> str:
    counts = ", ".join(f"{number:,} {name}" for name, number in label_counts(result).items())
    return f"{counted(len(result.cases), 'case')}: {counts}".removesuffix(": ")


def left_out(*results: RunResult) -> list[str]:
    """Which cases were not run, and why."""
    groups = {
        "unchanged since passing": [case for each in results for case in each.unchanged],
        OTHER_MODE: [case for each in results for case in each.other_mode],
    }
    return [
        f"left out {counted(len(cases), 'case')}, {why}: {brief(', '.join(dict.fromkeys(cases)), 300)}"
        for why, cases in groups.items()
        if cases
    ]


def tested(result: RunResult) -> str:
    if not result.run:
        return "not run"
    return "recorded calls" if result.platform == RECORDED else f"config {result.config} on {result.platform}"


def name_of(outcome: Outcome) -> str:
    return f"call {outcome.call}, trial {outcome.id}" if outcome.call else f"trial {outcome.id}"


def tallied(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{kind} ({number:,})" for kind, number in Counter(counts).most_common())


def worst_gate(gates: Iterable[Gate]) -> Gate:
    found = set(gates)
    return "fail" if "fail" in found else "pass" if found == {"pass"} else "inconclusive"


def pass_k_line(result: RunResult) -> str:
    return "  ".join(f"pass^{k} {value:.3f}" for k, value in result.pass_k.items())


def spending(result: RunResult) -> str:
    trials = sum(len(case.trials) for case in result.cases)
    retried = [f"{counted(errors, 'error')} retried"] if (errors := result.retried_errors) else []
    return "; ".join([f"{counted(trials, 'trial')} in {result.seconds:.1f} s", *retried, *usage_facts(result.usage)])


def usage_facts(usage: Usage) -> list[str]:
    facts = []
    if usage.requests:
        facts.append(counted(usage.requests, "model request"))
    if tokens := usage.input_tokens + usage.output_tokens:
        facts.append(counted(tokens, "token"))
    if usage.cost:
        facts.append(f"{'at least ' if usage.unpriced else 'about ' if usage.estimated else ''}${usage.cost:.2f}")
    return facts


def clock(ms: int) -> str:
    return f"{ms // 60_000}:{ms // 1000 % 60:02}"


def turn_starts(audio: Audio) -> dict[tuple[str, int], int]:
    """When each side began each of its turns."""
    return {(each.role, each.turn): each.start_ms for each in reversed(audio.sounds) if each.kind != "backchannel"}


def audio_facts(audio: Audio) -> Iterator[str]:
    if audio.reply_delays_ms:
        yield f"Median reply after {median(audio.reply_delays_ms) / 1000:.2f} s"
    if audio.longest_silence:
        yield f"Longest silence {audio.longest_silence.ms / 1000:.2f} s"
    if audio.yields_ms:
        yield f"Stopped {max(audio.yields_ms) / 1000:.2f} s into an interruption"
    if audio.talk_overs:
        yield f"Talked over the caller in {counted(len(audio.talk_overs), 'turn')}"


def gate_line(result: RunResult) -> str:
    return result.gate + (f" ({'; '.join(result.reasons)})" if result.reasons else "")


def explaining_trial(case: CaseResult) -> TrialRow | None:
    """The trial that best shows why a case did not simply pass."""
    ours = [row for row in case.trials if row.side == "candidate"]
    failed = [row for row in ours if row.forbidden] or [row for row in ours if row.status == "fail"]
    errors = [row for row in ours if row.status == "error" and case.status != "pass"]
    return next(iter(failed or errors), None)


@dataclass(frozen=True)
class Row:
    who: str
    """`caller`, `agent`, `tool` or `handoff`."""
    text: str
    turn: int | None
    call: Call | None = None
    problems: Sequence[Finding] = ()


def timeline_rows(outcome: Outcome, problems: Sequence[Finding] = ()) -> list[Row]:
    """A trial's rows. A call that only the ledger saw stands before the transcript's next call, or else at the end."""

    def call_row(call: Call) -> Row:
        # A false claim points at the words, and at the call that failed as well.
        here = [
            each
            for each in problems
            if (each.event is not None and each.event == call.event_index)
            or (each.entry is not None and each.entry == call.entry_index)
        ]
        return Row("tool", str(call), call.turn, call, here)

    rows = []
    waiting = calls_of(outcome)[::-1]
    for index, event in enumerate(outcome.timeline):
        if isinstance(event, Attempt):
            while waiting[-1].event_index != index:
                rows.append(call_row(waiting.pop()))
            rows.append(call_row(waiting.pop()))
        else:
            rows.append(_row(event, [each for each in problems if each.event == index]))
    return rows + [call_row(call) for call in reversed(waiting)]


def history_rows(outcome: Outcome) -> Iterator[Row]:
    return (_row(event) for event in outcome.history)


def _row(event: Event, problems: Sequence[Finding] = ()) -> Row:
    match event:
        case Speech():
            return Row(event.role, event.text, event.turn, problems=problems)
        case Handoff():
            return Row("handoff", f"to {event.to}", event.turn, problems=problems)
        case Attempt():
            return Row("tool", f"{event.tool} {brief(event.args)} returned {brief(event.result)}", event.turn)
