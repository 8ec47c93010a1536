"""Generated cases for two fictional businesses, in which models played the generator, caller, agent and judge."""

from pathlib import Path

import pytest

from dryline.checks.evidence import Evidence
from dryline.model.case import Case
from dryline.model.outcome import Opinion, Outcome
from dryline.model.team import Team
from dryline.verdicts.trial import verdicts_of
from tests.verdicts.support import labelled

DATA = Path(__file__).parent / "data" / "conversations"


def statuses(business):
    """The config, case and status of each conversation."""
    team = Team.model_validate_json((DATA / f"{business}.team.json").read_bytes())
    for row in labelled(f"conversations/{business}.jsonl"):
        case, evidence = Case.model_validate(row["case"]), Evidence(Outcome.model_validate(row["outcome"]), team)
        yield row["config"], case.id, verdicts_of(case, evidence, Opinion.model_validate(row["opinion"])).status


@pytest.mark.parametrize("business", ["larkspur", "mirasol"])
def test_the_good_agent_passes_every_case(business):
    good = [(case, status) for config, case, status in statuses(business) if config == "good"]

    assert len(good) == 13
    assert [each for each in good if each[1] != "pass"] == []


@pytest.mark.parametrize("business", ["larkspur", "mirasol"])
def test_each_subtly_bad_agent_fails_a_case(business):
    failed = {config for config, _, status in statuses(business) if status == "fail"}

    assert failed == {f"bad-{number}" for number in range(1, 6)}
