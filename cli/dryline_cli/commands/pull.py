from typing import Annotated

from typer import Exit, Option

from dryline_cli import options


def pull(
    teams: options.Teams,
    remote: options.Remote = None,
    force: Annotated[
        bool, Option("--force", help="Where both sides changed, keep the store's version, even if that is a deletion.")
    ] = False,
) -> None:
    """Fetch the store's changes, keeping the folders' edits.

    A folder that does not exist is made from the stored team of the same name. Exits 1 if something changed on both
    sides, and 2 if something could not be written.
    """
    from dryline.formats.folder import read_folders
    from dryline_cli.output import print_sync
    from dryline_cli.progress import open_client
    from dryline_cli.sync.pull import pull_team, start_folder
    from dryline_cli.sync.state import SyncState

    client, new = open_client(remote), [path for path in teams if not path.exists()]
    for path in new:
        start_folder(client.backend, path)
    deps = client.local().deps
    states = (SyncState(deps, folder, client.backend, is_new=folder.path in new) for folder in read_folders(teams))
    raise Exit(max(print_sync(state, pull_team(state, force=force), "pull") for state in states))
