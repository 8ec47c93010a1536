"""`runs`, `show`, `diff` and `chat`, and failures grouped by cause."""

import io
import re
from itertools import count

import pytest

from dryline.formats.folder import read_folder
from tests.explain.conftest import CASES, FEE, PROMPT
from tests.fakes.openai import call, scripted
from tests.fakes.server import Reply
from tests.support.teams import scripted_case

SCREEN = 45
DEARER = PROMPT.replace("$89", "$99")


def run_id(ran):
    return re.search(r"\d{8}-\d{6}-\w{8}", ran.out)[0]


def test_runs_are_listed_read_and_compared(team_with, dryline):
    folder = team_with(prompt=DEARER, first_message="Hello!")
    before, after = run_id(dryline("run", folder)), dryline("run", folder, "--config", "next")
    trial = re.search(r"trial (\w{24})", after.out)[1]

    listed = [line.split() for line in dryline("runs", folder).out.splitlines()[1:]]
    assert [(each[0], each[4], each[5]) for each in listed] == [
        (run_id(after), "next", "fail"),
        (before, "live", "pass"),
    ]
    assert dryline("runs").out == dryline("runs", "acme").out
    assert dryline("show").out.strip() == dryline("show", run_id(after)).out.strip() == after.out.strip()
    assert all(
        words in dryline("show", trial).out for words in ("What is the fee?", "It is $99", "did fail: says: $89")
    )
    changes = dryline("diff", before, run_id(after)).out
    assert all(words in changes for words in ("pass -> fail", f"-{FEE}", "+ Hello!", "It is $89", "It is $99"))


@pytest.mark.parametrize(
    "arguments", [["show"], ["show", "absent"], ["show", "a/b"], ["diff", "a", "b"], ["runs", "no/team"]]
)
def test_what_is_not_there_is_refused(arguments, dryline):
    assert dryline(*arguments).code == 2


def test_a_case_that_fails_one_run_in_five_is_explained_on_one_screen(team_with, dryline, openai):
    case = scripted_case({"succeeded": "book", "args": {"zip": "85003"}}, mocks=[{"tool": "book", "result": "ok"}])
    folder, turns = team_with(cases={"book": case}), count()
    openai.models["agent"] = lambda body: (
        "Done." if body["messages"][2:] else call("book", zip="85003" if next(turns) % 5 else "85013")
    )

    ran = dryline("run", folder, "--repeat", 10)

    assert len(ran.out.splitlines()) < SCREEN
    assert "2 of 10 trials failed in this way" in ran.out
    assert re.search(r'passed  book \(zip: "85003"\).*\n +failed  book \(zip: "85013"\)', ran.out)
    assert dryline("show", run_id(ran), "--case", "book").out.count("\n  fail ") == 2


def test_a_regression_that_forty_teams_share_is_named_on_one_screen(team_with, dryline, tmp_path):
    prompt = "You answer for {{company}}. Quote the fee of ${{fee}}."
    folders = [
        team_with(
            f"team-{n}",
            CASES | {"fee": scripted_case({"says": f"${n + 10}"})},
            prompt,
            {"variables": {"company": "A", "fee": n + 10}},
            prompt="Chat.",
        )
        for n in range(40)
    ]

    assert dryline("run", *folders, "--repeat", 1).code == 0
    ran = dryline("run", *folders, tmp_path / "absent", "--config", "next", "--repeat", 1)

    assert (ran.code, len(ran.out.splitlines()) < SCREEN) == (1, True)
    assert all(
        words in ran.out
        for words in ("40 trials in 40 teams; fee", "I do not know.", "absent: there is no such folder")
    )


@pytest.fixture
def chat(dryline, monkeypatch):
    def run(folder, typed, *options):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        return dryline("chat", folder, *options)

    return run


def test_a_chat_is_behind_the_write_block_and_becomes_a_case(team_with, chat, dryline, openai, dispatcher):
    folder = team_with(
        cases={"mocked": scripted_case({"never": "cancel"}, mocks=[{"tool": "book", "result": "booked"}])}
    )
    openai.models["agent"] = scripted("Which day?", call("book", day="Monday"), "You're booked.")

    blocked = chat(folder, "Book me.\nMonday.\n")
    mocked = chat(folder, "Book me.\n\nMonday.\n/save mocked\n/save monday\n", "--case", "mocked")

    assert [line.split()[0] for line in blocked.out.splitlines()[1:7]] == [
        "you",
        "agent",
        "you",
        "tool",
        "failed",
        "agent",
    ]
    assert ("the agent claimed" in blocked.out, dispatcher.requests) == (True, [])
    assert ("ok (mock 1): booked" in mocked.out, "already exists" in mocked.err) == (True, True)
    assert dryline("run", folder, "--case", "monday").code == 0
    openai.models["agent"] = scripted("Which day?", call("book", day="Friday"), "You're booked.")
    assert dryline("run", folder, "--case", "monday").code == 1


def test_a_chat_with_a_model_that_is_down_says_so(team_with, chat, openai):
    folder = team_with()
    openai.models["agent"] = lambda body: Reply({"error": {"message": "No."}}, 401)

    ran = chat(folder, "Hello?\nHello?\n")

    assert (ran.code, "ended: the agent model" in ran.out) == (3, True)


def test_ctrl_c_at_the_prompt_hangs_up_and_saves_what_was_said(team_with, dryline, monkeypatch):
    folder, lines = team_with(), ["What is the fee?"]

    def typed(prompt=""):
        if not lines:
            raise KeyboardInterrupt
        return lines.pop()

    monkeypatch.setattr("builtins.input", typed)
    dryline("chat", folder, "--save", "asked")

    assert read_folder(folder).cases["asked"].as_written()["checks"] == [{"says": "$89"}]
