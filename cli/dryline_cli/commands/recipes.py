from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dryline_cli import options


def recipes(
    team: Annotated[Path | None, Argument(metavar="[TEAM]", help="Also list this team's own recipes.")] = None,
    json_file: Annotated[Path | None, Option("--json", metavar="FILE", help="Write the recipes as JSON.")] = None,
    remote: options.Remote = None,
) -> None:
    """List the recipes that `generate` compiles."""
    import json

    from dryline.authoring.recipes import core_recipes, recipes_of
    from dryline.formats.folder import read_folder
    from dryline.model.errors import BadInput
    from dryline_cli.generation import print_table
    from dryline_cli.remote import Remote

    core = core_recipes() if remote is None else Remote.at(remote).core_recipes()
    listed = (recipes_of(read_folder(team), core) if team else core).values()
    rows = [[each.id, each.tier, ", ".join(each.tools) or "-", each.title] for each in listed]
    print_table([["recipe", "tier", "tools", "tests"], *rows], indent="")
    if json_file:
        try:
            json_file.parent.mkdir(parents=True, exist_ok=True)
            json_file.write_text(json.dumps([each.listing() for each in listed], indent=2) + "\n", encoding="utf-8")
        except OSError as error:
            raise BadInput(f"{json_file}: {error.strerror}") from None
