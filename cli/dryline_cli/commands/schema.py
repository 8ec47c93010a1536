from typing import Annotated

from typer import Argument, echo


def schema(kind: Annotated[str, Argument(metavar="team|case|recipe", show_default=False)]) -> None:
    """Print a file's JSON Schema, for your editor."""
    import json

    from dryline.formats.schemas import file_schema

    echo(json.dumps(file_schema(kind), indent=2))
