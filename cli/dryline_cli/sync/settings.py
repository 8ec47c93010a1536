"""A team's settings as parts that are compared one by one."""

from dryline.formats.folder import Folder
from dryline.model.base import JsonObject
from dryline.model.catalog import refuse_all
from dryline.model.secrets import REFERENCE
from dryline.model.values import leaves
from dryline.web.operations.teams import CHANGED_BY_NAME
from dryline_cli.sync.comparison import Parts

SETTINGS = "team/"


def settings_parts(team: JsonObject) -> Parts:
    parts: Parts = {}
    for key, value in team.items():
        if key in CHANGED_BY_NAME:
            parts |= {f"{SETTINGS}{key}/{name}": each for name, each in value.items()}
        elif key != "id":
            parts[SETTINGS + key] = value
    return parts


def path_of(name: str) -> list[str]:
    return name.removeprefix(SETTINGS).split("/")


def as_changes(names: list[str], parts: Parts) -> JsonObject:
    """These parts as the body of a PATCH."""
    changes: JsonObject = {}
    for name in names:
        *section, key = path_of(name)
        (changes.setdefault(section[0], {}) if section else changes)[key] = parts.get(name)
    return changes


def refuse_typed_credentials(folder: Folder, sent: JsonObject) -> None:
    """They live only in a process that has read the folder, so a stack could never use them."""
    refuse_all(
        f"{folder.place(None, where)}: a typed-in credential is never sent to a stack. "
        "Write ${NAME} here, and put the secret NAME in Parameter Store"
        for where, value in leaves(sent)
        if isinstance(value, str) and folder.team_file.inline_secrets.keys() & set(REFERENCE.findall(value))
    )
