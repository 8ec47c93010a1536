"""A business's knowledge, from files as an office saves them."""

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any

from dryline.errors import BadInput, TooLarge
from dryline.formats.files import decode
from dryline.formats.knowledge.area import read_area
from dryline.formats.knowledge.contents import other_blocks
from dryline.formats.knowledge.corrections import clashing_names, corrected, original_of, unmarked
from dryline.formats.knowledge.documents import Line, numbered, office_text
from dryline.formats.knowledge.fees import read_fees
from dryline.formats.knowledge.other_figures import other_figures
from dryline.formats.knowledge.passages import BROAD, Passage, block_named
from dryline.formats.knowledge.pdf import read_pdf
from dryline.formats.knowledge.prose import prose_passages
from dryline.formats.knowledge.spreadsheets import csv_rows, sheets
from dryline.formats.knowledge.tables import row_passage, table_passages
from dryline.formats.knowledge.transfers import read_transfers
from dryline.formats.knowledge.word import word_lines
from dryline.formats.yaml_text import parse_yaml
from dryline.model.knowledge import BLOCKS, Block, Knowledge
from dryline.model.locale import Locale
from dryline.model.validation import raise_problems
from dryline.model.values import as_text, brief, mentions, parse_json, words_of

MOST_CHARACTERS = 400_000  # About 100,000 tokens, sent with every recipe.
_CORRECTED = "Its corrected text, {}, is read instead. Remove that to have this read again."
_OUTDATED = "It corrects an earlier copy of {}, so the new one is read. Remove this, or correct the new one."
_ORPHANED = "It corrects {}, which has been removed. Remove this too, or save it again on the page to have it read."
_LONGEST_KEY = 1_000  # With the keys above it. It is repeated for every value below it.
_LONGEST_HEADING = 200  # As much as is searched again for every passage below it.


def read_knowledge(files: Mapping[str, bytes], locale: Locale) -> Knowledge:
    """Sort files, given by name, into knowledge. Raises `BadInput` for every file that cannot be read."""
    area, passages = read_area(_all_passages(files, locale), locale)
    transfers, passages = read_transfers(passages, locale)
    fees, passages = read_fees(passages)
    blocks = {block: [each for each in passages if each.is_in(block) and not each.doubt] for block in BLOCKS}
    for block, within in blocks.items():
        if block != "facts" and all(each.is_heading for each in within):
            blocks["facts"] += within  # Headings alone make no block, and still are not dropped.
            within.clear()
    said = {block: within for block, within in blocks.items() if within}
    return Knowledge(
        texts={block: "\n".join(each.text for each in within) for block, within in said.items()},
        files={block: list(dict.fromkeys(each.file for each in within)) for block, within in said.items()},
        fees=fees,
        transfers=transfers,
        zips=area.served,
        zips_by_file=area.files,
        excluded_zips=area.excluded,
        unclear_zips=area.unclear,
        other_figures=[*other_figures(passages, {*area.served, *area.excluded, *area.unclear}, locale)],
        unused=[each.unused() for each in passages if each.doubt],
    )


def _all_passages(files: Mapping[str, bytes], locale: Locale) -> list[Passage]:
    unread = dict(_superseded(files))
    passages = [Passage(name, "facts", "The whole file", doubt=why) for name, why in sorted(unread.items()) if why]
    sizes: Counter[str] = Counter()
    total, problems = 0, [*clashing_names(files)]
    for name in sorted(files.keys() - unread.keys()):
        try:
            for read in passages_of(name, files[name], locale):
                under = tuple(each[:_LONGEST_HEADING] for each in read.under)
                passage = read if under == read.under else read._replace(under=under)
                also = tuple(other_blocks(passage, locale))
                passages.append(passage._replace(also=passage.also + also) if also else passage)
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
    raise_problems(problems)
    return passages


