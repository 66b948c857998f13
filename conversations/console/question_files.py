"""Reads test questions from pasted text, or from a text, CSV, TSV or XLSX file."""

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
            found, warning = _read(PurePath(name).suffix.lower(), data)
    except BadValue as error:
        raise Refused(f"{name} cannot be read: {error}") from None
    return _checked(found), warning and f"{name}: {warning}"


def _read(suffix: str, data: bytes) -> tuple[list[str], str]:
    if len(data) > MAX_BYTES:
        raise BadValue(f"it is larger than the limit of {MAX_BYTES // 1024**2} MB.")
    if suffix == ".xlsx":
        sheets = read_sheets(data, open_archive(data))
        return _questions_in(build_table(sheet.title, sheet.rows, _is_header) for sheet in sheets), ""
    if suffix not in (".txt", ".csv", ".tsv"):
        raise BadValue("it is not a TXT, CSV, TSV or XLSX file. Save it as one, or paste the questions.")
    text, warning = decode(data)
    if suffix == ".txt":
        return text.splitlines(), warning
    return _questions_in([read_delimited("", text, _is_header)]), warning


def _is_header(names: Sequence[str]) -> bool:
    return "question" in FORMATS["faqs"].columns_for(names)


def _questions_in(tables: Iterable[Table | None]) -> list[str]:
    if not (found := [table for table in tables if table]):
        raise BadValue(_NEEDS_A_HEADING)
    columns = [(table, FORMATS["faqs"].columns_for(table.places)["question"]) for table in found]
    for table, column in columns:
        table.refuse_repeated([column])
    return [cell for table, column in columns for cell in table.column(column)]


def _checked(lines: Iterable[str]) -> list[str]:
    """A question that is repeated is asked once."""
    questions = list(dict.fromkeys(text for line in lines if (text := " ".join(ordinary(line).split()))))
    if not questions:
        raise Refused("There are no questions. Give one on each line.")
    if len(questions) > MAX_QUESTIONS:
        raise Refused(f"There are {len(questions):,} questions, and the limit for one run is {MAX_QUESTIONS}.")
    return [mask_secrets(checked_text(text, f"question “{text[:30]}…”")) for text in questions]
