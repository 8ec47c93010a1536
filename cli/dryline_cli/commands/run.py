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
    baseline: Annotated[
        str | None,
        Option(metavar="CONFIG|RUN|FILE", help="A failing case fails the gate only if it is worse than it is here."),
    ] = None,
    voice: Annotated[bool, Option("--voice", help="Hold each conversation on a real call to a test line.")] = False,
    failed: Annotated[bool, Option("--failed", help="Run only the cases that did not pass in the latest run.")] = False,
    failed_in: Annotated[str | None, Option(metavar="RUN|FILE", help="Likewise, for this run or --json file.")] = None,
    concurrency: Annotated[int, Option(metavar="N", help="Conversations at once.")] = 20,
    max_cost: Annotated[float | None, Option(metavar="USD", help="Stop at this cost, at most one trial over.")] = None,
    public_url: options.PublicUrl = None,
    port: options.Port = options.DEFAULT_PORT,
    remote: options.Remote = None,
    json_file: options.JsonFile = None,
    junit: options.JunitFile = None,
    markdown: options.MarkdownFile = None,
    html: options.HtmlFile = None,
) -> None:
    """Hold each case's conversations, and gate on the result.

    Exits 0 on pass, 1 on fail, 2 on bad input and 3 if inconclusive.
    """
    from dryline.model.catalog import validated
    from dryline.model.errors import BadInput
    from dryline.model.run import RunRequest
    from dryline_cli.jobs import against, rerunning, run_on_stack
    from dryline_cli.local import local_deps, open_folders
    from dryline_cli.outputs import Outputs
    from dryline_cli.running import Job, run_jobs

    asked = {"config": config, "suite": suite, "cases": case, "tags": tag, "mode": "voice" if voice else "chat"}
    asked_numbers = {"repeat": repeat, "concurrency": concurrency, "max_cost": max_cost}
    request = validated(
        RunRequest, asked | asked_numbers, lambda where: f"--{str(where[0]).rstrip('s').replace('_', '-')}"
    )
    outputs = Outputs(json_file, junit, markdown, html)
    deps = local_deps()
    folders = open_folders(deps, teams)
    outputs.check(folders, baseline, failed_in)
    jobs = [Job(folder, request) for folder in folders]
    if (failed or failed_in) and (case or tag):
        raise BadInput("--failed chooses the cases itself, so it takes no --case or --tag")
    if remote is not None:
        if failed and not failed_in:
            raise BadInput("a stack's latest run may be someone else's: name yours with --failed-in")
        raise Exit(outputs.deliver(run_on_stack(deps, remote, jobs, baseline, failed_in)))
    if failed or failed_in:
        jobs = rerunning(deps, jobs, failed_in)
    if baseline is not None:
        jobs = [against(deps, job, baseline) for job in jobs]
    raise Exit(outputs.deliver(run_jobs(deps, jobs, public_url, port)))
