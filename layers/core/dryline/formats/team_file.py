"""`team.yaml` and the files that it extends, merged into one team."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from dryline.errors import BadInput, TooLarge, suggestion
from dryline.formats.credentials import lift_credentials
from dryline.formats.files import read_text
from dryline.formats.yaml_text import Document, read_data, read_yaml
from dryline.model.base import JsonObject, Location
from dryline.model.team import Team
from dryline.model.validation import validated
from dryline.model.values import object_at, text_at

PRESETS = Path(__file__).parent / "presets"
MOST_EXTENDED = 64
_SECTIONS_MERGED_BY_KEY = {"dispatcher", "models", "configs", "suites", "tools", "voice", "variables", "audit"}


@dataclass(frozen=True)
class TeamFile:
    team: Team
    documents: list[Document]
    """The team's own file first."""
    case_folders: list[Path]
    """The team's own last: its cases replace inherited ones of the same id."""
    inline_secrets: dict[str, str]
    config_files: list[Path]
    """The prompts and exports that its configs name."""

    def place(self, where: Location) -> str:
        return _place(self.documents, where)


def _place(documents: list[Document], where: Location) -> str:
    if where[:1] == ("global_mocks",):
        documents, where = documents[1:] or documents, ("default_mocks", *where[1:])
    return max(documents, key=lambda each: each.depth_of(where)).place(where)


def read_team_file(path: Path) -> TeamFile:
    documents = _with_ancestors(read_yaml(path), (), count(1))
    merged: JsonObject = {"id": path.resolve().parent.name}
    case_folders: list[Path] = []
    config_files: list[Path] = []
    for document in reversed(documents):
        data = {key: value for key, value in document.data.items() if value is not None and key != "extends"}
        case_folders += _case_folders(document, data.pop("cases", None))
        if document is not documents[0]:
            data.pop("id", None)
            if isinstance(data.get("default_mocks"), list):
                data["global_mocks"] = [*data.pop("default_mocks"), *merged.get("global_mocks", [])]
        if isinstance(configs := data.get("configs"), dict):
            data["configs"] = {
                name: _with_files(config, document, name, config_files) for name, config in configs.items()
            }
        if _moves(object_at(merged, "dispatcher"), object_at(data, "dispatcher")) and object_at(merged, "tools"):
            merged["tools"] = {
                name: tool if text_at(tool, "url") else _unasked(tool) for name, tool in merged["tools"].items()
            }
        if isinstance(tools := data.get("tools"), dict):
            data["tools"] = {name: _tool_over(merged, name, tool, document) for name, tool in tools.items()}
        for key, value in data.items():
            below = merged.get(key)
            both_maps = key in _SECTIONS_MERGED_BY_KEY and isinstance(below, dict) and isinstance(value, dict)
            merged[key] = _section_over(key, merged[key], value) if both_maps else value
    written = validated(Team, merged, lambda where: _place(documents, where)).as_written()
    inline_secrets = lift_credentials(written)
    return TeamFile(Team.model_validate(written), documents, case_folders, inline_secrets, config_files)


def _with_ancestors(document: Document, descendants: tuple[Path, ...], files: Iterator[int]) -> list[Document]:
    if not isinstance(document.data, dict):
        raise BadInput(f"{document.place(())}: expected keys and values, such as 'id: my-team'")
    path = Path(document.name)
    found = [document]
    for name in reversed(_names(document, "extends", document.data.get("extends"))):
        presets = {each.stem: each for each in PRESETS.glob("*.yaml")}
        parent = presets.get(name, path.parent / name)
        if not parent.is_file():
            raise BadInput(
                f"{document.place(('extends',))}: no file {parent}, and no such preset. {suggestion(name, presets)}"
            )
        if parent.resolve() in (*descendants, path.resolve()):
            raise BadInput(f"{document.place(('extends',))}: these files extend each other in a circle")
        if next(files) > MOST_EXTENDED:
            raise TooLarge(f"{document.place(('extends',))}: the team extends more than {MOST_EXTENDED} files in all")
        found += _with_ancestors(read_yaml(parent), (*descendants, path.resolve()), files)
    return found


