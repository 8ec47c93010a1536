"""The manual's examples and links, held against the product."""

import json
import re
import shlex

import jsonschema
import pytest
import typer

from dryline.formats.yaml_text import parse_yaml, read_yaml
from dryline.model.case import Case
from dryline.model.check_spec import parse_check
from dryline.model.recipe import Recipe
from dryline.model.team import Team
from dryline_cli.main import app
from dryline_cli.sample.server import TEAM
from tests.support.manual import blocks
from tests.support.required import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


@pytest.fixture
def validator(dryline):
    return lambda kind: jsonschema.Draft202012Validator(json.loads(dryline("schema", kind).out))


@every_page
def test_each_yaml_example_is_part_of_a_valid_file(page, validator):
    def fits(model, data):
        return data.keys() <= model.written_keys()

    for block in blocks(page, "yaml"):
        data = parse_yaml(block, page.name).data
        if isinstance(data, list):
            assert [parse_check(each) for each in data]
        elif "jobs" in data:
            assert any(
                re.search("dryline(@| run)", str(job)) for job in data["jobs"].values()
            )  # A GitHub Actions workflow.
        elif fits(Case, data):
            validator("case").validate(data)
            Case.model_validate(
                {"id": "a", "rubric": ["a"], "caller": None if "history" in data else {"goal": "a"}} | data
            )
        else:
            validator("team" if fits(Team, data) else "recipe").validate(data)
            assert fits(Recipe, data) or fits(Team, data)


@every_page
def test_each_command_and_option_exists(page):
    commands = typer.main.get_command(app).commands
    for block in blocks(page, "sh") + blocks(page, "yaml"):
        for line in re.findall(r"(?:^|run: >?\s*|uv run )dryline (.*)", block.replace("\\\n", " "), re.MULTILINE):
            name, *words = shlex.split(line, comments=True)
            options = {option for parameter in commands[name].params for option in parameter.opts}
            assert {word for word in words if word.startswith("--")} <= options, line


@pytest.mark.parametrize("page", [*PAGES, ROOT / "examples/README.md"], ids=lambda page: str(page.relative_to(ROOT)))
def test_each_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], path


def test_the_readme_lists_every_page():
    listed = re.findall(r"\]\((docs/[\w/-]+\.md)", PAGES[0].read_text(encoding="utf-8"))

    assert set(listed) == {page.relative_to(ROOT).as_posix() for page in PAGES[1:]}


def test_the_schemas_take_the_sample_and_refuse_a_misspelt_key(validator):
    cases = validator("case")

    validator("team").validate(read_yaml(TEAM / "team.yaml").data)
    for file in (TEAM / "cases").iterdir():
        cases.validate(read_yaml(file).data)
    assert not cases.is_valid({"caller": {"goal": "a"}, "chekcs": []})
