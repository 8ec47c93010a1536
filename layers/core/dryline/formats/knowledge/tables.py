"""The passages of a table, from a CSV file, a sheet or a document."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, pairwise, repeat, takewhile
from unicodedata import normalize

from dryline.errors import BadInput
from dryline.formats.knowledge.documents import RAISED, Placed, Row
from dryline.formats.knowledge.fee_columns import is_price_column, is_tier_column, own_cost_columns
from dryline.formats.knowledge.passages import (
    ZIP_WORDS,
    Passage,
    block_named,
    block_of_text,
    has_letters,
    is_a_total,
    lists_people,
)
from dryline.formats.knowledge.sections import sections
from dryline.model import knowledge
from dryline.model.knowledge import Block
from dryline.model.locale import Locale
from dryline.model.values import mentions

_COLUMN_WORDS = rf"{ZIP_WORDS}|reasons?|number|phone|name|question|services?|city|day|description|served"
_FOR_A_FIGURE = (
    r"free|no (charge|cost|transfer\w*)|not|never|none|included|^call|^ask|quote"
    r"|varies|n a|tbd|gratis|message|voice ?mail"
)
_SIGNS = {"GB": "£", **dict.fromkeys(("IE", "DE", "FR", "ES", "IT", "NL", "AT", "BE", "PT", "FI"), "€")}
_PRICE_HEADING = r"^(price|precio|fee|rate|cost|amount)$"
_DECIMAL = re.compile(r"\d\.\d\d\b")
_PART_OF_A_PRICE = r"^(labou?r|parts|materials|total)$"
_TITLE_ROWS = 10
_ZIP_AS_A_NUMBER = re.compile(r"['=\"]*(\d{3,6}|\d\d?[,. ]\d{3})(?:[.,]0{1,2})?\"?(-\d{4})?")
_RAISED_AFTER_A_NUMBER = re.compile(rf"(?<=\d)([{RAISED}]+)")
_RAGGED = "It has more cells than the table has columns, so a price may have been split at its comma."


def _tidied(cell: str) -> str:
    """NFKC would join a superscript to its number. One digit marks a footnote, and two may be cents."""
    parts = _RAISED_AFTER_A_NUMBER.split(cell)
    kept = (normalize("NFKC", part) if at % 2 == 0 else part * (len(part) > 1) for at, part in enumerate(parts))
    return " ".join("".join(kept).split())


def table_passages(
    file: str, block: Block | None, raw: Iterable[Placed], locale: Locale, *, in_price_list: bool = False
) -> Iterator[Passage]:
    """The passages of rows, each given with its place. A list of services with prices is in the fees too."""
    tidied = ((place, [_tidied(cell) for cell in row]) for place, row in raw)
    for named, section in sections(tidied, locale):
        within = named or block
        for rows in _one_below_another(section, locale):
            yield from _passages(file, within, rows, locale, in_price_list=in_price_list)
            # A further table of phone numbers may be of anyone's, so it must say what it is.
            within = None if within == "transfers" else within


def _one_below_another(rows: Iterable[Placed], locale: Locale) -> Iterator[list[Placed]]:
    """A sheet's tables. After figures and an empty row, a header begins another."""
    table: list[Placed] = []
    has_figures = False
    for is_filled, group in groupby(rows, lambda each: any(each[1])):
        if is_filled:
            run = [*group]
            top = [row for _, row in run[:3]]
            is_headed = has_figures and (at := _header_row(top, locale)) is not None and sum(map(bool, top[at])) > 1
            if is_headed or (has_figures and _are_extras([row for _, row in run], table[-1][1])):
                yield table
                table, has_figures = [], False
            table += run
            has_figures |= any(knowledge.MONEY.match(cell) or knowledge.phones(cell, locale) for cell in run[-1][1])
    yield table


