"""What an audit says, and which causes it takes to have a case already."""

import pytest

from tests.audit.calls import ASK, GOOD, LIE, save, vapi


def lie_after(error):
    return [ASK, ("bookAppointment", {"day": "Monday"}, {"error": error}), ["You're booked."]]


@pytest.mark.parametrize(
    ("error", "shown"), [("slot taken.", "(slot taken)"), ("start must look like 2027-07-06", "(start must look…)")]
)
def test_a_cause_shows_where_its_error_was_cut(audit, tmp_path, error, shown):
    assert audit(save(tmp_path / "a.json", vapi("a", lie_after(error)))).json["findings"][0]["cause"].endswith(shown)


def test_an_error_is_one_cause_whether_or_not_it_was_cut(audit, tmp_path):
    ran = audit(save(tmp_path / "a.json", [vapi("a", LIE), vapi("b", lie_after("slot taken at 9:00"))]))

    assert [each["calls"] for each in ran.json["audits"][0]["causes"]] == [2]
    assert ran.out.endswith(": 2 findings\n")


def test_since_says_how_many_calls_had_no_date(audit, tmp_path):
    undated = {key: value for key, value in vapi("b", GOOD).items() if not key.endswith("At")}
    calls = save(tmp_path / "a.json", [vapi("a", GOOD), undated])

    assert "included 1 call with no date" in audit(calls, "--since", "2020-01-01").out
    assert "no date" not in audit(calls).out


def test_a_cause_is_not_pinned_again_if_one_of_its_calls_was_pinned(audit, dryline, tmp_path):
    calls = save(tmp_path / "calls.json", [vapi("a", LIE), vapi("b", LIE)])
    folder = audit(calls).folder
    dryline("pin", folder, save(tmp_path / "booking.json", vapi("b", LIE)), "--script")

    assert "booking.yaml is already a case" in audit(calls, "--pin", 3).out
    assert [each.name for each in (folder / "cases").iterdir()] == ["booking.yaml"]


def test_a_call_with_no_id_is_known_again_in_another_file(audit, dryline, tmp_path):
    unnamed = {key: value for key, value in vapi("a", LIE).items() if key != "id"}
    folder = audit(save(tmp_path / "monday.json", unnamed)).folder
    dryline("pin", folder, save(tmp_path / "booking.json", unnamed), "--script")

    assert "booking.yaml is already a case" in audit(tmp_path / "monday.json", "--pin", 3).out
    assert [each.name for each in (folder / "cases").iterdir()] == ["booking.yaml"]
