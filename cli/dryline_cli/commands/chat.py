from typing import Annotated

from typer import Exit, Option

from dryline.model.limits import DEFAULT_PORT
from dryline_cli import options


def chat(
    team: options.Team,
    config: options.Config = None,
    case: Annotated[str | None, Option(metavar="ID", help="Use this case's mocks, recordings and context.")] = None,
    save: Annotated[str | None, Option(metavar="NAME", help="Save the conversation as this case.")] = None,
    public_url: options.PublicUrl = None,
    port: options.Port = DEFAULT_PORT,
    remote: options.Remote = None,
) -> None:
    """Talk to a config by hand, behind the write block, and see each tool call."""
    from dryline.formats.folder import read_folder
    from dryline.model.validation import validated
    from dryline.operations.chat import StartChat
    from dryline_cli.chatting import talk
    from dryline_cli.progress import open_client

    request = validated(StartChat, {"config": config, "case": case}, lambda where: f"--{where[0]}")
    raise Exit(talk(open_client(remote, public_url=public_url, port=port), read_folder(team), request, save))
