"""Each command gives the same output with `--remote`, to someone who holds only a Dryline key."""

import json
import os
import re
import shutil
import threading

import pytest

from dryline.errors import Forbidden, NotFound, TooLarge
from dryline.formats.yaml_text import read_data, to_yaml
from dryline.platforms.scratch import ScratchRegistry
from tests.api.conftest import ADMIN
from tests.fakes.openai import opinion
from tests.fakes.server import Reply
from tests.generate.conftest import hvac, hvac_with, make_team  # noqa: F401
from tests.pin import calls
from tests.platforms.agents import assistant, function
from tests.platforms.conftest import _short_pauses, elevenlabs, port, tunnel, vapi  # noqa: F401
from tests.platforms.test_commands import SECRET, follows_the_probe, sources  # noqa: F401
from tests.support.stack_api import StackApi
from tests.support.teams import prompt_team, scripted_case, write_team

RECIPE = {"generation_instructions": "The caller asks what time the office opens.", "focus_areas": ["Says when"]}


@pytest.fixture
def on_stack(empty_api, dryline, monkeypatch):
    """Runs a command with `--remote`. The vendors' keys are then the stack's alone."""

    def run(*args, key=ADMIN):
        with monkeypatch.context() as patch:
            for name in [name for name in os.environ if name.startswith(("VAPI_", "ELEVENLABS_", "MODEL_"))]:
                empty_api.deps.environ[name] = os.environ[name]
                patch.delenv(name)
            patch.setenv("DRYLINE_API_KEY", key)
            return dryline(*args, "--remote", empty_api.url)

    return run


@pytest.fixture
def both(dryline, on_stack):
    """Runs a command here and then on the stack, on the same files. Both must print and write the same."""

    def run(command, folder, *options, key=ADMIN):
        before = shutil.copytree(folder, folder.with_name("before"))
        local, written = dryline(command, folder, *options), files_in(folder)
        shutil.rmtree(folder)
        before.rename(folder)
        remote = on_stack(command, folder, *options, key=key)
        assert (remote.err, remote.out, remote.code) == (local.err, local.out, local.code)
        assert files_in(folder) == written
        return remote

    return run


