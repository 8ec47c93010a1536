"""Pinning calls into a team's folder, and saying what came of each."""

from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from dryline.authoring.pin import Pinned, pinned_text
from dryline.client import Client
from dryline.errors import BadInput, DrylineError, Outage, TooLarge
from dryline.formats.files import write_text
from dryline.formats.folder import Folder, case_id
from dryline.model import limits
from dryline.model.audit import Cause
from dryline.model.base import JsonObject, is_name
from dryline.model.case import Case
from dryline.model.recorded import RecordedCall
from dryline.model.validation import parsed, raise_problems
from dryline.operations.pin import PinRequest, pin_call
from dryline.platforms.call_files import CallPlace, call_at, calls_in
from dryline.reports.audit import AuditReport
from dryline.threads import map_concurrently
from dryline_cli.console import say, warn
from dryline_cli.output import print_pinned

_AT_ONCE = 8


class Source(NamedTuple):
    where: str
    name: str
    call: RecordedCall | BadInput | str
    """The call, why it cannot be read, or the id to fetch it by."""
    rubric: Sequence[str] = ()


def pin_all(
    client: Client, folder: Folder, paths: Sequence[Path], ids: Sequence[str], choices: JsonObject, *, overwrite: bool
) -> None:
    """Pin each call into the folder. A call that cannot be pinned does not hold up the others."""
    found = islice(calls_in(paths), limits.CASES_PER_RUN + 1)
    sources = [Source(str(place), _name_for(place, call), call) for place, call in found]
    sources += [Source(each, case_id(Path(f"{each}.json")), each) for each in ids]
    if not sources:
        raise BadInput(f"{paths[0]}: there are no calls here")
    _refuse_names(sources)
    if (total := len(folder.case_files.keys() | {each.name for each in sources})) > limits.CASES_PER_RUN:
        raise TooLarge(f"the team would have {total:,} cases, which is more than the limit of {limits.CASES_PER_RUN:,}")
    if choices["config"]:
        folder.team.config_name(choices["config"])  # A wrong name is refused once, not for each call.
    errors = _pin(client, folder, sources, choices | {"is_id_from_file": True}, overwrite=overwrite)
    if errors and all(isinstance(each, Outage) for each in errors):
        raise Outage("\n".join(dict.fromkeys(map(str, errors))))
    raise_problems(map(str, errors))


def pin_worst(client: Client, folder: Folder, report: AuditReport, most: int, choices: JsonObject) -> None:
    """Pin one call for each of an audit's worst causes. A cause that has a case already is passed over."""
    sources: list[Source] = []
    taken: set[str] = set()
    pinned = {case.origin.call: case for case in folder.cases.values() if case.origin and not case.history}
    for cause in report.audit.causes:
        name = next(report.findings_of(cause)).case_name
        finding = next(
            (each for each in report.findings_of(cause) if not each.recovered and each.call_key not in taken), None
        )
        if known := name if name in folder.case_files else _case_among(pinned, report, cause):
            say(f"{folder.case_files[known]} is already a case for: {cause.cause}")
        elif finding and len(sources) < most:
            taken.add(finding.call_key)
            place = report.places.get(finding.call_key)
            sources.append(Source(finding.call, name, call_at(place) if place else finding.call, finding.rubric))
        if len(sources) == most:
            break
    if report.audit.causes and len(sources) < most and any(each.recovered for each in islice(report.findings, 1_000)):
        say("note: where a tool failed and the agent coped, there is nothing to pin", "yellow")
    for error in _pin(client, folder, sources, choices, overwrite=False):
        warn(f"not pinned: {error}")


def _case_among(pinned: Mapping[str, Case], report: AuditReport, cause: Cause) -> str | None:
    """A case that was pinned from one of a cause's calls, and asks the judge whatever it takes to find this in it."""
    for finding in report.findings_of(cause) if pinned else ():
        case = pinned.get(report.unnamed.get(finding.call_key, finding.call))
        if case and not finding.recovered and {*finding.rubric} <= {*case.rubric}:
            return case.id
    return None


def _name_for(place: CallPlace, call: RecordedCall | BadInput) -> str:
    if place.number and isinstance(call, RecordedCall) and is_name(call.id):
        return call.id
    return case_id(place.path.with_name(f"{place.label}.json"))


def _refuse_names(sources: Sequence[Source]) -> None:
    owners: dict[str, str] = {}
    problems = []
    for where, name, *_ in sources:
        if not is_name(name):
            problems.append(f"{where}: a case cannot be named after this. Use up to 128 letters, digits, '_' and '-'")
        elif (other := owners.setdefault(name.casefold(), where)) != where:
            problems.append(f"{where} and {other} would both be the case {name}. Rename one")
    raise_problems(problems)


def _pin(
    client: Client, folder: Folder, sources: Sequence[Source], choices: JsonObject, *, overwrite: bool
) -> list[DrylineError]:
    def attempt(source: Source) -> tuple[Path, Pinned] | DrylineError:
        if isinstance(source.call, BadInput):
            return source.call
        asked = {
            "case": source.name,
            "rubric": [*source.rubric],
            "call_id" if isinstance(source.call, str) else "call": source.call,
        }
        try:
            if not choices.get("at_turn"):
                _path_for(folder, source.name, overwrite=overwrite)  # Before a model is paid.
            request = parsed(PinRequest.model_validate, choices | asked)
            pinned = client.call(pin_call, folder.team.id, request.using(folder))
            path = _path_for(folder, pinned.case.id, overwrite=overwrite)
            write_text(path, pinned_text(pinned, keep_personal_data=request.keep_personal_data), overwrite=overwrite)
        except BadInput as error:
            return BadInput(f"{source.where}: {error}")
        except DrylineError as error:
            return error
        return path, pinned

    results = map_concurrently(attempt, {each.where + each.name: each for each in sources}.values(), _AT_ONCE)
    if done := [each for each in results if not isinstance(each, DrylineError)]:
        print_pinned(done, keep_personal_data=choices["keep_personal_data"])
    return [each for each in results if isinstance(each, DrylineError)]


def _path_for(folder: Folder, name: str, *, overwrite: bool) -> Path:
    existing = folder.case_files.get(name)
    if existing and not overwrite:
        raise BadInput(f"{existing} already exists. Pass --overwrite to replace it")
    # A case that the team inherits belongs to other teams too, so it is only shadowed.
    if existing and existing.resolve().is_relative_to(folder.path.resolve()):
        return existing
    return folder.path / "cases" / f"{name}.yaml"