def _are_extras(rows: list[Row], above: Row) -> bool:
    """A title and a list of single prices, to which the columns of the grid above do not apply."""
    is_below_a_grid = sum(bool(knowledge.MONEY.match(cell)) for cell in above) > 1
    return is_below_a_grid and len(rows) > 1 and not any(rows[0][1:]) and not any(any(row[2:]) for row in rows)


def _passages(
    file: str, block: Block | None, rows: list[Placed], locale: Locale, *, in_price_list: bool
) -> Iterator[Passage]:
    at = _header_row([row for _, row in rows[:_TITLE_ROWS]], locale)
    header, titles, body = ([], [], rows) if at is None else (rows[at][1], rows[:at], rows[at + 1 :])
    if sum(map(bool, header)) < 2 and (count := _titles_of_a_bare_list([row for _, row in rows[:_TITLE_ROWS]], at)):
        header, titles, body = [], rows[:count], rows[count:]
    if len(tables := _side_by_side(header, [row for _, row in body])) > 1:
        shared = {"".join(row) for _, row in titles}
        for span in tables:
            own = [(place, row[span] if sum(map(bool, row)) > 1 else row) for place, row in titles]
            within = [*own, *((place, row[span]) for place, row in rows[at:] if not is_a_total(row[0]))]
            found = table_passages(file, block, within, locale, in_price_list=in_price_list)
            yield from (each for each in found if not (each.is_heading and span.start and each.text in shared))
        return
    above = tuple(" ".join(filter(None, row)) for _, row in titles)
    block = block or _block_of_columns(header) or block_named(" ".join(above))
    for (place, _), title in zip(titles, above, strict=True):
        # A title is no entry, but "All prices plus $5 tax" is still something that the business said.
        yield Passage(file, block or "facts", title, is_heading=True, place=place)
    has_prices = in_price_list or any(is_price_column(each) or is_tier_column(each) for each in header)
    read_as = "fees" if block == "services" and has_prices else block
    own_costs = own_cost_columns(header)
    columns = header if read_as == "fees" else _spread_over_zips(header, [row for _, row in body], locale)
    filled = {column for _, row in body for column, cell in zip(header, row, strict=False) if cell}
    under, is_wide = above, any(any(row[1:]) for _, row in body)
    for place, row in _with_names_carried_down(body) if header and read_as == "fees" else body:
        if row == header:
            continue
        if header and read_as == "fees" and _is_another_header(row):
            columns, own_costs = row, own_cost_columns(row)
            continue
        row = ["" if column in own_costs else cell for column, cell in enumerate(row)]
        is_ragged = bool(header) and any(row[len(header) :])
        if is_ragged and block == "fees":
            raise BadInput(
                f"{file}: the row that starts {row[0][:40]!r} has more cells than the header. "
                "Give each table its own header, and in a CSV put quotes round a value that holds the separator"
            )
        passage = row_passage(file, read_as, zip(chain(columns, repeat("")), row, strict=False), locale)
        if block == "services" and any(_is_a_price(*each) for each in passage.cells.items()):
            passage = passage._replace(also=("fees",), doubt=_RAGGED if is_ragged else "")
        blanks = tuple(filled - passage.cells.keys()) if block != "fees" else ()
        yield passage._replace(block=block or passage.block, place=place, under=under, blanks=blanks)
        if is_wide and block != "zips" and not any(row[1:]) and not re.search(r"\d", row[0]):
            under = (*above, row[0])  # A title within the table.


def _is_another_header(row: Row) -> bool:
    """Such as "Add-ons, Price", below a table with other columns."""
    return (
        bool(row[0]) and any(mentions(cell, _PRICE_HEADING) for cell in row[1:]) and not re.search(r"\d", "".join(row))
    )


