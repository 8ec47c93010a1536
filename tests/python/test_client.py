"""`dryline.Client`, as a user's program calls it."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import dryline
from tests.api.conftest import ADMIN, empty_api  # noqa: F401
from tests.python.conftest import BOOKED
from tests.support.manual import blocks
from tests.support.required import ROOT
from tests.support.teams import prompt_team


def case_with(*checks):
    return dryline.Case(id="built", caller={"script": ["I am in 85003."]}, mocks=BOOKED, checks=list(checks))


def test_the_manuals_program_runs(team, python, dispatcher):
    ran = python("-c", blocks(ROOT / "docs/python.md", "python")[0])

    assert (ran.code, ran.err, dispatcher.requests) == (0, "", [])
    assert "'zip': '85003'" in ran.out


def test_a_report_has_what_the_json_file_has(team, tmp_path, capsys):
    report = dryline.Client().run(team, repeat=2)
    dryline.write_reports(report, json=tmp_path / "result.json")

    def assert_has(found, written):
        if isinstance(written, list):
            for each, one in zip(found, written, strict=True):
                assert_has(each, one)
        elif isinstance(written, dict) and not isinstance(found, dict):
            for key, value in written.items():
                assert_has(getattr(found, key), value)
        else:
            assert found == written

    assert_has(report, json.loads((tmp_path / "result.json").read_text()))
    assert (len(report.cases[0].trials), capsys.readouterr()) == (2, ("", ""))


def test_a_team_and_its_cases_need_no_folder(team, openai, dispatcher):
    built = dryline.Team(**prompt_team(openai, dispatcher, tools={"bookAppointment": {}}))

    report = dryline.Client().run(built, cases=[case_with({"never": "bookAppointment"})])

    with pytest.raises(AssertionError, match="never: bookAppointment"):
        report.assert_passed()


def asserts_well(evidence):
    assert evidence.calls[0].args == {"zip": "85003"}


def asserts_badly(evidence):
    assert not evidence.calls, "it called a tool"


def falls_through(evidence):  # noqa: RET503
    assert evidence.calls
    for _ in evidence.unheard_turns:
        return True


def forgets_to_return(evidence):
    len(evidence.calls)


@pytest.mark.parametrize(
    ("function", "gate", "shown"),
    [
        (lambda evidence: evidence.agent_turns[0].text == "Done.", "pass", ""),
        (lambda evidence: False, "fail", "it returned False"),
        (lambda evidence: dryline.Result.of(False, "a song", "only talk"), "fail", "only talk"),
        (asserts_well, "pass", ""),
        (asserts_badly, "fail", "it called a tool"),
        (forgets_to_return, "inconclusive", "it returned None"),
        (lambda evidence: evidence.calls[9], "inconclusive", "IndexError"),
        (lambda evidence: not evidence.calls_to["boook"], "inconclusive", "KeyError: 'boook'"),
        (lambda evidence: dryline.Result(False, "a", "b"), "inconclusive", "it must return a Result"),
        (lambda evidence: dryline.Result("pass", 1, 2), "inconclusive", "valid string"),
        (lambda evidence: dryline.Result.of(False, 1, 2), "fail", "actual    2"),
        (lambda evidence: pytest.fail("not so"), "fail", "not so"),
        (lambda evidence: pytest.skip("not today"), "inconclusive", "Skipped"),
        (falls_through, "inconclusive", "it returned None"),
    ],
)
def test_a_function_is_a_check(team, function, gate, shown):
    report = dryline.Client().run(team, cases=[case_with(function)], repeat=1)

    assert (report.gate, shown in str(report)) == (gate, True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"config": "lvie"}, "Did you mean 'live'"),
        ({"cases": []}, "an empty run proves nothing"),
        ({"repeat": 0}, "repeat"),
        ({"cases": [case_with({"never": "cancle"})]}, "Did you mean 'cancel'"),
    ],
)
def test_bad_input_raises_before_anything_is_spent(team, openai, options, message):
    with pytest.raises(dryline.BadInput, match=message):
        dryline.Client().run(team, **options)

    assert openai.requests == []


def test_a_stack_runs_a_case_built_in_python(team, empty_api, dryline_push):  # noqa: F811
    client = dryline.Client(empty_api.url, api_key=ADMIN)

    report = client.run(team, cases=[case_with({"succeeded": "bookAppointment"})], repeat=1)

    assert (report.gate, report.cases[0].trials[0].calls[0].result) == ("pass", {"status": "booked"})
    assert empty_api.read(f"/teams/acme/runs/{report.run}")["gate"] == "pass"


@pytest.fixture
def dryline_push(team, empty_api, request):  # noqa: F811
    assert request.getfixturevalue("dryline")("push", team, "--remote", empty_api.url).code == 0


def test_importing_it_loads_nothing_until_a_name_is_used(python):
    ran = python(
        "-c", "import sys, dryline; print([each for each in sys.modules if 'dryline.' in each or 'pydantic' in each])"
    )

    assert ran.out == "[]\n"
    assert all(getattr(dryline, name) for name in dryline.__all__)


def test_a_function_cannot_change_what_another_check_sees(team):
    def meddles(evidence):
        evidence.calls[0].args["zip"] = "00000"
        return True

    case = case_with(meddles, {"succeeded": "bookAppointment", "args": {"zip": "00000"}})

    assert dryline.Client().run(team, cases=[case], repeat=1).gate == "fail"


def test_a_baseline_tells_two_lambdas_apart(team):
    holds, client = [True], dryline.Client()
    case = case_with(lambda evidence: False, lambda evidence: holds[0])
    earlier = client.run(team, cases=[case], repeat=10)
    assert client.run(team, cases=[case], baseline=earlier).gate == "pass"
    holds[0] = False

    assert client.run(team, cases=[case], baseline=earlier).gate == "fail"


def test_threads_may_share_a_client(team):
    client = dryline.Client()

    with ThreadPoolExecutor(4) as threads:
        reports = list(threads.map(lambda repeat: client.run(team, repeat=repeat), [1, 9, 1, 30]))

    assert [each.cases[0].tally.passes for each in reports] == [1, 9, 1, 30]
