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
    from dryline_cli.local import local_deps, open_folders
    from dryline_cli.stores import open_store
    from dryline_cli.sync.pair import Pair
    from dryline_cli.sync.push import push_team
    from dryline_cli.sync.telling import tell

    deps = local_deps()
    store = open_store(deps, remote)
    pairs = (Pair(deps, folder, store) for folder in open_folders(deps, teams))
    raise Exit(max(tell(pair, push_team(pair, force=force), "push") for pair in pairs))
