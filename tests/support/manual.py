"""The manual's examples, to be run."""

import re

from tests.support.required import ROOT


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def write_examples(page, folder, *languages):
    """Write each example whose first line is a comment that names its file."""
    for block in (block for language in languages for block in blocks(ROOT / page, language)):
        if named := re.match(r"# (\S+\.\w+)\n", block):
            (folder / named[1]).parent.mkdir(parents=True, exist_ok=True)
            (folder / named[1]).write_text(block, encoding="utf-8")
