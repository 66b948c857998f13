"""Finds the variants that a clause names, and checks what it says of their stock."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator

from catalog.records import Offer, Record
from catalog.text.words import words
from conversations.assistant.attributes import STOCK
from conversations.assistant.factcheck.draft import Sentence
from conversations.assistant.factcheck.passages import is_negated
from conversations.assistant.factcheck.verdict import Finding, Level
from conversations.assistant.language import GRAMMAR, SIZES

_STOCK = re.compile(
    r"(?P<not>(?:\bnot|n't|no longer) (?:\w+ )?)?"
    r"\b(?:in stock|(?P<out>out of stock|sold out|unavailable)|(?P<offered>available))\b",
    re.I,
)
_CONDITION = re.compile(r"\b(?:if|when|once|whether|until)\b", re.I)
_NO_SUBJECT = re.compile(r"\W*(?:(?:is|are) (?:\w+ )?)?", re.I)
_PRONOUN = re.compile(r"\W*(?:(?:it|they)\W+(?:\w+ ){1,2}|we (?:\w+ )?have (?:it|them) )", re.I)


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
    matches = list(_STOCK.finditer(sentence.masked, sentence.start, sentence.end))
    for match in matches:
        start, end = sentence.clause_at(match.start())
        owners, lead = sentence.owners(match.start()), sentence.masked[start : match.start()]
        is_hedged = is_negated(lead) or "?" in sentence.masked[start:end] or bool(_CONDITION.search(lead))
        is_of_the_owner = _is_of_the_owner(sentence, match, owners)
        for low, high in sentence.clauses if len(matches) == len(owners) == 1 else ():
            if 0 < low - end <= len(" and ") and _only_names_variants(owners[0], sentence.text[low:high]):
                end = high  # "In stock in S, M and L".
        is_there = bool(match["out"]) == bool(match["not"])
        levels = [_level(item, sentence, start, end, is_there, bool(match["offered"])) for item in owners]
        says = " · ".join(f"{item.title}: {stock_of(item)}" for item in owners[:4])
        if set(levels) == {Level.SUPPORTED} and not is_hedged:
            yield Finding(Level.SUPPORTED, STOCK, *match.span(), says, owners[0].id, "" if match["offered"] else STOCK)
        else:
            is_false = set(levels) == {Level.FALSE} and is_of_the_owner and not is_hedged
            yield Finding(Level.FALSE if is_false else Level.DOUBTED, STOCK, *match.span(), says)


def _is_of_the_owner(sentence: Sentence, match: re.Match[str], owners: list[Record]) -> bool:
    """ "Delivery is available" is not about the item that went before."""
    (start, end), names = sentence.clause_at(match.start()), sentence.names_for(match.start())
    if not all(each.is_sure for each in names[-1:]):
        return False
    if names and start <= names[-1].start < end:
        return True
    lead = sentence.text[start : match.start()]
    carries_on = bool(names) and names[-1].start < start and not match["offered"] and _NO_SUBJECT.fullmatch(lead)
    return len(owners) == 1 and bool(
        carries_on or _PRONOUN.fullmatch(lead) or _only_names_variants(owners[0], lead, GRAMMAR)
    )


def _only_names_variants(item: Record, text: str, besides: Container[str] = ()) -> bool:
    options = _spelled(" ".join(" ".join(option) for offer in item.all_offers for option in offer.options))
    rest = (word for word in _spelled(text).split() if f" {word} " not in options)
    return bool(offers_by_value(item, text)) and not is_negated(text) and all(word in besides for word in rest)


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
    groups = [meant.intersection(each) for each in in_clause] or [{each for each in item.all_offers if each.active}]
    if not all(any(map(agrees, group)) for group in groups):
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
