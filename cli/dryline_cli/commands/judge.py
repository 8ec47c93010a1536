from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from dryline_cli import options


def judge(
    team: options.Team,
    run: Annotated[str | None, Option(metavar="ID", help="The stored run to judge again. Default: the latest.")] = None,
    calls: Annotated[
        Path | None, Option(metavar="FILE", help='Judge recorded calls: JSON Lines of {"case": ID, "call": ...}.')
    ] = None,
    config: Annotated[
        str | None, Option(metavar="NAME", help="With --calls: the config whose tools they used.")
    ] = None,
    suite: Annotated[str | None, Option(metavar="NAME", help="With --calls: use this suite's pass_rate.")] = None,
    concurrency: Annotated[int, Option(metavar="N", min=1, max=400, help="Trials judged at once.")] = 20,
    remote: options.Remote = None,
    json_file: options.JsonFile = None,
    junit: options.JunitFile = None,
    markdown: options.MarkdownFile = None,
    html: options.HtmlFile = None,
) -> None:
    """Judge a stored run or recorded calls by today's cases.

    Exits 0 on pass, 1 on fail, 2 on bad input and 3 if inconclusive.
    """
    from dryline.model.catalog import validated
    from dryline.model.errors import BadInput
    from dryline.model.run import RunRequest
    from dryline_cli.expiry import expire_after
    from dryline_cli.local import local_deps
    from dryline_cli.outputs import Outputs
    from dryline_cli.workplace import open_workplaces

    if calls and run is not None:
        raise BadInput("give --run or --calls, not both")
    if not calls and (config or suite):
        raise BadInput("a stored run keeps its own config and suite: --config and --suite go with --calls")
    request = validated(RunRequest, {"config": config, "suite": suite}, lambda where: f"--{where[0]}")
    outputs = Outputs(json_file, junit, markdown, html)
    [workplace] = open_workplaces([team], remote)
    outputs.check([workplace.folder])
    if not any(case.rubric for case in workplace.folder.cases.values()):
        concurrency = 1  # With no model to wait for, threads only get in each other's way.
    if calls:
        report = workplace.judge_calls(calls, request.but(concurrency=concurrency))
    else:
        report = workplace.judge_again(run, concurrency)
    if remote is None:
        expire_after(local_deps(), report.result)
    raise Exit(outputs.deliver([report]))
