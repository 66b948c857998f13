"""Finds whole titles and codes in a message."""

from collections.abc import Iterator

from catalog.evidence import Ref
from catalog.text.words import name_words, singular
from conversations.assistant.language import FUNCTION_WORDS, PRODUCT_NOUNS, TOPIC_ROOTS, root
from conversations.assistant.protocols import Catalogue
from conversations.assistant.understanding.clause import Mention, Token, take

LONGEST_CODE = 10  # words
_BEFORE_A_NAME = frozenset("the about is of for and or with vs than does compare".split()) | {""}
_BEFORE_A_CODE = frozenset("sku code item product number no".split())


def find_mentions(text: str, tokens: list[Token], catalogue: Catalogue) -> list[Mention]:
    """Where two overlap the longer wins. Their tokens are taken."""
    candidates = [*_titles(tokens, catalogue), *_codes(text, tokens, catalogue)]
    mentions = []
    for mention in sorted(candidates, key=lambda mention: -sum(token.word != "the" for token in mention.tokens)):
        if not any(token.taken for token in mention.tokens):
            take(mention.tokens)
            mentions.append(mention)
    return sorted(mentions, key=lambda mention: mention.tokens[0].start)


def _titles(tokens: list[Token], catalogue: Catalogue) -> Iterator[Mention]:
    places = [i for i, token in enumerate(tokens) if token.word not in ("and", "the")]
    message = [singular(tokens[i].word) for i in places]
    for start, place in enumerate(places):
        length, entries = catalogue.lexicon.title_at(message, start)
        if not entries:
            continue
        span = tokens[place : places[start + length - 1] + 1]
        if _is_meant_as_name(span, tokens[place - 1].word if place else "", catalogue):
            yield Mention(tuple(Ref(entry) for entry in entries), tuple(span))


def _is_meant_as_name(span: list[Token], before: str, catalogue: Catalogue) -> bool:
    """A shop may call a bicycle "India" or have both an item and a category called "Bar Tape"."""
    is_capitalised = span[0].typed[0].isupper() and bool(before)
    title = tuple(singular(token.word) for token in span)
    if all(word in FUNCTION_WORDS or word in PRODUCT_NOUNS or root(word) in TOPIC_ROOTS for word in title):
        return is_capitalised and before in _BEFORE_A_NAME
    if len(title) <= 2 and any(name_words(category) == title for category in catalogue.lexicon.categories()):
        return before == "the" and span[-1].word == title[-1]
    if len(title) > 1:
        return True
    word = span[0].word
    if before in ("to", "in", "from", "a", "an", "any") or word.isdecimal():
        return is_capitalised and not catalogue.is_english(word)
    if word != title[0] and len(catalogue.lexicon.with_word(title[0])) > 1:
        return False
    return is_capitalised or before in _BEFORE_A_NAME or not catalogue.is_english(word)


def _codes(text: str, tokens: list[Token], catalogue: Catalogue) -> Iterator[Mention]:
    for start, first in enumerate(tokens):
        code = ""
        for end, last in enumerate(tokens[start : start + LONGEST_CODE], start + 1):
            code += last.typed.casefold().replace("'", "")
            if not (refs := catalogue.lexicon.with_code(code)):
                continue
            is_announced = start > 0 and tokens[start - 1].word in _BEFORE_A_CODE
            if code.isdecimal():
                is_price = first is not last or text[max(0, first.start - 1) : first.start] in tuple("$€£₹¥")
                is_code = not is_price and (
                    is_announced or len(code) > 5 or len(tokens) == 1 or _follows_asking(tokens, start)
                )
            else:
                is_code = is_announced or not (code.isalpha() and first is last and catalogue.is_english(code))
                is_code &= not all(token.word in FUNCTION_WORDS for token in tokens[start:end])
            # The start of a longer code is another code: AB-1 is not AB-1-XL.
            goes_on = text[last.end : last.end + 1] == "-" and text[last.end + 1 : last.end + 2].isalnum()
            if is_code and not goes_on:
                yield Mention(tuple(refs), tuple(tokens[start:end]), is_code=True)


def _follows_asking(tokens: list[Token], start: int) -> bool:
    before = " ".join(token.word for token in tokens[max(0, start - 2) : start])
    return len(tokens[start].word) > 2 and before in ("much is", "price of", "price for", "me about", "what about")
