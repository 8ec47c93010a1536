"""Test plans, by what they were compiled from. Going back to earlier knowledge finds its plans again."""

from dryline.model.plan import Plan, short_hash
from dryline.store.records import Records


class Plans:
    def __init__(self, records: Records, team: str) -> None:
        self._records = records
        self._partition = f"plans#{team}"

    def save(self, plan: Plan) -> None:
        self._records.update(self._partition, _key(plan.recipe, plan.inputs), lambda _: plan.to_json())

    def find(self, recipe: str, inputs: dict[str, str]) -> Plan | None:
        item = self._records.get(self._partition, _key(recipe, inputs))
        return Plan.model_validate_json(item.body) if item else None


def _key(recipe: str, inputs: dict[str, str]) -> str:
    return f"{recipe}#{short_hash(inputs)}"
