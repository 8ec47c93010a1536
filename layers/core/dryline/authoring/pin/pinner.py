"""From a recorded call to a case, and its file."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from dryline.authoring.load_config import load_config
from dryline.authoring.personal.scrub import NOT_REPLACED, scrub
from dryline.authoring.pin import expectations
from dryline.authoring.pin.caller import Describer, history_of, script_of, split_at, spoken
from dryline.deps import Deps
from dryline.errors import BadInput, Outage, TooLarge, suggestion
from dryline.formats.folder import parse_case
from dryline.formats.yaml_text import parse_yaml, to_yaml
from dryline.model import limits
from dryline.model.base import JsonObject, Record
from dryline.model.bundle import TeamBundle
from dryline.model.case import IMPROVISED_TURNS, Case, WrittenCase
from dryline.model.config import Agent, prompt_hash
from dryline.model.ledger import Entry
from dryline.model.outcome import Handoff
from dryline.model.recorded import RecordedAttempt, RecordedCall, RecordedEvent
from dryline.model.validation import validated
from dryline.model.values import brief, dotted, to_json
from dryline.platforms.base import platform_named
from dryline.platforms.recorded import entry_for

_PLACEHOLDER = re.compile(r"\{\{[^{}]*\}\}|\{%[^{}]*%\}")


class Pinned(Record):
    case: WrittenCase
    replaced: dict[str, int]
    """How many names, phone numbers and so on have stand-ins."""
    not_replaced: str = NOT_REPLACED
    why_scripted: str | None
    """Why no model wrote the caller's goal, if one was asked."""
    why_no_config: str | None
    """Why the tools were not checked against the config."""
    notes: list[str]


@dataclass
class _Draft:
    call: RecordedCall
    notes: list[str] = field(default_factory=list)
    why_scripted: str | None = None


