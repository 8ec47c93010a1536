from typing import Annotated

from typer import Exit, Option

from dryline.model.limits import DEFAULT_PORT
from dryline_cli import options


def blame(
    team: options.Team,
    case: Annotated[str, Option(metavar="ID", help="The case that broke.", show_default=False)],
    baseline: Annotated[str, Option(metavar="CONFIG|git:REF", help="Where it passed.", show_default=False)],
    config: options.Config = None,
    max_cost: options.MaxCost = None,
    dry_run: options.DryRun = False,
    public_url: options.PublicUrl = None,
    port: options.Port = DEFAULT_PORT,
    remote: options.Remote = None,
    json_file: options.ResultFile = None,
) -> None:
    """Find the edit that broke a case.

    Exits 0 with an answer, which may be that no edit did, 2 on bad input and 3 with none.
    """
    from dryline.formats.folder import read_folder
    from dryline.reports.experiments import blame_lines
    from dryline.reports.files import EXPERIMENT, check_report_path, write_report
    from dryline_cli.progress import open_client
    from dryline_cli.results import print_lines

    folder = read_folder(team, only=[case])
    if json_file:
        check_report_path(json_file, [folder], EXPERIMENT)
    client = open_client(remote, public_url=public_url, port=port)
    result = client.blame(folder, case, baseline=baseline, config=config, max_cost=max_cost, dry_run=dry_run)
    print_lines(blame_lines(result))
    if json_file:
        write_report(json_file, [result.to_json(), "\n"])
    raise Exit(3 if result.stopped else 0)