def _titles_of_a_bare_list(rows: list[Row], header: int | None) -> int:
    """How many rows are titles above a list with no header. "Prices" there is no column's name, and no entry."""
    start = header if header and rows[header][0] else 0
    titles = [*rows[:start], *takewhile(lambda row: sum(map(bool, row)) == 1, rows[start:])]
    is_named = 0 < len(titles) < len(rows) and block_named("".join(titles[-1])) in ("fees", "transfers")
    return len(titles) if is_named and not any(knowledge.MONEY.search("".join(each)) for each in titles) else 0


def _spread_over_zips(header: Row, body: list[Row], locale: Locale) -> Row:
    """One heading, such as a merged "Not served", may stand over several columns of ZIPs."""
    by_column: dict[int, Row] = defaultdict(list)
    for row in body if header else ():
        for at, cell in enumerate(row):
            by_column[at] += filter(None, [cell])

    def has_zips(at: int) -> bool:
        cells = (cell for cell in by_column[at] if not has_letters(cell))
        return any(knowledge.zips(cell, locale) or _ZIP_AS_A_NUMBER.fullmatch(cell) for cell in cells if len(cell) > 3)

    names = header + [""] * (len(by_column) - len(header))
    for at in range(1, len(names)):
        if not names[at] and has_zips(at) and has_zips(at - 1):
            names[at] = names[at - 1]
    return names


def _with_names_carried_down(body: list[Placed]) -> Iterator[Placed]:
    """A service may be named once, beside the first of its sizes."""
    name = ""
    for place, row in body:
        is_a_size = len(row) > 2 and bool(row[1]) and not knowledge.MONEY.match(row[1]) and any(row[2:])
        name = (row[0] or name) if is_a_size else ""
        yield place, [row[0] or name, *row[1:]]


def _side_by_side(header: Row, body: list[Row]) -> list[slice]:
    """The columns of each table, under a header such as "Heating, Price, Cooling, Price"."""
    counts = Counter(filter(None, header))
    if counts and counts[first := next(iter(counts))] > 1 and mentions(first, ZIP_WORDS):
        starts = [at for at, name in enumerate(header) if name == first]
        lists = [slice(*each) for each in pairwise([*starts, len(header)])]
        # In "ZIP, ZIP, Served" the last column is for both.
        return lists if len({sum(map(bool, header[each])) > 1 for each in lists}) == 1 else []
    last = next((each for each in reversed(header) if counts[each] > 1), "")
    ends = [at + 1 for at, name in enumerate(header) if name and name == last]
    spans = [slice(*each) for each in pairwise([0, *ends])]
    named = [[at for at in range(span.start, span.stop) if header[at]] for span in spans]
    if len({*map(len, named)}) != 1 or len(named[0]) < 2:
        return []
    firsts = {header[columns[0]] for columns in named}
    are_named = all(any(has_letters("".join(row[at : at + 1])) for row in body) for at, *_ in named)
    are_tables = len(firsts) == 1 or ((is_price_column(last) or mentions(last, ZIP_WORDS)) and are_named)
    return [*spans[:-1], slice(spans[-1].start, len(header))] if are_tables else []


def _is_a_price(column: str, cell: str) -> bool:
    has_figure = any(map(str.isdigit, cell))
    return bool(knowledge.MONEY.fullmatch(cell)) or (has_figure and (is_price_column(column) or is_tier_column(column)))


def row_passage(file: str, block: Block | None, pairs: Iterable[tuple[str, str]], locale: Locale) -> Passage:
    cells: dict[str, str] = {}
    parts = []
    for position, (column, typed) in enumerate(pairs):
        if typed:
            cell = _restored(typed, column, block, locale, file)
            cells[column if column and column not in cells else f"{column} #{position}"] = cell
            parts.append(f"{column}: {cell}" if column else cell)
    text = "; ".join(parts)
    return Passage(file, block or block_of_text(text, locale), text, cells=cells)


