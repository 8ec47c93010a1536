"""Files as office programs write them."""

import io

import docx
import openpyxl
from fpdf import FPDF

from dryline.formats.knowledge import read_knowledge
from dryline.model.locale import Locale


def read_all(files, region="US"):
    encoded = {name: content.encode() if isinstance(content, str) else content for name, content in files.items()}
    return read_knowledge(encoded, Locale(region))


def read(name, content, region="US"):
    return read_all({name: content}, region)


def fees(knowledge):
    return [(each.name, each.amount) for each in knowledge.fees]


def other_figures(knowledge):
    return [figure for each in knowledge.other_figures for figure in each.figures]


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title.startswith("Old") else "visible"
        for row in rows:
            sheet.append(row)
    return saved(book)


def word(*parts):
    """A Word document. A part is a table's rows, or a line that starts as in Markdown."""
    document = docx.Document()
    for part in parts:
        if isinstance(part, list):
            for row, texts in zip(document.add_table(len(part), len(part[0])).rows, part, strict=True):
                for cell, text in zip(row.cells, texts, strict=True):
                    cell.text = text
        else:
            style = {"# ": "Heading 2", "- ": "List Bullet"}.get(part[:2])
            document.add_paragraph(part[2:] if style else part, style)
    return saved(document)


def pdf(*parts, password=None, align="TOP"):
    """A PDF. A part is a table's rows, a paragraph, or None for a page that has only a drawing."""
    document = FPDF()
    if password:
        document.set_encryption(password, password)
    document.set_font("Helvetica", size=11)
    document.add_page()
    for part in parts:
        if part is None:
            document.add_page()
            document.rect(10, 10, 50, 50)
        elif isinstance(part, list):
            with document.table(part, text_align="LEFT", v_align=align):
                pass
        else:
            document.multi_cell(0, 6, part.removeprefix("# "), new_x="LMARGIN", new_y="NEXT")
    return bytes(document.output())
