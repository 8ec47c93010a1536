"""A test phone is one by the time that the command, request or save which listed it is over."""

import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from threading import Event

import httpx
import pytest

from dryline.dispatch import team_cache
from dryline.formats.folder import read_folders
from dryline.formats.yaml_text import to_yaml
from dryline.local.home import local_deps
from dryline_cli.serving import serving, take_up
from tests.api.test_on_aws import through_lambda
from tests.dispatch.rig import CUSTOMER, SECRET, TEST_PHONE, another_process, hook
from tests.support.teams import scripted_case, write_team

LISTED = f"test_numbers:\n  - '{TEST_PHONE}'\n"


@pytest.fixture
def team(dispatcher, monkeypatch):
    monkeypatch.setenv("HOOK", SECRET)
    return {"id": "acme", "dispatcher": {"url": dispatcher.url}, "webhook_secret": "${HOOK}", "tools": {"book": {}}}


@pytest.fixture
def folder(team, tmp_path):
    return write_team(tmp_path / "acme", team)


@pytest.fixture
def brief_copies(monkeypatch):
    monkeypatch.setattr(team_cache, "FRESH_SECONDS", 0.5)


def append(folder, text):
    with (folder / "team.yaml").open("a") as file:
        file.write(text)


def ring(url, caller=TEST_PHONE):
    headers = {"x-dryline-secret": SECRET, "x-dryline-caller": caller}
    return httpx.post(f"{url}/hooks/acme/tools/book", headers=headers, json={}, verify=False)


def test_on_a_stack_every_warm_lambda_knows_when_the_request_returns(stack, team, dispatcher, brief_copies):
    stack.put_secret("DRYLINE_API_KEY", "the-first-admin-key")
    stack.put_secret("HOOK", SECRET)
    admin, warm = through_lambda(stack, "the-first-admin-key"), [another_process(stack.deps) for _ in range(3)]
    version = admin.request("PUT", "/teams/acme", team)["version"]
    for each in warm:
        hook(each, "tools/book", {}, x_dryline_caller=CUSTOMER)

    admin.request("PATCH", "/teams/acme", {"test_numbers": [TEST_PHONE]}, version=version)

    assert all("test call" in hook(each, "tools/book", {}, x_dryline_caller=TEST_PHONE).text for each in warm[::-1])
    assert len(dispatcher.requests) == 3


def test_a_push_from_another_process_is_in_force_when_it_ends(deps, dryline, folder, dispatcher, brief_copies):
    dryline("push", folder)
    hook(deps, "tools/book", {}, x_dryline_caller=CUSTOMER)
    append(folder, LISTED)

    assert dryline("push", folder).code == 0
    assert "test call" in hook(deps, "tools/book", {}, x_dryline_caller=TEST_PHONE).text
    assert len(dispatcher.requests) == 1


@pytest.fixture
def served(folder, monkeypatch):
    monkeypatch.setenv("DRYLINE_API_KEY", "the-first-admin-key")
    deps = local_deps()  # Serving needs the laptop's own table, not the watched one.
    with serving(deps, folders=take_up(deps, read_folders([folder]))) as url:
        assert ring(url).json() == {"ok": True}
        yield url


@pytest.mark.parametrize("mistake", ["", "tolls: {}\n", "suites: [\n", "notify_url: ${UNSET}\nregion: XX\n"])
def test_serve_blocks_a_phone_that_is_saved_and_rings_at_once(served, folder, dispatcher, mistake):
    append(folder, LISTED + mistake)

    assert "test call" in ring(served).text
    assert ring(served, CUSTOMER).json() == {"ok": True}
    assert len(dispatcher.requests) == 2


@pytest.mark.parametrize(
    "listed",
    [
        'test_numbers: ["+16025550143" "{}"]\n',
        'test_numbers:\n  - "+16025550143"\n - "{}"\n',
        'test_numbers: ["+16025550143"]\ntest_numbers: ["{}"]\n',
        'test_numbers: ["{}"\n',
        "test_numbers:\n{}\n",
    ],
)
def test_even_if_the_list_itself_has_the_mistake(served, folder, dispatcher, listed):
    append(folder, listed.format(TEST_PHONE) + f"# not {CUSTOMER}\n")

    assert "test call" in ring(served).text
    assert ring(served, CUSTOMER).json() == {"ok": True}
    assert len(dispatcher.requests) == 2


@pytest.mark.parametrize(("kind", "reads"), [("write", 0), ("read", 1)])
def test_a_read_that_became_a_write_is_blocked_though_a_case_has_a_mistake(
    served, folder, team, dispatcher, kind, reads
):
    listed = team | {"test_numbers": [TEST_PHONE]}
    write_team(folder, listed | {"tools": {"book": {"kind": "read"}}})
    assert ring(served).json() == {"ok": True}
    dispatcher.requests.clear()

    write_team(folder, listed | {"tools": {"book": {"kind": kind}}}, {"bad": {"titel": "x"}})
    ring(served)

    assert len(dispatcher.requests) == reads
    assert ring(served, CUSTOMER).json() == {"ok": True}


def test_even_if_the_list_was_also_edited_through_the_api(served, deps, folder):
    deps.teams.change("acme", lambda team: team.replace(test_numbers=["+16025550143"]))
    append(folder, LISTED)

    assert ["test call" in ring(served, each).text for each in (TEST_PHONE, "+16025550143")] == [True, True]


def test_serve_takes_up_the_rest_of_a_saved_folder(served, folder, team, sandbox):
    append(folder, LISTED)
    ring(served)
    write_team(folder, team | {"dispatcher": {"url": sandbox.url}}, {"new": scripted_case({"never": "book"})})

    case = httpx.get(f"{served}/api/v1/teams/acme/cases/new", headers={"authorization": "Bearer the-first-admin-key"})
    ring(served)

    assert (case.status_code, len(sandbox.requests)) == (200, 1)


@contextmanager
def serve_command(folder):
    command = [Path(sys.executable).with_name("dryline"), "serve", folder, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def test_a_booking_under_way_outlives_sigterm(folder, dispatcher):
    with serve_command(folder) as process:
        url = process.stdout.readline().split()[-1]
        dispatcher.behaviour = lambda seen: process.terminate() or Event().wait(1.5) or "booked"

        reply = ring(url, CUSTOMER)

        assert (reply.status_code, reply.text, process.wait(20)) == (200, "booked", 0)


@pytest.mark.parametrize(
    "change",
    [
        {"webhook_secret": "${UNSET}"},
        {"dispatcher": {"url": "https://crm.example", "headers": {"X-Key": "${UNSET}"}}},
        {"tools": {"book": {"url": "https://crm.example?code=${UNSET}"}}},
    ],
)
def test_serve_does_not_start_without_a_secret_that_real_calls_need(folder, team, change):
    (folder / "team.yaml").write_text(to_yaml(team | change))

    with serve_command(folder) as process:
        assert process.wait(20) == 2
        assert "acme needs the secret UNSET" in process.stderr.read()


def test_a_line_saved_beside_a_mistake_is_known_by_its_id_alone(served, folder, dispatcher):
    append(folder, "test_lines: [{number: '+16025550177', phone_number_id: line-1}]\ntolls: {}\n")
    calls = [{"id": "c", "type": "function", "function": {"name": "book", "arguments": {}}}]
    message = {"type": "tool-calls", "toolCallList": calls, "call": {"id": "x", "phoneNumberId": "line-1"}}

    reply = httpx.post(f"{served}/hooks/acme/vapi", headers={"x-dryline-secret": SECRET}, json={"message": message})

    assert ("test call" in reply.text, len(dispatcher.requests)) == (True, 1)
