"""Rebuild the scrubber's list of ordinary words. It needs Debian's `scowl` and `wspanish`.

Run `uv run --with faker python -m scripts.word_list [FOLDER]`, where FOLDER is /usr/share/dict by default.
"""

import gzip
import json
import sys
from pathlib import Path

from faker.providers.person import en_IE, en_US, es_CO, es_MX

from dryline.personal.words import WORD_LIST, fold

_MOST_COMMON, _EVERYDAY, _KNOWN = 20, 50, 70  # SCOWL's sizes.


def words_in(paths):
    lines = (line for path in paths for line in path.read_text(encoding="utf-8").split())
    return {fold(line) for line in lines if line.isalpha()}


def scowl(folder, kinds, size):
    files = [each for kind in kinds for each in (folder / "scowl").glob(f"*-{kind}.*")]
    return words_in(each for each in files if int(each.suffix[1:]) <= size)


def names_of(*modules):
    lists = (names for each in modules for names in (each.Provider.first_names, each.Provider.last_names))
    return {fold(word) for names in lists for name in names for word in name.split()}


def main(folder):
    proper = scowl(folder, ["proper-names", "upper"], _KNOWN)
    common_names, spanish_names = names_of(en_US), names_of(es_MX, es_CO)
    names = proper | common_names | spanish_names | names_of(en_IE)
    english = scowl(folder, ["words"], _EVERYDAY) - common_names | scowl(folder, ["words"], _MOST_COMMON)
    spanish = words_in([folder / "spanish"]) - (common_names - spanish_names)
    lists = {
        "english": english,
        "rare": scowl(folder, ["words"], _KNOWN) - names - english,
        "spanish": spanish,
        "names": (common_names | spanish_names | (scowl(folder, ["proper-names", "upper"], _EVERYDAY) & english)),
    }
    text = json.dumps({name: " ".join(sorted(words)) for name, words in lists.items()})
    WORD_LIST.write_bytes(gzip.compress(text.encode(), mtime=0))


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else "/usr/share/dict"))
