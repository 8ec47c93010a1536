"""A fictional case as Dryline 0.1 generated it. Its fingerprint must still tell whether a person has edited it."""

from pathlib import Path

import pytest

from tests.generate.author import author
from tests.generate.conftest import HVAC_KNOWLEDGE, HVAC_TOOLS
from tests.support.teams import prompt_team, write_team

GENERATED = (Path(__file__).parent / "gen-fee-question-1.yaml").read_text()


@pytest.mark.parametrize("is_edited", [False, True])
def test_it_is_compiled_again_unless_it_was_edited(is_edited, dryline, openai, dispatcher, tmp_path):
    openai.models["generator"] = author()
    team = prompt_team(openai, dispatcher, tools=HVAC_TOOLS)
    team["models"]["generator"] = {"name": "generator", "base_url": openai.base_url}
    folder = write_team(tmp_path / "team", team)
    before = GENERATED + "critical: true\n" * is_edited
    files = {f"knowledge/{name}": text for name, text in HVAC_KNOWLEDGE.items()}
    for name, text in (files | {"cases/generated/gen-fee-question.yaml": before}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)

    assert dryline("generate", folder, "--recipe", "fee-question").code == 0

    is_kept = (folder / "cases/generated/gen-fee-question.yaml").read_text() == before
    assert (is_kept, len(openai.bodies("generator"))) == (is_edited, 0 if is_edited else 1)
