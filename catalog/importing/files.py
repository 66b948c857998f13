"""Finds the files that the operator named, tells each one's format from its content, and hands it to its reader."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath

from catalog.importing import json_files, table_files, to_markdown
from catalog.importing.archives import MAX_FILE_BYTES, open_archive, unpacked
from catalog.importing.encoding import decode, ordinary
from catalog.importing.formats import documents, lines
from catalog.importing.pdf_files import from_pdf
from catalog.importing.schema import BadValue, Options, Reading
from catalog.importing.tables import read_delimited, table_of_records
from catalog.importing.validation import validate
from catalog.importing.xml_files import table_from_xml

MAX_DOCUMENT_BYTES = 5 * 1024**2  # Of HTML or text.
TABLES = (".csv", ".tsv")
MARKDOWN = (".md", ".markdown")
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
    ".gz",
)
# Refused with the reason, where an image in the same folder is only skipped.
OLD_OFFICE = (".xls", ".doc", ".ods", ".odt", ".rtf")
_HTML = re.compile(r"<(?:!doctype html|html|head|body|div|main|article|section|p|h[1-6])\b", re.I)


def read_paths(paths: Iterable[Path], options: Options, hide_folder: bool = False) -> Reading:
    """Reads these files and folders. Problems are collected in the reading, not raised."""
    reading = Reading(replaces_policies=options.replace_policies)
    for path in paths:
        reading.sources.append(options.source or str(path.resolve()))
        files = _files_in(path, reading, takes_all=hide_folder) if path.is_dir() else [path]
        if not files:
            reading.problems.append(f"{path}: the folder has nothing to import.")
        for file in files:
            name = file.name if hide_folder else str(file)
            try:
                data = _content_of(file)
            except OSError as error:
                reading.problems.append(f"{name}: {error.strerror}.")
                continue
            read_bytes(data, PurePath(name) if hide_folder else file.resolve(), name, options, reading)
    return validate(reading)


def _content_of(file: Path) -> bytes:
    """Returns a file's bytes. One that is too large raises OSError, like one that cannot be read."""
    with file.open("rb") as opened:
        if file.stat().st_size <= MAX_FILE_BYTES:
            data = opened.read(MAX_FILE_BYTES + 1)
            if len(data) <= MAX_FILE_BYTES:
                return data
    raise OSError(0, f"it is larger than the limit of {MAX_FILE_BYTES // 1024**2} MB")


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


def read_bytes(data: bytes, path: PurePath, name: str, options: Options, reading: Reading, charset: str = "") -> None:
    """Adds one file's entries and problems to the reading. `charset` is the encoding that a server gave for it."""
    already_read = len(reading.entries)
    try:
        _File(unpacked(data), without_gz(path), name, options, reading).read(charset)
    except BadValue as error:
        reading.add_problem(name, error)
    except RecursionError:
        reading.problems.append(f"{name}: it is nested too deeply.")
    for entry in reading.entries[already_read:]:
        entry.source = options.source or str(path)


def without_gz(path: PurePath) -> PurePath:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


@dataclass
class _File:
    data: bytes
    path: PurePath
    name: str
    options: Options
    reading: Reading

    def read(self, charset: str) -> None:
        if self.data.startswith(b"%PDF"):
            self._document("PDF", from_pdf(self.data))
        elif self.data.startswith(b"PK\x03\x04"):
            self._office_file()
        elif self.data.startswith((b"\xd0\xcf\x11\xe0", b"{\\rtf")):
            raise BadValue("it is in an old Office format, or has a password. Save it as XLSX, CSV or DOCX.")
        else:
            text, warning = decode(self.data, self.options.encoding, charset or _declared_encoding(self.data))
            if warning:
                self.reading.warnings.append(f"{self.name}: {warning}")
                self.reading.is_encoding_assumed = True
            self._text(text)

    def _office_file(self) -> None:
        archive = open_archive(self.data)
        if "word/document.xml" in archive.namelist():
            self._document("DOCX", to_markdown.from_docx(self.data))
        elif "xl/workbook.xml" in archive.namelist():
            table_files.read_workbook(self.name, self.data, archive, self.options, self.reading)
        else:
            raise BadValue("it is neither XLSX nor DOCX. Save it as one of those, or unpack it if it is a zip.")

    def _text(self, text: str) -> None:
        start = text.lstrip()[:2000]
        ending = self.path.suffix.lower()
        if not start:
            raise BadValue("it is empty.")
        is_a_table = ending in TABLES or _is_regular(text)
        if ending in MARKDOWN:
            self._document("Markdown", text)
        elif re.match(r'\{\s*["}]|\[\s*[{\]]', start) or ending in (".json", ".jsonl"):
            self._json(json_files.read_records(text))
        elif _is_xml(start):
            feed = table_from_xml(self.name, re.sub(r"^\s*<\?xml[^>]*>", "", text).encode())
            table_files.read_table(feed, self.options, self.reading, "google")
        elif start.startswith("<"):
            self._document("HTML", to_markdown.from_html(_within_limit(text)))
        elif table := table_files.find_table(partial(read_delimited, self.name, text), self.options, is_a_table):
            table_files.read_table(table, self.options, self.reading)
        elif is_a_table:
            raise BadValue(table_files.NO_HEADER)
        elif re.match("---\n|# ", start):
            self._document("Markdown", text)
        else:
            self._document("Text", to_markdown.from_text(_within_limit(text)))

    def _json(self, records: list[lines.Line]) -> None:
        if lines.is_own(records[0]):
            self.reading.formats[self.name] = lines.NAME
            lines.read(self.name, records, self.options, self.reading)
        else:
            table = table_of_records(self.name, [json_files.flattened(record) for record in records], "record")
            table_files.read_table(table, self.options, self.reading)

    def _document(self, format_: str, markdown: str) -> None:
        self.reading.formats[self.name] = format_
        text = ordinary(_within_limit(markdown))
        self.reading.entries += documents.read(
            self.path, self.name, text, self.options, self.reading, was_converted=format_ != "Markdown"
        )


def _is_xml(start: str) -> bool:
    """Whether a text that starts like this is XML rather than HTML."""
    if not start.startswith("<"):
        return False
    return bool(re.search(r"<(?:rss|feed|rdf:RDF)\b|<!ENTITY", start)) or not _HTML.search(start)


def _within_limit(text: str) -> str:
    if len(text) > MAX_DOCUMENT_BYTES:
        raise BadValue(f"it is larger than the limit of {MAX_DOCUMENT_BYTES // 1024**2} MB for a document.")
    return text


def _is_regular(text: str) -> bool:
    """Whether every line has as many delimiters as the first, as a table with unknown headings does."""
    first_lines = [line for line in text[:20_000].split("\n")[:20] if line.strip()]
    if len(first_lines) <= 2:
        return False
    for mark in ",;\t|":
        counts = {line.count(mark) for line in first_lines}
        if len(counts) == 1 and counts != {0}:
            return True
    return False


def _declared_encoding(data: bytes) -> str:
    """Returns the encoding that an XML or HTML file declares, or ""."""
    declared = re.search(rb"""(?:<\?xml[^>]*encoding|<meta[^>]*charset)=["']?([\w-]+)""", data[:1024], re.I)
    return declared[1].decode() if declared else ""
