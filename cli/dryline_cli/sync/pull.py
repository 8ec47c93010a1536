"""Store to folder, keeping the rest of each file's text and comments."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dryline.driving.backend import Backend
from dryline.errors import BadInput, NotFound
from dryline.formats.files import encoded_like, read_bytes, read_text, write_files, write_text
from dryline.formats.folder import GENERATED_FOLDER, Folder, case_id
from dryline.formats.team_file import read_team_file
from dryline.formats.yaml_text import read_yaml, to_yaml
from dryline.model.base import JsonObject, is_name
from dryline.model.secrets import REFERENCE
from dryline.model.validation import validated
from dryline.model.values import object_at, text_at
from dryline.operations.teams import get_team
from dryline.store.teams import KnowledgeFile
from dryline_cli.sync.state import SETTINGS, Parts, SyncPlan, SyncState, compare, new_base, path_of, settings_parts
from dryline_cli.sync.yaml_edit import YamlTree, edit_yaml, with_change

_NOT_BY_A_PERSON = ("# Pinned from a real call.", "# yaml-language-server:")
_FILE_KEYS = {"prompt": "prompt_file", "definition": "file", "tool_definitions": "tool_files"}


def pull_team(state: SyncState, *, force: bool = False) -> SyncPlan:
    if not state.is_stored:
        raise NotFound(f"the store has no team '{state.folder.team.id}': `dryline push` puts it there")
    plan = compare(state.store_prints, state.folder_prints, state.base, force=force)
    settings = {name: state.in_store.get(name) for name in plan.changes if name.startswith(SETTINGS)}
    try:
        write_settings(state.folder, settings)
    except BadInput as error:
        for name, value in settings.items():
            plan.refuse(name, f"{error}. Change it by hand. The store has:\n{to_yaml({name: value})}")
    for name in [name for name in plan.changes if name not in settings]:
        try:
            _write_document(state, name, force=force)
        except BadInput as error:
            plan.refuse(name, str(error))
        except OSError as error:
            plan.refuse(name, f"{error.filename}: {error.strerror}")
    state.remember(new_base(state.store_prints, state.base, plan))
    return plan


def _write_document(state: SyncState, name: str, *, force: bool) -> None:
    kind, _, own_name = name.partition("/")
    old, new = state.in_folder.get(name), state.in_store.get(name)
    if kind == "knowledge":
        # The name came over the network, and is about to become a path.
        content = validated(KnowledgeFile, new, lambda _: "its name").content if new else None
        path = state.folder.path / name
    else:
        is_generated = bool(text_at(object_at(new, "origin"), "recipe"))
        path = _own_file(state.folder, kind, own_name, is_generated=is_generated)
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
    """The file to write a case or recipe to. An inherited one gets the team's own, so other teams keep theirs."""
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


def start_folder(store: Backend, path: Path) -> None:
    if not is_name(path.name):
        raise BadInput(f"{path}: there is no such folder. To make one, give it the id of a stored team as its name")
    store.call(get_team, path.name)
    write_text(path / "team.yaml", to_yaml({"id": path.name}))


def write_settings(folder: Folder, changes: Parts) -> None:
    """Write parts of team.yaml; None removes one. If it would not read back as intended, it is left as it was."""
    if not changes:
        return
    document, typed = folder.team_file.documents[0], folder.inline_secrets
    before = settings_parts(folder.team.as_written())
    wanted, files = dict(document.data), dict[Path, str]()
    for name, value in changes.items():
        *section, key = path_of(name)
        old, holder = before.get(name), wanted
        if section:
            holder = wanted[section[0]] = dict(wanted.get(section[0]) or {})
        if section == ["configs"] and value and old:
            old, value = (_keeping_files(folder, key, before[name], each, files) for each in (old, value))
        if value is None:
            holder.pop(key, None)
        else:
            holder[key] = with_change(holder.get(key), *(_with_typed_credentials(each, typed) for each in (old, value)))
    files[Path(document.name).resolve()] = edit_yaml(document.text, wanted, document.name)
    originals = {path: read_bytes(path) for path in files}
    intended = {name: value for name, value in (before | changes).items() if value is not None}
    write_files({path: [encoded_like(originals[path], text)] for path, text in files.items()}, overwrite=True)
    try:
        if settings_parts(read_team_file(Path(document.name)).team.as_written()) != intended:
            raise BadInput("it shares a value with another setting, or with a file that it extends")
    except BadInput as error:
        write_files({path: [original] for path, original in originals.items()}, overwrite=True)
        raise BadInput(f"{document.name} cannot be changed to match: {error}") from None


def _keeping_files(folder: Folder, name: str, old: JsonObject, new: JsonObject, files: dict[Path, str]) -> JsonObject:
    """A changed config that goes on naming its files. A new prompt is added to `files`, if its file is this team's."""
    written = (folder.team_file.documents[0].data.get("configs") or {}).get(name) or {}
    kept: JsonObject = {}
    for key, value in new.items():
        named = written.get(_FILE_KEYS.get(key))
        if named and value != old.get(key):
            path = (folder.path / named).resolve() if key == "prompt" and isinstance(named, str) else None
            if path and path.is_relative_to(folder.path.resolve()):
                files[path] = value
            else:
                named = None
        kept |= {_FILE_KEYS[key]: named} if named else {key: value}
    return kept


def _with_typed_credentials(value: Any, typed: Mapping[str, str]) -> Any:
    """Put typed-in credentials back: the store has only a name for each, and the file alone has its value."""
    if isinstance(value, dict):
        return {key: _with_typed_credentials(each, typed) for key, each in value.items()}
    if isinstance(value, list):
        return [_with_typed_credentials(each, typed) for each in value]
    return REFERENCE.sub(lambda found: typed.get(found[1], found[0]), value) if isinstance(value, str) else value
