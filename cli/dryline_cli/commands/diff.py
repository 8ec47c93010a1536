from typing import Annotated

from typer import Argument

from dryline_cli import options


def diff(
    before: Annotated[str, Argument(metavar="RUN", help="The earlier run.", show_default=False)],
    after: Annotated[str, Argument(metavar="RUN", help="The later one.", show_default=False)],
    remote: options.Remote = None,
) -> None:
    """Compare two runs of a team: their results, their agents, and the conversations that broke."""
    from dryline.reports.changes import change_lines
    from dryline_cli.progress import open_client
    from dryline_cli.results import print_lines

    print_lines(change_lines(open_client(remote).diff(before, after)))
