"""Turns a file's bytes into text."""

import re
import unicodedata

from bs4 import UnicodeDammit

from catalog.importing.schema import BadValue

_ADVICE = "Save it as UTF-8, or name the encoding with --encoding."
_ACCENTED_LETTER, _NOT_ASCII = re.compile(r"[^\W\x00-\x7f]"), re.compile(r"[^\x00-\x7f]")
_CELL_EDGE = re.compile(r'[,;|"<>\t\n]')


def decode(data: bytes, encoding: str = "") -> tuple[str, str]:
    """Returns the text, and a warning if its encoding had to be assumed. A byte order mark overrides `encoding`."""
    decoded = UnicodeDammit(data, user_encodings=[encoding] if encoding else ["utf-8", "cp1252"])
    text = decoded.unicode_markup or ""
    # When the encodings it was given do not fit, the library goes on to guess, and a guess can turn £32 into Ł32.
    if text and len(decoded.tried_encodings) > (1 if encoding or decoded.detector.sniffed_encoding else 2):
        raise BadValue(f"it is not valid {encoding or 'Unicode or Windows-1252'}. {_ADVICE}")
    if "\x00" in text:
        raise BadValue(f"this is not a text file, or it is UTF-16 with no byte order mark. {_ADVICE}")
    text = text.replace("\r\n", "\n").replace("\r", "\n").removeprefix("\ufeff").removesuffix("\x1a")
    return text, _warning(text) if not encoding and decoded.original_encoding == "cp1252" else ""


def ordinary(text: str) -> str:
    """Gives text that looks the same one form: composed accents, and plain spaces."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ")


def _warning(text: str) -> str:
    """Czech or Turkish decodes as Windows-1252 without an error, so the owner is shown a sample to judge by."""
    place = found.start() if (found := _ACCENTED_LETTER.search(text) or _NOT_ASCII.search(text)) else 0
    sample = _CELL_EDGE.split(text[max(0, place - 30) : place])[-1] + _CELL_EDGE.split(text[place : place + 30])[0]
    return f"it is not Unicode, and was read as Windows-1252. Does “{sample.strip()}” look right? If not: {_ADVICE}"
