"""Decodes a text file as people save it."""

import codecs
import re
import unicodedata

from catalog.importing.schema import BadValue

_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]
# Western text has few accented letters in a row; Cyrillic or Japanese read as Windows-1252 is nothing else.
_NOT_WESTERN = re.compile(r"[À-ÿ]{4}|(?:[\x80-\xff\u0100-\u2122].?){8}|[a-z][ŽŸ‡ˆ‰‹³¹][a-z]")
_UTF8_LETTER = re.compile(rb"[\xc2\xc3][\x80-\xbf]|\xe2[\x80-\x82][\x80-\xbf]")


def decode(data: bytes, encoding: str = "") -> str:
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), encoding) or _without_mark(data)
    try:
        text = data.decode(encoding) if encoding else _utf8_or_windows(data)
    except UnicodeDecodeError as error:
        raise BadValue(_advice(f"byte {error.start} is not valid {encoding or 'UTF-8 or Windows-1252'}")) from None
    if "\x00" in text:
        raise BadValue("this is not a text file.")
    return text.replace("\r\n", "\n").replace("\r", "\n").removeprefix("\ufeff").removesuffix("\x1a")


def ordinary(text: str) -> str:
    """One form for text that looks the same: composed accents, and plain spaces."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ")


def _without_mark(data: bytes) -> str:
    """UTF-16 with no byte order mark shows itself by a zero in every other byte."""
    start = data[:200]
    for encoding, halves in (("utf-16-le", start[1::2]), ("utf-16-be", start[::2])):
        if halves and halves.count(0) > 0.7 * len(halves):
            return encoding
    return ""


def _utf8_or_windows(data: bytes) -> str:
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        text = data.decode("cp1252")
    if _UTF8_LETTER.search(data):
        raise BadValue(_advice("it mixes UTF-8 with another encoding"))
    if _NOT_WESTERN.search(text):
        raise BadValue(_advice("its encoding is neither UTF-8 nor Windows-1252"))
    return text


def _advice(cause: str) -> str:
    return f"{cause}. Save it as UTF-8, or name the encoding with --encoding."
