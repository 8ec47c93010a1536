"""Changing some settings in `team.yaml`, and keeping the rest of its text and comments."""

from collections import defaultdict
from pathlib import Path
from textwrap import indent
from typing import Any

import yaml

from dryline.formats.files import replace_file
from dryline.formats.folder import Folder
from dryline.formats.team_file import read_team_file
from dryline.formats.yaml_text import parse_yaml, to_yaml
from dryline.model.base import JsonObject
from dryline.model.errors import BadInput
from dryline.model.secrets import REFERENCE
from dryline_cli.sync.comparison import Parts
from dryline_cli.sync.settings import path_of, settings_parts

_FILE_KEYS = {"prompt": "prompt_file", "definition": "file", "tool_definitions": "tool_files"}


def write_settings(folder: Folder, changes: Parts) -> None:
    """None removes a part. If the folder would not then read back as intended, it is left as it was."""
    if not changes:
        return
    document = folder.team_file.documents[0]
    before = settings_parts(folder.team.as_written())
    text, files = document.text.replace("\r\n", "\n"), dict[Path, str]()
    sections: dict[str | None, JsonObject] = defaultdict(dict)  # The file is parsed once for each, not for each tool.
    for name, value in changes.items():
        *section, key = path_of(name)
        if section == ["configs"] and value and name in before:
            value = _keeping_files(folder, key, before[name], value, files)
        sections[section[0] if section else None][key] = _with_typed_credentials(value, folder.team_file.inline_secrets)
    for within, entries in sections.items():
        text = _with_entries(text, within, entries)
    files[Path(document.name).resolve()] = text
    originals = {path: path.read_bytes() for path in files}
    intended = {name: value for name, value in (before | changes).items() if value is not None}
    try:
        for path, content in files.items():
            replace_file(path, content.replace("\n", "\r\n" if b"\r\n" in originals[path] else "\n").encode())
        if settings_parts(read_team_file(Path(document.name)).team.as_written()) != intended:
            raise BadInput("it shares a value with another setting, or with a file that it extends")
    except (BadInput, OSError) as error:
        for path, original in originals.items():
            if path.read_bytes() != original:
                replace_file(path, original)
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


def _with_entries(text: str, within: str | None, entries: JsonObject) -> str:
    """`within` is a section, such as `tools`, or None for the top of the file."""
    root: Any = yaml.compose(text, yaml.BaseLoader)
    if root.flow_style:
        raise BadInput("team.yaml is written in braces, like JSON")
    if within is None:
        return _spliced(text, root, entries)
    section = next((node for name, node in root.value if name.value == within), None)
    if isinstance(section, yaml.MappingNode) and not section.flow_style:
        return _spliced(text, section, entries)
    written = parse_yaml(text, "team.yaml").data.get(within) or {}
    merged = {name: each or {} for name, each in written.items()} | entries
    return _spliced(text, root, {within: {name: each for name, each in merged.items() if each is not None} or None})


def _spliced(text: str, mapping: Any, entries: JsonObject) -> str:
    """`text` with the lines of some entries of a block mapping replaced, and with the new ones last."""
    lines = (text if text.endswith("\n") else text + "\n").splitlines(keepends=True)
    column = mapping.value[0][0].start_mark.column

    def written(key: str) -> list[str]:
        return [] if entries[key] is None else [indent(to_yaml({key: entries[key]}), " " * column)]

    def end_above(line: int) -> int:
        # Empty lines and comments above the next entry are that entry's.
        while not lines[line - 1].strip() or lines[line - 1][: column + 1].lstrip().startswith("#"):
            line -= 1
        return line

    starts = {name.value: name.start_mark.line for name, _ in mapping.value}
    after_last = len(lines) if mapping.end_mark.index >= len(text) else mapping.end_mark.line
    ends = dict(zip(starts, map(end_above, [*list(starts.values())[1:], after_last]), strict=True))
    last = max(ends.values())
    lines[last:last] = [line for key in entries if key not in starts for line in written(key)]
    for key in reversed(starts):  # From the bottom, so that the numbers of the lines above stay true.
        if key in entries:
            lines[starts[key] : ends[key]] = written(key)
    return "".join(lines)
