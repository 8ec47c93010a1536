"""A pattern that no call matches makes `never` pass, and a mock idle, with no sign."""

import pytest

from tests.support.teams import prompt_team, scripted_case, write_team
from tests.verdicts.support import TOOLS, judged, outcome, tool

BOOK = {"book": {"parameters": {"type": "object", "properties": {"zip": {"type": "string"}}}}}


@pytest.mark.parametrize(
    ("forbidden", "sent", "verdict"),
    [
        (85003, "85003", "fail"),
        ("85003", 85003, "fail"),
        ([{"urgent": True}], [{"urgent": "true"}], "fail"),
        (1, 1.0, "fail"),
        (85003, "85004", "pass"),
        (True, 1, "pass"),
        ({"regex": "."}, None, "pass"),
    ],
)
def test_quotes_do_not_hide_a_forbidden_call(forbidden, sent, verdict):
    assert judged(outcome(tool("book", value=sent)), {"never": "book", "args": {"value": forbidden}}).did == verdict


@pytest.mark.parametrize(
    ("mock", "mistake"),
    [
        ({"when": {"zip": 85003}, "result": "ok"}, "mocks[0]: this can never apply: book takes 'zip' as string"),
        ({"when": {"zp": "85003"}, "result": "ok"}, "Did you mean 'zip'?"),
        ({"when": {"zip": "85003"}, "result": "ok"}, ""),
        ({"when": {"zip": 85003}, "error": "A ZIP is text"}, ""),
    ],
)
def test_check_names_a_mock_that_can_never_apply(dryline, openai, dispatcher, tmp_path, mock, mistake):
    team = prompt_team(openai, dispatcher, tools=TOOLS | BOOK)

    ran = dryline(
        "check", write_team(tmp_path / "t", team, {"a": scripted_case({"says": "hi"}, mocks=[{"tool": "book"} | mock])})
    )

    assert ran.code == (2 if mistake else 0)
    assert mistake in ran.err
