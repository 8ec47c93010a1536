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
    import re

    from dryline.authoring.recipes import core_recipes, recipes_of
    from dryline.formats.folder import read_folder
    from dryline.operations.generation import get_core_recipes
    from dryline.reports.files import check_report_path, write_report
    from dryline_cli.output import print_table
    from dryline_cli.progress import open_client

    folders = [read_folder(team)] if team else []
    core = (
        core_recipes()
        if remote is None
        else {each.id: each for each in open_client(remote).call(get_core_recipes).recipes}
    )
    listed = (recipes_of(folders[0], core) if team else core).values()
    rows = [[each.id, each.tier, ", ".join(each.tools) or "-", each.title] for each in listed]
    print_table([["recipe", "tier", "tools", "tests"], *rows], indent="")
    if json_file:
        check_report_path(json_file, folders, re.compile(rb'\[\s*\{\s*"id":.*"generation_instructions":', re.DOTALL))
        write_report(json_file, [json.dumps([each.listing() for each in listed], indent=2) + "\n"])