class Pinner:
    """Pins calls for one team, and stores nothing. Threads may share it."""

    def __init__(self, deps: Deps, bundle: TeamBundle, config: str | None = None) -> None:
        self._team = bundle.team
        if config:
            bundle.team.config_name(config)  # A wrong name is refused, not pinned around.
        self._describer = Describer(deps, bundle.team)
        self._agent: Agent | None = None
        self.why_no_config: str | None = None
        """Pinning goes on without the config, and takes on trust the tools that the team does not list."""
        try:
            loaded = load_config(deps, bundle, config)
            self._team, self._agent = loaded.team, loaded.agent
        except (BadInput, Outage) as error:
            self.why_no_config = str(error) if bundle.team.configs else None

    def pin(
        self,
        call: RecordedCall,
        case_id: str,
        *,
        at_turn: int | None = None,
        keep_personal_data: bool = False,
        scripted: bool = False,
    ) -> Pinned:
        if not script_of(call.timeline):
            ending = f" (it ended with {brief(call.end_reason, 80)})" if call.end_reason else ""
            raise BadInput(f"the caller says nothing in this call{ending}, so there is nothing to pin")
        if len(call.attempts) > limits.CALLS_PER_TRIAL:
            raise TooLarge(f"the call has more than the {limits.CALLS_PER_TRIAL:,} tool calls that a trial allows")
        origin = {"call": call.id, "prompt_hash": comparable_hash(call.prompt, self._agent)}
        replaced: Counter[str] = Counter()
        if not keep_personal_data:
            call, replaced = scrub(call, self._team.locale, self._business_text(call))
        draft = _Draft(call)
        body = self._whole_call(draft, scripted) if at_turn is None else self._single_turn(draft, at_turn)
        written = {"id": case_id, "tags": ["pinned"], "origin": origin if any(origin.values()) else None}
        case = validated(Case, written | {"context": self._context(call)} | body, lambda where: dotted(where) or "case")
        return Pinned(
            case=case,
            replaced=replaced,
            why_scripted=draft.why_scripted,
            why_no_config=self.why_no_config,
            notes=list(dict.fromkeys(draft.notes)),
        )

    def _business_text(self, call: RecordedCall) -> str:
        """What a tested agent will say and send as it stands. The call's own prompt may hold the caller's details."""
        team, locale = self._team, self._team.locale
        texts = [team.id, *((self._agent.prompt, self._agent.first_message) if self._agent else ())]
        numbers = [line.number for line in team.test_lines]
        for tool in team.tools.values():
            texts.append(tool.description)
            numbers += [each.number for each in tool.destinations]
        numbers += [entry.destination for entry in self._ledger(call.attempts, call) if entry.destination]
        return " ; ".join(texts + [each for each in numbers if not locale.same_phone(each, call.caller or "")])

    def _context(self, call: RecordedCall) -> JsonObject:
        locale = self._team.locale
        return {
            "calling_from": locale.phone(call.caller) if call.caller else None,
            "as_of": locale.local(call.started_at).replace(microsecond=0) if call.started_at else None,
            "variables": call.variables,
        }

    def _whole_call(self, draft: _Draft, scripted: bool) -> JsonObject:
        call = draft.call
        attempts = self._usable(call.timeline, draft)
        checks = expectations.call_checks(attempts, self._team) + self._ending_checks(call.timeline, call)
        body = self._caller(draft, scripted) | {"replay": self._recordings(attempts), "checks": checks}
        if not checks:
            draft.notes.append("the agent only talked. Add 'rubric' lines for what it must say")
            tried = {each.tool for each in call.attempts}
            untried = [name for name in (self._agent or self._team).tools if name not in tried]
            body["checks"] = expectations.restraint_checks(self._team, untried)
            body["rubric"] = [] if body["checks"] else ["Deals with what the caller asks for"]
        return body

    def _caller(self, draft: _Draft, scripted: bool) -> JsonObject:
        script = script_of(draft.call.timeline)
        if len(script) > limits.TURNS:
            raise TooLarge(
                f"the call has {len(script):,} turns, and a trial allows {limits.TURNS}. Pin one with --at-turn"
            )
        try:
            found = None if scripted else self._describer.describe(draft.call)
        except Outage as error:
            found, draft.why_scripted = None, str(error)
        opening = brief(max(script[:2], key=len), 80)
        if found is None:
            return {"title": opening, "caller": {"script": script}}
        caller = {"persona": found.persona, "goal": found.goal, "facts": found.facts_by_name(), "script": script[:1]}
        max_turns = min(len(script) + IMPROVISED_TURNS, limits.TURNS)
        return {"title": found.title or opening, "caller": caller, "max_turns": max_turns}

    def _single_turn(self, draft: _Draft, turn: int) -> JsonObject:
        earlier, response = split_at(draft.call.timeline, turn)
        # One step is tested, and a later call may have needed the first one's result.
        step = [event for event in response if isinstance(event, RecordedAttempt)][:1]
        attempts = self._usable(step, draft)
        checks = expectations.call_checks(attempts, self._team) + self._ending_checks(step, draft.call)
        checks = checks or [{"attempted": each.tool} for each in attempts]
        if not checks and not spoken(response):
            raise BadInput(f"after turn {turn} the agent did nothing that a case can check")
        rubric = [] if checks else [f"Says, in any words, the substance of: {to_json(spoken(response))}"]
        title = f"Turn {turn}: {brief(spoken(earlier[-1:]), 70)}"
        body = {"title": title, "history": history_of(earlier), "replay": self._recordings(attempts)}
        return body | {"checks": checks, "rubric": rubric}

    def _usable(self, events: Sequence[RecordedEvent], draft: _Draft) -> list[RecordedAttempt]:
        """The calls that a case of this team can name."""
        team = self._team
        attempts = [
            each for each in events if isinstance(each, RecordedAttempt) and each.dispatched and not each.unreadable
        ]
        usable = [each for each in attempts if each.tool in team.tools or self.why_no_config]
        unknown = [] if self.why_no_config else [each.tool for each in attempts if each.tool not in team.tools]
        lacking = [f"{team.id} has no tool '{name}'. {suggestion(name, team.tools)}" for name in dict.fromkeys(unknown)]
        if not usable and any(each.answered for each in attempts):
            raise BadInput(
                f"{lacking[0]} Add {', '.join(dict.fromkeys(unknown))} under 'tools' in team.yaml, "
                "or pin the call to another team"
            )
        draft.notes += [f"{each} Its calls were left out" for each in lacking]
        draft.notes += [
            f"the recording holds no result from {each.tool} itself, so that call is not replayed. Add a mock for it"
            for each in usable
            if not each.answered and team.tool(each.tool).kind in ("read", "write")
        ]
        draft.notes += [
            f"a call was left out: {each.unreadable}"
            for each in events
            if isinstance(each, RecordedAttempt) and each.unreadable
        ]
        draft.notes += expectations.matching_advice(usable, team)
        return usable

    def _recordings(self, attempts: Sequence[RecordedAttempt]) -> list[JsonObject]:
        return [expectations.recording_of(each, self._team.tool(each.tool)) for each in attempts if each.answered]

    def _ending_checks(self, events: Sequence[RecordedEvent], call: RecordedCall) -> list[JsonObject]:
        checks = expectations.transfer_checks(self._ledger(events, call), self._team)
        if self._agent and self._agent.platform == call.platform and platform_named(call.platform).keeps_member_names:
            checks += [
                {"handed_off": to} for to in dict.fromkeys(each.to for each in events if isinstance(each, Handoff))
            ]
        return checks

    def _ledger(self, events: Sequence[RecordedEvent], call: RecordedCall) -> list[Entry]:
        # A replayed transfer goes where its result or arguments say, which is all that a check can expect.
        call = call.replace(transferred_to=None)
        attempts = (event for event in events if isinstance(event, RecordedAttempt))
        return [entry for attempt in attempts if (entry := entry_for(attempt, call, self._team))]


