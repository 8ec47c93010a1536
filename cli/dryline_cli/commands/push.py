from typing import Annotated

from typer import Exit, Option

from dryline_cli import options


def push(
    teams: options.Teams,
    remote: options.Remote = None,
    force: Annotated[bool, Option("--force", help="Where both sides changed, keep the folder's version.")] = False,
) -> None:
    """Send the folders' changes, keeping the store's edits.

    Exits 1 if something changed on both sides, and 2 if something was refused.
    """
    from dryline.formats.folder import read_folders
    from dryline_cli.output import print_sync
    from dryline_cli.progress import open_client
    from dryline_cli.sync.push import push_team
    from dryline_cli.sync.state import SyncState

    client = open_client(remote)
    deps = client.local().deps
    states = (SyncState(deps, folder, client.backend) for folder in read_folders(teams))
    raise Exit(max(print_sync(state, push_team(state, force=force), "push") for state in states))
