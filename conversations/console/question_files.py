"""Reads test questions from pasted text, or from a text, CSV, TSV or XLSX file."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import PurePath

from catalog.importing import advice
from catalog.importing.archives import open_archive
from catalog.importing.encoding import decode, ordinary
from catalog.importing.headings import FORMATS
from catalog.importing.schema import BadValue
from catalog.importing.tables import Table, build_table, read_delimited
from catalog.importing.workbooks import read_sheets
from conversations.customers.redaction import mask_secrets
from conversations.exceptions import Refused
from conversations.validators import checked_text

MAX_QUESTIONS = 500
MAX_BYTES = 2 * 1024**2
_NEEDS_A_HEADING = "it has no column headed Question. Put that word above the questions, or paste them instead."


def from_text(text: str) -> list[str]:
    return _checked(text.splitlines())


def from_file(name: str, data: bytes) -> tuple[list[str], str]:
    """Returns the questions, and a warning if the file's encoding had to be assumed."""
    try:
        with advice.given_for(advice.QUESTIONS):
            lines, warning = _read(PurePath(name).suffix.lower(), data)
    except BadValue as error:
        raise Refused(f"{name} cannot be read: {error}") from None
    if warning:
        warning = f"{name}: {warning}"
    return _checked(lines), warning


def _read(suffix: str, data: bytes) -> tuple[list[str], str]:
    if len(data) > MAX_BYTES:
        raise BadValue(f"it is larger than the limit of {MAX_BYTES // 1024**2} MB.")
    if suffix == ".xlsx":
        sheets = list(read_sheets(data, open_archive(data)))
        tables = [build_table(sheet.title, sheet.rows, _is_header) for sheet in sheets]
        if any(tables):
            return _questions_in(tables), ""
        return _only_column(row for sheet in sheets for row in sheet.rows), ""
    if suffix not in (".txt", ".csv", ".tsv"):
        raise BadValue("it is not a TXT, CSV, TSV or XLSX file. Save it as one, or paste the questions.")
    text, warning = decode(data)
    if suffix == ".txt":
        return text.splitlines(), warning
    if table := read_delimited("", text, _is_header):
        return _questions_in([table]), warning
    try:  # It has one column only if no delimiter would divide it.
        readings = [_only_column(csv.reader(io.StringIO(text), delimiter=mark)) for mark in ",;\t"]
    except csv.Error:
        raise BadValue(_NEEDS_A_HEADING) from None
    return readings[0], warning


def _only_column(rows: Iterable[Sequence[str]]) -> list[str]:
    cells = [(place, cell) for row in rows for place, cell in enumerate(row) if cell.strip()]
    if len({place for place, _ in cells}) > 1:
        raise BadValue(_NEEDS_A_HEADING)
    return [cell for _, cell in cells]


def _is_header(names: Sequence[str]) -> bool:
    return "question" in FORMATS["faqs"].columns_for(names)


def _questions_in(tables: Iterable[Table | None]) -> list[str]:
    columns = [(table, FORMATS["faqs"].columns_for(table.places)["question"]) for table in tables if table]
    for table, column in columns:
        table.refuse_repeated([column])
    return [cell for table, column in columns for cell in table.column(column)]


def _checked(lines: Iterable[str]) -> list[str]:
    """Returns the questions on these lines, each once and with secrets masked. Raises Refused for none or too many."""
    texts = (" ".join(ordinary(line).split()) for line in lines)
    questions = list(dict.fromkeys(text for text in texts if text))
    if not questions:
        raise Refused("There are no questions. Give one on each line.")
    if len(questions) > MAX_QUESTIONS:
        raise Refused(f"There are {len(questions):,} questions, and the limit for one run is {MAX_QUESTIONS}.")
    return [mask_secrets(checked_text(text, f"question “{text[:30]}…”")) for text in questions]