def _names(document: Document, key: str, value: Any, within: Location = ()) -> list[str]:
    names = [] if value is None else value if isinstance(value, list) else [value]
    if not all(isinstance(name, str) and name and "\0" not in name for name in names):
        raise BadInput(f"{document.place((*within, key))}: expected a path, or a list of paths")
    return names


def _case_folders(document: Document, listed: Any) -> list[Path]:
    beside = Path(document.name).parent
    folders = [beside / name for name in _names(document, "cases", listed)]
    if missing := next((folder for folder in folders if not folder.exists()), None):
        raise BadInput(f"{document.place(('cases',))}: there is no {missing}")
    return folders + [beside / "cases"] * (beside / "cases").is_dir()


def _tool_over(merged: JsonObject, name: str, tool: Any, document: Document) -> Any:
    if not isinstance(tool := {} if tool is None else tool, dict):
        return tool
    inherited = merged["tools"].get(name) if isinstance(merged.get("tools"), dict) else None
    inherited = dict(inherited) if isinstance(inherited, dict) else {}
    if tool.get("kind", "read") != "read":
        inherited.pop("always_live", None)
    if tool.get("kind", "transfer") != "transfer" or tool.get("destinations"):
        inherited.pop("resolve", None)
        inherited.pop("destinations", None)
    if tool.get("url", inherited.get("url")) != inherited.get("url"):
        inherited = _unasked(inherited)
    # A preset knows of tools that this team's agent may not have.
    return inherited | {"offered": Path(document.name).parent != PRESETS} | tool


def _unasked(tool: Any) -> Any:
    """Drop an inherited `resolve: dispatcher`, which vouches for asking one service and says nothing of another."""
    return tool | {"resolve": None} if text_at(tool, "resolve") == "dispatcher" else tool


def _moves(below: JsonObject, above: JsonObject) -> bool:
    return "url" in below and above.get("url", below["url"]) != below["url"]


def _section_over(key: str, below: JsonObject, above: JsonObject) -> JsonObject:
    merged = below | above
    if key == "dispatcher":
        # An inherited sandbox stands in for the inherited production, not for another service.
        if _moves(below, above) and "sandbox_url" not in above:
            merged.pop("sandbox_url", None)
        if isinstance(below.get("headers"), dict) and isinstance(above.get("headers"), dict):
            merged["headers"] = below["headers"] | above["headers"]
    return merged


def _with_files(config: Any, document: Document, name: str, read: list[Path]) -> Any:
    """The config with the content of the files that it names, which are added to `read`."""
    if not isinstance(config, dict):
        return config
    config, where = dict(config), ("configs", name)
    if (code := text_at(config, "entry") or "").rpartition(":")[0].endswith(".py") and "\0" not in code:
        config["entry"] = os.path.normpath(Path(document.name).absolute().parent / code)
    for key, into in (("prompt_file", "prompt"), ("file", "definition"), ("tool_files", "tool_definitions")):
        paths = [Path(document.name).parent / each for each in _names(document, key, config.pop(key, None), where)]
        read += paths
        if not paths:
            continue
        if into in config or (len(paths) > 1 and key != "tool_files"):
            raise BadInput(f"{document.place((*where, key))}: give one '{key}', and no '{into}' beside it")
        try:
            if key == "tool_files":
                config[into] = read_tools(paths)
            else:
                config[into] = read_text(paths[0]).replace("\r\n", "\n") if into == "prompt" else read_data(paths[0])
        except BadInput as error:
            raise BadInput(f"{document.place((*where, key))}: {error}") from None
    return config


def read_tools(paths: list[Path]) -> list[Any]:
    return [tool for path in paths for tool in _tools(path, read_data(path))]


def _tools(path: Path, found: Any) -> list[Any]:
    """The tools in a file. A lone one with no id gets the file's name, which is how agent files refer to it."""
    return [{"id": path.stem} | found] if isinstance(found, dict) else found if isinstance(found, list) else [found]
