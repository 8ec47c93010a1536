"""A team folder: reading it, and keeping generated cases in it."""

import os
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from dryline.errors import BadInput, TooLarge
from dryline.formats.files import files_below, os_errors_as_bad_input, read_bytes, read_text, write_text
from dryline.formats.team_file import TeamFile, read_team_file
from dryline.formats.yaml_text import Document, read_data, read_yaml, to_yaml
from dryline.model import limits
from dryline.model.base import Location, is_name
from dryline.model.bundle import TeamBundle
from dryline.model.case import Case
from dryline.model.recipe import Generated, Plan, PlanList, Recipe, case_id_of
from dryline.model.validation import raise_problems, validated
from dryline.model.values import brief, dotted

GENERATED_FOLDER = Path("cases", "generated")
DECLINED_FILE = GENERATED_FOLDER / "skipped.json"
YAML_SUFFIXES = (".yaml", ".yml")
_SET_ASIDE = (".md", ".bak", ".orig", ".swp", ".old", ".disabled", ".off", ".skip", ".example")
_CASE_KEY = re.compile(rb"""(?:^|[{,])\W{0,9}?(?:checks|rubric|generation_instructions)["']?\s*:""", re.MULTILINE)


@dataclass(eq=False)
class Folder(TeamBundle):
    path: Path
    team_file: TeamFile
    case_files: dict[str, Path]

    def edited(self, case: Case) -> bool:
        """Whether a person has changed a generated case. A comment counts, though it changes no value."""
        return super().edited(case) or read_text(self.case_files[case.id]).count("#") != case_text(case).count("#")


@os_errors_as_bad_input()
def read_folder(path: Path, only: Collection[str] = ()) -> Folder:
    """Read a team's folder, or its `team.yaml`, with its cases. Every case's mistakes are reported together.

    With `only`, just those cases are read, if the team has them all.
    """
    found = _team_file_at(path)
    team_file = read_team_file(found)
    files: dict[str, Path] = {}
    for folder in team_file.case_folders:
        files |= _case_files(folder)
    if len(files) > limits.CASES_PER_RUN:
        raise TooLarge(f"{path}: {len(files):,} cases is more than the limit of {limits.CASES_PER_RUN:,}")
    cases, problems = {}, []
    for name in sorted({*only} if only and files.keys() >= {*only} else files):
        try:
            cases[name] = parse_case(read_yaml(files[name]), name)
        except BadInput as error:
            problems += str(error).splitlines()
    raise_problems(problems)

    document_of = lru_cache(maxsize=1)(read_yaml)

    def place(case: str | None, where: Location) -> str:
        return document_of(files[case]).place(where) if case else team_file.place(where)

    return Folder(
        team_file.team,
        cases,
        found.parent,
        team_file,
        files,
        place=place,
        inline_secrets=team_file.inline_secrets,
        knowledge=cache(lambda: _knowledge_files(found.parent / "knowledge")),
        recipes=cache(lambda: _recipes(team_file)),
        declined=cache(lambda: _declined(found.parent / DECLINED_FILE)),
    )


def _team_file_at(path: Path) -> Path:
    if found := _team_file_in(path):
        return found
    owners = (each.parent for each in (path, *path.parents) if each.name == "cases")
    if owner := next(filter(_team_file_in, owners), None):
        selection = f", with --case {case_id(path)} to run this case" if path.is_file() else ""
        raise BadInput(f"{path}: this is not a team's folder. Name {owner}{selection}")
    if path.is_file():
        return path
    if not path.exists():
        raise BadInput(f"{path}: there is no such folder")
    if below := [str(each) for each in sorted(path.iterdir()) if _team_file_in(each)]:
        raise BadInput(f"{path}: no team.yaml here. Name a team's folder: {brief(' '.join(below))}")
    raise BadInput(f"{path}: no team.yaml here. `dryline init` writes one from your agent, and `dryline demo` a sample")


def _team_file_in(folder: Path) -> Path | None:
    return next(filter(os.path.isfile, (folder / f"team{suffix}" for suffix in YAML_SUFFIXES)), None)


def _declined(file: Path) -> list[Plan]:
    return validated(PlanList, read_data(file), lambda where: f"{file}: {dotted(where)}").root if file.is_file() else []


def _knowledge_files(folder: Path) -> dict[str, bytes]:
    names = [name for file in files_below(folder) if not _is_litter(name := file.relative_to(folder))]
    # A name that is not UTF-8 could not be stored.
    return {os.fsencode(name.as_posix()).decode(errors="replace"): read_bytes(folder / name) for name in names}


def _is_litter(name: Path) -> bool:
    """Whether an editor, Office or a file browser left this beside a person's files."""
    hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in name.parts)
    return hidden or name.name.lower() in ("thumbs.db", "desktop.ini") or name.name.endswith("~")


def _recipes(team_file: TeamFile) -> list[Recipe]:
    """The recipes beside the team's file and beside each file that it extends. The nearest wins."""
    files: dict[str, Path] = {}
    for document in team_file.documents:
        files = _case_files(Path(document.name).parent / "recipes") | files
    return [parse_recipe(read_yaml(file), name) for name, file in sorted(files.items())]


