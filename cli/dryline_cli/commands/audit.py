from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from dryline_cli import options


def audit(
    paths: Annotated[
        list[Path],
        Argument(metavar="TEAM... [PATH...]", help="Team folders, then files or folders of calls.", show_default=False),
    ],
    since: Annotated[
        str | None,
        Option(metavar="TIME", help="Such as 24h or 2027-07-04. With no PATH, the vendor's calls are fetched."),
    ] = None,
    pin: Annotated[int, Option(metavar="N", min=0, help="Write the N worst calls as cases, one for each cause.")] = 0,
    config: options.Config = None,
    judge: Annotated[
        bool | None,
        Option("--judge/--no-judge", help="Ask the judge about what code cannot settle.", show_default=False),
    ] = None,
    max_cost: Annotated[
        float | None, Option(metavar="USD", help="The most to spend on the judge, for each team.")
    ] = None,
    keep_personal_data: Annotated[
        bool, Option("--keep-personal-data", help="In pinned cases, leave callers' details, except card data.")
    ] = False,
    remote: options.Remote = None,
    json_file: options.JsonFile = None,
    junit: options.JunitFile = None,
    markdown: options.MarkdownFile = None,
    html: options.HtmlFile = None,
) -> None:
    """Find what went wrong in real calls.

    Exits 0 with no finding, 1 with some, 2 on bad input and 3 if it could not look.
    """
    from contextlib import suppress
    from itertools import takewhile

    from dryline.errors import BadInput
    from dryline.formats.folder import read_folder
    from dryline.model.run import EXIT_CODES
    from dryline.reports.audit import audit_lines, overall
    from dryline.reports.files import ReportFiles
    from dryline_cli.console import say
    from dryline_cli.pinning import pin_worst
    from dryline_cli.progress import open_client
    from dryline_cli.results import print_lines

    teams = [paths[0], *takewhile(lambda path: path.name == "team.yaml" or (path / "team.yaml").exists(), paths[1:])]
    folders = {}
    for path in teams:
        with suppress(BadInput):  # The client reports it, and audits the others.
            folders[path] = read_folder(path)
    files, calls = ReportFiles(json_file, junit, markdown, html), paths[len(teams) :]
    files.check([*folders.values()])
    client, given = open_client(remote), [folders.get(path, path) for path in teams]
    reports = client.audit_teams(given, *calls, since=since, config=config, judge=judge, max_cost=max_cost)
    for report in sorted(reports, key=lambda each: each.gate == "fail"):  # The worst stay on the screen.
        say()
        print_lines(audit_lines(report))
    files.write_audits(reports)
    for folder in folders.values() if pin else ():
        choices = {"config": config or folder.team.audit.config, "keep_personal_data": keep_personal_data}
        pin_worst(client, folder, next(each for each in reports if each.audit.team == folder.team.id), pin, choices)
    raise Exit(EXIT_CODES[overall(reports)])
