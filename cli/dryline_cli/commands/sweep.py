from typing import Annotated

from typer import Exit, Option

from dryline_cli import options


def sweep(
    older_than: Annotated[
        int | None,
        Option(metavar="DAYS", min=1, max=999_999, help="Also delete every stored run that is older than this."),
    ] = None,
    remote: options.Remote = None,
) -> None:
    """Close killed runs, and remove what they left at a vendor.

    It covers the stores in this folder and above it. Exits 3 if anything is still at a vendor.
    """
    from dryline.errors import BadInput
    from dryline.local.expiry import expire, remove_older_than
    from dryline.local.home import home, homes_in_reach
    from dryline.model.values import counted
    from dryline_cli.console import say
    from dryline_cli.output import print_cleanup
    from dryline_cli.progress import open_client

    if remote is not None:
        if older_than:
            raise BadInput("--older-than is for a laptop's store. A stack's evidence expires by its RetentionDays")
        stack = open_client(remote).backend
        say(f"Sweeping {stack.url}")
        raise Exit(print_cleanup(stack.sweep()))
    stores, code = homes_in_reach(), 0
    if older_than and len(stores) > 1:
        raise BadInput(f"--older-than deletes runs, so name one store with DRYLINE_HOME: {', '.join(map(str, stores))}")
    if not stores:
        above = "" if home().is_absolute() else ", nor in any folder above"
        say(f"There is no store at {home().absolute()}{above}, so nothing was swept.", "yellow")
        say("Sweep in the folder where the run was started, or with the DRYLINE_HOME that it had.")
    for store in stores:
        say(f"Sweeping {store}")
        local = open_client(None, home=store).local()
        code = max(code, print_cleanup(local.sweep()))
        expire(local.deps)
        if older_than:
            deleted = remove_older_than(local.deps, older_than)
            say(f"Deleted {counted(deleted, 'run')} older than {counted(older_than, 'day')}.")
    raise Exit(code)
