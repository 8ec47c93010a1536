import json

from dryline.formats.yaml_text import read_yaml
from tests.support.teams import prompt_team, write_team
from tests.verdicts.support import messages, tool


def test_a_result_with_a_nan_is_recorded_as_it_came(dryline, openai, dispatcher, tmp_path):
    folder, result = write_team(tmp_path / "t", prompt_team(openai, dispatcher)), '{"mean": NaN}'
    (tmp_path / "call.json").write_text(json.dumps(messages(tool("find", result))), encoding="utf-8")

    dryline("pin", folder, tmp_path / "call.json")

    assert read_yaml(folder / "cases" / "call.yaml").data["replay"][0]["result"] == result
