from typing import Annotated

from typer import Exit, Option

from dryline_cli import options


def run(
    teams: options.Teams,
    config: options.Config = None,
    case: Annotated[list[str] | None, Option(metavar="ID", help="Run this case. Repeatable.")] = None,
    tag: Annotated[list[str] | None, Option(metavar="NAME", help="Run the cases with this tag. Repeatable.")] = None,
    suite: Annotated[str | None, Option(metavar="NAME", help="Run this suite of team.yaml.")] = None,
    repeat: Annotated[int | None, Option(metavar="N", help="Exactly N trials a case, with no early stop.")] = None,
    concurrency: Annotated[int, Option(metavar="N", help="Conversations at once.")] = 20,
    max_cost: Annotated[float | None, Option(metavar="USD", help="Start no trial once this is spent.")] = None,
    public_url: options.PublicUrl = None,
    port: options.Port = options.DEFAULT_PORT,
    json_file: options.JsonFile = None,
) -> None:
    """Hold each case's conversations with a config, and gate on the result.

    Exits 0 on pass, 1 on fail, 2 on bad input and 3 if inconclusive.
    """
    from dryline.model.catalog import validated
    from dryline.model.run import EXIT_CODES, RunRequest
    from dryline.reports.report import overall_gate
    from dryline_cli.console import say
    from dryline_cli.local import local_deps, open_folders
    from dryline_cli.outputs import Outputs
    from dryline_cli.running import Job, run_jobs
    from dryline_cli.summary import print_summary

    asked = {"config": config, "suite": suite, "cases": case, "tags": tag}
    asked_numbers = {"repeat": repeat, "concurrency": concurrency, "max_cost": max_cost}
    request = validated(
        RunRequest, asked | asked_numbers, lambda where: f"--{str(where[0]).rstrip('s').replace('_', '-')}"
    )
    outputs = Outputs(json_file)
    outputs.check()
    deps = local_deps()
    reports = []
    jobs = [Job(folder, request) for folder in open_folders(deps, teams)]
    for report in run_jobs(deps, jobs, public_url, port):
        reports.append(report)
        say()
        print_summary(report)
    outputs.write(reports)
    gate = overall_gate(reports)
    if len(reports) > 1:
        say(f"\ngate for all {len(reports)} teams: {gate}", bold=True)
    raise Exit(EXIT_CODES[gate])
