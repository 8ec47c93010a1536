"""However input is damaged, it is read or else refused with a sentence. DRYLINE_FUZZ=all tries everything."""

import json
from pathlib import Path
from tempfile import mkdtemp

import pytest

import dryline as library
from dryline.authoring.init import draft_team
from dryline.authoring.load_config import load_config, run_problems
from dryline.authoring.pin import Pinner, pinned_text
from dryline.checks.base import Setup
from dryline.checks.lint import impossible_checks
from dryline.errors import BadInput, DrylineError
from dryline.formats.folder import read_folder
from dryline.formats.git import folder_at
from dryline.formats.knowledge import read_knowledge
from dryline.formats.yaml_text import read_data, to_yaml
from dryline.model import limits
from dryline.model.bundle import TeamBundle
from dryline.model.locale import Locale
from dryline.model.run import RunRequest
from dryline.model.values import parse_json
from dryline.platforms.recorded import outcome_of, read_recorded_call
from dryline.reports.changes import change_lines
from dryline.reports.text import trial_lines
from dryline.runs.start import plan_run
from dryline.store.trials import partition
from dryline_cli.sample.server import TEAM as SAMPLE_TEAM
from tests.audit import calls
from tests.dispatch.rig import CUSTOMER, Client, hook, send, team_of
from tests.fakes.openai import call
from tests.faults import samples
from tests.faults.damage import as_json, corrupted, damaged, survives, with_damaged_parts
from tests.faults.extreme_calls import git
from tests.faults.office import pdf_of, unzipped, zipped
from tests.generate.office import pdf, word, workbook
from tests.support.teams import scripted_case, write_team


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

    survives(deliver, damaged(envelope))


@pytest.mark.parametrize("source", samples.RECORDED)
def test_recorded_calls(source, deps, dispatcher):
    team = team_of(dispatcher)
    pinner = Pinner(deps, TeamBundle(team, {}))

    def pin(text):
        read = read_recorded_call(parse_json(text, "call.json"), "call.json")
        outcome_of(read, team, "case", "trial").to_json()
        pinned_text(pinner.pin(read, "case", scripted=True), keep_personal_data=False).encode()

    survives(pin, damaged(samples.RECORDED[source]))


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

    survives(read, [*damaged(data), *corrupted(to_yaml(data).encode())])


@pytest.mark.parametrize("platform", samples.EXPORTS)
def test_vendors_exports(platform, deps, tmp_path):
    def init(text):
        (tmp_path / "agent.json").write_text(text)
        draft = draft_team(deps, "acme", {"definition": read_data(tmp_path / "agent.json")}, "agent.json")
        "".join(draft.files.values()).encode()

    init(as_json(samples.EXPORTS[platform]))
    survives(init, damaged(samples.EXPORTS[platform]))


_FEES = [["Service", "Fee"], ["Repair", "89"], ["Entretien d’été", "120.5"]]


def _knowledge_files(name):
    match name.partition(".")[2]:
        case "json" | "yaml":
            return [(damage, text.encode()) for damage, text in damaged(samples.KNOWLEDGE)]
        case "pdf":
            page = "BT /F0 9 Tf 1 0 0 1 72 700 Tm [(Re) -2 (pair)] TJ 200 0 Td (89) Tj ET q 2 0 0 2 0 0 cm /X Do Q"
            pages = ((damage, pdf_of(text.decode("latin-1"))) for damage, text in corrupted(page.encode()))
            return [*corrupted(pdf("# Prices", _FEES[:2])), *pages]
        case "docx":
            # Its styles are most of the file, and of the time that it takes to read.
            parts = {part: text for part, text in unzipped(word("# Prices", _FEES)).items() if "styles" not in part}
            return [*corrupted(zipped(parts)), *with_damaged_parts(parts, "document.xml", "_rels/.rels")]
        case "xlsx":
            parts = unzipped(workbook(Fees=[*_FEES, ["Visit", 75]]))
            return [*corrupted(zipped(parts)), *with_damaged_parts(parts, "sheet2", "Strings", "styles", "workbook")]
        case "cp1252.csv" | "utf-16.csv" as ending:
            return corrupted("".join(f"{';'.join(row)}\r\n" for row in _FEES).encode(ending.removesuffix(".csv")))
    return corrupted((SAMPLE_TEAM / "knowledge" / name).read_bytes())


