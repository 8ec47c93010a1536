"""Changing some settings in `team.yaml`, and keeping the rest of its text and comments."""

from pathlib import Path
from typing import Any

from dryline.formats.files import encoded_like, read_bytes, write_files
from dryline.formats.folder import Folder
from dryline.formats.team_file import read_team_file
from dryline.model.base import JsonObject
from dryline.model.errors import BadInput
from dryline.model.secrets import REFERENCE
from dryline_cli.sync.changes import with_change
from dryline_cli.sync.comparison import Parts
from dryline_cli.sync.settings import path_of, settings_parts
from dryline_cli.sync.yaml_edit import edit_yaml

_FILE_KEYS = {"prompt": "prompt_file", "definition": "file", "tool_definitions": "tool_files"}


def write_settings(folder: Folder, changes: Parts) -> None:
    """None removes a part. If the folder would not then read back as intended, it is left as it was."""
    if not changes:
        return
    document, typed = folder.team_file.documents[0], folder.team_file.inline_secrets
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
    """A config goes on naming its files. A changed prompt is added to `files`, if its file is this team's."""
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


def _with_typed_credentials(value: Any, typed: dict[str, str]) -> Any:
    """The store has only a name for each, and the file is the one place that has its value."""
    if isinstance(value, dict):
        return {key: _with_typed_credentials(each, typed) for key, each in value.items()}
    if isinstance(value, list):
        return [_with_typed_credentials(each, typed) for each in value]
    return REFERENCE.sub(lambda found: typed.get(found[1], found[0]), value) if isinstance(value, str) else value
