"""Tags the whole titles and the codes in a message."""

from collections.abc import Iterator

from catalog.records import Ref
from catalog.text.words import fold, name_words, singular
from conversations.assistant.protocols import Catalogue
from conversations.assistant.references.tokens import Token, tag

LONGEST_CODE = 10  # words
Found = Iterator[tuple[list[Token], list[Ref]]]


def tag_names(text: str, tokens: list[Token], catalogue: Catalogue) -> list[list[Token]]:
    """Returns the words of each title and code. Where two overlap, the longer wins."""
    spans, found = [], [*_titles(text, tokens, catalogue), *_codes(text, tokens, catalogue)]
    for span, refs in sorted(found, key=lambda each: -len(each[0])):
        if not any(token.tag for token in span):
            tag(span, "name", refs=tuple(refs))
            spans.append(span)
    return spans


def _titles(text: str, tokens: list[Token], catalogue: Catalogue) -> Found:
    kept = [token for token in tokens if name_words(token.word)]
    message = [singular(token.word) for token in kept]
    for start, first in enumerate(kept):
        length, entries = catalogue.lexicon.title_at(message, start)
        if not entries:
            continue
        span, before = tokens[first.place : kept[start + length - 1].place + 1], tokens[max(first.place - 1, 0)]
        # A shop may call a bicycle "India", or have both an item and a category called "Bar Tape".
        is_plain = not any(token.is_topic for token in span) or (length == 1 and catalogue.is_word(first.word))
        is_plain = catalogue.lexicon.is_category(message[start : start + length]) or (is_plain and span != tokens)
        is_capitalised = first.typed[0].isupper() and first.place > 0 and not before.is_in("introduces_a_place")
        # A button writes a namesake as "Delta ($300)".
        if not is_plain or is_capitalised or before.is_in("introduces_a_name") or text.startswith(" (", span[-1].end):
            yield span, [Ref(entry) for entry in entries]


def _codes(text: str, tokens: list[Token], catalogue: Catalogue) -> Found:
    folded = [fold(token.typed) for token in tokens]
    for start, first in enumerate(tokens):
        code, lexicon = "", catalogue.lexicon
        for end, last in enumerate(tokens[start : start + LONGEST_CODE], start + 1):
            code += folded[end - 1]
            if not (refs := lexicon.with_code(code)):
                continue
            # Some shops' codes are plain words or short numbers. Those count only if they are introduced, or alone.
            is_worded = all(token.word.isalpha() and catalogue.is_word(token.word) for token in tokens[start:end])
            is_marked = tokens[start - 1].is_in("introduces_a_code") if start else end == len(tokens)
            is_price = text[first.start - 1 : first.start] in tuple("$€£₹¥")
            # The start of a longer code is another code: AB-1 is not AB-1-XL.
            goes_on = text[last.end : last.end + 1] == "-" and text[last.end + 1 : last.end + 2].isalnum()
            is_plain = len(code) < 6 if code.isdecimal() else is_worded
            if (not is_plain or (is_marked and len(code) > 2)) and not (goes_on or is_price):
                yield tokens[start:end], refs
