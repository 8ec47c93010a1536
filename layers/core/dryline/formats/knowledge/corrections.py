"""A Word document or a PDF, corrected as text. `Prices.pdf.md` is read instead of `Prices.pdf`, which is kept."""

from dryline.formats.knowledge.pdf import read_pdf
from dryline.formats.knowledge.word import word_lines


def is_a_document(file: str) -> bool:
    return file.lower().endswith((".pdf", ".docx"))


def correction_of(file: str) -> str:
    """The name under which a file's corrected text is saved."""
    return f"{file}.md" if is_a_document(file) else file


def original_of(file: str) -> str:
    return document if is_a_document(document := file.removesuffix(".md")) else file


def document_text(file: str, data: bytes) -> str:
    """All that a document says, as Markdown."""
    is_pdf = file.lower().endswith(".pdf")
    lines = read_pdf(data, file, with_unclear_rows=True)[0] if is_pdf else word_lines(data, file)
    return "\n".join(each.text for each in lines).strip()
