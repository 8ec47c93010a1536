"""None"""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from dryline.errors import BadInput, Outage
from dryline_cli import options
from dryline_cli.console import say


def generate(
    team: options.Team,
    recipe: Annotated[
        list[str] | None,
        Option(metavar="ID", help="Only this recipe, or group: core, common, advanced, own. Repeatable."),
    ] = None,
    again: Annotated[bool, Option("--again", help="Compile even what is current. Edited cases are kept.")] = False,
    describe: Annotated[str | None, Option(metavar="TEXT", help="Draft one case from this description.")] = None,
    fact: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="With --describe: a fact about the caller. Repeatable.")
    ] = None,
    survivors: Annotated[
        Path | None, Option(metavar="FILE", help="Draft a case for each survivor in this file of `mutate --json`.")
    ] = None,
    remote: options.Remote = None,
) -> None:
    """Write cases from the team's knowledge and default config.

    Exits 2 on bad input, and 3 if a recipe failed.
    """
    from dryline.authoring.recipes import recipes_named
    from dryline.formats.folder import GENERATED_FOLDER, case_text, read_folder, write_new_case
    from dryline.model.validation import validated
    from dryline.operations.generation import DraftRequest, draft_case
    from dryline_cli.output import print_coverage, print_results, print_unused, print_usage
    from dryline_cli.progress import open_client

    if describe is not None and (recipe or again):
        raise BadInput("--describe drafts one case by itself: leave out --recipe and --again")
    if survivors and (recipe or again or describe):
        raise BadInput("--survivors drafts its own cases: leave out --recipe, --again and --describe")
    if fact and describe is None:
        raise BadInput("--fact goes with --describe")
    folder, client = read_folder(team), open_client(remote)
    if survivors:
        from dryline_cli.survivors import draft_for_survivors

        raise Exit(draft_for_survivors(client, folder, survivors))
    if describe is not None:
        asked = {"description": describe, "facts": _parse_facts(fact or [])}
        described = client.call(
            draft_case, folder.team.id, validated(DraftRequest, asked, lambda _: "--describe").using(folder)
        )
        say(case_text(described.case))
        print_usage(described.usage)
        say(f"Wrote {write_new_case(folder, described.case)}", "green")
        return
    names = [each.id for each in recipes_named(folder, recipe or ["all"])]
    say(f"{folder.team.id}: grounded on config {folder.team.config_name()}", bold=True)
    compiled = client.generate(folder, recipes=names, again=again)
    print_results(compiled.results, folder.path / GENERATED_FOLDER)
    print_coverage(compiled.coverage)
    print_unused(compiled.unused)
    if any(result.status == "failed" for result in compiled.results):
        raise Exit(Outage.exit_code)


def _parse_facts(typed: Sequence[str]) -> dict[str, str]:
    facts = {}
    for each in typed:
        name, _, value = map(str.strip, each.partition("="))
        if not name or not value:
            raise BadInput(f"--fact {each!r}: write NAME=VALUE, such as 'customerName=Dana Whitfield'")
        facts[name] = value
    return facts
