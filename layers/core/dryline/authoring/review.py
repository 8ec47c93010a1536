"""Reading a team's real calls: what went wrong in one, and the call without its personal data."""

import re
from collections.abc import Sequence
from functools import cached_property, lru_cache

from dryline.authoring.load_config import LoadedConfig, load_config
from dryline.checks.evidence import Evidence
from dryline.checks.problems import Problem, problems_in
from dryline.deps import Deps
from dryline.errors import BadInput, Outage
from dryline.formats.knowledge import read_knowledge
from dryline.formats.vapi_webhook import destination_in
from dryline.model.audit import WORST_FIRST
from dryline.model.bundle import TeamBundle
from dryline.model.config import Agent
from dryline.model.recorded import RecordedCall
from dryline.model.team import Team
from dryline.model.tools import Tool
from dryline.model.trial import Entry
from dryline.model.values import to_json
from dryline.personal.base import OwnWords
from dryline.personal.scrub import Scrubbed, scrub
from dryline.platforms.recorded import outcome_of
from dryline.resolver.actions import likely_kind
from dryline.resolver.transfers import configured_transfer
from dryline.verdicts.claims import WriteAttempt
from dryline.verdicts.false_claims import lies_in

_TRANSFER_FAILED = r"error-(?:warm-)?transfer|forwarding\.(?:operator-busy|no-answer)"


class Reviewer:
    """Holds what a team's config and knowledge say, for any number of calls. Threads may share it."""

    def __init__(
        self, deps: Deps, bundle: TeamBundle, config: str | None = None, loaded: LoadedConfig | None = None
    ) -> None:
        self.team = bundle.team
        self.agent: Agent | None = None
        self.why_no_config: str | None = None
        """Without the config, the tools that the team does not list are taken on trust."""
        self._bundle = bundle
        if config:
            bundle.team.config_name(config)  # A wrong name is refused, not worked around.
        try:
            loaded = loaded or load_config(deps, bundle, config)
            self.team, self.agent = loaded.team, loaded.agent
        except (BadInput, Outage) as error:
            self.why_no_config = str(error) if bundle.team.configs else None
        self._with_unlisted = lru_cache(maxsize=64)(self._team_with)
        self._own_words = lru_cache(maxsize=16)(self._business)

    def is_test(self, call: RecordedCall) -> bool:
        team, locale = self.team, self.team.locale
        callers = [*team.test_numbers, *filter(None, [team.voice.call_from])]
        return (
            call.is_test
            or any(call.caller and locale.same_phone(call.caller, each) for each in callers)
            or any(
                line.phone_number_id in call.agent_ids or (call.called and locale.same_phone(call.called, line.number))
                for line in team.test_lines
            )
        )

    def evidence(self, call: RecordedCall) -> Evidence:
        team = self._with_unlisted(frozenset(each.tool for each in call.attempts if each.tool not in self.team.tools))
        outcome = outcome_of(call, team, "", "")
        if any(entry.unknown or entry.kind == "transfer" for entry in outcome.ledger):
            outcome = outcome.replace(ledger=[_as_it_seems(entry, call) for entry in outcome.ledger])
        return Evidence(outcome, team)

    def _team_with(self, unlisted: frozenset[str]) -> Team:
        return self.team.replace(tools=self.team.tools | {name: Tool(kind=likely_kind(name)) for name in unlisted})

    def problems(self, evidence: Evidence) -> list[Problem]:
        lies = [
            Problem("false_claim", (*_event_of(lie.failed), lie.event or 0), lie.tool, detail=lie.sentence)
            for lie in lies_in(evidence)
        ]
        return ranked([*lies, *problems_in(evidence)])

    def scrub(self, call: RecordedCall, *, named: OwnWords | None = None, only_cards: bool = False) -> Scrubbed:
        locale, numbers = self.team.locale, set[str | None]()
        for each in call.attempts:
            numbers.add(each.destination)
            if (tool := self.team.tool(each.tool)).kind == "transfer":
                asked = configured_transfer(each.sent_args, tool, locale).destination
                numbers |= {asked, destination_in(each.result or "")}
        own = frozenset(each for each in numbers if each and not locale.same_phone(each, call.caller or ""))
        return scrub(call, locale, self._own_words(own), named=named, only_cards=only_cards)

    def _business(self, destinations: frozenset[str]) -> OwnWords:
        """What the business itself says. The call's own prompt is no part of it, since it may name the caller."""
        team, agent = self.team, self.agent
        texts = [team.id, *destinations, to_json(team.variables), *(line.number for line in team.test_lines)]
        texts += [agent.prompt, agent.first_message, to_json(agent.variables)] if agent else []
        for name, tool in team.tools.items():
            texts += [name, tool.description, to_json(tool.parameters), *(each.number for each in tool.destinations)]
        return OwnWords(" ; ".join([*texts, *self._knowledge_texts]))

    @cached_property
    def _knowledge_texts(self) -> list[str]:
        try:
            knowledge = read_knowledge(self._bundle.knowledge(), self.team.locale)
        except BadInput:  # `check` says what is wrong with it, and less is kept meanwhile.
            return []
        return [*knowledge.texts.values(), *(each.text for each in knowledge.unused)]


def ranked(problems: Sequence[Problem]) -> list[Problem]:
    """The worst first. A lie stands for the failure that it hides."""
    lied_about = {each.tool for each in problems if each.kind == "false_claim"}
    hidden = ("failed_write", "failed_transfer", "tool_timeout")
    kept = [each for each in problems if not (each.tool and each.tool in lied_about and each.kind in hidden)]
    return sorted(kept, key=lambda each: (WORST_FIRST.index(each.kind), each.recovered))


def _event_of(failed: WriteAttempt | None) -> tuple[int, ...]:
    return (failed.event,) if failed and failed.event is not None else ()


def _as_it_seems(entry: Entry, call: RecordedCall) -> Entry:
    """A tool that is only acknowledged has the benefit of the doubt, and the call's ending can fail a transfer."""
    if entry.kind == "transfer" and re.search(_TRANSFER_FAILED, call.end_reason):
        return entry.replace(ok=False, result=call.end_reason)
    return entry.replace(ok=True, unknown=False) if entry.unknown and entry.result and not entry.is_error else entry
