"""What a trial that a client drives knows of the team's config."""

ON_CALL = "+16025550199"
EXPORT = {
    "model": {
        "provider": "openai",
        "model": "gpt-5.2",
        "messages": [{"role": "system", "content": "Answer the phone."}],
        "tools": [
            {"type": "function", "function": {"name": "book", "parameters": {"type": "object", "required": ["zip"]}}},
            {"type": "transferCall", "destinations": [{"type": "number", "number": ON_CALL}]},
        ],
    }
}


def test_schemas_and_destinations_come_from_an_exported_config(open_trial):
    team = {"configs": {"live": {"platform": "vapi", "definition": EXPORT}}}
    trial = open_trial(team=team, mocks=[{"tool": "book", "result": "booked"}])

    trial.call("book")
    trial.call("transferCall")

    assert [(each.ok, each.destination) for each in trial.ledger] == [(False, None), (True, ON_CALL)]


def test_a_case_that_needs_nothing_of_the_config_needs_no_vendor_key(open_trial):
    team = {"configs": {"live": {"platform": "vapi", "assistant_id": "a1"}}}

    assert open_trial(team=team, mocks=[{"tool": "book", "result": "booked"}]).call("book").text == "booked"