def _restored(cell: str, column: str, block: Block | None, locale: Locale, file: str) -> str:
    """Put back what a spreadsheet takes away: a ZIP's leading zeros and a price's sign."""
    is_named = mentions(column, ZIP_WORDS)
    if is_named or (block == "zips" and (not column or mentions(column, "^(not |un)?served$"))):
        digits, bare = knowledge.zip_digits(locale), _ZIP_AS_A_NUMBER.fullmatch(cell)
        code = re.sub(r"\D", "", bare[1]).zfill(digits) if digits and bare else cell
        if is_named and re.fullmatch(r"[\d.,E+]+", code) and not knowledge.zips(code, locale):
            raise BadInput(f"{file}: {cell!r} under {column} is not a ZIP code in region {locale.region}")
        return code
    is_tier = block == "fees" and (is_tier_column(column) or mentions(column, _PART_OF_A_PRICE))
    if is_tier or is_price_column(column) or (block == "fees" and not column):
        sign = next((each for each in "£€$" if each in cell), _SIGNS.get(locale.region, "$"))
        number = cell.strip(f"{sign} ")
        if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", number):
            if is_tier:
                return cell
            raise BadInput(f"{file}: {cell!r} could be {number.replace('.', '')} or about {number[:-4]}. Write which")
        if re.fullmatch(r"\d{1,3}([. ']\d{3})+(,\d\d?)?|\d+,\d", number):
            number = re.sub(r"[. ']", "", number).replace(",", ".")
        if re.fullmatch(r"\d(\.\d+)?[eE]\+?0?\d", number):
            number = f"{float(number):.2f}"
        if amount := re.fullmatch(rf"(-?)({knowledge.NUMBER})", number):
            return f"{amount[1]}{sign}{knowledge.plain_number(amount[2])}"
    return cell


def _header_row(rows: list[Row], locale: Locale) -> int | None:
    """Among the rows above the first figure, the widest that names its columns; the last such, since titles lead."""
    candidates = []
    for index, row in enumerate(rows):
        cells = list(filter(None, row))
        figure_pattern = knowledge.NUMBER if len(cells) > 1 else r"\d{5}"  # A year alone is a title.
        if any(re.fullmatch(figure_pattern, cell.lstrip("$£€")) for cell in cells):
            break
        if any(knowledge.phones(cell, locale) or knowledge.amounts(cell) for cell in cells):
            continue
        short = [cell for cell in cells if len(cell.split()) < 5]
        named = any(mentions(cell, _COLUMN_WORDS) or is_price_column(cell) for cell in short)
        if named or sum(map(is_tier_column, cells)) > 1 or _heads_figures(row, rows[index + 1 : index + 2], locale):
            candidates.append((len(cells), index if len(cells) == 1 else -index, index))
    return max(candidates)[2] if candidates else None


def _heads_figures(header: Row, below: list[Row], locale: Locale) -> bool:
    """Words alone, whichever they are, above a row with a price, a ZIP, a phone number or several numbers."""
    cells = [header[0], *filter(None, header[1:])] if sum(map(bool, header)) > 1 else [*filter(None, header)]
    under = [cell for row in below for cell in row if cell]
    words, text = " ; ".join(cells), " ; ".join(under)
    if not 1 < len(under) <= len(cells) or not has_letters(words) or knowledge.zips(words, locale):
        return False
    is_entry = any(mentions(cell, _FOR_A_FIGURE) for cell in cells[1:])
    has_figure = knowledge.MONEY.search(text) or knowledge.phones(text, locale) or _DECIMAL.search(text)
    has_numbers = sum(map(str.isdecimal, under)) > 1
    return bool(knowledge.zips(text, locale) or ((has_figure or has_numbers) and not is_entry))


def _block_of_columns(header: Row) -> Block | None:
    columns = " ".join(header)
    if mentions(columns, "reasons?|transfer"):
        return "transfers"
    if lists_people(columns):
        return "facts"
    if mentions(columns, ZIP_WORDS):
        return "zips"
    return "fees" if any(map(is_price_column, header)) else block_named(columns)