@pytest.fixture
def acme(openai, dispatcher, on_stack, tmp_path, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", "a-fictional-key")
    openai.models |= {"agent": lambda body: "Hello.", "judge": lambda body: opinion(("pass", "Hello."))}
    team = prompt_team(openai, dispatcher)
    team["models"]["judge"]["api_key"] = "${MODEL_KEY}"
    folder = write_team(tmp_path / "acme", team, {"a": scripted_case({"never": "cancel"})})
    assert on_stack("push", folder).code == 0
    return folder


@pytest.fixture
def saguaro(hvac, on_stack):  # noqa: F811
    """The store is left with another fee, and without the folder's recipe."""
    assert on_stack("push", hvac).code == 0
    (hvac / "knowledge/fees.csv").write_text("Fee,Amount\nDispatch fee,$97.00\n")
    (hvac / "recipes").mkdir()
    (hvac / "recipes/opening.yaml").write_text(to_yaml(RECIPE))
    return hvac


def files_in(folder):
    return {file.relative_to(folder): file.read_text() for file in folder.rglob("*") if file.is_file()}


def write_case(folder, name, case):
    (folder / f"cases/{name}.yaml").write_text(to_yaml(case))


def without_ids_and_times(ran):
    return ran.code, re.sub(r"\d{8}-\d{6}-\w{8}|\b\w{24}\b|[\d.]+ s\b", "…", ran.out)


def test_generate_compiles_the_folders_knowledge_and_recipes_and_stores_no_case(saguaro, both, empty_api):
    editor = empty_api.secret("editor", "saguaro")

    first = both("generate", saguaro, key=editor)
    commented = saguaro / "cases/generated/gen-opening.yaml"
    commented.write_text("# Checked with the office.\n" + commented.read_text())
    second = both("generate", saguaro, key=editor)

    texts = "".join(files_in(saguaro / "cases").values())
    assert (first.code, "$97" in texts, "$89" in texts) == (0, True, False)
    assert re.search(r"edited +opening", second.out)
    assert "compiled" not in second.out
    assert empty_api.read("/teams/saguaro/cases")["items"] == []


def test_a_described_case_goes_into_the_folder_alone(saguaro, both, empty_api):
    ran = both("generate", saguaro, "--describe", "A caller asks what time the office opens.")
    asked = {"description": "A caller asks what time the office opens.", "own_knowledge": []}

    assert (ran.code, len(files_in(saguaro / "cases"))) == (0, 1)
    assert empty_api.remote.do_job("saguaro", "draft", asked)["version"] is None
    assert empty_api.read("/teams/saguaro/cases")["items"] == []


def test_a_run_compiles_from_the_folder_and_stores_no_case(saguaro, on_stack, openai, empty_api):
    team = read_data(saguaro / "team.yaml") | {"suites": {"few": {"recipes": ["own", "common"]}}}
    (saguaro / "team.yaml").write_text(to_yaml(team))

    on_stack("run", saguaro, "--suite", "few", "--repeat", 1, "--json", saguaro / "out.json")

    shown = json.dumps([body["messages"][1:] for body in openai.bodies("generator")])
    assert ("$97" in shown, "$89" in shown) == (True, False)
    assert "gen-opening" in (saguaro / "out.json").read_text()
    assert empty_api.read("/teams/saguaro/cases")["items"] == []


def test_recipes_lists_the_same(saguaro, both, dryline, on_stack):
    assert "opening" in both("recipes", saguaro, "--json", saguaro / "recipes.json").out
    assert on_stack("recipes") == dryline("recipes")


def test_check_reads_the_folder_and_names_the_file_of_each_mistake(saguaro, both, empty_api):
    empty_api.admin.patch(
        "/teams/saguaro",
        json={"suites": {"only-stored": {"cases": ["absent"]}}},
        params={"version": empty_api.read("/teams/saguaro")["version"]},
    ).raise_for_status()
    clean = both("check", saguaro, key=empty_api.secret("editor", "saguaro"))
    write_case(saguaro, "typo.v2", scripted_case({"says": "Hi"}, {"attempted": "sendTxt"}))
    mistaken = both("check", saguaro)

    assert (clean.code, " 97" in clean.out, mistaken.code) == (0, True, 2)
    assert re.search(r"cases/typo.v2.yaml:\d+: checks\[1\]", mistaken.err)
    assert both("check", saguaro, "--config", "absent").code == 2


def test_check_reads_the_agent_with_the_stacks_key_and_prints_its_notes(vapi, both, on_stack, tmp_path):  # noqa: F811
    stored = vapi.add("assistant", assistant(function("book", "https://{{host}}/book")))
    folder = write_team(tmp_path / "acme", {"configs": {"live": {"platform": "vapi", "assistant_id": stored}}})
    unknown = on_stack("check", folder)
    on_stack("push", folder)

    assert "note: book's address holds a variable" in both("check", folder).out
    assert (unknown.code, "dryline push" in unknown.err) == (2, True)
    vapi.objects.clear()
    assert "team.yaml:" in both("check", folder).err


def test_a_folder_larger_than_a_jobs_event_is_checked(acme, both):
    mocks = [{"tool": "find", "result": "".join(f"Customer {number}. " for number in range(40_000))}]
    for name in ("b", "c"):
        (acme / f"cases/{name}.yaml").write_text(json.dumps(scripted_case({"never": "cancel"}, mocks=mocks)))

    assert both("check", acme).code == 0


@pytest.mark.parametrize("command", ["run", "judge"])
def test_a_refused_case_is_named_by_its_file(command, acme, both, tmp_path):
    write_case(acme, "a", scripted_case({"attempted": "bok"}))
    (tmp_path / "calls.jsonl").write_text(json.dumps({"case": "a", "call": calls.messages("Hello.", "Hi.")}))

    ran = both(command, acme, *(["--calls", tmp_path / "calls.jsonl"] if command == "judge" else []))

    assert re.search(r"cases/a.yaml:\d+: checks\[0\]", ran.err)


def test_pin_writes_the_same_cases_and_stores_none(acme, both, empty_api, tmp_path):
    recordings = {"vapi": calls.vapi_report(), "silent": [{"role": "assistant", "content": "Hello?"}], "odd": {}}
    for name, recording in recordings.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(recording))

    ran = both("pin", acme, *(tmp_path / f"{name}.json" for name in recordings), key=empty_api.secret("editor"))
    both("pin", acme, tmp_path / "vapi.json", "--at-turn", 1, "--keep-personal-data")

    assert (ran.code, ran.err.count("error:"), "Not replaced: " in ran.out) == (2, 2, True)
    assert {file.stem for file in files_in(acme / "cases")} == {"a", "vapi", "vapi-turn-1"}
    assert [each["value"]["id"] for each in empty_api.read("/teams/acme/cases")["items"]] == ["a"]


