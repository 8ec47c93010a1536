from dryline.model.outcome import Outcome
from dryline.model.team import Team
from dryline.platforms.recorded import outcome_of, read_recorded_call
from tests.support.required import AIRLINE_WRITES, airline_conversations


def test_recorded_conversations_get_ledgers_that_know_which_writes_failed():
    calls = [read_recorded_call(each["traj"], "airline") for each in airline_conversations()]
    names = {attempt.tool for call in calls for attempt in call.attempts}
    team = Team(id="airline", tools={name: {"kind": "read"} for name in names - AIRLINE_WRITES})

    outcomes = [outcome_of(call, team, "case", "trial") for call in calls]

    entries = [entry for outcome in outcomes for entry in outcome.ledger]
    writes = [entry for entry in entries if entry.kind == "write"]
    assert (len(entries), len(writes), sum(not entry.ok for entry in writes)) == (1164, 250, 73)
    assert Outcome.model_validate_json(outcomes[0].to_json()) == outcomes[0]
