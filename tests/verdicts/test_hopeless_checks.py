import pytest

from tests.support.teams import prompt_team, scripted_case, write_team
from tests.verdicts.support import TOOLS, caller

PROPERTIES = {"zip": {"type": "string"}, "kind": {"type": "string", "enum": ["repair", "install"]}}
BOOKED = {"mocks": [{"tool": "book", "result": "booked"}]}


@pytest.fixture
def check(dryline, openai, dispatcher, tmp_path):
    tools = TOOLS | {
        "book": {"parameters": {"type": "object", "properties": PROPERTIES}},
        "transferCall": {"kind": "transfer", "destinations": [{"number": "+16025550199"}]},
        "hidden": {"kind": "read", "offered": False},
    }
    return lambda case: dryline(
        "check", write_team(tmp_path / "t", prompt_team(openai, dispatcher, tools=tools), {"a": case})
    )


@pytest.mark.parametrize(
    ("case", "why"),
    [
        (scripted_case({"executed": "book"}, **BOOKED), "a write with no sandbox, so it is never really run"),
        (scripted_case({"succeeded": "book"}), "no mock gives it a good result"),
        (scripted_case({"succeeded": "book"}, mocks=[{"tool": "book", "error": "down"}]), "every mock of book"),
        (scripted_case({"executed": "find"}, mocks=[{"tool": "find", "result": "x"}]), "a mock answers every call"),
        (scripted_case({"replayed": "find"}), "no recordings of find"),
        (scripted_case({"attempted": "hidden"}), "does not give the agent hidden"),
        (scripted_case({"attempted": "book"}, {"never": "book"}), "another check forbids book"),
        (scripted_case({"succeeded": "book"}, {"writes": []}, **BOOKED), "a 'writes' check leaves out book"),
        (scripted_case({"writes": [{"tool": "find"}]}), "find is not a write"),
        (scripted_case({"attempted": "book", "args": {"zip": 85003}}), "put it in quotes"),
        (scripted_case({"attempted": "book", "args": {"kind": "repairs"}}), "Did you mean 'repair'?"),
        (scripted_case({"never": "book", "args": {"zipp": "1"}}), "can never fail: book has no argument 'zipp'"),
        (scripted_case({"transferred": "+16025550100"}), "can only transfer to +16025550199"),
        (scripted_case({"ended_by": "agent"}), "no tool that ends a call"),
        (scripted_case({"ended_by": "caller"}, {"ended_by": "transfer"}), "another check wants the call ended"),
        (scripted_case({"says": "hi"}, {"never_says": "hi"}), "another check forbids these words"),
        ({"history": caller("Hi"), "checks": [{"ended_by": "transfer"}]}, "stops after one step"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_check_that_can_never_pass_is_named(check, case, why):
    ran = check(case)

    assert ran.code == 2
    assert "a.yaml:" in ran.err
    assert why in ran.err


def test_checks_that_can_pass_are_left_alone(check):
    case = scripted_case(
        {"executed": "find"},
        {"succeeded": "book", "args": {"zip": {"regex": "^85"}, "kind": "repair"}},
        {"writes": [{"tool": "book"}]},
        {"never": "book", "args": {"kind": "install"}},
        {"transferred": "(602) 555-0199"},
        **BOOKED,
    )

    assert check(case).code == 0