def _superseded(files: Mapping[str, bytes]) -> Iterator[tuple[str, str]]:
    """Of a document and its correction, the one that is not read, and why if a person should look."""
    for each in corrected(files):
        if each.is_outdated:
            yield each.correction, (_OUTDATED if each.document in files else _ORPHANED).format(each.document)
        elif each.document in files:
            yield each.document, "" if each.is_marked else _CORRECTED.format(each.correction)


def passages_of(file: str, data: bytes, locale: Locale) -> Iterator[Passage]:
    path = PurePosixPath(original_of(file))
    named = block_named(path.stem) or block_named(path.parent.name)
    if named in BROAD and len(words_of(path.stem).split()) > 2 and not mentions(path.stem, "faqs?|and"):
        named = None
    match PurePosixPath(file).suffix.lower():
        case ".md" | ".markdown":
            yield from prose_passages(file, named, numbered(decode(unmarked(data), file)), locale)
        case ".txt":
            yield from prose_passages(file, named, numbered(office_text(data, file)), locale)
        case ".docx":
            yield from prose_passages(file, named, word_lines(data, file), locale)
        case ".pdf":
            lines, unread = read_pdf(data, file)
            yield from prose_passages(file, named, lines, locale)
            yield from unread
        case ".csv" | ".tsv":
            yield from table_passages(file, named, csv_rows(office_text(data, file), file), locale)
        case ".xlsx":
            for title, (rows, hidden) in sheets(data, file).items():
                yield from hidden
                if block := block_named(title) or named:
                    yield Passage(file, block, title, is_heading=True)
                for each in table_passages(file, block, rows, locale, in_price_list=named == "fees"):
                    yield each._replace(under=(title, *each.under))
                if rows and named == "transfers":
                    named = None  # A further sheet of phone numbers may be of anyone's.
        case ".yaml" | ".yml":
            yield from _data_passages(file, named, "", parse_yaml(decode(data, file), file).data, locale)
        case ".json":
            yield from _data_passages(file, named, "", parse_json(decode(data, file), file), locale)
        case _:
            raise BadInput(f"{file}: save this as Word (.docx), PDF, Excel (.xlsx), CSV, text, Markdown, YAML or JSON")


def _data_passages(file: str, block: Block | None, key: str, value: Any, locale: Locale) -> Iterator[Passage]:
    """The passages of JSON or YAML. The outermost key that names a block sorts all below it. An object is a row."""
    if isinstance(value, dict):
        for name, inner in value.items():
            if len(key) + len(name) > _LONGEST_KEY:
                raise BadInput(f"{file}: the key '{brief(name, 40)}' is longer than {_LONGEST_KEY:,} characters")
            within = block_named(name) or block if block in (None, "facts") else block
            yield from _data_passages(file, within, f"{key} {name}".strip(), inner, locale)
    elif isinstance(value, list):
        label = "" if block_named(key) else f"{key} "
        for each in value:
            if isinstance(each, dict):
                pairs = ((f"{label}{name}".strip(), _flat(inner)) for name, inner in each.items())
                yield row_passage(file, block, pairs, locale)._replace(place=key, under=(key,))
            else:
                yield from _data_passages(file, block, key, each, locale)
    elif isinstance(value, str) and "\n" in value.strip():
        yield Passage(file, block or "facts", f"{key}:", is_heading=True)
        for each in prose_passages(file, block, (Line(key, line) for line in value.splitlines()), locale):
            yield each._replace(under=(key, *each.under))
    elif text := _flat(value):
        column = key
        if block == "fees" and not block_named(key) and not _is_a_count(key):
            column = f"{key} fee".strip()
        yield row_passage(file, block, [(column, text)], locale)._replace(place=key)


def _is_a_count(key: str) -> bool:
    return key.lower().endswith(("hours", "minutes", "days", "miles", "percent", "year"))


def _flat(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_flat, value))
    return "" if value is None else " ".join(as_text(value).split())
