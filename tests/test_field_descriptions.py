"""The docstring under a field reaches the schemas that editors and API clients read."""

from pydantic import Field

from dryline.model.base import Record


class Parent(Record):
    inherited: int
    """From the parent."""


class Child[T](Parent):
    source: T = Field(alias="from")
    """Under its alias."""
    plain: int


def test_a_schema_describes_each_field_that_has_a_docstring():
    properties = Child[str].model_json_schema()["properties"]

    described = {name: each.get("description") for name, each in properties.items()}
    assert described == {"inherited": "From the parent.", "from": "Under its alias.", "plain": None}
