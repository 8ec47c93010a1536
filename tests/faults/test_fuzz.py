"""However input is damaged, it is read or else refused with a sentence. DRYLINE_FUZZ=all tries everything."""

import io
import os
import traceback
import zipfile

import openpyxl
import pytest

from dryline.authoring.init import draft_team
from dryline.authoring.load_config import load_config, run_problems
from dryline.authoring.pin import Pinner, pinned_text
from dryline.checks.base import Setup
from dryline.checks.lint import impossible_checks
from dryline.errors import BadInput
from dryline.formats.folder import read_folder
from dryline.formats.knowledge import read_knowledge
from dryline.formats.yaml_text import read_data, to_yaml
from dryline.model.bundle import TeamBundle
from dryline.model.locale import Locale
from dryline.model.run import RunRequest
from dryline.model.values import parse_json
from dryline.platforms.recorded import outcome_of, read_recorded_call
from dryline.runs.start import plan_run
from dryline_cli.sample.server import TEAM as SAMPLE_TEAM
from tests.dispatch.rig import CUSTOMER, Client, hook, send, team_of
from tests.faults import samples
from tests.faults.damage import JUNK, as_json, corrupted, damaged
from tests.generate.office import pdf, word
from tests.support.teams import write_team

EVERYTHING = os.environ.get("DRYLINE_FUZZ") == "all"
EACH_PLACE, CORRUPTIONS = (len(JUNK), 2000) if EVERYTHING else (2, 60)


def survives(read, inputs):
    """Both ends must occur, or the inputs were not what they are taken for."""
    ends, crashes = set(), {}
    for damage, content in inputs:
        try:
            read(content)
            ends.add("read")
        except BadInput as error:
            ends.add("refused" if str(error).strip().encode() else "refused without a word")
        except Exception as error:
            ours = [each for each in traceback.extract_tb(error.__traceback__) if "site-packages" not in each.filename]
            crashes.setdefault(
                f"{ours[-1].filename}:{ours[-1].lineno}: {type(error).__name__}", f"{damage}: {error!r:.150}"
            )
    assert not crashes, "\n".join(f"{where}\n    {damage}" for where, damage in crashes.items())
    assert ends == {"read", "refused"}


@pytest.mark.parametrize("envelope", samples.ENVELOPES, ids=lambda each: each["message"]["type"])
def test_webhooks(envelope, deps, dispatcher):
    team = team_of(dispatcher, dispatcher={"url": dispatcher.url, "dialect": "vapi"})
    deps.teams.save(team)

    def deliver(body):
        trial = Client.open(deps, team, context={"calling_from": CUSTOMER, "as_of": "2027-07-04T21:30"})
        replies = [send(deps, f"{trial.url}/{path}", body) for path in ("tools/find", "vapi")]
        for reply in [*replies, hook(deps, "vapi", body), hook(deps, "vapi?isTest=1", body)]:
            assert reply.status in (200, 400), reply
        if replies[1].status == 400:
            raise BadInput(replies[1].json["error"])

    survives(deliver, damaged(envelope, EACH_PLACE))


@pytest.mark.parametrize("source", samples.RECORDED)
def test_recorded_calls(source, deps, dispatcher):
    team = team_of(dispatcher)
    pinner = Pinner(deps, TeamBundle(team, {}))

    def pin(text):
        call = read_recorded_call(parse_json(text, "call.json"), "call.json")
        outcome_of(call, team, "case", "trial").to_json()
        pinned_text(pinner.pin(call, "case", scripted=True), keep_personal_data=False).encode()

    survives(pin, damaged(samples.RECORDED[source], EACH_PLACE))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for secret in ("KEY", "OPENAI_API_KEY"):
        monkeypatch.setenv(secret, "fictional-key")
    made = write_team(tmp_path / "team", samples.TEAM, {"book": samples.CASE})
    (made / "prompt.md").write_text("Answer the phone.")
    return made


def plan(deps, folder):
    """All that `check` and `run` do before the first request."""
    bundle = read_folder(folder)
    loaded = load_config(deps, bundle, None)
    for case in (
        () if list(run_problems(bundle, loaded, list(bundle.cases.values()), "chat")) else bundle.cases.values()
    ):
        list(impossible_checks(Setup(case, loaded.team, loaded.agent)))
    deps.runs.create(*plan_run(deps, bundle, RunRequest()))


@pytest.mark.parametrize(
    ("file", "data"),
    [("team.yaml", samples.TEAM), ("cases/book.yaml", samples.CASE), ("cases/book.yaml", samples.HISTORY_CASE)],
    ids=["team", "case", "history"],
)
def test_team_folders(file, data, folder, deps):
    def read(content):
        (folder / file).write_bytes(content.encode() if isinstance(content, str) else content)
        plan(deps, folder)

    survives(read, [*damaged(data, EACH_PLACE), *corrupted(to_yaml(data).encode(), CORRUPTIONS)])


@pytest.mark.parametrize("platform", samples.EXPORTS)
def test_vendors_exports(platform, deps, tmp_path):
    def init(text):
        (tmp_path / "agent.json").write_text(text)
        draft = draft_team(deps, "acme", {"definition": read_data(tmp_path / "agent.json")}, "agent.json")
        "".join(draft.files.values()).encode()

    init(as_json(samples.EXPORTS[platform]))
    survives(init, damaged(samples.EXPORTS[platform], EACH_PLACE))


def _workbook():
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in (["Service", "Fee"], ["Repair", 89], ["Tune-up", 120.5]):
        book.active.append(row)
    book.save(saved)
    return saved.getvalue()


def _with_damaged_parts(workbook):
    with zipfile.ZipFile(io.BytesIO(workbook)) as sound:
        parts = {name: sound.read(name) for name in sound.namelist()}
    for name in [name for name in parts if "theme" not in name]:
        for damage, content in corrupted(parts[name], CORRUPTIONS // 20):
            with zipfile.ZipFile(saved := io.BytesIO(), "w") as archive:
                for each, part in (parts | {name: content}).items():
                    archive.writestr(each, part)
            yield f"{name} {damage}", saved.getvalue()


@pytest.mark.parametrize(
    "name",
    ["facts.json", "facts.yaml", "fees.xlsx", "fees.docx", "fees.pdf", "fees.csv", "service-area.csv", "services.md"],
)
def test_knowledge_files(name):
    if name.startswith("facts"):
        inputs = [(damage, text.encode()) for damage, text in damaged(samples.KNOWLEDGE, EACH_PLACE)]
    elif name.endswith(("docx", "pdf")):
        write = word if name.endswith("docx") else pdf
        inputs = corrupted(write("# Prices", [["Service", "Fee"], ["Repair", "89"]]), CORRUPTIONS)
    elif name.endswith("xlsx"):
        inputs = [*corrupted(_workbook(), CORRUPTIONS), *_with_damaged_parts(_workbook())]
    else:
        inputs = corrupted((SAMPLE_TEAM / "knowledge" / name).read_bytes(), CORRUPTIONS)

    survives(lambda content: read_knowledge({name: content}, Locale()).to_json(), inputs)