def comparable_hash(shown: str, agent: Agent | None) -> str:
    """What a trial on the call's prompt would record. Empty if the call does not tell."""
    if not shown or agent is None:
        return ""
    templates = [member.prompt for member in agent.members.values()] or [agent.prompt]
    if any(_could_give(template, shown) for template in templates):
        return prompt_hash(agent.prompt)
    is_plain = len(templates) == 1 and not _PLACEHOLDER.search(agent.prompt)
    return prompt_hash(shown) if is_plain else ""


def _could_give(template: str, shown: str) -> bool:
    first, *pieces = _PLACEHOLDER.split(template.strip())
    shown = shown.strip()
    if not pieces:
        return shown == first
    position = len(first)
    for piece in pieces[:-1]:
        position = shown.find(piece, position)
        if position < 0:
            return False
        position += len(piece)
    return shown.startswith(first) and shown.endswith(pieces[-1], position)


def pinned_text(pinned: Pinned, *, keep_personal_data: bool) -> str:
    """The recordings come last, since they are long and seldom edited."""
    written = pinned.case.as_written()
    name, replay = written.pop("id"), written.pop("replay", None)
    people = (
        "It holds callers' real details." if keep_personal_data else "Personal data that was found is now fictional."
    )
    text = f"# Pinned from a real call. {people}\n{to_yaml(written)}"
    if replay:
        asked_first = [{key: each[key] for key in ("tool", "args") if key in each} | each for each in replay]
        text += to_yaml({"replay": asked_first}, compact=True)
    if len(text.encode()) > limits.FILE_BYTES:
        raise TooLarge(f"the case would be larger than the limit of {limits.FILE_BYTES // 2**20} MB")
    parse_case(parse_yaml(text, "the case"), name)  # One unreadable case would stop every run of its team.
    return text