def parse_recipe(document: Document, name: str) -> Recipe:
    if not isinstance(document.data, dict):
        raise BadInput(f"{document.place(())}: expected a recipe, with 'generation_instructions' and 'focus_areas'")
    if str(document.data.get("id", name)) != name:
        raise BadInput(f"{document.place(('id',))}: a recipe's id is its file's name, {name}")
    return validated(Recipe, document.data | {"id": name}, document.place)


def case_id(file: Path) -> str:
    """The file's name, with what an id cannot hold turned into hyphens."""
    return re.sub(r"[^\w.\-]+", "-", file.stem).strip("-.")


def _case_files(folder: Path) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for file in [folder] if folder.is_file() else files_below(folder):
        is_case = file.suffix.lower() in YAML_SUFFIXES and not file.name.startswith(".")
        if not is_case and _is_misnamed(file):
            raise BadInput(f"{file}: only .yaml and .yml files are read. Rename it {file.name.split('.')[0]}.yaml")
        if is_case and (other := files.setdefault(case_id(file), file)) is not file:
            raise BadInput(f"{file}: its id, {case_id(file)}, is also that of {other}. Rename one")
    return files


def _is_misnamed(file: Path) -> bool:
    """Whether a file that would be passed over is meant as a case or a recipe. Notes and set-aside copies are not."""
    if _is_litter(Path(file.name)) or file.suffix.lower() in _SET_ASIDE:
        return False
    with file.open("rb") as opened:
        start = opened.read(limits.FILE_BYTES).replace(b"\0", b"")
    return bool({".yaml", ".yml"} & {*map(str.lower, file.suffixes)}) or _CASE_KEY.search(start) is not None


def parse_case(document: Document, name: str) -> Case:
    data: Any = document.data
    if not isinstance(data, dict):
        raise BadInput(f"{document.place(())}: expected a case, with keys such as 'caller' and 'checks'")
    if str(data.get("id", name)) != name:
        raise BadInput(f"{document.place(('id',))}: a case's id is its file's name, {name}")
    return validated(Case, data | {"id": name}, document.place)


def case_text(case: Case) -> str:
    """A case as its file."""
    return to_yaml({key: value for key, value in case.as_written().items() if key != "id"})


def keep_in_folder(folder: Folder, results: Sequence[Generated]) -> None:
    """Write what was compiled and delete what no longer applies, unless a person has edited it meanwhile."""
    declined = {plan.recipe: plan for plan in folder.declined()}
    try:
        for result in results:
            if result.status in ("compiled", "skipped"):
                _keep_case(folder, result)
                declined.pop(result.recipe, None)
                if result.plan and not result.case:
                    declined[result.recipe] = result.plan
        _keep_declined(folder.path / DECLINED_FILE, [declined[name] for name in sorted(declined)])
    except OSError as error:
        raise BadInput(f"{error.filename}: {error.strerror}") from None


def write_new_case(folder: Folder, case: Case) -> Path:
    file = folder.path / "cases" / f"{case.id}.yaml"
    write_text(file, case_text(case))
    return file


def _keep_case(folder: Folder, result: Generated) -> None:
    name = case_id_of(result.recipe)
    file = folder.case_files.get(name)
    if file is None or not file.resolve().is_relative_to(folder.path.resolve()):  # An inherited file is not ours.
        file = folder.path / GENERATED_FOLDER / f"{name}.yaml"
    if file.exists():
        folder.case_files[name] = file
        if folder.edited(parse_case(read_yaml(file), name)):
            return
    if result.case:
        write_text(file, case_text(result.case), overwrite=True)
    else:
        file.unlink(missing_ok=True)


def _keep_declined(file: Path, plans: list[Plan]) -> None:
    if plans:
        write_text(file, PlanList(plans).model_dump_json(indent=2, exclude_defaults=True) + "\n", overwrite=True)
    else:
        file.unlink(missing_ok=True)


def distinct_teams[B: TeamBundle](bundles: Iterable[B]) -> list[B]:
    """Each team once. Two different ones with the same id are refused."""
    found: dict[str, B] = {}
    for each in bundles:
        other = found.setdefault(each.team.id, each)
        one, two = (b.path if isinstance(b, Folder) else None for b in (each, other))
        if other is not each and not (one and two and one.resolve() == two.resolve()):
            raise BadInput(f"{one or 'one team'} and {two or 'another'} both have the id {each.team.id}")
    return list(found.values())


def read_folders(paths: Iterable[Path]) -> list[Folder]:
    return distinct_teams(map(read_folder, paths))


@os_errors_as_bad_input()
def team_id_of(given: str) -> str:
    """The id of the team in this folder, or else the id as it was given."""
    is_a_path = Path(given).exists() or not is_name(given)
    return read_team_file(_team_file_at(Path(given))).team.id if is_a_path else given
