"""Unpacks gzip, and the zip inside an XLSX or DOCX file. Bombs and XML entities are refused before any parser runs."""

import gzip
import io
import zipfile
import zlib

from catalog.importing.schema import BadValue

MAX_FILE_BYTES = 100 * 1024**2
MAX_UNPACKED_BYTES = 1024**3
MAX_RATIO = 200
MAX_MEMBERS = 10_000
SMALL = 10 * 1024**2
_DECLARATIONS = [
    word.encode(codec) for word in ("<!DOCTYPE", "<!ENTITY") for codec in ("utf-8", "utf-16-le", "utf-16-be")
]


def unpacked(data: bytes) -> bytes:
    """The content of a gzip file. Any other file is returned as it is."""
    if not data.startswith(b"\x1f\x8b"):
        return data
    try:
        content = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_FILE_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise BadValue(f"it is a gzip file that is cut off or damaged ({error}).") from None
    if len(content) > MAX_FILE_BYTES:
        raise BadValue(f"unpacked, it is larger than the limit of {MAX_FILE_BYTES // 1024**2} MB.")
    return content


def open_archive(data: bytes) -> zipfile.ZipFile:
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        members = archive.infolist()
        # The sizes can be trusted, because zipfile never unpacks past the one that a member declares.
        size = sum(member.file_size for member in members)
        size_limit = min(MAX_UNPACKED_BYTES, max(SMALL, MAX_RATIO * len(data)))
        if len(members) > MAX_MEMBERS or size > size_limit:
            raise BadValue(
                f"it would unpack to {size // 1024**2:,} MB in {len(members):,} parts, which is past the limit."
            )
        for member in members:
            with archive.open(member) as part:
                start = part.read(65536) if member.filename.endswith((".xml", ".rels")) else b""
            if any(word in start for word in _DECLARATIONS):
                raise BadValue("it declares XML entities, which are not allowed.")
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise BadValue(f"it is damaged or has a password ({error}).") from None
    return archive
