"""What the generator is shown for one recipe and team, which is all that its case depends on."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from zlib import crc32

from dryline.authoring.generate.inputs import GenerationInputs
from dryline.model.base import JsonObject
from dryline.model.knowledge import BLOCKS
from dryline.model.recipe import Recipe, short_hash
from dryline.model.values import to_json

_INSTRUCTIONS = (Path(__file__).parent / "instructions.md").read_text(encoding="utf-8")
SHARED = ("agent", "tools", "facts", "services")
_MOST_ZIPS = 20
_IN_ORDER = (*SHARED, "programs", "fees", "transfers", "zips")
# The ranges that regulators keep for drama. A region without one borrows North America's.
_FICTIONAL = re.compile(r"\+1\d{3}55501\d\d|\+447700900\d{3}|\+61[2378](5550|7010)\d{4}")
_PREFIXES = {"GB": "+4477009001", "AU": "+612555001"}
_EMAIL_DOMAIN = re.compile(r"\w@([\w-]+(?:\.[\w-]+)+)")


@dataclass(frozen=True)
class RecipePrompt:
    recipe: Recipe
    inputs: GenerationInputs
    facts: dict[str, str] = field(default_factory=dict)
    """About the caller, given by the person who asked for the case."""

    def why_not(self) -> str | None:
        """Why the recipe does not apply, where that takes no model to see."""
        knowledge = self.inputs.knowledge
        for block in self.recipe.needs:
            if not (knowledge.zips if block == "zips" else block == "agent" or block in knowledge.texts):
                return f"the knowledge has no {BLOCKS[block]}"
        for wanted in self.recipe.tools:
            if not self.inputs.tools_for(wanted):
                return f"config {self.inputs.agent.config} has no tool for '{wanted}'"
        return None

    @cached_property
    def sources(self) -> dict[str, str]:
        """The texts that the model is shown. What every recipe reads comes first, so a team's requests start alike."""
        read = {*SHARED, *self.recipe.needs, *self.recipe.reads}
        return {name: text for name in _IN_ORDER if name in read and (text := self.inputs.sources.get(name))}

    @cached_property
    def citable(self) -> dict[str, str]:
        recipe = self.recipe
        return self.sources | {
            "recipe": "\n".join([recipe.generation_instructions, *recipe.focus_areas, *self.facts.values()])
        }

    @cached_property
    def numbers(self) -> list[str]:
        """Fictional phone numbers: the caller's, and one for anyone else in the story."""
        team = self.inputs.team
        taken = [*self.inputs.phones, *filter(None, map(team.locale.phone, team.test_numbers))]
        return fictional_numbers(self.recipe.id, team.region, taken)

    @cached_property
    def _task(self) -> JsonObject:
        recipe, inputs = self.recipe, self.inputs
        # The pick stands when other ZIPs come and go, so a wider area compiles few recipes again.
        served = min(inputs.knowledge.zips, key=lambda code: crc32(f"{code}{recipe.id}".encode()), default=None)
        return {
            "title": recipe.title,
            "generation_instructions": recipe.generation_instructions,
            "focus_areas": recipe.focus_areas,
            "must_mock": [tool for wanted in recipe.mocks for tool in inputs.tools_for(wanted)],
            "mocks_that_will_be_put_first": [
                failure.as_written() | {"tool": tool}
                for failure in recipe.failures
                for tool in inputs.tools_for(failure.tool)
            ],
            "checks_that_will_be_added": recipe.checks,
            "caller_lives": {"either": "as the instructions say"}.get(recipe.caller_zip, recipe.caller_zip),
            "zip_inside_the_area": served,
            "zips_named_as_outside": inputs.knowledge.excluded_zips[:_MOST_ZIPS]
            if recipe.caller_zip != "inside"
            else [],
            "caller_phone": self.numbers[0],
            "spare_phone": self.numbers[1],
            "given_facts": self.facts,
            "time_zone": inputs.team.timezone,
        }

    @cached_property
    def input_hashes(self) -> dict[str, str]:
        model = self.inputs.team.models.generator
        return {
            "recipe": short_hash([_INSTRUCTIONS, self.recipe.as_written()]),
            "model": short_hash([model.name, model.options]),
            "caller": short_hash([self._task[key] for key in ("zip_inside_the_area", "caller_phone", "time_zone")]),
            **{name: short_hash(text) for name, text in self.sources.items()},
        }

    def messages(self, now: datetime) -> list[JsonObject]:
        """The request's messages. A source is a JSON string, so nothing in it can pass for the end of it."""
        sources = "\n".join(to_json({"source": name, "text": text}) for name, text in self.sources.items())
        task = self._task | {"today": f"{self.inputs.team.locale.local(now):%A %Y-%m-%d}"}
        return [
            {"role": "system", "content": _INSTRUCTIONS},
            {"role": "user", "content": sources},
            {"role": "user", "content": to_json({"recipe": task})},
        ]


def is_fictional(number: str) -> bool:
    return _FICTIONAL.fullmatch(number) is not None


def fictional_numbers(seed: str, region: str, taken: Sequence[str]) -> list[str]:
    """Two numbers, local to the business where its own show an area code, and none of them its own."""
    local = next((number[:5] for number in taken if number.startswith("+1") and not _is_toll_free(number)), "+1202")
    prefix = _PREFIXES.get(region, f"{local}55501")
    numbers = [f"{prefix}{(crc32(seed.encode()) + step) % 100:02}" for step in range(100)]
    return sorted(numbers, key=lambda number: number in taken)[:2]


def _is_toll_free(number: str) -> bool:
    return number[2] == "8" and number[3] == number[4]


def real_email_domains(text: str) -> list[str]:
    reserved = re.compile(r"(.+\.)?example(\.(com|org|net))?|.+\.(test|invalid)", re.IGNORECASE)
    return [domain for domain in _EMAIL_DOMAIN.findall(text) if not reserved.fullmatch(domain)]
