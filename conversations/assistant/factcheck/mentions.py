"""Finds where a draft names the items of the evidence: by title, by SKU, by part of a title, or by place."""

import re
from collections import defaultdict
from dataclasses import dataclass

from catalog.figures.numbers import ORDINALS
from catalog.records import Record
from catalog.text.words import WORD, fold, name_words, singular
from conversations.assistant.language import FUNCTION_WORDS, PRODUCT_NOUNS

_AFTER_A_PLACE = (["one"], ["is"], ["cost"])
_ADDRESS = re.compile(r"(?:://|www\.)[^\s)]+|(?<![\w.+-])[\w.+-]{1,64}@\S+")


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    items: tuple[Record, ...]  # Several if the words fit each of them.
    is_sure: bool = True  # Otherwise the words may be no name at all.
    is_whole: bool = True
    is_code: bool = False


def find_mentions(text: str, items: list[Record], listed: list[Record]) -> list[Mention]:
    """`listed` are the items that "the second" would count."""
    text = _ADDRESS.sub(lambda address: " " * len(address[0]), text)
    tokens = [match for match in WORD.finditer(text) if name_words(match[0])]
    said = [singular(fold(match[0])) for match in tokens]
    names, with_word = _names(items), _items_by_word(items)
    lengths = sorted({len(name) for name in names}, reverse=True)
    mentions: list[Mention] = []
    i = 0
    while i < len(tokens):
        start, before = tokens[i].start(), text[max(0, tokens[i].start() - 4) : tokens[i].start()].lower()
        length = next((n for n in lengths if i + n <= len(said) and tuple(said[i : i + n]) in names), 0)
        part, fitting = _part_of_a_title(text, tokens, said, i, with_word)
        is_capital = text[start].isupper()
        if length and length >= part:
            named, is_code = names[tuple(said[i : i + length])]
            is_sure = is_capital or length > 1 or not text[start].islower()
            mentions.append(Mention(start, tokens[i + length - 1].end(), named, is_sure, is_code=is_code))
        elif part and (is_capital or before == "the "):
            opens = not before.strip()[-1:].isalnum()
            is_sure = is_capital and len(fitting) == 1 and (part > 1 or not opens or text[tokens[i].end() :][:1] == ":")
            mentions.append(Mention(start, tokens[i + part - 1].end(), fitting, is_sure, is_whole=False))
            length = part
        elif before == "the " and len(listed) > 1 and (place := ORDINALS.get(said[i], 0)) in range(1, len(listed) + 1):
            mentions.append(
                Mention(*tokens[i].span(), (listed[place - 1],), said[i + 1 : i + 2] in _AFTER_A_PLACE, is_whole=False)
            )
        i += length or 1
    return _without_brands(text, mentions)


def _part_of_a_title(
    text: str, tokens: list[re.Match[str]], said: list[str], start: int, with_word: dict[str, dict[int, Record]]
) -> tuple[int, tuple[Record, ...]]:
    """How many words from `start` on are all in one title, and the items that have such a title."""
    fitting = with_word.get(said[start], {})
    if not fitting or said[start] in FUNCTION_WORDS or said[start] in PRODUCT_NOUNS or not said[start][0].isalpha():
        return 0, ()
    end = start + 1
    while end < len(said) and text[tokens[end - 1].end() : tokens[end].start()] in (" ", "-", " + "):
        fewer = {id_: item for id_, item in fitting.items() if id_ in with_word.get(said[end], ())}
        if not fewer or said[end] in FUNCTION_WORDS or said[end] in said[start:end]:
            break
        fitting, end = fewer, end + 1
    return end - start, tuple(fitting.values())


def _without_brands(text: str, mentions: list[Mention]) -> list[Mention]:
    """In "the Acme Rocket", "Acme" does not name Acme Bar Tape."""
    kept: list[Mention] = []
    for mention in mentions:
        if not kept or text[kept[-1].end : mention.start] != " " or (kept[-1].is_whole and mention.is_whole):
            kept.append(mention)
        elif not kept[-1].is_whole:
            kept[-1] = mention
    return kept


def _names(items: list[Record]) -> dict[tuple[str, ...], tuple[tuple[Record, ...], bool]]:
    names: dict[tuple[str, ...], tuple[tuple[Record, ...], bool]] = {}
    for item in items:
        offers: defaultdict[str, list[int]] = defaultdict(list)
        for offer in item.all_offers:
            offers[offer.sku].append(offer.id)
        for sku, ids in offers.items():
            if any(map(str.isdigit, sku)) and not sku.isdecimal():  # Some shops' SKUs are plain words.
                names.setdefault(name_words(sku), ((item.narrowed(tuple(ids)),), True))
    for title in {name_words(item.title) for item in items}:
        names[title] = tuple(item for item in items if name_words(item.title) == title), False
    names.pop((), None)
    return names


def _items_by_word(items: list[Record]) -> dict[str, dict[int, Record]]:
    found: defaultdict[str, dict[int, Record]] = defaultdict(dict)
    for item in items:
        for word in name_words(item.title):
            found[word][item.id] = item
    return found
