"""A Word document or a PDF, corrected as text. `Prices.pdf.md` is read instead of `Prices.pdf`, which is kept.

A correction ends with the fingerprint of the copy that it corrects, so that it cannot hide a newer one.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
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
    """The document has since been changed or removed, so the correction is not read."""


def is_a_document(file: str) -> bool:
    return file.lower().endswith((".pdf", ".docx"))


def correction_of(file: str) -> str:
    """The name under which a file's corrected text is saved."""
    return f"{file}.md" if is_a_document(file) else file


def original_of(file: str) -> str:
    return document if is_a_document(document := file.removesuffix(".md")) else file


def is_a_correction(file: str) -> bool:
    return original_of(file) != file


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
    """Each correction. A document that is missing counts as an empty one."""
    names = {plain_name(each): each for each in files}
    for correction in filter(is_a_correction, files):
        document = names.get(plain_name(original_of(correction)), original_of(correction))
        mark = _MARKED.search(files[correction])
        is_outdated = mark is not None and mark[1].decode() != fingerprint(files.get(document, b""))
        yield Corrected(document, correction, mark is not None, is_outdated)


def clashing_names(files: Iterable[str]) -> Iterator[str]:
    """A problem for each pair of names that would leave it unclear what a correction corrects."""
    first: dict[str, str] = {}
    for name in sorted(each for each in files if is_a_document(original_of(each))):
        if (other := first.setdefault(plain_name(name), name)) != name:
            yield f"{name}: its name is {other} in another spelling. Remove or rename one of them"


def document_text(file: str, data: bytes) -> str:
    """All that a document says, as Markdown."""
    is_pdf = file.lower().endswith(".pdf")
    lines = read_pdf(data, file, with_unclear_rows=True)[0] if is_pdf else word_lines(data, file)
    return "\n".join(each.text for each in lines).strip()
