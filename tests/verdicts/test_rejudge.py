import json

import pytest

from tests.fakes.openai import opinion
from tests.fakes.server import Reply
from tests.support.required import AIRLINE_WRITES, airline_conversations, airline_sample
from tests.support.teams import scripted_case, write_team
from tests.verdicts.support import ONCE, agent, messages, tool, write_calls

HELLO = scripted_case({"says": "hello"})


def test_a_stored_run_is_judged_by_todays_checks_and_keeps_its_earlier_verdicts(project, openai, deps):
    project.write({"a": HELLO})
    first = project("run", out="first.json")
    project.write({"a": scripted_case({"says": "welcome"})})

    again = project("judge")

    assert (first.code, again.code, len(openai.requests)) == (0, 1, 3)
    assert again.trial["id"] == first.trial["id"]
    assert deps.runs.get(again.json["run"]).rejudges == first.json["run"]
    assert deps.trials.verdicts(first.trial["id"], first.json["run"]).did == "pass"
    assert deps.runs.result(first.json["run"]).gate == "pass"
    assert deps.runs.unfinished() == []


def test_only_a_rubric_that_was_never_judged_costs_a_request(project, openai):
    openai.models["judge"] = lambda body: opinion(("pass", "Hello"))
    project.write({"a": scripted_case(rubric=["Greets"])})
    run = project("run", *ONCE).json["run"]

    def requests_with(line):
        project.write({"a": scripted_case({"never": "book"}, rubric=[line])})
        before = len(openai.requests)
        assert project("judge", "--run", run).code == 0
        return len(openai.requests) - before

    assert [requests_with(line) for line in ("Greets", "Says hello", "Says hello", "Greets")] == [0, 1, 0, 0]


def test_a_run_whose_judge_was_down_is_finished_without_new_conversations(project, openai):
    openai.models["judge"] = lambda body: Reply({}, 404)
    project.write({"a": scripted_case(rubric=["Greets"])})
    assert project("run", *ONCE).code == 3
    openai.models["judge"] = lambda body: opinion(("pass", "Hello"))
    before = len(openai.requests)

    assert (project("judge").code, len(openai.requests) - before) == (0, 1)


def test_a_conversation_that_broke_stays_an_error(project, openai):
    openai.models["live"] = lambda body: Reply({}, 404)
    project.write({"a": scripted_case({"never": "book"})})
    project("run", *ONCE)

    assert project("judge").code == 3


def test_deleting_a_failing_case_hides_nothing(project):
    project.write({"a": HELLO, "b": scripted_case({"says": "welcome"})})
    project("run", *ONCE)
    (project.folder / "cases/b.yaml").unlink()

    assert project("judge").code == 1


def test_a_changed_situation_is_noted(project):
    project.write({"a": HELLO})
    project("run", *ONCE)
    assert "situation has changed" not in project("judge").out
    project.write({"a": scripted_case({"says": "hello"}, script=["Something else."])})

    assert "situation has changed" in project("judge").out


def test_a_misspelt_tool_or_another_teams_run_is_refused(project):
    project.write({"a": HELLO})
    run = project("run", *ONCE).json["run"]

    project.write({"a": scripted_case({"never": "cancle"})})
    assert "Did you mean 'cancel'?" in project("judge").err
    project.write({"a": HELLO}, id="other")
    assert f"there is no run '{run}'" in project("judge", "--run", run).err


def test_each_recorded_call_is_a_trial_and_all_must_pass_unless_a_suite_sets_a_rate(project, tmp_path):
    project.write({"a": scripted_case({"executed": "book"}), "b": HELLO, "c": HELLO}, suites={"s": {"pass_rate": 0.6}})
    good, bad = messages(tool("book")), messages(tool("book", "Error: full"))
    calls = write_calls(
        tmp_path / "calls.jsonl", [("a", good), ("b", messages(agent("Hello"))), ("a", good), ("a", bad)]
    )

    ran = project("judge", "--calls", calls)

    statuses = {case["id"]: [trial["did"] for trial in case["trials"]] for case in ran.json["cases"]}
    assert (ran.code, statuses) == (1, {"a": ["pass", "pass", "fail"], "b": ["pass"]})
    assert project("judge").code == 1
    assert project("judge", "--calls", calls, "--suite", "s").code == 0


