"""Options of the commands that work on a store."""

from typing import Annotated

from typer import Option

Remote = Annotated[
    str | None, Option(metavar="URL", help="A deployed stack, in place of this machine. The key is DRYLINE_API_KEY.")
]
