"""Matches a customer's words to the lines of an order."""

import re

from catalog.text.words import name_words, singular, words
from conversations.assistant.language import FUNCTION_WORDS
from conversations.assistant.offline.order_intents import adds_to_a_request, means_the_whole_order
from conversations.orders.ledger import Lines

_COUNTS = {"a": 1, "an": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5} | {str(n): n for n in range(1, 100)}
# A word of a name counts only after one of these: "it took too long" does not mean the Long-Reach Loppers.
_BEFORE_A_NAME = {*_COUNTS, *"the my our those these both just only refund return keep except of x and for on".split()}
_CLAUSE = re.compile(r"[,;!?\n]|\.(?!\d)|(?=\b(?:but|except|apart from|other than|because|and (?:i |keep))\b)", re.I)
_KEEPS = re.compile(r"\b(?:keep\w*|except|apart from|other than|but not|(?:is|are) (?:fine|ok|good))\b|^\W*not\b", re.I)


def lines_meant(request: str, names: dict[str, str], left: Lines) -> Lines:
    """The quantity asked for of each named line: 0 if nothing of it is left. Empty if no line is named."""
    wanted, kept = _lines_named(request, names, left)
    if kept and not wanted:
        return _without(left, kept)
    return wanted


def lines_after(change: str, names: dict[str, str], left: Lines, offered: Lines) -> Lines:
    """The lines of an offer after the customer's message. One that names nothing leaves them as they are."""
    wanted, kept = _lines_named(change, names, left)
    if wanted:
        return offered | wanted if adds_to_a_request(change) else wanted
    start = left if means_the_whole_order(change) else offered
    return _without(start, kept) or _without(left, kept) or offered


def names_a_line(text: str, names: dict[str, str]) -> bool:
    wanted, kept = _lines_named(text, names, {})
    return bool(wanted or kept)


def _without(lines: Lines, kept: Lines) -> Lines:
    return {sku: count - kept.get(sku, 0) for sku, count in lines.items() if count > kept.get(sku, 0)}


def _lines_named(request: str, names: dict[str, str], left: Lines) -> tuple[Lines, Lines]:
    """Returns the lines that the customer wants refunded, and the lines that they are keeping."""
    wanted: Lines = {}
    kept: Lines = {}
    for clause in _CLAUSE.split(request):
        clause_words = [singular(word) for word in words(clause)]
        for sku in names:
            place = _place_of_name(clause_words, sku, names)
            if place is None:
                continue
            lines = kept if _KEEPS.search(clause) else wanted
            lines.setdefault(sku, _count_before(clause_words, place, left.get(sku, 0)))
    return wanted, kept


def _count_before(clause_words: list[str], place: int, available: int) -> int:
    """The count given just before this place, as in "two of the", up to what is available. With none, all of it."""
    for word in reversed(clause_words[max(0, place - 3) : place]):
        if word not in ("of", "the", "x"):
            return min(_COUNTS.get(word, available), available)
    return available


def _place_of_name(clause_words: list[str], sku: str, names: dict[str, str]) -> int | None:
    """The index of the word at which the clause begins to name this line, by its SKU or its title."""
    line_words = set(name_words(names[sku]))
    sku_words = list(name_words(sku))
    # A name is "Title (SKU)", or the SKU alone. A line that has no SKU has its title in that place.
    title = names[sku].removesuffix(f" ({sku})") if " " in names[sku] else ""
    other_names = (name_words(name) for key, name in names.items() if key != sku)
    distinctive_words = set(name_words(title)).difference(FUNCTION_WORDS, *other_names)
    for place, word in enumerate(clause_words):
        start = place
        while start and clause_words[start - 1] in line_words:
            start -= 1
        is_led_in = start == 0 or clause_words[start - 1] in _BEFORE_A_NAME
        if clause_words[place : place + len(sku_words)] == sku_words or word == "".join(sku_words):
            return place
        if word in distinctive_words and word.isalpha() and is_led_in:
            return start
    return None
