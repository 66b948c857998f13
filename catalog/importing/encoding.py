"""Turns a file's bytes into text."""

import codecs
import re
import unicodedata

from bs4 import UnicodeDammit

from catalog.importing.advice import advised
from catalog.importing.schema import BadValue

_ACCENTED_LETTER = re.compile(r"[^\W\x00-\x7f]")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_WESTERN = ("iso8859-1", "cp1252")
_CELL_EDGE = re.compile(r'[,;|"<>\t\n]')


def decode(data: bytes, encoding: str = "", declared: str = "") -> tuple[str, str]:
    """Returns the text, and a warning if its encoding had to be assumed.

    A byte order mark overrides `encoding`, which is the operator's. `declared` is the file's or its server's.
    """
    if not _says_more_than_the_default(declared):
        declared = ""
    decoded = UnicodeDammit(data, user_encodings=[encoding] if encoding else ["utf-8", declared or "cp1252"])
    text = decoded.unicode_markup or ""
    # When the encodings it was given do not fit, the library goes on to guess, and a guess can turn £32 into Ł32.
    expected_tries = 1 if encoding or decoded.detector.sniffed_encoding else 2
    if text and len(decoded.tried_encodings) > expected_tries:
        raise BadValue(_advised(f"it is not valid {encoding or declared or 'Unicode or Windows-1252'}."))
    if "\x00" in text:
        raise BadValue(_advised("this is not a text file, or it is UTF-16 with no byte order mark."))
    text = text.replace("\r\n", "\n").replace("\r", "\n").removeprefix("\ufeff").removesuffix("\x1a")
    if not encoding and decoded.original_encoding == "cp1252":
        return text, _warning(text)
    return text, ""


def _says_more_than_the_default(name: str) -> bool:
    """Whether a declared encoding is one to trust.

    Servers and templates name UTF, ASCII or a Western encoding whatever the file is in.
    """
    try:
        b"a".decode(name, "ignore")
        codec = codecs.lookup(name).name
    except (LookupError, ValueError):
        return False
    return not codec.startswith(("utf", "ascii")) and codec not in _WESTERN


def _advised(message: str) -> str:
    return advised(f"{message} Save it as UTF-8.", "encoding")


def ordinary(text: str) -> str:
    """Gives text that looks the same one form: composed accents, and plain spaces."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ")


def _warning(text: str) -> str:
    """Returns a warning with a sample to judge by, since Czech or Turkish decodes as Windows-1252 without an error."""
    match = _ACCENTED_LETTER.search(text) or _NOT_ASCII.search(text)
    place = match.start() if match else 0
    before = _CELL_EDGE.split(text[max(0, place - 30) : place])[-1]
    after = _CELL_EDGE.split(text[place : place + 30])[0]
    sample = before + after
    return _advised(f"it is not Unicode, and was read as Windows-1252. Does “{sample.strip()}” look right? If not:")
