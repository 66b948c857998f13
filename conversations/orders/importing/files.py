"""Finds the table of orders in a CSV, XLSX or JSON file."""

from pathlib import Path

from catalog.importing import json_files
from catalog.importing.archives import MAX_FILE_BYTES, open_archive, unpacked
from catalog.importing.encoding import decode
from catalog.importing.schema import BadValue
from catalog.importing.tables import Table, build_table, read_delimited, table_of_records
from catalog.importing.workbooks import read_sheets
from conversations.orders.importing.formats import is_header


def tables_in(path: Path, encoding: str = "") -> tuple[list[Table], str]:
    """Returns the tables, and a warning if the file's encoding had to be assumed."""
    with path.open("rb") as file:
        data = file.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise BadValue(f"it is larger than the limit of {MAX_FILE_BYTES // 1024**2} MB.")
    data = unpacked(data)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise BadValue("it is in an old Office format, or has a password. Save it as XLSX or CSV.")
    warning = ""
    if data.startswith(b"PK\x03\x04"):
        sheets = read_sheets(data, open_archive(data))
        candidates = [build_table(f"{path}, sheet {sheet.title}", sheet.rows, is_header) for sheet in sheets]
    else:
        text, warning = decode(data, encoding)
        candidates = [_table_in_text(str(path), text)]
    tables = [table for table in candidates if table and table.rows]
    if not tables:
        raise BadValue(
            "it has no rows under a header with order, email, placed_on, status, sku, quantity, total, currency."
        )
    return tables, warning


def _table_in_text(name: str, text: str) -> Table | None:
    if text.lstrip().startswith(("{", "[")):
        return table_of_records(name, list(map(json_files.flattened, json_files.read_records(text))), "record")
    return read_delimited(name, text, is_header)
