"""A team folder."""

import os
import re
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from dryline.formats.files import read_bytes, read_text
from dryline.formats.listing import explaining_os_errors, files_below
from dryline.formats.team_file import TeamFile, read_team_file
from dryline.formats.yaml_text import Document, read_data, read_yaml, to_yaml
from dryline.model import limits
from dryline.model.base import Location
from dryline.model.case import Case
from dryline.model.catalog import Catalog, refuse_all, validated
from dryline.model.errors import BadInput, TooLarge
from dryline.model.plan import Plan, PlanList, is_edited
from dryline.model.recipe import Recipe
from dryline.model.values import brief, dotted

GENERATED_FOLDER = Path("cases", "generated")
DECLINED_FILE = GENERATED_FOLDER / "skipped.json"
YAML_SUFFIXES = (".yaml", ".yml")
_SET_ASIDE = (".md", ".bak", ".orig", ".swp", ".old", ".disabled", ".off", ".skip", ".example")
_CASE_KEY = re.compile(rb"""(?:^|[{,])\W{0,9}?(?:checks|rubric|generation_instructions)["']?\s*:""", re.MULTILINE)


@dataclass
class Folder(Catalog):
    path: Path
    team_file: TeamFile
    case_files: dict[str, Path]
    is_stored = False

    def edited(self, case: Case) -> bool:
        """A comment is an edit too, though it changes no value."""
        return is_edited(case) or read_text(self.case_files[case.id]).count("#") != case_text(case).count("#")


@explaining_os_errors()
def read_folder(path: Path) -> Folder:
    """`path` is the folder or its `team.yaml`. Every case's mistakes are reported together."""
    found = _team_file_at(path)
    team_file = read_team_file(found)
    files: dict[str, Path] = {}
    for folder in team_file.case_folders:
        files |= _case_files(folder)
    if len(files) > limits.CASES_PER_RUN:
        raise TooLarge(f"{path}: {len(files):,} cases is more than the limit of {limits.CASES_PER_RUN:,}")
    cases, problems = {}, []
    for name, file in sorted(files.items()):
        try:
            cases[name] = parse_case(read_yaml(file), name)
        except BadInput as error:
            problems += str(error).splitlines()
    refuse_all(problems)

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
    """What editors, Office and file browsers leave beside a person's files."""
    hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in name.parts)
    return hidden or name.name.lower() in ("thumbs.db", "desktop.ini") or name.name.endswith("~")


def _recipes(team_file: TeamFile) -> list[Recipe]:
    """From `recipes/` beside the team's file and beside each file that it extends. The nearest wins."""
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
