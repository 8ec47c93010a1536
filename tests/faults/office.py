"""Word documents, workbooks and PDFs made part by part, in shapes that no office program gives them."""

import io
import zipfile
import zlib

_RELATION = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
_SHEET = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
_SHEET_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
WORDS = "BT /F0 9 Tf (We mend.) Tj ET "
CITING = '<w:r><w:footnoteReference w:id="1"/></w:r>'
SHARED = '<c t="s"><v>0</v></c>'


def zipped(parts, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(saved := io.BytesIO(), "w", method) as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    return saved.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def understating(parts, name, megabytes, method):
    """A zip file that says this part is small, although so many megabytes of blanks follow it."""
    with zipfile.ZipFile(saved := io.BytesIO(), "w", method, compresslevel=1) as archive:
        for each, part in parts.items():
            with archive.open(each, "w") as file:
                file.write(part.encode())
                file.writelines([b" " * 2**20] * megabytes * (each == name))
        archive.getinfo(name).file_size, archive.getinfo(name).CRC = len(parts[name]), zlib.crc32(parts[name].encode())
    return saved.getvalue()


def _relations(**targets):
    each = (f'<Relationship Id="{kind}" Type="{_RELATION}/{kind}" Target="{to}"/>' for kind, to in targets.items())
    return f'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{"".join(each)}</Relationships>'


def paragraph(text):
    return f"<w:p><w:r><w:t>{text}</w:t></w:r></w:p>"


def merged_down(text, rows):
    first = f'<w:tr><w:tc><w:tcPr><w:vMerge w:val="restart"/></w:tcPr>{paragraph(text)}</w:tc></w:tr>'
    return f"<w:tbl>{first}{'<w:tr><w:tc><w:tcPr><w:vMerge/></w:tcPr></w:tc></w:tr>' * rows}</w:tbl>"


def word_parts(body, *, note="", prologue="", at="word/document.xml"):
    return {
        "_rels/.rels": _relations(officeDocument=at),
        at: f"{prologue}<w:document {_WORD}><w:body>{paragraph('We mend.')}{body}</w:body></w:document>",
        "word/footnotes.xml": f'<w:footnotes {_WORD}><w:footnote w:id="1">{note}</w:footnote></w:footnotes>',
    }


def workbook_parts(rows, *, sheets=1, shared="", styles=""):
    """Every sheet has these rows. `shared` is the text of a `SHARED` cell."""
    kinds = {"workbook": "sheet.main", "sharedStrings": "sharedStrings"}
    types = (f'<Override PartName="/xl/{name}.xml" ContentType="{_SHEET_TYPE}.{kinds[name]}+xml"/>' for name in kinds)
    listed = "".join(f'<sheet name="s{n}" sheetId="{n}" r:id="worksheet"/>' for n in range(1, sheets + 1))
    return {
        "[Content_Types].xml": f"<Types>{''.join(types)}</Types>",
        "xl/workbook.xml": f'<workbook {_SHEET} xmlns:r="{_RELATION}"><sheets>{listed}</sheets></workbook>',
        "xl/_rels/workbook.xml.rels": _relations(worksheet="sheet.xml"),
        "xl/sharedStrings.xml": f"<sst {_SHEET}><si><t>{shared}</t></si></sst>",
        "xl/sheet.xml": f"<worksheet {_SHEET}><sheetData>{rows}</sheetData></worksheet>",
    } | ({"xl/styles.xml": f"<styleSheet {_SHEET}><cellXfs>{styles}</cellXfs></styleSheet>"} if styles else {})


def _stream(text, keys=""):
    packed = zlib.compress(text.encode())
    return f"<< {keys} /Filter /FlateDecode /Length {len(packed)} >>\nstream\n".encode() + packed + b"\nendstream"


def pdf_of(content=WORDS, *, pages=1, fonts=1, letters=None, form="", forms=1):
    """Every page has this content. `letters` maps each font's codes to text. `/X Do` draws the first of a chain of
    forms, and within one of them the next.
    """
    named = " ".join(f"/F{number} 4 0 R" for number in range(fonts))

    def resources(number):
        return f"/Resources << /Font << {named} >> /XObject << /X {7 + number % forms} 0 R >> >>"

    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Count {pages} /Kids [{' '.join(f'{7 + forms + n} 0 R' for n in range(pages))}] >>",
        _stream(content),
        f"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica {'/ToUnicode 5 0 R' if letters else ''} >>",
        _stream(letters or ""),
        "null",
        *(_stream(form, f"/Subtype /Form /BBox [0 0 9 9] {resources(n + 1)}") for n in range(forms)),
        *[f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents 3 0 R {resources(0)} >>"] * pages,
    ]
    data, places = b"%PDF-1.4\n", ""
    for number, each in enumerate(objects, 1):
        places += f"{len(data):010} 00000 n \n"
        data += b"%d 0 obj\n%b\nendobj\n" % (number, each if isinstance(each, bytes) else each.encode())
    size = len(objects) + 1
    index = f"xref\n0 {size}\n0000000000 65535 f \n{places}trailer\n<< /Size {size} /Root 1 0 R >>\n"
    return data + f"{index}startxref\n{len(data)}\n%%EOF\n".encode()
