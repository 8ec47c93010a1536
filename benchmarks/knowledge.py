"""Where the reader puts each figure in 80 offices' documents, beside their labels.

uv run python -m benchmarks.knowledge
"""

import json
import re
from collections import Counter
from pathlib import Path

from dryline.formats.knowledge import read_knowledge
from dryline.model import knowledge
from dryline.model.locale import Locale

DATA = Path(__file__).with_name("data")
US = Locale("US")
PLACES = ("Listed", "Other figures", "Not used", "Only in the text", "Listed as unserved")


def amount(label):
    return knowledge.plain_number(label.removesuffix("%")) + "%" * label.endswith("%")


def places(known, listed):
    """By figure. One that is in several places counts under the first of `PLACES`."""
    unused = " ; ".join(each.text for each in known.unused)
    numbers = map(knowledge.plain_number, re.findall(knowledge.NUMBER, unused))
    shown = [*knowledge.amounts(unused), *knowledge.phones(unused, US), *known.unclear_zips, *numbers]
    return (
        dict.fromkeys(known.excluded_zips, "Listed as unserved")
        | dict.fromkeys(shown, "Not used")
        | {figure: "Other figures" for each in known.other_figures for figure in each.figures}
        | dict.fromkeys(listed, "Listed")
    )


def main():
    counts, wrong_files = Counter(), set()
    labelled = json.loads((DATA / "offices.json").read_text())
    for name, labels in labelled.items():
        known = read_knowledge({name: (DATA / "offices" / name).read_bytes()}, US)
        for kind, spelled, listed in (
            ("prices", amount, [each.amount for each in known.fees]),
            ("targets", US.phone, [each.number for each in known.transfers]),
            ("served", str, known.zips),
        ):
            found = places(known, listed)
            for label in (kind, f"not_{kind}"):
                for figure in set(map(spelled, labels[label])):
                    counts[label, place := found.get(figure, "Only in the text")] += 1
                    if label != kind and place == "Listed":
                        wrong_files.add(name)
    print(f"| | {' | '.join(PLACES)} |")
    for label in dict.fromkeys(label for label, _ in sorted(counts)):
        print(f"| {label} | {' | '.join(str(counts[label, place]) for place in PLACES)} |")
    print(f"{len(wrong_files)} of {len(labelled)} files have a false entry")


if __name__ == "__main__":
    main()
