"""Finds the files that the operator named, tells each one's format from its content, and hands it to its reader."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

from catalog.importing import columns, json_files, to_markdown
from catalog.importing.archives import open_archive
from catalog.importing.encoding import decode, ordinary
from catalog.importing.formats import documents, google, lines, magento, plain, shopify, woocommerce
from catalog.importing.schema import BadValue, Options, Reading
from catalog.importing.tables import Table, build_table, column_name, read_delimited, table_of_records
from catalog.importing.validation import validate
from catalog.importing.workbooks import read_sheets

MAX_FILE_BYTES = 100 * 1024**2
MAX_DOCUMENT_BYTES = 5 * 1024**2  # Of HTML or text.
SHOP_FORMATS = (shopify, woocommerce, magento, google)
TABLES, MARKDOWN = (".csv", ".tsv"), (".md", ".markdown")
ENDINGS = (
    *TABLES,
    *MARKDOWN,
    ".txt",
    ".xlsx",
    ".xlsm",
    ".json",
    ".jsonl",
    ".ndjson",
    ".xml",
    ".html",
    ".htm",
    ".pdf",
    ".docx",
)
# Refused with the reason, where an image in the same folder is only skipped.
OLD_OFFICE = (".xls", ".doc", ".ods", ".odt", ".rtf")
_HTML = re.compile(r"<(?:!doctype html|html|head|body|div|main|article|section|p|h[1-6])\b", re.I)


def read_paths(paths: Iterable[Path], options: Options, hide_folder: bool = False) -> Reading:
    """Problems are collected in the reading, not raised."""
    reading = Reading()
    for path in paths:
        reading.sources.append(options.source or str(path.resolve()))
        files = _files_in(path, reading, takes_all=hide_folder) if path.is_dir() else [path]
        if not files:
            reading.problems.append(f"{path}: the folder has nothing to import.")
        for file in files:
            name = file.name if hide_folder else str(file)
            try:
                with file.open("rb") as opened:
                    is_too_large = file.stat().st_size > MAX_FILE_BYTES
                    data = b"" if is_too_large else opened.read(MAX_FILE_BYTES + 1)
                if is_too_large or len(data) > MAX_FILE_BYTES:
                    raise OSError(0, f"it is larger than the limit of {MAX_FILE_BYTES // 1024**2} MB")
            except OSError as error:
                reading.problems.append(f"{name}: {error.strerror}.")
                continue
            read_bytes(data, PurePath(name) if hide_folder else file.resolve(), name, options, reading)
    return validate(reading)


def _files_in(folder: Path, reading: Reading, takes_all: bool) -> list[Path]:
    files = []
    for path in sorted(folder.rglob("*")):
        if path.is_dir() or any(part.startswith((".", "~$", "__MACOSX")) for part in path.relative_to(folder).parts):
            continue
        if takes_all or path.suffix.lower() in ENDINGS + OLD_OFFICE:
            files.append(path)
        else:
            reading.warnings.append(f"{path} was skipped: it is not a kind of file that can be imported.")
    return files


def read_bytes(data: bytes, path: PurePath, name: str, options: Options, reading: Reading) -> None:
    already_read = len(reading.entries)
    try:
        _File(data, path, name, options, reading).read()
    except BadValue as error:
        reading.problems.append(f"{name}: {error}")
    except RecursionError:
        reading.problems.append(f"{name}: it is nested too deeply.")
    for entry in reading.entries[already_read:]:
        entry.source = options.source or str(path)


@dataclass
class _File:
    data: bytes
    path: PurePath
    name: str
    options: Options
    reading: Reading

    def read(self) -> None:
        if self.data.startswith(b"%PDF"):
            self._document("PDF", to_markdown.from_pdf(self.data))
        elif self.data.startswith(b"PK\x03\x04"):
            self._office_file()
        elif self.data.startswith((b"\xd0\xcf\x11\xe0", b"{\\rtf")):
            raise BadValue("it is in an old Office format, or has a password. Save it as XLSX, CSV or DOCX.")
        else:
            text, warning = decode(self.data, self.options.encoding or _declared_encoding(self.data))
            if warning:
                self.reading.warnings.append(f"{self.name}: {warning}")
                self.reading.is_encoding_assumed = True
            self._text(text)

    def _office_file(self) -> None:
        archive = open_archive(self.data)
        if "word/document.xml" in archive.namelist():
            return self._document("DOCX", to_markdown.from_docx(self.data))
        if "xl/workbook.xml" not in archive.namelist():
            raise BadValue("it is neither XLSX nor DOCX. Save it as one of those, or unpack it if it is a zip.")
        sheets = {
            f"{self.name}, sheet {title}": rows
            for title, rows in read_sheets(self.data, archive)
            if any(map(any, rows))
        }
        tables = {name: table for name, rows in sheets.items() if (table := build_table(name, rows, self._is_header))}
        if skipped := [name for name in sheets if name not in tables and tables]:
            self.reading.warnings += (
                f"{name} was skipped: it has no header row for items or FAQs." for name in skipped
            )
        private = [name for name in tables if columns.looks_private(column_name(name.rpartition(", sheet ")[2]))]
        for name in private if len(private) < len(tables) else ():
            self.reading.warnings.append(f"{name} looks private and was left out. To import it, rename the sheet.")
            del tables[name]
        unknown = (build_table(name, rows, _could_be_a_header) for name, rows in sheets.items())
        for table in tables.values() or [next(filter(None, unknown), None)]:
            self._table(table)
        return None

    def _text(self, text: str) -> None:
        start, ending = text.lstrip()[:2000], self.path.suffix.lower()
        if not start:
            raise BadValue("it is empty.")
        if ending in MARKDOWN:
            self._document("Markdown", text)
        elif re.match(r'\{\s*["}]|\[\s*[{\]]', start) or ending in (".json", ".jsonl"):
            self._json(json_files.read_records(text))
        elif start.startswith("<") and (
            re.search(r"<(?:rss|feed|rdf:RDF)\b|<!ENTITY", start) or not _HTML.search(start)
        ):
            self._table(google.table_from_xml(self.name, re.sub(r"^\s*<\?xml[^>]*>", "", text).encode()), google)
        elif start.startswith("<"):
            self._document("HTML", to_markdown.from_html(_short(text)))
        elif table := read_delimited(self.name, text, self._is_header):
            self._table(table)
        elif ending in TABLES or _is_regular(text):
            self._table(read_delimited(self.name, text, _could_be_a_header))
        elif re.match("---\n|# ", start):
            self._document("Markdown", text)
        else:
            self._document("Text", to_markdown.from_text(_short(text)))

    def _json(self, records: list[lines.Line]) -> None:
        if lines.is_own(records[0]):
            self.reading.formats[self.name] = lines.NAME
            lines.read(self.name, records, self.options, self.reading)
        else:
            self._table(table_of_records(self.name, [json_files.flattened(record) for record in records], "record"))

    def _is_header(self, names: Sequence[str]) -> bool:
        return any(format_.is_header(names) for format_ in SHOP_FORMATS) or columns.is_header(
            names, self.options.columns
        )

    def _table(self, table: Table | None, format_: object = None) -> None:
        if table is None:
            raise BadValue("no header row was found. Items need a name and a price, and FAQs a question and an answer.")
        if not table.rows:
            raise BadValue("it has a header but no rows.")
        shop = next((each for each in SHOP_FORMATS if each is format_ or each.is_header(list(table.headings))), None)
        self.reading.formats[table.name] = shop.NAME if shop else "Table"
        (shop or plain).read(table, self.options, self.reading)

    def _document(self, format_: str, markdown: str) -> None:
        self.reading.formats[self.name] = format_
        self.reading.entries += documents.read(
            self.path, self.name, ordinary(_short(markdown)), self.options, format_ != "Markdown"
        )


def _short(text: str) -> str:
    if len(text) > MAX_DOCUMENT_BYTES:
        raise BadValue(f"it is larger than the limit of {MAX_DOCUMENT_BYTES // 1024**2} MB for a document.")
    return text


def _could_be_a_header(names: Sequence[str]) -> bool:
    return sum(map(bool, names)) > 1


def _is_regular(text: str) -> bool:
    """Whether every line has as many delimiters as the first, as a table with unknown headings does."""
    start = [line for line in text[:20_000].split("\n")[:20] if line.strip()]
    counts = [{line.count(mark) for line in start} for mark in ",;\t|"]
    return len(start) > 2 and any(len(each) == 1 and each != {0} for each in counts)


def _declared_encoding(data: bytes) -> str:
    """What an XML or HTML file says of itself, if it is not Unicode and Python knows it."""
    declared = re.search(rb"""(?:<\?xml[^>]*encoding|<meta[^>]*charset)=["']?([\w-]+)""", data[:1024], re.I)
    name = declared[1].decode().lower() if declared else ""
    is_known = re.fullmatch(r"windows-125[0-8]|iso-8859-(?:[2-9]|1[035])|shift_jis|gbk|gb2312|big5|euc-kr|koi8-r", name)
    return name if is_known and name != "windows-1252" else ""
