"""Tags the whole titles and the codes in a message."""

from collections.abc import Iterator

from catalog.records import Ref
from catalog.text.words import fold, name_words, singular
from conversations.assistant.offline.references.tokens import Token, tag
from conversations.assistant.protocols import Catalogue

LONGEST_CODE = 10  # words
Mention = tuple[list[Token], list[Ref]]  # The words of a title or code, and the items that it could mean.


def tag_names(text: str, tokens: list[Token], catalogue: Catalogue) -> list[list[Token]]:
    """Tags each title and code as a name, and returns the words of each. Where two overlap, the longer wins."""
    mentions = [*_titles(text, tokens, catalogue), *_codes(text, tokens, catalogue)]
    spans = []
    for span, refs in sorted(mentions, key=lambda mention: -len(mention[0])):
        if not any(token.tag for token in span):
            tag(span, "name", refs=tuple(refs))
            spans.append(span)
    return spans


def _titles(text: str, tokens: list[Token], catalogue: Catalogue) -> Iterator[Mention]:
    name_tokens = [token for token in tokens if name_words(token.word)]
    words = [singular(token.word) for token in name_tokens]
    for start, first in enumerate(name_tokens):
        length, entries = catalogue.lexicon.title_at(words, start)
        if not entries:
            continue
        last = name_tokens[start + length - 1]
        span = tokens[first.place : last.place + 1]
        before = tokens[max(first.place - 1, 0)]
        # A shop may call a bicycle "India", or have both an item and a category called "Bar Tape".
        is_ordinary = not any(token.is_topic for token in span) or (length == 1 and catalogue.is_word(first.word))
        is_ambiguous = catalogue.lexicon.is_category(words[start : start + length]) or (is_ordinary and span != tokens)
        is_capitalised = first.typed[0].isupper() and first.place > 0 and not before.is_in("introduces_a_place")
        is_from_a_button = text.startswith(" (", last.end)  # A button writes a namesake as "Delta ($300)".
        if not is_ambiguous or is_capitalised or before.is_in("introduces_a_name") or is_from_a_button:
            yield span, [Ref(entry) for entry in entries]


def _codes(text: str, tokens: list[Token], catalogue: Catalogue) -> Iterator[Mention]:
    folded = [fold(token.typed) for token in tokens]
    for start, first in enumerate(tokens):
        lexicon = catalogue.lexicon
        code = ""
        for end, last in enumerate(tokens[start : start + LONGEST_CODE], start + 1):
            code += folded[end - 1]
            refs = lexicon.with_code(code)
            if not refs:
                continue
            is_price = text[first.start - 1 : first.start] in tuple("$€£₹¥")
            # The start of a longer code is another code: AB-1 is not AB-1-XL.
            is_prefix = text[last.end : last.end + 1] == "-" and text[last.end + 1 : last.end + 2].isalnum()
            # Some shops' codes are plain words or short numbers. Those count only if they are introduced, or alone.
            is_all_words = all(token.word.isalpha() and catalogue.is_word(token.word) for token in tokens[start:end])
            is_ordinary = len(code) < 6 if code.isdecimal() else is_all_words
            is_introduced = start > 0 and tokens[start - 1].is_in("introduces_a_code")
            is_alone = start == 0 and end == len(tokens)
            is_a_code = not is_ordinary or ((is_introduced or is_alone) and len(code) > 2)
            if is_a_code and not (is_prefix or is_price):
                yield tokens[start:end], refs
