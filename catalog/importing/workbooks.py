"""The sheets of an XLSX file, as rows of text. A cell's format supplies its currency, zeros or percent sign."""

import io
import re
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache
from locale import windows_locale
from typing import Any
from zipfile import ZipFile

from babel.numbers import get_territory_currencies

from catalog.figures import currencies
from catalog.importing.price_headings import split_note
from catalog.importing.schema import BadValue, Emphasised, Exact, Merged
from catalog.importing.tables import MAX_COLUMNS, MAX_ROWS, ROWS_ABOVE_HEADER, refuse_past_row_limit

_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_NO_RESULT = re.compile(
    rb'<c r="([A-Z]+\d+)"(?![^>]*t="str")[^>]*><f(?:[^>]*/>|[^>]*>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)
_HIDDEN = re.compile(rb'<(?:\w+:)?(row|col) (?=[^>]*\b(?:hidden="(?:1|true)"|(?:ht|width)="0(?:\.0*)?"))([^>]*)>')
_FORMAT_ENDING = re.compile(r'(?<=[0#])(?:"[^"]*"|\\.| )+$')
_CURRENCY_FORMAT = re.compile(r'\[\$([^\]-]+)|"\s?([A-Z]{3}|Rs\.?|kr\.?|zł|Kč)\s?"|(?<!\[)([$€£¥₹])')


@dataclass
class Sheet:
    title: str
    is_hidden: bool
    rows: list[list[str]]
    hidden_rows: frozenset[int]  # By number, from 1.
    hidden_columns: frozenset[int]  # By place, from 0.


def read_sheets(
    data: bytes, archive: ZipFile, is_wanted: Callable[[str], bool] = lambda title: False
) -> Iterator[Sheet]:
    """Yields a workbook's sheets. A hidden sheet comes without its rows, unless it is wanted."""
    import openpyxl  # Slow to import, and most files are not workbooks.

    try:
        with warnings.catch_warnings(action="ignore"):
            for sheet in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
                xml = archive.read(sheet._worksheet_path)
                is_hidden = sheet.sheet_state != "visible"
                rows = _rows(sheet, xml) if not is_hidden or is_wanted(sheet.title) else []
                yield Sheet(sheet.title, is_hidden, rows, *_hidden(xml))
    except BadValue:
        raise
    except Exception as error:  # openpyxl lets through whatever a damaged part makes its parsers raise.
        raise BadValue(f"it is not a readable XLSX workbook ({error}).") from None


def _hidden(xml: bytes) -> tuple[frozenset[int], frozenset[int]]:
    """Returns a sheet's hidden rows and columns from its XML, since openpyxl's read-only mode does not tell them."""
    rows: set[int] = set()
    columns: set[int] = set()
    for tag, attributes in _HIDDEN.findall(xml):
        numbers = {name: int(value) for name, value in re.findall(rb'\b(r|min|max)="(\d+)"', attributes)}
        if tag == b"row":
            rows.add(numbers[b"r"])
        else:
            columns.update(range(numbers[b"min"] - 1, min(numbers[b"max"], MAX_COLUMNS)))
    return frozenset(rows), frozenset(columns)


def _rows(sheet: Any, xml: bytes) -> list[list[str]]:
    if formula := _NO_RESULT.search(xml):
        raise BadValue(
            f"the formula in {sheet.title}!{formula[1].decode()} has no result. "
            "Open the file in a spreadsheet program and save it."
        )
    if xml.count(b"</v>") > MAX_ROWS:
        refuse_past_row_limit(xml.count(b"</row>") - ROWS_ABOVE_HEADER)
    sheet.reset_dimensions()  # The size that a sheet declares is often wrong.
    rows: list[list[str]] = []
    for cells in sheet.iter_rows():
        if len(cells) > MAX_COLUMNS and any(cell.value is not None for cell in cells[MAX_COLUMNS:]):
            raise BadValue(f"the sheet {sheet.title} has more than {MAX_COLUMNS} columns, which is the limit.")
        rows.append([_text(cell) for cell in cells[:MAX_COLUMNS]])
    _fill_merged_cells(rows, xml)
    return rows


def _fill_merged_cells(rows: list[list[str]], xml: bytes) -> None:
    """Gives the cells of each merged range the value of its first, since openpyxl's read-only mode does not."""
    from openpyxl.utils import range_boundaries

    for merged in _MERGED.findall(xml):
        left, top, right, bottom = (int(edge or 0) for edge in range_boundaries(merged.decode()))
        value = rows[top - 1][left - 1] if top <= len(rows) and left <= len(rows[top - 1]) else ""
        if not value:
            continue
        right = min(right, MAX_COLUMNS)
        # Across a row, a number holds for each column, but a text is one title.
        span: list[str]
        if isinstance(value, Exact):
            span = [value] * (right - left + 1)
        elif right > left:
            span = [Emphasised(value)]
        else:
            span = [value]
        for row in rows[top - 1 : bottom]:
            row += [""] * (left - 1 - len(row))
            row[left - 1 : left - 1 + len(span)] = span
            if left == right and not isinstance(value, Exact):
                span = [Merged(value)]


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat(" ", "seconds")
    if isinstance(value, date | time):
        return value.isoformat()[:10].removesuffix(":00")
    if value is None:
        return ""
    if isinstance(value, str | bool | timedelta):
        text = str(value).replace("_x000D_", "")
        return Emphasised(text) if text and cell.font.b else text
    return _number(Decimal(f"{value:.15g}"), cell.number_format or "")


def _number(number: Decimal, format_: str) -> str:
    if "%" in format_:
        return f"{(100 * number).normalize():f}%"
    if re.fullmatch("0{2,}", format_) and number % 1 == 0:
        return f"{number:f}".zfill(len(format_))
    # A computed price is what the sheet shows, not the long fraction behind it.
    if shown := re.search(r"0\.(0{2,})(?![#0])", format_):
        number = number.quantize(Decimal(1).scaleb(-len(shown[1])), "ROUND_HALF_UP")
    text = f"{number:f}"
    if sign := _CURRENCY_FORMAT.search(format_):
        currency = _local_currency(format_) or "".join(sign.groups(""))
        text = f"{text} {currency}"
    # A format may end in words that change what the number means, such as "per kg" or "p".
    ending = _FORMAT_ENDING.search(format_.partition(";")[0])
    words = re.sub(r'["\\]', "", ending[0]).strip() if ending else ""
    if words in ("p", "¢") or (words and not split_note(words)[0]):
        return f"{text} {words}"
    return Exact(text)


@lru_cache(maxsize=256)
def _local_currency(format_: str) -> str:
    """Returns the currency that a number format's locale gives its sign, or "". [$$-1009] and [$$-en-CA] are CAD.

    The US locale is many programs' default, so it proves nothing.
    """
    parts = re.search(r"\[\$([^\]-]+)-(?:([0-9A-Fa-f]{1,8})|[a-z]{2,3}-([A-Z]{2}))\]", format_)
    if not parts:
        return ""
    country = parts[3] or windows_locale.get(int(parts[2], 16) & 0xFFFF, "").partition("_")[2]
    local = currencies.currencies_of(parts[1]).intersection(get_territory_currencies(country))
    return min(local) if local and country != "US" else ""
