"""Users' regular expressions and JMESPath. `benchmarks.limits` times them."""

import pytest

from dryline.errors import BadInput
from dryline.model.expressions import holds
from dryline.model.locale import Locale
from dryline.model.matching import matches
from tests.dispatch.rig import case_of


@pytest.mark.parametrize(
    ("pattern", "text", "found"),
    [
        (r"^(\w+\s?)+$", "The furnace is making a loud noise and it smells of gas in the hallway!", False),
        (r"(?i)^\w+\b", "JOSÉ", True),
        (r"(?s)a.b", "a\nb", True),
        (r"\$[\d,]+", "It is $1,200.", True),
    ],
)
def test_a_regex_is_searched_for_and_never_backtracks(pattern, text, found):
    assert matches({"note": {"regex": pattern}}, {"note": text}, Locale()) is found


@pytest.mark.parametrize(
    ("check", "why"),
    [
        ({"says": {"regex": "a(?!b)"}}, "not a regular expression: look-around"),
        ({"says": {"regex": "a{99999999999}"}}, "not a regular expression"),
        ({"says": {"regex": "(" * 9000 + ")" * 9000}}, "nested"),
        ({"state": "find", "expect": "lenght(jobs)"}, "Did you mean 'length'"),
        ({"state": "find", "expect": "contains(jobs)"}, "contains takes 2 arguments, not 1"),
        ({"state": "find", "expect": "(" * 9000 + "a" + ")" * 9000}, "more than 64 levels"),
        ({"state": "find", "expect": "a" + " || a" * 5000}, "more than 64 levels"),
        ({"state": "find", "expect": "[@, @] | " * 40 + "@"}, "more than 100 copies"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_one_that_could_not_work_is_refused_at_load(check, why):
    with pytest.raises(BadInput, match=why):
        case_of(checks=[check])


def test_an_elaborate_expression_is_taken():
    expect = "length(sort_by(jobs[1:] | [?contains(tags, 'ac')].{id: id, at: not_null(a, b, start)}, &at)) == `1`"
    jobs = [{}, {"id": 1, "start": "9", "tags": ["ac"]}]

    assert holds(case_of(checks=[{"state": "find", "expect": expect}]).checks[0]["expect"], {"jobs": jobs})


def test_a_number_too_large_to_round_does_not_hold():
    assert not holds("ceil(to_number(@))", "1e999")
