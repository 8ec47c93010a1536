from tests.support.teams import scripted_case

TOOLS = {"cancel": {"parameters": {"type": "object", "properties": {"jobId": {"type": "string"}}}}}


def test_a_run_refuses_a_never_on_a_misspelt_argument(run_cases, openai):
    ran = run_cases({"a": scripted_case({"never": "cancel", "args": {"jobid": "J-1"}})}, tools=TOOLS)

    assert (ran.code, openai.requests) == (2, [])
    assert "checks[0]: this can never fail: cancel has no argument 'jobid'. Did you mean 'jobId'?" in ran.err
