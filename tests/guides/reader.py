"""A reader who follows a page of the manual: writes its files, types its commands and compares what it shows."""

import os
import re
import shlex
import subprocess
from pathlib import Path

from dryline.formats.yaml_text import parse_yaml, read_data, to_yaml
from tests.support.manual import all_blocks, section
from tests.support.required import ROOT

# Any other program needs a stand-in, so that no page can make a test reach an account.
_HARMLESS = ("cp ", "git ", "for ")


class Reader:
    """`fills` maps a page's placeholders to text, or to a function that gives it. `stand_ins` maps the start of a
    command that cannot run here to a function that is called with its words."""

    def __init__(self, dryline, monkeypatch):
        self._dryline, self._monkeypatch = dryline, monkeypatch
        self.fills, self.stand_ins, self.outputs = {}, {}, []

    def follow(self, page, *headings):
        """Follow these sections, or the whole page. The heading "" is what comes before the first section."""
        text = (ROOT / page).read_text(encoding="utf-8")
        steps = all_blocks("".join(section(text, each) for each in headings) or text)
        assert steps
        printed = ""
        for language, block in steps:
            if language == "sh":
                printed = "".join(self._type(self._filled(line)) for line in block.splitlines())
            elif language == "text":
                assert shows(block, printed), f"The page shows:\n{block}\nThe commands printed:\n{printed}"
            else:
                _write(self._filled(block))

    def _filled(self, text):
        for placeholder, value in self.fills.items():
            if placeholder in text:
                text = text.replace(placeholder, str(value() if callable(value) else value))
        return text

    def _type(self, line):
        command, _, comment = (part.strip() for part in line.removeprefix("uv run ").partition("  # "))
        if start := next((each for each in self.stand_ins if line.startswith(each)), None):
            self.stand_ins[start](shlex.split(command))
        elif command.startswith("export "):
            name, _, value = command.removeprefix("export ").partition("=")
            self._monkeypatch.setenv(name, _shell(f"printf %s {value}"))
        elif command.startswith("dryline "):
            ran = self._dryline(*_shell(f"printf '%s\\n' {command}").splitlines()[1:])
            promised = re.match(r"exits (\d)", comment)
            assert ran.code == (int(promised[1]) if promised else 0), f"{line}\n{ran.out}{ran.err}"
            self.outputs.append(ran.out)
            return ran.out
        else:
            assert command.startswith(_HARMLESS), f"nothing stands in for: {line}"
            _shell(command)
        return ""


def shows(block, printed):
    """Whether each line of the block was printed whole, in this order. `…` stands for any text."""
    lines = iter(printed.splitlines())
    patterns = [".*".join(map(re.escape, line.split("…"))) for line in block.splitlines() if line.strip("… ")]
    return all(any(re.fullmatch(pattern, line.rstrip()) for line in lines) for pattern in patterns)


def _shell(command):
    who = {f"GIT_{role}_{key}": "test@example.com" for role in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")}
    return subprocess.check_output(["bash", "-ec", command], text=True, env=os.environ | who)


def _write(block):
    adds, name = re.match(r"# (Merge into )?(\S+)\n", block).groups()
    file = Path(name)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(to_yaml(_merged(read_data(file), parse_yaml(block, name).data)) if adds else block, "utf-8")


def _merged(old, new):
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: _merged(old.get(key), value) for key, value in new.items()}
    return new