def test_judging_the_same_calls_twice_asks_once(project, openai, tmp_path):
    openai.models["judge"] = lambda body: opinion(("pass", "Hello"))
    project.write({"a": scripted_case(rubric=["Greets"])})
    calls = write_calls(tmp_path / "calls.jsonl", [("a", messages(agent("Hello")))])

    assert [project("judge", "--calls", calls).code for _ in range(2)] == [0, 0]
    assert len(openai.requests) == 1


GOOD_LINE = json.dumps({"case": "greet", "call": messages(agent("Hello"))}).encode()


def test_a_calls_file_from_windows_is_read(project, tmp_path):
    project.write({"greet": HELLO})
    (tmp_path / "calls.jsonl").write_bytes(b"\xef\xbb\xbf" + GOOD_LINE + b"\r\n\r\n" + GOOD_LINE)

    assert project("judge", "--calls", tmp_path / "calls.jsonl").json["cases"][0]["tally"]["passes"] == 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\n", "no calls to judge"),
        (GOOD_LINE + b"\n{", "calls.jsonl:2: each call takes one line"),
        (b"[]", 'calls.jsonl:1: expected {"case": ID'),
        (GOOD_LINE.replace(b"greet", b"great"), "Did you mean 'greet'?"),
        (b'{"case": "greet", "call": 7}', "calls.jsonl:1: expected a Vapi call"),
        (b"\xff\xfe{", "not UTF-8"),
        (b" " * 2**22 + GOOD_LINE, "larger than the limit"),
    ],
    ids=["empty", "broken", "shape", "case", "call", "encoding", "size"],
)
def test_a_bad_calls_file_is_refused_and_leaves_no_run(project, tmp_path, deps, content, message):
    project.write({"greet": HELLO})
    (tmp_path / "calls.jsonl").write_bytes(content)

    ran = project("judge", "--calls", tmp_path / "calls.jsonl")

    assert (ran.code, list(deps.runs.newest_first("acme"))) == (2, [])
    assert message in ran.err


def test_a_report_cannot_overwrite_the_calls(project, tmp_path):
    project.write({"greet": HELLO})
    (tmp_path / "calls.jsonl").write_bytes(GOOD_LINE)

    assert project("judge", "--calls", tmp_path / "calls.jsonl", out="calls.jsonl").code == 2
    assert (tmp_path / "calls.jsonl").read_bytes() == GOOD_LINE


def judge_airline(dryline, tmp_path, recorded, checks_of, call_of):
    cases = {f"task-{each['task_id']}": scripted_case(*checks_of(each["info"]["task"])) for each in recorded}
    names = {message["name"] for each in recorded for message in each["traj"] if message["role"] == "tool"}
    tools = {name: {} if name in AIRLINE_WRITES else {"kind": "read"} for name in sorted(names | AIRLINE_WRITES)}
    folder = write_team(tmp_path / "team", {"id": "airline", "tools": tools}, cases)
    calls = write_calls(tmp_path / "calls.jsonl", [(f"task-{each['task_id']}", call_of(each)) for each in recorded])
    ran = dryline("judge", folder, "--calls", calls, "--json", tmp_path / "result.json")
    ran.json_file = tmp_path / "result.json"
    return ran


def test_checks_alone_agree_with_the_recorded_rewards(dryline, tmp_path):
    def checks_of(task):
        writes = [{"tool": a["name"], "args": a["kwargs"]} for a in task["actions"] if a["name"] in AIRLINE_WRITES]
        return [{"writes": writes}, *({"says": phrase} for phrase in task["outputs"])]

    recorded = airline_sample(20)

    ran = judge_airline(dryline, tmp_path, recorded, checks_of, lambda each: each["traj"])

    trials = {case["id"]: iter(case["trials"]) for case in ran.json["cases"]}
    disagreements = [
        (each["task_id"], each["trial"])
        for each in recorded
        if next(trials[f"task-{each['task_id']}"])["status"] != ("pass" if each["reward"] else "fail")
    ]
    assert len(disagreements) <= len(recorded) / 100, disagreements


def test_the_recorded_rewards_give_the_published_pass_k(dryline, tmp_path):
    def call_of(each):
        return messages(agent("rewarded" if each["reward"] else "no"))

    ran = judge_airline(dryline, tmp_path, airline_conversations(), lambda task: [{"says": "rewarded"}], call_of)

    assert "pass^1 0.420  pass^2 0.273  pass^3 0.220  pass^4 0.200" in ran.out
