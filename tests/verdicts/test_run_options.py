import pytest

from dryline.local.home import local_deps
from dryline_cli.serving import serving
from tests.support.teams import scripted_case
from tests.verdicts.support import ONCE

HELLO, NEITHER = scripted_case({"says": "hello"}), scripted_case({"says": "neither"})


@pytest.mark.parametrize("kind", ["config", "run", "file"])
def test_a_baseline_fails_a_regression_and_excuses_an_old_failure(project, kind):
    project.write({"broken": HELLO, "old": NEITHER})
    first = project("run", out="first.json")
    baseline = {"config": "live", "run": first.json["run"], "file": first.json_file}[kind]

    both = project("run", "--config", "next", "--baseline", baseline)
    assert (both.code, [case["known_failure"] for case in both.json["cases"]]) == (1, [False, True])
    assert "significantly worse" in both.out
    assert project("run", "--config", "next", "--baseline", baseline, "--case", "old").code == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--baseline", "live"), "cannot be its own baseline"),
        (("--baseline", "nxt"), "Did you mean 'next'?"),
        (("--baseline", ""), "is no config, run or result file"),
        (("--baseline", "gone.json"), "gone.json: No such file"),
        (("--baseline", "team/team.yaml"), "not a file that --json wrote"),
        (("--baseline", "other.json"), "holds results for other, and none for acme"),
        (("--failed",), "no finished run yet"),
        (("--failed", "--case", "a"), "takes no --case"),
        (("--html", "r", "--junit", "./r"), "named twice"),
        (("--html", "team"), "cannot write a file there"),
    ],
)
def test_a_bad_option_is_refused_before_any_request(project, openai, tmp_path, monkeypatch, options, message):
    project.write({"a": HELLO})
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.json").write_text('{"runs": [{"run": "r", "team": "other", "config": "live", "cases": []}]}')

    ran = project("run", *options)

    assert (ran.code, openai.requests) == (2, [])
    assert message in ran.err


@pytest.mark.parametrize("from_file", [False, True])
def test_a_rerun_takes_the_failed_cases_with_their_config_and_repeats(project, openai, from_file):
    project.write({"failed": HELLO, "passed": scripted_case({"says": "goodbye"})})
    first = project("run", "--config", "next", "--repeat", "3", out="first.json")
    openai.models["next"] = lambda body: "Hello."

    again = project("run", *(("--failed-in", first.json_file) if from_file else ("--failed",)))

    assert (again.code, again.json["config"]) == (0, "next")
    assert [(case["id"], len(case["trials"])) for case in again.json["cases"]] == [("failed", 3)]
    assert "nothing to run again" in project("run", "--failed").err


def test_a_stack_takes_the_same_baselines_and_reruns(dryline, project, tmp_path, monkeypatch, deps):
    environ = {"DRYLINE_API_KEY": "the-first-admin-key"}
    monkeypatch.setenv("DRYLINE_API_KEY", environ["DRYLINE_API_KEY"])
    project.write({"old": NEITHER, "passing": HELLO})
    with serving(local_deps(tmp_path / "served", environ)) as url:
        environ["DRYLINE_PUBLIC_URL"] = url
        assert dryline("push", project.folder, "--remote", url).code == 0
        first = project("run", "--remote", url, out="first.json")
        for earlier in (first.json["run"], first.json_file):
            again = project("run", "--remote", url, "--failed-in", earlier, "--baseline", earlier)
            assert (again.code, [case["id"] for case in again.json["cases"]]) == (0, ["old"])

    assert (first.code, list(deps.runs.newest_first("acme"))) == (1, [])


def test_the_cost_ceiling_stops_a_run_and_is_not_a_pass(run_cases, openai):
    openai.models["agent"] = lambda body: "Hello."
    model = {"name": "agent", "base_url": openai.base_url, "price": {"input": 10_000, "output": 0}}  # $1 a request.
    configs = {"live": {"platform": "prompt", "prompt": "Answer.", "model": model}}

    ran = run_cases({"a": HELLO}, "--repeat", "9", "--max-cost", "2.5", "--concurrency", "1", configs=configs)

    assert (ran.code, len(openai.requests), ran.json["usage"]["cost"]) == (3, 3, 3)
    assert "cost ceiling of $2.5" in ran.out


def test_a_cost_ceiling_with_no_price_is_refused(run_cases):
    ran = run_cases({"a": HELLO}, *ONCE, "--max-cost", "1")

    assert ran.code == 2
    assert "needs a 'price'" in ran.err


def test_a_case_that_asserts_nothing_is_refused_with_its_place(run_cases):
    ran = run_cases({"a": "caller:\n  script: [Hello]\n  checks:\n    - says: hi\n"})

    assert ran.code == 2
    assert "a.yaml:3" in ran.err
    assert "checks" in ran.err
