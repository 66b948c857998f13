"""Finds where a draft names the items of the evidence: by title, by SKU, or by words only one title has."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import takewhile

from catalog.evidence import Record
from catalog.text.figures.numbers import ORDINALS
from catalog.text.words import WORD, fold, name_words, singular
from conversations.assistant.language import FUNCTION_WORDS, PRODUCT_NOUNS, TERMS, root

_AFTER_A_PLACE = re.compile(r" (?:one|option|course|item|is|costs|has|starts|runs)\b|[,.]")


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    item: Record
    is_code: bool = False
    is_partial: bool = False


def find_mentions(text: str, items: list[Record], in_order: list[Record]) -> list[Mention]:
    tokens = [match for match in WORD.finditer(text) if fold(match[0]) not in ("and", "the")]
    said = [singular(fold(match[0])) for match in tokens]
    names = _names(items)
    longest = max(map(len, names), default=0)
    openers = {name[0] for name in names}
    own_words = _words_of_one_title(items)
    mentions: list[Mention] = []
    i = 0
    while i < len(tokens):
        lengths = range(min(longest, len(tokens) - i), 0, -1) if said[i] in openers else ()
        if length := next((n for n in lengths if tuple(said[i : i + n]) in names), 0):
            item, is_code = names[tuple(said[i : i + length])]
            mentions.append(Mention(tokens[i].start(), tokens[i + length - 1].end(), item, is_code))
        elif said[i] in own_words and _is_used_as_name(text, tokens[i].start(), tokens[i].end()):
            # "The Aster 13" is the Aster 13 Laptop, number and all.
            title = name_words(own_words[said[i]].title)
            rest = title[title.index(said[i]) :]
            length = len(
                list(takewhile(lambda pair: pair[0] == pair[1], zip(rest, said[i : i + len(rest)], strict=False)))
            )
            mentions.append(
                Mention(tokens[i].start(), tokens[i + length - 1].end(), own_words[said[i]], is_partial=length == 1)
            )
        elif place := _place(text, tokens[i], len(in_order)):
            mentions.append(Mention(*tokens[i].span(), in_order[place - 1], is_partial=True))
        i += length or 1
    return mentions


def _place(text: str, token: re.Match[str], count: int) -> int:
    """Which of the items "the second" or "the latter" is; 0 if the word is no such thing."""
    place = (ORDINALS | {"former": 1, "latter": count}).get(token[0].lower(), 0) if count > 1 else 0
    is_pointing = place and text[max(0, token.start() - 4) : token.start()].lower() == "the "
    return place if is_pointing and place <= count and _AFTER_A_PLACE.match(text, token.end()) else 0


def _names(items: list[Record]) -> dict[tuple[str, ...], tuple[Record, bool]]:
    names: dict[tuple[str, ...], tuple[Record, bool]] = {}
    # Backwards, so that of two items with one name the question's own wins.
    for item in reversed(items):
        for sku in dict.fromkeys(offer.sku for offer in item.all_offers if not offer.sku.isdecimal()):
            names[name_words(sku)] = item.narrowed(tuple(o.id for o in item.all_offers if o.sku == sku)), True
    names |= {name_words(item.title): (item, False) for item in reversed(items)}
    names.pop((), None)
    return names


def _words_of_one_title(items: list[Record]) -> dict[str, Record]:
    uses = Counter(word for item in items for word in set(name_words(item.title)))
    return {
        word: item
        for item in items
        for word in name_words(item.title)
        if uses[word] == 1 and len(word) > 1 and word.isalpha()
        if word not in FUNCTION_WORDS and word not in PRODUCT_NOUNS and root(word) not in TERMS
    }


def _is_used_as_name(text: str, start: int, end: int) -> bool:
    return text[start].isupper() or text[max(0, start - 4) : start].lower() == "the "
