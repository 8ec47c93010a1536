"""A Word document or a PDF, corrected as text. `Prices.pdf.md` is read instead of `Prices.pdf`, which is kept.

A correction ends with the fingerprint of the copy that it corrects, so that it cannot hide a newer one.
"""

import re
from collections.abc import Iterator, Mapping
from hashlib import sha256
from typing import NamedTuple
from unicodedata import normalize

from dryline.formats.knowledge.pdf import read_pdf
from dryline.formats.knowledge.word import word_lines

_MARK = "<!-- Corrects the copy with the fingerprint {} -->"
_MARKED = re.compile(_MARK.format("([0-9a-f]{16})").encode())


class Corrected(NamedTuple):
    document: str
    correction: str
    is_marked: bool
    is_outdated: bool
    """The document has changed since, and is read instead."""


def is_a_document(file: str) -> bool:
    return file.lower().endswith((".pdf", ".docx"))


def correction_of(file: str) -> str:
    """The name under which a file's corrected text is saved."""
    return f"{file}.md" if is_a_document(file) else file


def original_of(file: str) -> str:
    return document if is_a_document(document := file.removesuffix(".md")) else file


def plain_name(file: str) -> str:
    """Equal for names that Windows or macOS takes for the same."""
    return normalize("NFC", file).casefold()


def fingerprint(document: bytes) -> str:
    return sha256(document).hexdigest()[:16]


def marked(correction: bytes, document: bytes) -> bytes:
    return b"%b\n\n%b\n" % (unmarked(correction), _MARK.format(fingerprint(document)).encode())


def unmarked(correction: bytes) -> bytes:
    return _MARKED.sub(b"", correction).rstrip()


def corrected(files: Mapping[str, bytes]) -> Iterator[Corrected]:
    """Each document that has a correction beside it."""
    names = {plain_name(each): each for each in files}
    for document in filter(is_a_document, files):
        if correction := names.get(plain_name(correction_of(document))):
            mark = _MARKED.search(files[correction])
            is_outdated = mark is not None and mark[1].decode() != fingerprint(files[document])
            yield Corrected(document, correction, mark is not None, is_outdated)


def document_text(file: str, data: bytes) -> str:
    """All that a document says, as Markdown."""
    is_pdf = file.lower().endswith(".pdf")
    lines = read_pdf(data, file, with_unclear_rows=True)[0] if is_pdf else word_lines(data, file)
    return "\n".join(each.text for each in lines).strip()
