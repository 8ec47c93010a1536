"""Writing team folders, and reading what the command line made of them."""

import json
from dataclasses import dataclass
from pathlib import Path

from dryline.formats.yaml_text import to_yaml


def write_team(folder, team, cases=None):
    """`team` and each case may be data or the text of its file."""
    (folder / "cases").mkdir(parents=True, exist_ok=True)
    files = {"team": team} | {f"cases/{name}": case for name, case in (cases or {}).items()}
    for name, content in files.items():
        (folder / f"{name}.yaml").write_text(
            content if isinstance(content, str) else to_yaml(content), encoding="utf-8"
        )
    return folder


def prompt_team(openai, dispatcher, /, **changes):
    """A team on the prompt platform, with models called agent, caller and judge."""

    def model(name):
        return {"name": name, "base_url": openai.base_url}

    return {
        "id": "acme",
        "timezone": "America/Phoenix",
        "dispatcher": {"url": f"{dispatcher.url}/tools"},
        "models": {"caller": model("caller"), "judge": model("judge")},
        "configs": {"live": {"platform": "prompt", "model": model("agent"), "prompt": "Answer the phone."}},
        "tools": {"find": {"kind": "read"}, "book": {}, "cancel": {}, "transferCall": {"kind": "transfer"}},
    } | changes


def scripted_case(*checks, script=("Hello.",), **changes):
    return {"caller": {"script": list(script)}, "checks": list(checks)} | changes


@dataclass
class Ran:
    code: int
    out: str
    err: str
    json_file: Path | None = None

    @property
    def json(self):
        return json.loads(self.json_file.read_text(encoding="utf-8"))

    @property
    def trial(self):
        """The first trial of the first case."""
        return self.json["cases"][0]["trials"][0]