def test_pin_fetches_a_call_with_the_stacks_key(vapi, both, on_stack, empty_api, tmp_path):  # noqa: F811
    stored = vapi.add("assistant", assistant(function("find"), function("book")))
    ours, theirs = (vapi.add("call", calls.vapi_call() | {"id": who, "assistantId": who}) for who in (stored, "other"))
    folder = write_team(tmp_path / "acme", {"configs": {"live": {"platform": "vapi", "assistant_id": stored}}})
    on_stack("push", folder)
    editor = empty_api.secret("editor")

    assert both("pin", folder, "--call", ours, "--script", key=editor).code == 0
    assert both("pin", folder, "--call", "absent", key=editor).code == 2
    assert "only an admin may fetch it" in on_stack("pin", folder, "--call", theirs, key=editor).err


def test_the_api_pins_no_case_that_a_folder_could_not_hold(api, monkeypatch):
    asked = {"case": "lookup", "call": calls.vapi_call(), "scripted": True}
    assert api.remote.do_job("acme", "pin", asked | {"save": False})["not_replaced"]
    monkeypatch.setattr("dryline.model.limits.FILE_BYTES", 200)

    with pytest.raises(TooLarge, match="the case would be larger"):
        api.remote.do_job("acme", "pin", asked)
    assert api.admin.get("/teams/acme/cases/lookup").status_code == 404


def test_judge_uses_the_folders_cases_and_the_stacks_model_key(acme, dryline, on_stack, empty_api, openai, tmp_path):
    runs = {}
    for command in (dryline, on_stack):
        command("run", acme, "--repeat", 1, "--json", tmp_path / "out.json")
        runs[command] = json.loads((tmp_path / "out.json").read_text())["run"]
    write_case(acme, "a", scripted_case({"attempted": "book"}, rubric=["Greets"]))

    local = dryline("judge", acme, "--run", runs[dryline])
    remote = on_stack("judge", acme, "--run", runs[on_stack], key=empty_api.secret("editor"))

    assert without_ids_and_times(remote) == without_ids_and_times(local)
    assert (remote.code, len(openai.bodies("judge"))) == (1, 2)
    assert "name yours with --run" in on_stack("judge", acme).err


def test_judge_takes_recorded_calls_and_names_a_wrong_line(acme, dryline, on_stack, both, tmp_path):
    file = tmp_path / "calls.jsonl"
    lines = [{"case": "a", "call": call} for call in (calls.vapi_call(), calls.messages("Hello.", "Hi."))]
    file.write_text("\n".join(map(json.dumps, lines)))

    local, remote = (command("judge", acme, "--calls", file) for command in (dryline, on_stack))

    assert without_ids_and_times(remote) == without_ids_and_times(local)
    assert remote.code == 1
    file.write_text("\n\n" + json.dumps(lines[1] | {"case": "b"}))
    assert "calls.jsonl:3: acme has no case 'b'" in both("judge", acme, "--calls", file).err
    file.write_text("")
    assert "no calls to judge" in both("judge", acme, "--calls", file).err


