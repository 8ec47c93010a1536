"""Drafting a case for each mutant that no case caught."""

from pathlib import Path

from dryline.authoring.generate.compiler import NOT_DRAFTED
from dryline.client import Client
from dryline.errors import DrylineError, Outage
from dryline.experiments.mutants import description_of
from dryline.formats.files import read_text
from dryline.formats.folder import Folder, write_new_case
from dryline.model.experiment import Mutation
from dryline.model.outcome import Usage
from dryline.model.validation import validated
from dryline.model.values import brief, digest, dotted, parse_json
from dryline.operations.generation import DraftRequest, draft_case
from dryline_cli.console import say
from dryline_cli.output import print_usage


def draft_for_survivors(client: Client, folder: Folder, file: Path) -> int:
    """Write the cases into the folder, and return the exit code. One that cannot be drafted stops no other."""
    data = parse_json(read_text(file), str(file))
    result = validated(Mutation, data, lambda where: f"{file}: this is not from `mutate --json`: {dotted(where)}")
    usage, code = Usage(), 0
    if not (survivors := [each for each in result.mutants if each.status == "survived"]):
        say("No mutant survived, so there is nothing to draft.")
    for mutant in survivors:
        name, line = f"guards-{digest(mutant.where + mutant.before + mutant.after)[:8]}", brief(mutant.before, 70)
        if name in folder.case_files:
            say(f"  kept     {folder.case_files[name]}: {line}")
            continue
        try:
            request = DraftRequest(description=description_of(mutant)).using(folder)
            drafted = client.call(draft_case, folder.team.id, request)
        except DrylineError as error:
            if not str(error).startswith(NOT_DRAFTED) and not isinstance(error, Outage):
                raise
            say(f"  skipped  {line}: {error}", "yellow")
            code = max(code, error.exit_code * isinstance(error, Outage))
        else:
            usage += drafted.usage
            say(f"  wrote    {write_new_case(folder, drafted.case.replace(id=name))}: {line}", "green")
    print_usage(usage)
    return code
