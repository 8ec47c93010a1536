"""Pinning calls into a team's folder, and saying what came of each."""

from collections.abc import Sequence
from pathlib import Path

from dryline.authoring.pin import Pinned, pinned_text
from dryline.client import Client
from dryline.errors import BadInput, DrylineError, Outage, TooLarge
from dryline.formats.files import read_text, write_text
from dryline.formats.folder import Folder, case_id
from dryline.model import limits
from dryline.model.base import JsonObject, is_name
from dryline.model.validation import parsed, raise_problems
from dryline.model.values import parse_json
from dryline.operations.pin import PinRequest, pin_call
from dryline.platforms.recorded import read_recorded_call
from dryline.threads import map_concurrently
from dryline_cli.output import print_pinned

_AT_ONCE = 8

type Source = Path | str
"""A file, or the id of a call to fetch."""


def pin_all(client: Client, folder: Folder, sources: Sequence[Source], choices: JsonObject, *, overwrite: bool) -> None:
    """Pin each call into the folder. A call that cannot be pinned does not hold up the others."""
    names = _case_names(sources, choices["at_turn"])
    if (total := len(folder.case_files.keys() | set(names.values()))) > limits.CASES_PER_RUN:
        raise TooLarge(f"the team would have {total:,} cases, which is more than the limit of {limits.CASES_PER_RUN:,}")
    if choices["config"]:
        folder.team.config_name(choices["config"])  # A wrong name is refused once, not for each call.

    def attempt(source: Source) -> tuple[Path, Pinned] | DrylineError:
        try:
            path = _path_for(folder, source, names[source], overwrite=overwrite)
            pinned, text = _pin_one(client, folder, source, choices | {"case": names[source]})
            write_text(path, text, overwrite=overwrite)
            return path, pinned
        except DrylineError as error:
            return error

    results = list(map_concurrently(attempt, list(names), _AT_ONCE))
    if done := [each for each in results if not isinstance(each, DrylineError)]:
        print_pinned(done, keep_personal_data=choices["keep_personal_data"])
    errors = [each for each in results if isinstance(each, DrylineError)]
    if errors and all(isinstance(each, Outage) for each in errors):
        raise Outage("\n".join(dict.fromkeys(map(str, errors))))
    raise_problems(map(str, errors))


def _case_names(sources: Sequence[Source], at_turn: int | None) -> dict[Source, str]:
    suffix = f"-turn-{at_turn}" if at_turn else ""
    names = {each: case_id(each if isinstance(each, Path) else Path(f"{each}.json")) + suffix for each in sources}
    owners: dict[str, Source] = {}
    problems = []
    for source, name in names.items():
        if not is_name(name):
            problems.append(f"{source}: a case cannot be named after this. Use up to 128 letters, digits, '_' and '-'")
        elif (other := owners.setdefault(name.casefold(), source)) != source:
            problems.append(f"{source} and {other} would both be the case {name}. Rename one")
    raise_problems(problems)
    return names


def _path_for(folder: Folder, source: Source, name: str, *, overwrite: bool) -> Path:
    existing = folder.case_files.get(name)
    if existing and not overwrite:
        raise BadInput(f"{source}: {existing} already exists. Pass --overwrite to replace it")
    # A case that the team inherits belongs to other teams too, so it is only shadowed.
    if existing and existing.resolve().is_relative_to(folder.path.resolve()):
        return existing
    return folder.path / "cases" / f"{name}.yaml"


def _pin_one(client: Client, folder: Folder, source: Source, asked: JsonObject) -> tuple[Pinned, str]:
    if isinstance(source, Path):
        asked = asked | {"call": read_recorded_call(parse_json(read_text(source), str(source)), str(source))}
    try:
        request = parsed(PinRequest.model_validate, asked if "call" in asked else asked | {"call_id": source})
        pinned = client.call(pin_call, folder.team.id, request.using(folder))
        return pinned, pinned_text(pinned, keep_personal_data=request.keep_personal_data)
    except BadInput as error:
        raise BadInput(f"{source}: {error}") from None
