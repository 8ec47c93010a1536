"""The API as a stack runs it: on an emulator, within each function's policy."""

from base64 import b64decode

import httpx

from tests.api.test_jobs import PIN
from tests.support.stack_api import StackApi
from tests.support.teams import prompt_team, scripted_case


def through_lambda(stack, key):
    def gateway(request):
        event = {
            "rawPath": request.url.path,
            "rawQueryString": request.url.query.decode(),
            "headers": dict(request.headers),
            "requestContext": {"domainName": request.url.host, "http": {"method": request.method}},
            "body": request.read().decode(),
        }
        reply = stack.invoke("ApiFunction", event)
        return httpx.Response(reply["statusCode"], headers=reply["headers"], content=b64decode(reply["body"]))

    return StackApi("https://localhost", key, httpx.MockTransport(gateway))


def test_from_the_first_key_to_a_schedule_a_job_and_a_finished_run(stack, openai, dispatcher):
    openai.models["agent"] = lambda body: "Hello."
    stack.put_secret("DRYLINE_API_KEY", "the-first-admin-key")
    admin = through_lambda(stack, "the-first-admin-key")
    nightly = {"suites": {"nightly": {}}, "schedules": [{"suite": "nightly", "cron": "0 3 * * ? *"}]}
    admin.request("PUT", "/teams/acme", prompt_team(openai, dispatcher, **nightly))
    editor = through_lambda(
        stack, admin.request("POST", "/keys", {"name": "CI", "role": "editor", "team": "acme"})["secret"]
    )

    editor.request("PUT", "/teams/acme/cases/a", scripted_case({"never": "cancel"}))
    pinned = editor.do_job("acme", "pin", PIN)
    report = editor.report("acme", editor.start_run("acme", {"cases": ["a"], "repeat": 1}))

    assert pinned["case"]["id"] == "lookup"
    assert report.evidence(report.result.cases[0].trials[0].trial)[1].did == "pass"
    assert editor.request("GET", "/fleet")["counts"] == {"untested": 1}  # The pinned case has not been run.
    assert len(stack.clients["scheduler"].list_schedules(GroupName=stack.name)["Schedules"]) == 1
    stack.wait_for(report.result.run)
