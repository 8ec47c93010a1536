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
    from dryline_cli.local import local_deps, open_folders
    from dryline_cli.stores import open_store
    from dryline_cli.sync.pair import Pair
    from dryline_cli.sync.pull import pull_team, start_folder
    from dryline_cli.sync.telling import tell

    deps = local_deps()
    store = open_store(deps, remote)
    new = [path for path in teams if not path.exists()]
    for path in new:
        start_folder(store, path)
    pairs = (Pair(deps, folder, store, is_new=folder.path in new) for folder in open_folders(deps, teams))
    raise Exit(max(tell(pair, pull_team(pair, force=force), "pull") for pair in pairs))
