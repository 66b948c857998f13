"""Finds the variants that a clause names, and checks what it says of their stock."""

import re
from collections import defaultdict
from collections.abc import Iterator

from catalog.evidence import Offer, Record
from catalog.text.words import words
from conversations.assistant.attributes import STOCK
from conversations.assistant.factcheck.draft import Sentence
from conversations.assistant.factcheck.passages import is_negated
from conversations.assistant.factcheck.verdict import Finding, Level
from conversations.assistant.language import SIZES

_STOCK = re.compile(
    r"(?P<not>(?:\bnot|n't|no longer) (?:\w+ )?)?"
    r"\b(?:in stock|(?P<out>out of stock|sold out|unavailable)|(?P<offered>available))\b",
    re.I,
)


def offers_by_value(item: Record, text: str) -> list[list[Offer]]:
    """For each option's value that the text has, such as "large", the variants with that value."""
    having: defaultdict[str, list[Offer]] = defaultdict(list)
    for offer in (offer for offer in item.all_offers if offer.active):
        for _, value in offer.options:
            having[_spelled(value)].append(offer)
    said = _spelled(text)
    # "43" stands for "43 cm", and "blue" does not for "light blue".
    named = [value for value in having if value in said or re.sub(r"(?<=\d )[a-z]{2} $", "", value) in said]
    return [having[value] for value in named if not any(value in other and value != other for other in named)]


def _spelled(text: str) -> str:
    spaced = re.sub(r"(?<=\d)(?=[a-z])", " ", re.sub(r"\b(extra|x+)[ -](?=small|large)", r"\1", text.lower()))
    return f" {' '.join(SIZES.get(word, word) for word in words(spaced))} "


def check_stock(sentence: Sentence) -> Iterator[Finding]:
    for match in _STOCK.finditer(sentence.masked, sentence.start, sentence.end):
        start, end = sentence.clause_at(match.start())
        names, owners = sentence.names_for(match.start()), sentence.owners(match.start())
        is_there = bool(match["out"]) == bool(match["not"])
        levels = [_level(item, sentence, start, end, is_there, bool(match["offered"])) for item in owners]
        is_hedged = is_negated(sentence.masked[start : match.start()]) or "?" in sentence.masked[start : sentence.end]
        # "Delivery is available" is not about the item that went before.
        is_of_the_owner = (
            all(each.is_sure and start <= each.start < end for each in names[-1:])
            if names
            else len(owners) == 1
            and re.fullmatch(r"\W*(?:it|they)\W+(?:\w+ ){1,2}", sentence.text[start : match.start()], re.I)
        )
        says = " · ".join(f"{item.title}: {stock_of(item)}" for item in owners[:4])
        if set(levels) == {Level.SUPPORTED} and not is_hedged:
            yield Finding(Level.SUPPORTED, STOCK, *match.span(), says, owners[0].id, "" if match["offered"] else STOCK)
        else:
            is_false = set(levels) == {Level.FALSE} and is_of_the_owner and not is_hedged
            yield Finding(Level.FALSE if is_false else Level.DOUBTED, STOCK, *match.span(), says)


def _level(item: Record, sentence: Sentence, start: int, end: int, is_there: bool, is_only_offered: bool) -> Level:
    if not item.is_available:
        return Level.FALSE if is_there else Level.SUPPORTED

    def agrees(offer: Offer) -> bool:
        return (
            (offer.in_stock is not False if is_only_offered else offer.in_stock is True)
            if is_there
            else offer.in_stock is False
        )

    in_clause = offers_by_value(item, sentence.text[start:end])
    in_sentence = offers_by_value(item, sentence.text[sentence.start : sentence.end])
    meant = (set.intersection(*map(set, in_clause)) or {o for each in in_clause for o in each}) if in_clause else set()
    if not any(map(agrees, meant or (offer for offer in item.all_offers if offer.active))):
        # "Available in red" may list the options, and "red is not available" may mean that there is none.
        return Level.DOUBTED if is_only_offered and (meant or not is_there) else Level.FALSE
    others = (offer for each in in_sentence if each not in in_clause for offer in each)
    return Level.SUPPORTED if all(map(agrees, [*(meant or item.offers), *others])) else Level.DOUBTED


def stock_of(item: Record) -> str:
    offers = [offer for offer in item.all_offers if offer.active]
    if not item.is_available:
        return "no longer available"
    if gone := [offer.label for offer in offers if offer.in_stock is False]:
        return "sold out" if len(gone) == len(offers) else f"sold out in {', '.join(gone[:12])}"
    return "in stock" if all(offer.in_stock for offer in offers) else "no stock level is given"
