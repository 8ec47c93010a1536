"""A business's knowledge, from files as an office saves them."""

from collections import Counter
from collections.abc import Mapping

from dryline.formats.knowledge.documents import passages_of
from dryline.formats.knowledge.entries import fees_in, served_zips, transfer_in
from dryline.formats.knowledge.passage import Passage
from dryline.model.catalog import refuse_all
from dryline.model.errors import BadInput, TooLarge
from dryline.model.knowledge import BLOCKS, Block, Knowledge
from dryline.model.locale import Locale

MOST_CHARACTERS = 400_000  # About 100,000 tokens, sent with every recipe.


def read_knowledge(files: Mapping[str, bytes], locale: Locale) -> Knowledge:
    """`files` maps each name to its content. Raises `BadInput` for every file that cannot be read."""
    blocks: dict[Block, list[Passage]] = {block: [] for block in BLOCKS}
    sizes: Counter[str] = Counter()
    total, problems = 0, []
    for name in sorted(files):
        try:
            for passage in passages_of(name, files[name], locale):
                blocks[passage.block].append(passage)
                sizes[name] += len(passage.text)
                total += len(passage.text)
                if total > MOST_CHARACTERS:
                    raise TooLarge(
                        f"{sizes.most_common(1)[0][0]}: the knowledge comes to more than {MOST_CHARACTERS:,} "
                        "characters, the most that a model is given with a recipe. Nothing was cut: "
                        "take out what callers never ask about, starting with this file"
                    )
        except TooLarge:
            raise
        except BadInput as error:
            problems += str(error).splitlines()
    refuse_all(problems)
    for block, passages in blocks.items():
        if block != "facts" and all(each.is_heading for each in passages):
            blocks["facts"] += passages  # Headings alone make no block, and still are not dropped.
            passages.clear()
    said = {block: passages for block, passages in blocks.items() if passages}
    return Knowledge(
        texts={block: "\n".join(each.text for each in passages) for block, passages in said.items()},
        files={block: list(dict.fromkeys(each.file for each in passages)) for block, passages in said.items()},
        fees=[fee for each in blocks["fees"] for fee in fees_in(each)],
        transfers=[found for each in blocks["transfers"] if (found := transfer_in(each, locale))],
        zips=served_zips(blocks["zips"], locale),
    )
