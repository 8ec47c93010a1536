from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dryline_cli import options


def pin(
    team: options.Team,
    files: Annotated[
        list[Path] | None,
        Argument(metavar="FILE...", help="Files, lists or folders of recorded calls.", show_default=False),
    ] = None,
    call: Annotated[list[str] | None, Option(metavar="ID", help="Fetch this call from the config's platform.")] = None,
    config: options.Config = None,
    at_turn: Annotated[
        int | None, Option(metavar="N", min=1, help="Test only the agent's next step after the caller's turn N.")
    ] = None,
    script: Annotated[bool, Option("--script", help="Keep the caller's words as a script, and ask no model.")] = False,
    keep_personal_data: options.KeepPersonalData = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a case of the same name.")] = False,
    remote: options.Remote = None,
) -> None:
    """Turn real calls into cases that replay their tool results."""
    from dryline.errors import BadInput
    from dryline.formats.folder import read_folder
    from dryline_cli.pinning import pin_all
    from dryline_cli.progress import open_client

    if not files and not call:
        raise BadInput("give the files of recorded calls, or --call ID")
    choices = {"config": config, "at_turn": at_turn, "scripted": script, "keep_personal_data": keep_personal_data}
    pin_all(open_client(remote), read_folder(team), files or (), call or (), choices, overwrite=overwrite)
