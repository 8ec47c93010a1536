from typing import Annotated

from typer import Argument, Exit

from dryline_cli import options


def status(
    teams: Annotated[
        list[str] | None,
        Argument(metavar="[TEAM...]", help="Folders or ids. By default, every stored team.", show_default=False),
    ] = None,
    remote: options.Remote = None,
) -> None:
    """Show each case's latest result on the live config.

    Exits 0 if every team passes, 1 if any fails, and 3 if any is inconclusive or not fully tested.
    """
    from dryline_cli.progress import open_client
    from dryline_cli.status import print_statuses, statuses_of

    raise Exit(print_statuses(statuses_of(open_client(remote), teams or ())))
