"""A draft as the customer will read it: no emphasis marks or invisible characters to hide a figure behind."""

import re
import unicodedata
from dataclasses import dataclass

_LINE_MARKER = re.compile(r"^[ \t>]*(?:#{1,6} |[-*+•] |(?:\*\*)?(?P<number>\d\d?)[.)](?:\*\*)? )?", re.M)
_DECORATION = re.compile(r"[*`~]+|\\(?=[^\w\s])|(?<![^\W_])_+|_+(?![^\W_])|(?<= ) +")
_LOOKALIKES = {"’": "'", "‘": "'", "\u2212": "-", "\u2010": "-", "\u2011": "-", "\t": " ", "٬": ",", "٫": "."}


@dataclass(frozen=True)
class PlainText:
    text: str
    origins: list[int]  # For each character, its place in the draft.

    def original_span(self, start: int, end: int) -> tuple[int, int]:
        """Returns where this span of the plain text is in the draft."""
        return self.origins[start], self.origins[end - 1] + 1


def plain(draft: str) -> PlainText:
    dropped = bytearray(len(draft))
    next_list_number = 1
    for marker in _LINE_MARKER.finditer(draft):
        if marker["number"]:
            number = int(marker["number"])
            if number not in (1, next_list_number):
                continue  # It neither starts a list nor continues one. "45. " could be a price.
            next_list_number = number + 1
        dropped[marker.start() : marker.end()] = b"\1" * len(marker[0])
    for match in _DECORATION.finditer(draft):
        dropped[match.start() : match.end()] = b"\1" * len(match[0])
    pieces = []
    origins = []
    for place, character in enumerate(draft):
        if not dropped[place]:
            piece = character if " " <= character <= "~" else _ordinary(character)
            pieces.append(piece)
            origins += [place] * len(piece)
    return PlainText("".join(pieces), origins)


def _ordinary(character: str) -> str:
    """Returns the ordinary form of a character, or "" for an invisible one."""
    if unicodedata.category(character) in ("Cf", "Co") or character in "\x00\r\ufe0f\u20e3":
        return ""
    if character.isdecimal():
        return str(unicodedata.decimal(character))
    return _LOOKALIKES.get(character) or unicodedata.normalize("NFKC", character)