@pytest.mark.parametrize("source", ["vapi file", "squad", "agent"])
def test_init_writes_the_same_folder(source, sources, dryline, on_stack, empty_api, tmp_path):  # noqa: F811
    folder, events, defer = tmp_path / "acme", [], empty_api.deps.defer
    empty_api.deps.defer = lambda event: (events.append(event), defer(event))
    local, written = dryline("init", folder, "--from", sources[source]), files_in(folder)
    shutil.rmtree(folder)

    remote = on_stack("init", folder, "--from", sources[source])

    assert (remote.code, files_in(folder)) == (0, written)
    assert remote.out.partition("  dryline")[0] == local.out.partition("  dryline")[0]
    assert SECRET not in json.dumps(events)
    assert empty_api.read("/teams")["items"] == []


def test_only_an_admin_reads_what_init_found(api, sources, on_stack, tmp_path):  # noqa: F811
    editor = api.secret("editor")
    refused = on_stack("init", tmp_path / "acme", "--from", sources["assistant"], key=editor)
    job = api.admin.post("/init", json={"team": "acme", "source": sources["assistant"]}).json()["id"]

    assert "needs an admin key" in refused.err
    with pytest.raises(Forbidden):
        StackApi(api.url, editor).request("GET", f"/jobs/{job}")
    with pytest.raises(NotFound):
        StackApi(api.url, editor).request("GET", f"/teams/acme/jobs/{job}")


def test_doctor_finds_the_same(sources, dryline, on_stack, empty_api, tunnel, vapi, dispatcher, tmp_path):  # noqa: F811
    vapi.brain, theirs = follows_the_probe, dict(vapi.objects)
    dispatcher.behaviour = lambda seen: Reply("who are you?", 401)
    config = {"platform": "vapi", "assistant_id": sources["assistant"]}
    folder = write_team(tmp_path / "acme", {"configs": {"live": config}, "tools": {"getHours": {"kind": "read"}}})
    on_stack("push", folder)

    local = dryline("doctor", folder, *tunnel.options)
    remote = on_stack("doctor", folder, key=empty_api.secret("editor"))

    assert (remote.out, remote.code) == (local.out, local.code)
    assert (remote.out.count("  held"), remote.code, vapi.objects) == (8, 1, theirs)


def test_sweep_removes_what_the_stacks_run_left(sources, dryline, on_stack, empty_api, tunnel, elevenlabs, tmp_path):  # noqa: F811
    team = {"configs": {"live": {"platform": "elevenlabs", "agent_id": sources["agent"]}}}
    folder = write_team(tmp_path / "acme", team, {"a": scripted_case({"never": "book"})})
    theirs, healthy = dict(elevenlabs.objects), elevenlabs.fault
    on_stack("push", folder)
    elevenlabs.fault = lambda seen, carry_out: Reply({}, 400) if seen.method == "DELETE" else carry_out()
    dryline("run", folder, "--repeat", 1, *tunnel.options)
    on_stack("run", folder, "--repeat", 1)

    stuck = on_stack("sweep")
    for thread in [each for each in threading.enumerate() if "drive" in each.name]:
        thread.join()  # Teardown goes on after the result is out.
    elevenlabs.fault = healthy
    local, remote = dryline("sweep"), on_stack("sweep")

    assert (stuck.code, "still there" in stuck.out) == (3, True)
    assert (remote.code, remote.out.splitlines()[-1]) == (0, local.out.splitlines()[-1])
    assert (elevenlabs.objects, ScratchRegistry(empty_api.deps.records).of()) == (theirs, [])
