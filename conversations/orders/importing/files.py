"""Finds the table of orders in a CSV, XLSX or JSON file."""

from collections.abc import Sequence
from pathlib import Path

from catalog.importing import json_files
from catalog.importing.archives import open_archive
from catalog.importing.encoding import decode
from catalog.importing.files import MAX_FILE_BYTES
from catalog.importing.schema import BadValue
from catalog.importing.tables import Table, build_table, read_delimited, table_of_records
from catalog.importing.workbooks import read_sheets
from conversations.orders.importing.parser import COLUMNS


def tables_in(path: Path, encoding: str = "") -> tuple[list[Table], str]:
    """Returns the tables, and a warning if the file's encoding had to be assumed."""
    with path.open("rb") as file:
        data = file.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise BadValue(f"it is larger than the limit of {MAX_FILE_BYTES // 1024**2} MB.")
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise BadValue("it is in an old Office format, or has a password. Save it as XLSX or CSV.")
    warning = ""
    if data.startswith(b"PK\x03\x04"):
        sheets = read_sheets(data, open_archive(data))
        found = [build_table(f"{path}, sheet {title}", rows, _is_header) for title, rows in sheets]
    else:
        text, warning = decode(data, encoding)
        found = [_table_in_text(str(path), text)]
    if not (tables := [table for table in found if table and table.rows]):
        raise BadValue(
            "it has no rows under a header with order, email, placed_on, status, sku, quantity, total, currency."
        )
    return tables, warning


def _table_in_text(name: str, text: str) -> Table | None:
    if text.lstrip().startswith(("{", "[")):
        return table_of_records(name, list(map(json_files.flattened, json_files.read_records(text))), "record")
    return read_delimited(name, text, _is_header)


def _is_header(names: Sequence[str]) -> bool:
    return sum(not set(spellings).isdisjoint(names) for spellings in COLUMNS.values()) >= 3
