"""The manual's examples, to be run."""

import re

from tests.support.required import ROOT


def all_blocks(text):
    """Each fenced block's language and text."""
    return re.findall(r"^```(\w+)\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def blocks(page, language):
    return [block for written_in, block in all_blocks(page.read_text(encoding="utf-8")) if written_in == language]


def section(text, heading):
    """What stands under a second-level heading. "" names what comes before the first."""
    first, *rest = re.split(r"^## ", text, flags=re.MULTILINE)
    return {"": first, **{each.partition("\n")[0]: each for each in rest}}[heading]


def write_examples(page, folder, *languages):
    """Write each example whose first line is a comment that names its file."""
    for block in (block for language in languages for block in blocks(ROOT / page, language)):
        if named := re.match(r"# (\S+\.\w+)\n", block):
            (folder / named[1]).parent.mkdir(parents=True, exist_ok=True)
            (folder / named[1]).write_text(block, encoding="utf-8")
