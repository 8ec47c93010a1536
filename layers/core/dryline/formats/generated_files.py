"""Keeping generated cases in a team's folder."""

from collections.abc import Sequence
from pathlib import Path

from dryline.formats.files import write_text
from dryline.formats.folder import DECLINED_FILE, GENERATED_FOLDER, Folder, case_text, parse_case
from dryline.formats.yaml_text import read_yaml
from dryline.model.case import Case
from dryline.model.errors import BadInput
from dryline.model.plan import Generated, Plan, PlanList
from dryline.model.recipe import case_id_of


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
