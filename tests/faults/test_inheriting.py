"""What a team must not take over from the files that it extends."""

import pytest

from dryline.errors import BadInput
from dryline.formats.folder import read_folder
from dryline.formats.yaml_text import to_yaml
from tests.support.teams import write_team

COMPANY = {
    "dispatcher": {"url": "https://company.example.com/tools", "dialect": "vapi"},
    "tools": {
        "onCall": {"kind": "read"},
        "looked_up": {"kind": "transfer", "resolve": {"tool": "onCall", "path": "number"}},
        "asked": {"kind": "transfer", "resolve": "dispatcher"},
        "elsewhere": {"kind": "transfer", "resolve": "dispatcher", "url": "https://phones.example.com"},
    },
}
OWN = "https://own.example.com/tools"


@pytest.mark.parametrize(
    ("team", "dropped"),
    [
        ({"tools": {"looked_up": {"kind": "transfer", "description": "Gas"}}}, set()),
        ({"dispatcher": {"url": COMPANY["dispatcher"]["url"], "timeout_seconds": 5}}, set()),
        ({"tools": {"looked_up": {"destinations": [{"number": "+16025550199"}]}}}, {"looked_up"}),
        ({"tools": {"looked_up": {"kind": "write"}}}, {"looked_up"}),
        ({"dispatcher": {"url": OWN}}, {"asked"}),
        ({"tools": {"elsewhere": {"url": OWN}, "looked_up": {"url": OWN}}}, {"elsewhere"}),
        ({"dispatcher": {"url": OWN}, "tools": {"asked": {"resolve": "dispatcher"}}}, set()),
    ],
)
def test_a_resolve_is_inherited_only_while_it_still_applies(team, dropped, tmp_path):
    (tmp_path / "company.yaml").write_text(to_yaml(COMPANY))

    tools = read_folder(write_team(tmp_path / "team", {"extends": "../company.yaml"} | team)).team.tools

    assert {name for name, tool in tools.items() if tool.resolve is None} == {"onCall", *dropped}


def test_files_that_extend_each_other_twice_over_are_refused(tmp_path):
    for number in range(40):
        (tmp_path / f"{number}.yaml").write_text(to_yaml({"extends": [f"{number + 1}.yaml"] * 2}))
    (tmp_path / "40.yaml").write_text("region: US")

    with pytest.raises(BadInput, match="extends more than 64 files"):
        read_folder(write_team(tmp_path, {"id": "acme", "extends": "0.yaml"}))
