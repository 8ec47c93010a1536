"""Every file in events/ works against its function's handler."""

import json

from dryline.formats.folder import read_folder
from dryline.intercept.lifecycle import open_trial
from dryline.model.run import RunRequest
from dryline.runs.start import plan_run
from dryline_cli.sample.server import sample_company
from tests.support.required import ROOT

ORDER = ["dispatch", "api", "generate", "launch", "ingest", "teardown"]


def test_every_event_works(stack, deps, tmp_path):
    stack.put_secret("DRYLINE_API_KEY", "sample-admin-key")
    stack.put_secret("northwind-hvac/HOOK_SECRET", "sample-hook-secret")
    with sample_company(deps, tmp_path) as sample:
        folder = read_folder(sample.team)
        run, cases = plan_run(stack.deps, folder, RunRequest(cases=["book-repair"]))
        stack.deps.runs.create(run.but(id="sample-run"), cases)
        stack.deps.teams.save(folder.team.but(webhook_secret="${HOOK_SECRET}", test_numbers=["+16025550142"]))
        stack.deps.teams.save_case(run.team, cases[0])
        open_trial(
            stack.deps, "sample-token-sample-token-sample", run.subjects["candidate"].team_snapshot, cases[0], "chat"
        )

        files = sorted((ROOT / "events").glob("*.json"), key=lambda path: ORDER.index(path.stem.split("-")[0]))
        replies = {
            path.stem: stack.invoke(
                "HooksFunction" if "hook" in path.stem else f"{path.stem.split('-')[0].title()}Function",
                json.loads(path.read_text()),
            )
            for path in files
        }

    assert {reply["statusCode"] for reply in replies.values() if "statusCode" in reply} == {200, 201}
    assert replies["teardown"] == {"run": "sample-run", "gate": "pass"}
