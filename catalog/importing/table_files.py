"""Finds the tables in a CSV file or a workbook, and hands each to the reader of its format."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from zipfile import ZipFile

from catalog.importing.columns import HIDDEN, LOOKS_PRIVATE, Columns, is_of_faqs, is_of_items
from catalog.importing.formats import google, magento, plain, shopify, woocommerce
from catalog.importing.headings import FORMATS, column_name, looks_private
from catalog.importing.price_headings import rank_of
from catalog.importing.schema import BadValue, Options, Reading
from catalog.importing.tables import IsHeader, Table, build_table
from catalog.importing.workbooks import Sheet, read_sheets

NO_HEADER = "no header row was found. Items need a name and a price, and FAQs a question and an answer."
HIDDEN_ROWS = "hidden_rows"
SHOP_READERS = {
    "shopify": shopify.read,
    "woocommerce": woocommerce.read,
    "magento": magento.read,
    "google": google.read,
}


def find_table(under: Callable[[IsHeader], Table | None], options: Options, must_be_one: bool) -> Table | None:
    """`under` gives the table under the first row that passes a test. Unknown headings need `must_be_one`."""

    def is_known(names: Sequence[str]) -> bool:
        is_plain = is_of_items(list(names), options.columns) or is_of_faqs(list(names), options.columns)
        return (len(names) > 1 and is_plain) or any(FORMATS[shop].is_header(names) for shop in SHOP_READERS)

    table = under(is_known)
    # What seem to be titles may be an earlier table, with a heading for its names that is not known.
    if (table and any(_has_a_price(list(map(column_name, row))) for row in table.titles[:-1])) or (
        must_be_one and not table
    ):
        return under(_has_a_price) or under(lambda names: sum(map(bool, names)) > 1)
    return table


def _has_a_price(names: Sequence[str]) -> bool:
    return sum(map(bool, names)) > 1 and any(map(rank_of, names))


def read_table(table: Table, options: Options, reading: Reading, shop: str = "") -> None:
    if not table.rows:
        raise BadValue("it has a header but no rows.")
    table = woocommerce.in_english(table)
    if shop := shop or next((shop for shop in SHOP_READERS if FORMATS[shop].is_header(table.places)), ""):
        reading.formats[table.name] = FORMATS[shop].name
        SHOP_READERS[shop](Columns(table, FORMATS[shop], options, reading), options, reading)
    else:
        reading.formats[table.name] = "Table"
        plain.read(table, options, reading)


def read_workbook(name: str, data: bytes, archive: ZipFile, options: Options, reading: Reading) -> None:
    def is_published(title: str) -> bool:
        return _key(title) in options.publish

    sheets = []
    for sheet in read_sheets(data, archive, is_published):
        if sheet.is_hidden and not is_published(sheet.title):
            reading.hold_back(_key(sheet.title), f"Sheet {sheet.title}", "", HIDDEN)
        elif any(map(any, sheet.rows)):
            sheets.append(sheet)
    private = [sheet for sheet in sheets if looks_private(sheet.title) and not is_published(sheet.title)]
    tables = _tables(name, [sheet for sheet in sheets if sheet not in private], options, reading)
    for sheet in private if tables else ():
        reading.hold_back(_key(sheet.title), f"Sheet {sheet.title}", "", LOOKS_PRIVATE)
    if not (tables := tables or _tables(name, private, options, reading)):
        raise BadValue(NO_HEADER)
    for table in tables:
        try:
            read_table(table, options, reading)
        except BadValue as error:
            reading.add_problem(table.name, error)


def _key(title: str) -> str:
    return column_name(f"sheet {title}")


def _tables(name: str, sheets: list[Sheet], options: Options, reading: Reading) -> list[Table]:
    """The sheets whose headings are known, else those with a price, else the first that could be a table."""

    def found(must_be_one: bool) -> list[tuple[Sheet, Table]]:
        builders = ((sheet, partial(build_table, f"{name}, sheet {sheet.title}", sheet.rows)) for sheet in sheets)
        return [(sheet, table) for sheet, under in builders if (table := find_table(under, options, must_be_one))]

    if not (tables := found(must_be_one=False)):
        unknown = found(must_be_one=True)
        tables = [each for each in unknown if _has_a_price(list(each[1].places))] or unknown[:1]
    for sheet in sheets if tables else ():
        if not any(sheet is read for read, _ in tables):
            reading.warnings.append(f"{name}, sheet {sheet.title} was skipped: it has no header row for items or FAQs.")
    return [_without_hidden_rows(sheet, table, options, reading) for sheet, table in tables]


def _without_hidden_rows(sheet: Sheet, table: Table, options: Options, reading: Reading) -> Table:
    hidden = set() if HIDDEN_ROWS in options.publish else sheet.hidden_rows
    if left_out := [row for row in table.rows if row.number in hidden]:
        example = ", ".join(filter(None, left_out[0].cells))
        reason = f"{len(left_out):,} in {sheet.title} are hidden or filtered out."
        reading.hold_back(HIDDEN_ROWS, "Hidden rows", example, reason)
    return replace(table, rows=[row for row in table.rows if row.number not in hidden], hidden=sheet.hidden_columns)
