"""Pinning calls into a team's folder, and saying what came of each."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from dryline.authoring.personal import NOT_REPLACED
from dryline.authoring.pin import Pinned, Pinner
from dryline.authoring.pin.case_file import pinned_text
from dryline.deps import Deps
from dryline.formats.files import read_text, write_text
from dryline.formats.folder import Folder, case_id
from dryline.formats.recorded import read_recorded_call
from dryline.model.base import is_name
from dryline.model.catalog import refuse_all
from dryline.model.errors import BadInput, DrylineError, Outage
from dryline.model.values import counted, parse_json
from dryline.threads import map_concurrently
from dryline_cli.console import say

_AT_ONCE = 8

type Source = Path | str
"""A file, or the id of a call to fetch."""


@dataclass(frozen=True)
class Choices:
    config: str | None
    at_turn: int | None
    scripted: bool
    keep_personal_data: bool
    overwrite: bool


def pin_all(deps: Deps, folder: Folder, sources: Sequence[Source], choices: Choices) -> None:
    """A call that cannot be pinned does not hold up the others."""
    names = _case_names(sources, choices.at_turn)
    pinner = Pinner(deps, folder, choices.config)

    def attempt(source: Source) -> tuple[Path, Pinned] | DrylineError:
        try:
            return _pin_one(pinner, folder, source, names[source], choices)
        except DrylineError as error:
            return error

    results = list(map_concurrently(attempt, list(names), _AT_ONCE))
    if done := [each for each in results if not isinstance(each, DrylineError)]:
        _report(done, pinner, choices)
    errors = [each for each in results if isinstance(each, DrylineError)]
    if errors and all(isinstance(each, Outage) for each in errors):
        raise Outage("\n".join(dict.fromkeys(map(str, errors))))
    refuse_all(map(str, errors))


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
    refuse_all(problems)
    return names


def _pin_one(pinner: Pinner, folder: Folder, source: Source, name: str, choices: Choices) -> tuple[Path, Pinned]:
    path = folder.path / "cases" / f"{name}.yaml"
    if existing := folder.case_files.get(name):
        if not choices.overwrite:
            raise BadInput(f"{source}: {existing} already exists. Pass --overwrite to replace it")
        # A case that the team inherits belongs to other teams too, so it is only shadowed.
        path = existing if existing.resolve().is_relative_to(folder.path.resolve()) else path
    if isinstance(source, Path):
        call = read_recorded_call(parse_json(read_text(source), str(source)), str(source))
    else:
        call = pinner.fetch(source)
    keep = choices.keep_personal_data
    try:
        pinned = pinner.pin(call, name, at_turn=choices.at_turn, keep_personal_data=keep, scripted=choices.scripted)
        text = pinned_text(pinned, keep_personal_data=keep)
    except BadInput as error:
        raise BadInput(f"{source}: {error}") from None
    write_text(path, text, overwrite=choices.overwrite)
    return path, pinned


def _report(done: Sequence[tuple[Path, Pinned]], pinner: Pinner, choices: Choices) -> None:
    notes: dict[str, list[str]] = {}
    for path, pinned in done:
        case = pinned.case
        if case.caller is None:
            caller = "a single turn"
        elif case.caller.goal:
            caller = f"a goal and {counted(len(case.caller.facts), 'fact')} written by the model"
        else:
            caller = f"a script of {counted(len(case.caller.script), 'line')}"
        say(f"{path}: {caller}, {counted(len(case.replay), 'recording')}, {counted(len(case.checks), 'check')}")
        scripted = [f"the caller is a script, for want of a model: {pinned.why_scripted}"] * bool(pinned.why_scripted)
        for note in scripted + pinned.notes:
            notes.setdefault(note, []).append(case.id)
    if pinner.why_no_config:
        say(f"note: the tools were not checked against the config: {pinner.why_no_config}", "yellow")
    for note, cases in notes.items():
        others = f" and {len(cases) - 1:,} more" if len(cases) > 1 else ""
        say(f"note{f' on {cases[0]}{others}' if len(cases) < len(done) else ''}: {note}", "yellow")
    if choices.keep_personal_data:
        say("Personal data was kept. Think before you commit these cases.", "yellow")
        return
    replaced = sum((pinned.replaced for _, pinned in done), Counter[str]())
    kinds = ", ".join(f"{kind} ({number:,})" for kind, number in replaced.most_common())
    say(f"Replaced with stand-ins: {kinds}." if kinds else "Found no personal data to replace.")
    say(f"Read each case before you commit it. Not replaced: {NOT_REPLACED}.")
