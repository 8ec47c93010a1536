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
    keep_personal_data: options.KeepPersonalData = False,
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
    from dryline.client import Interrupted
    from dryline.formats.folder import read_folder
    from dryline.model.run import RunRequest
    from dryline.model.validation import validated
    from dryline.reports.files import ReportFiles
    from dryline_cli.progress import open_client
    from dryline_cli.results import deliver

    validated(RunRequest, {"config": config, "suite": suite}, lambda where: f"--{where[0]}")
    folder, files = read_folder(team), ReportFiles(json_file, junit, markdown, html)
    files.check([folder])
    client = open_client(remote)
    try:
        reports = [
            client.judge(
                folder,
                run,
                calls=calls,
                config=config,
                suite=suite,
                keep_personal_data=keep_personal_data,
                concurrency=concurrency,
            )
        ]
    except Interrupted as stop:
        reports = stop.reports
    raise Exit(deliver(client, reports, files))
