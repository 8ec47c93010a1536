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
    from dryline.model.errors import BadInput
    from dryline_cli.remote import Remote
    from dryline_cli.sweeping import print_cleanup, sweep_laptop

    if remote is None:
        raise Exit(sweep_laptop(older_than))
    if older_than:
        raise BadInput("--older-than is for a laptop's store. A stack's evidence expires by its RetentionDays")
    raise Exit(print_cleanup(Remote.at(remote).sweep()))
