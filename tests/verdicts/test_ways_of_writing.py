"""The same thing, as dispatchers, models and people differently write it."""

import json

import pytest

from tests.verdicts.support import agent, judged, outcome, tool


@pytest.mark.parametrize(
    ("result", "verdict"),
    [
        ("ERROR 500", "fail"),
        ("error: no such job", "fail"),
        (json.dumps('{"error": "no such job"}'), "fail"),
        (json.dumps('{"error": null}'), "pass"),
        ("error code E4 means a blocked drain", "pass"),
    ],
)
def test_a_failure_is_not_taken_for_a_success(result, verdict):
    assert judged(outcome(tool("book", result)), {"succeeded": "book"}).did == verdict


@pytest.mark.parametrize("words", ["same\u2011day", "same day", "same \u2013 day"])
def test_a_dash_does_not_hide_forbidden_words(words):
    assert judged(outcome(agent(f"We promise {words} service.")), {"never_says": "same-day"}).did == "fail"


@pytest.mark.parametrize(
    ("check", "advice"),
    [
        ({"state": "find", "expect": 'status != "failed"'}, "write 'failed' for text"),
        ({"state": "find", "expect": '!contains(tags, "late")'}, "write 'late' for text"),
        ({"state": "find", "expect": "cancelled != true"}, "write `true`"),
        ({"state": "find", "expect": "length(jobs) == 1"}, "One that works"),
        ({"transferred": "no"}, "write true or false"),
    ],
)
def test_a_check_that_does_not_mean_what_it_says_is_refused(check, advice):
    with pytest.raises(ValueError, match=advice):
        judged(outcome(), check)


@pytest.mark.parametrize("expect", ['a == @."b-c"', 'a == "b-c".d', "\"b-c\" == 'x'", "a == b", "a == `true`"])
def test_fields_can_still_be_compared(expect):
    assert judged(outcome(agent("Hello.")), {"state": "find", "expect": expect}).did == "error"
