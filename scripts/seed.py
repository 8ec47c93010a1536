"""What the files in events/ expect to find in the store. The company is the fictional one of `dryline demo`."""

from dryline.aws.wiring import aws_deps
from dryline.dispatch.trials import open_trial
from dryline.formats.folder import read_folder
from dryline.model.run import RunRequest
from dryline.model.suite import Schedule
from dryline.operations.jobs import Job, Jobs
from dryline.runs.start import plan_run
from dryline.runs.waves import next_wave

SECRETS = {"DRYLINE_API_KEY": "sample-admin-key", "northwind-hvac/HOOK_SECRET": "sample-hook-secret"}
TOKEN = "sample-token-sample-token-sample"


def seed(clients, deployment, team_folder, notify_url):
    environ = deployment.environment("ApiFunction")
    deps = aws_deps(environ, clients)
    for name, value in SECRETS.items():
        clients["ssm"].put_parameter(
            Name=f"{environ['DRYLINE_SECRETS_PREFIX']}/{name}", Value=value, Type="SecureString"
        )

    folder = read_folder(team_folder)
    team = folder.team.replace(
        webhook_secret="${HOOK_SECRET}",
        test_numbers=["+16025550142"],
        notify_url=notify_url,
        schedules=[Schedule(suite="smoke", cron="0 3 * * ? *")],
    )
    deps.teams.save(team)
    for case in folder.cases.values():
        deps.teams.save_case(team.id, case)

    Jobs(deps.records).queue(Job(id="sample-job", team=team.id, kind="pin", changed_at=deps.clock()))

    run, cases = plan_run(deps, folder, RunRequest(cases=["book-repair"]))
    # A trial that waits for a judge or the backend is finished by a job, and this store has no Lambda.
    quick = cases[0].replace(rubric=[], checks=[check for check in cases[0].checks if "state" not in check])
    open_trial(deps, TOKEN, deps.snapshots.put(team), quick, "chat")
    deps.runs.create(run.replace(id="sample-run"), cases)
    next_wave(deps, "sample-run")

    deps.runs.create(run.replace(id="aborted-run"), cases)
    machine = environ["DRYLINE_STATE_MACHINE"]
    execution = clients["stepfunctions"].start_execution(stateMachineArn=machine, name="aborted-run")
    clients["stepfunctions"].stop_execution(executionArn=execution["executionArn"])
