"""Store to folder."""

from pathlib import Path

from dryline.formats.files import encoded_like, read_bytes, read_text, write_files, write_text
from dryline.formats.folder import GENERATED_FOLDER, Folder, case_id
from dryline.formats.tool_calls import object_at, text_at
from dryline.formats.yaml_text import read_yaml, to_yaml
from dryline.model.base import JsonObject, is_name
from dryline.model.catalog import validated
from dryline.model.errors import BadInput, NotFound
from dryline.store.knowledge_file import KnowledgeFile
from dryline_cli.remote import Remote
from dryline_cli.sync.changes import with_change
from dryline_cli.sync.comparison import Transfer, compare, new_base
from dryline_cli.sync.pair import Pair
from dryline_cli.sync.settings import SETTINGS
from dryline_cli.sync.team_yaml import write_settings
from dryline_cli.sync.yaml_edit import edit_yaml
from dryline_cli.sync.yaml_tree import YamlTree

_NOT_BY_A_PERSON = ("# Pinned from a real call.", "# yaml-language-server:")


def pull_team(pair: Pair, *, force: bool = False) -> Transfer:
    if not pair.is_stored:
        raise NotFound(f"the store has no team '{pair.folder.team.id}': `dryline push` puts it there")
    transfer = compare(pair.store_prints, pair.folder_prints, pair.base, force=force)
    settings = {name: pair.in_store.get(name) for name in transfer.changes if name.startswith(SETTINGS)}
    try:
        write_settings(pair.folder, settings)
    except BadInput as error:
        for name, value in settings.items():
            transfer.refuse(name, f"{error}. Change it by hand. The store has:\n{to_yaml({name: value})}")
    for name in [name for name in transfer.changes if name not in settings]:
        try:
            _write_document(pair, name, force=force)
        except BadInput as error:
            transfer.refuse(name, str(error))
        except OSError as error:
            transfer.refuse(name, f"{error.filename}: {error.strerror}")
    pair.remember(new_base(pair.store_prints, pair.base, transfer))
    return transfer


def _write_document(pair: Pair, name: str, *, force: bool) -> None:
    kind, _, own_name = name.partition("/")
    old, new = pair.in_folder.get(name), pair.in_store.get(name)
    if kind == "knowledge":
        # The name came over the network, and is about to become a path.
        content = validated(KnowledgeFile, new, lambda _: "its name").content if new else None
        path = pair.folder.path / name
    else:
        is_generated = bool(text_at(object_at(new, "origin"), "recipe"))
        path = _own_file(pair.folder, kind, own_name, is_generated=is_generated)
        content = _as_yaml(path, old, new) if new else None
        if old and not new and not force and path.exists() and _has_comments(path):
            raise BadInput("the store has deleted it, but never had its comments. Delete the file, or pass --force")
    if old is None and path.exists():
        raise BadInput(f"{path} is another file, and was left as it is")
    if content is not None:
        write_files({path.resolve(): [content]}, overwrite=True)
    elif path.exists():
        path.unlink()
    else:
        raise BadInput("the store has deleted it, but here it comes from a file that other teams may share")


def _as_yaml(path: Path, old: JsonObject | None, new: JsonObject) -> bytes:
    if old is None or not path.exists():
        return to_yaml({key: value for key, value in new.items() if key != "id"}).encode()
    document = read_yaml(path)
    try:
        text = edit_yaml(document.text, with_change(document.data, old, new), document.name)
    except BadInput as error:
        raise BadInput(f"{error}. Change it by hand. The store has:\n{to_yaml(new)}") from None
    return encoded_like(read_bytes(path), text)


def _has_comments(path: Path) -> bool:
    return any(not each.startswith(_NOT_BY_A_PERSON) for each in YamlTree(read_text(path)).comments())


def _own_file(folder: Folder, kind: str, name: str, *, is_generated: bool) -> Path:
    """A case or recipe that is inherited gets a file of the team's own, so that other teams keep theirs."""
    plain = folder.path / (GENERATED_FOLDER if is_generated else kind) / f"{name}.yaml"
    if not is_name(name) or case_id(plain) != name:
        raise BadInput("no file's name gives this id: rename it in the store")
    if kind == "cases":
        known = folder.case_files.get(name)
    else:
        known = next(
            (file for file in plain.parent.rglob("*.y*ml", case_sensitive=False) if case_id(file) == name), None
        )
    return known if known and known.resolve().is_relative_to(folder.path.resolve()) else plain


def start_folder(store: Remote, path: Path) -> None:
    if not is_name(path.name):
        raise BadInput(f"{path}: there is no such folder. To make one, give it the id of a stored team as its name")
    store.call("GET", f"/teams/{path.name}")
    write_text(path / "team.yaml", to_yaml({"id": path.name}))
