"""One knowledge file as passages, by the ending of its name."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from dryline.formats.files import decode
from dryline.formats.knowledge.passage import BROAD, Passage, block_named
from dryline.formats.knowledge.prose import prose_passages
from dryline.formats.knowledge.tables import csv_rows, row_passage, sheets, table_passages
from dryline.formats.yaml_text import parse_yaml
from dryline.model.errors import BadInput
from dryline.model.knowledge import Block
from dryline.model.labels import mentions, words_of
from dryline.model.locale import Locale
from dryline.model.values import as_text, brief, parse_json

_LONGEST_KEY = 1_000  # With the keys above it. It is repeated for every value below it.


def passages_of(file: str, data: bytes, locale: Locale) -> Iterator[Passage]:
    path = PurePosixPath(file)
    named = block_named(path.stem) or block_named(path.parent.name)
    if named in BROAD and len(words_of(path.stem).split()) > 2 and not mentions(path.stem, "faqs?|and"):
        named = None
    match path.suffix.lower():
        case ".md" | ".markdown" | ".txt":
            yield from prose_passages(file, named, decode(data, file), locale)
        case ".csv" | ".tsv":
            yield from table_passages(file, named, csv_rows(decode(data, file), file), locale)
        case ".xlsx":
            for title, rows in sheets(data, file).items():
                if block := block_named(title) or named:
                    yield Passage(file, block, title, is_heading=True)
                yield from table_passages(file, block, rows, locale)
        case ".yaml" | ".yml":
            yield from _data_passages(file, named, "", parse_yaml(decode(data, file), file).data, locale)
        case ".json":
            yield from _data_passages(file, named, "", parse_json(decode(data, file), file), locale)
        case _:
            raise BadInput(
                f"{file}: save this as Markdown, text, YAML, JSON, CSV or xlsx, or move it out of knowledge/"
            )


def _data_passages(file: str, block: Block | None, key: str, value: Any, locale: Locale) -> Iterator[Passage]:
    """The outermost key that names a block sorts all that is below it. An object in a list is a row."""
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
                yield row_passage(file, block, pairs, locale)
            else:
                yield from _data_passages(file, block, key, each, locale)
    elif isinstance(value, str) and "\n" in value.strip():
        yield Passage(file, block or "facts", f"{key}:", is_heading=True)
        yield from prose_passages(file, block, value, locale)
    elif text := _flat(value):
        column = key
        if block == "fees" and not block_named(key) and not _is_a_count(key):
            column = f"{key} fee".strip()
        yield row_passage(file, block, [(column, text)], locale)


def _is_a_count(key: str) -> bool:
    return key.lower().endswith(("hours", "minutes", "days", "miles", "percent", "year"))


def _flat(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_flat, value))
    return "" if value is None else " ".join(as_text(value).split())
