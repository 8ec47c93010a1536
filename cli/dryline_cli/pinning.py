"""Pinning calls into a team's folder, and saying what came of each."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from dryline.authoring.pin import Pinned
from dryline.authoring.pin.case_file import pinned_text
from dryline.formats.files import read_text, write_text
from dryline.formats.folder import Folder, case_id
from dryline.formats.recorded import read_recorded_call
from dryline.model import limits
from dryline.model.base import is_name
from dryline.model.catalog import refuse_all
from dryline.model.errors import BadInput, DrylineError, Outage, TooLarge
from dryline.model.values import counted, parse_json
from dryline.threads import map_concurrently
from dryline_cli.console import say
from dryline_cli.workplace import Pin, PinChoices, Recording, Workplace

_AT_ONCE = 8

type Source = Path | str
"""A file, or the id of a call to fetch."""


def pin_all(workplace: Workplace, sources: Sequence[Source], choices: PinChoices, *, overwrite: bool) -> None:
    """A call that cannot be pinned does not hold up the others."""
    names = _case_names(sources, choices.at_turn)
    if (total := len(workplace.folder.case_files.keys() | set(names.values()))) > limits.CASES_PER_RUN:
        raise TooLarge(f"the team would have {total:,} cases, which is more than the limit of {limits.CASES_PER_RUN:,}")
    if choices.config:
        workplace.folder.team.config_name(choices.config)  # A wrong name is refused once, not for each call.
    pin = workplace.pinner(choices)

    def attempt(source: Source) -> tuple[Path, Pinned] | DrylineError:
        try:
            path = _path_for(workplace.folder, source, names[source], overwrite=overwrite)
            pinned, text = _pin_one(pin, source, names[source], choices)
            write_text(path, text, overwrite=overwrite)
            return path, pinned
        except DrylineError as error:
            return error

    results = list(map_concurrently(attempt, list(names), _AT_ONCE))
    if done := [each for each in results if not isinstance(each, DrylineError)]:
        _report(done, choices)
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


def _path_for(folder: Folder, source: Source, name: str, *, overwrite: bool) -> Path:
    existing = folder.case_files.get(name)
    if existing and not overwrite:
        raise BadInput(f"{source}: {existing} already exists. Pass --overwrite to replace it")
    # A case that the team inherits belongs to other teams too, so it is only shadowed.
    if existing and existing.resolve().is_relative_to(folder.path.resolve()):
        return existing
    return folder.path / "cases" / f"{name}.yaml"


def _pin_one(pin: Pin, source: Source, name: str, choices: PinChoices) -> tuple[Pinned, str]:
    call = _recording(source) if isinstance(source, Path) else source
    try:
        pinned = pin(call, name)
        return pinned, pinned_text(pinned, keep_personal_data=choices.keep_personal_data)
    except BadInput as error:
        raise BadInput(f"{source}: {error}") from None


def _recording(file: Path) -> Recording:
    data = parse_json(read_text(file), str(file))
    return Recording(data, read_recorded_call(data, str(file)))


def _report(done: Sequence[tuple[Path, Pinned]], choices: PinChoices) -> None:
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
    for why in dict.fromkeys(pinned.why_no_config for _, pinned in done if pinned.why_no_config):
        say(f"note: the tools were not checked against the config: {why}", "yellow")
    for note, cases in notes.items():
        others = f" and {len(cases) - 1:,} more" if len(cases) > 1 else ""
        say(f"note{f' on {cases[0]}{others}' if len(cases) < len(done) else ''}: {note}", "yellow")
    if choices.keep_personal_data:
        say("Personal data was kept. Think before you commit these cases.", "yellow")
        return
    replaced = sum((Counter(pinned.replaced) for _, pinned in done), Counter[str]())
    kinds = ", ".join(f"{kind} ({number:,})" for kind, number in replaced.most_common())
    say(f"Replaced with stand-ins: {kinds}." if kinds else "Found no personal data to replace.")
    say(f"Read each case before you commit it. Not replaced: {done[0][1].not_replaced}.")