@pytest.mark.filterwarnings("ignore::UserWarning:openpyxl")
@pytest.mark.parametrize(
    "name",
    [
        *("facts.json", "facts.yaml", "fees.xlsx", "fees.docx", "fees.pdf", "services.md"),
        *("fees.csv", "fees.cp1252.csv", "fees.utf-16.csv", "service-area.csv"),
    ],
)
def test_knowledge_files(name):
    survives(lambda content: read_knowledge({name: content}, Locale()).to_json(), _knowledge_files(name))


@pytest.mark.parametrize("form", ["one.json", "lines.jsonl", "long.json"])
def test_call_files(form, tmp_path, monkeypatch):
    sound = as_json(lie := calls.vapi("lie", calls.LIE))
    around = {"one.json": ("", ""), "lines.jsonl": (f"{sound}\n", "\n"), "long.json": (f'{{"calls": [{sound},', "]}")}
    before, after = (each.encode() for each in around[form])
    if form == "long.json":
        monkeypatch.setattr(limits, "FILE_BYTES", 20_000)
        after += b" " * 20_000
    client, team = library.Client(), read_folder(write_team(tmp_path / "team", {"id": "acme", "tools": calls.TOOLS}))

    def audit(content):
        (tmp_path / form).write_bytes(before + (content.encode() if isinstance(content, str) else content) + after)
        report = client.audit(team, tmp_path / form)
        str(report).encode()
        for why in report.unreadable:
            assert form in why
            raise BadInput(why)

    survives(audit, [*damaged(lie), *corrupted(sound.encode())])


def test_calls_to_judge(tmp_path):
    case = scripted_case({"succeeded": "bookAppointment"}, {"never_says": "refund"})
    client = library.Client()
    team = read_folder(write_team(tmp_path / "team", {"id": "acme", "tools": calls.TOOLS}, {"a": case}))

    def judge(text):
        (tmp_path / "calls").write_text(text)
        str(client.judge(team, calls=tmp_path / "calls")).encode()

    survives(judge, damaged({"case": "a", "call": calls.vapi("lie", calls.LIE)}))


def test_stored_runs(run_cases, openai, deps):
    """What `show` and `diff` read."""
    openai.models["agent"] = lambda body: call("find") if body["messages"][-1]["role"] == "user" else "Hello."
    cases = {"a": scripted_case({"never": "find"}, {"says": "Bye"})}
    first, second = (run_cases(cases, "--repeat", 1).json for _ in range(2))
    run, trial, records = second["run"], second["cases"][0]["trials"][0]["id"], deps.records
    keys = [f"run#{run}", partition(trial), *records.table.partitions("snapshot#")]
    stored = {f"{item.pk} {item.sk}": json.loads(item.body) for key in keys for item in records.query(key)}

    def read(damage):
        key, body = damage
        records.update(*key.split(), lambda _: body)
        try:
            client = library.Client()
            report = client.report(run)
            "".join(each.text for each in trial_lines(*report.evidence(trial))).encode()
            "".join([str(report), *(each.text for each in change_lines(client.diff(first["run"], run)))]).encode()
        finally:
            records.update(*key.split(), lambda _: json.dumps(stored[key]))

    shown = [key for key in stored if key.split()[1].startswith(("run", "result", "outcome", "verdicts", "body"))]
    inputs = ((f"{key} {how}", (key, text)) for key in shown for how, text in damaged(stored[key], len(shown)))
    no_subjects = ("no subjects", (f"run#{run} run", json.dumps(stored[f"run#{run} run"] | {"subjects": {}})))
    survives(read, [*inputs, no_subjects], DrylineError)


def test_commits(tmp_path):
    folder = write_team(tmp_path / "repo", samples.TEAM, {"book": samples.CASE})
    for command in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        git(folder, *command)
    (copies := tmp_path / "copies").mkdir()
    objects = git(folder, "rev-parse", "HEAD", "HEAD^{tree}", "HEAD:team.yaml").split()
    stored = [folder / ".git/HEAD", *(folder / ".git/objects" / each[:2] / each[2:] for each in objects)]

    def copy(damage):
        file, content = damage
        sound = file.read_bytes()
        file.chmod(0o600)
        file.write_bytes(content)
        try:
            assert read_data(folder_at(folder, "HEAD", Path(mkdtemp(dir=copies))) / "team.yaml") == samples.TEAM
        finally:
            file.write_bytes(sound)

    inputs = [(f"{file} {how}", (file, each)) for file in stored for how, each in corrupted(file.read_bytes(), 10)]
    survives(copy, inputs)
