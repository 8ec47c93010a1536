"""JSON Schemas of the files that people write, for their editors."""

from dryline.errors import BadInput, suggestion
from dryline.model.base import InputModel, JsonObject
from dryline.model.case import Case
from dryline.model.recipe import Recipe
from dryline.model.team import Team

_MODELS: dict[str, type[InputModel]] = {"team": Team, "case": Case, "recipe": Recipe}


def file_schema(kind: str) -> JsonObject:
    if kind not in _MODELS:
        raise BadInput(f"there is no schema for '{kind}'. {suggestion(kind, _MODELS)}")
    schema = _MODELS[kind].model_json_schema()
    schema["required"].remove("id")  # The name of the file or folder gives it.
    if kind == "team":
        _add_what_only_a_folder_has(schema)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema"} | schema


def _add_what_only_a_folder_has(team: JsonObject) -> None:
    def paths(description: str) -> JsonObject:
        return {"type": ["string", "array"], "items": {"type": "string"}, "description": description}

    team["properties"] |= {
        "extends": paths("Files or presets that this one goes on top of."),
        "cases": paths("Further case folders or files."),
    }
    team["$defs"]["Config"]["properties"] |= {
        "prompt_file": {"type": "string", "description": "A file that holds the prompt."},
        "file": {"type": "string", "description": "A vendor's export of the agent."},
        "tool_files": paths("Exports of the tools that the agent refers to by id."),
    }
