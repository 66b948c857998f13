"""The evidence as passages: a price, an attribute or a sentence, each with its words and its figures."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache

from catalog.figures import Figure, Kind, find_figures
from catalog.figures.languages import find_figures_in_any_language
from catalog.figures.numbers import NUMBER, read_number
from catalog.figures.scanner import blank
from catalog.records import FAQ, ITEM, Money, Offer, Record
from catalog.text.words import sentence_spans, words
from conversations.assistant.attributes import PRICE, meaning_of
from conversations.assistant.factcheck.plain import plain
from conversations.assistant.language import ATTRIBUTES, FUNCTION_WORDS, GRAMMAR, NEGATIONS, QUALIFIERS, root

FORMER_PRICE, TEXT = "former price", "text"
LONGEST_LEAD_IN = 120
LONGEST_LABEL = 6  # words
SHARE_OF_FUNCTION_WORDS = 0.2
_LABEL = re.compile(r"([^\d;.:\n]+): (?:[\d.,]+(?: to | ?[-–] ?))?$")
_CLAUSE_BREAK = re.compile(r"[,;()—，、；]| [-–] | (?:and|or|but|while|whereas|although|so|plus|with) ", re.I)
_POLARITY_BREAK = re.compile(
    r"[;()—]| [-–] |, (?:and|so) | (?:but|however|whereas|although) | (?=except|without)", re.I
)
_NUMBER = re.compile(NUMBER, re.I)


@dataclass(frozen=True)
class Passage:
    entry: int
    text: str
    affirmed: frozenset[str]
    denied: frozenset[str] = frozenset()
    setting: frozenset[str] = frozenset()  # The words of its title and heading, which have no polarity.
    attribute: str = TEXT
    facts: tuple["Fact", ...] = ()

    @property
    def words(self) -> frozenset[str]:
        return self.affirmed | self.denied | self.setting


@dataclass(frozen=True)
class Fact:
    figure: Figure
    written: frozenset[Decimal]  # Its numbers as they stand: 54 for "54 cm".
    near: frozenset[str]  # The words of its own clause.
    offers: tuple[Offer, ...] = ()  # For a price: the variants that have it.


def content_words(text: str) -> frozenset[str]:
    said = (word for word in words(text) if word in QUALIFIERS or not (word in GRAMMAR or word in NEGATIONS))
    return frozenset(map(root, said))


def is_negated(text: str) -> bool:
    return not NEGATIONS.isdisjoint(words(text))


def is_english(text: str) -> bool:
    """Short words are left out, as many languages have "a", "in" or "no"."""
    said = [word for word in words(text) if len(word) > 2 and word.isalpha()]
    return sum(word in FUNCTION_WORDS for word in said) >= SHARE_OF_FUNCTION_WORDS * len(said)


def numbers_in(text: str) -> frozenset[Decimal]:
    """ "1,2" may be a list, so its parts count too."""
    found = [*_NUMBER.findall(text), *re.findall(r"(?<![\d.])\d{1,2}(?=,\d\d?\b)|(?<=\d,)\d\d?\b", text)]
    return frozenset(number for each in found for number in read_number(each))


def clause_spans(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    return _spans(_CLAUSE_BREAK, text, start, end)


def polarity_spans(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """The parts that a "not" holds for. It reaches past commas, as in "we don't take cash, cheques or crypto"."""
    return _spans(_POLARITY_BREAK, text, start, end)


def _spans(breaks: re.Pattern[str], text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    for gap in (*(each.span() for each in breaks.finditer(text, start, end)), (end, end)):
        if text[start : gap[0]].strip(" .!?:"):
            yield start, gap[0]
        start = gap[1]


def cues_for(attribute: str) -> frozenset[str]:
    """The one-word ways to ask for an attribute, such as "cost" for the price."""
    return frozenset(root(cue[0]) for cue in ATTRIBUTES[attribute].cues if len(cue) == 1) if attribute else frozenset()


PRICE_WORDS = cues_for(PRICE)


def as_figure(price: Money) -> Figure:
    return Figure(Kind.MONEY, 0, 0, (price.amount,), frozenset({price.currency}))


@lru_cache(maxsize=512)
def passages_of(record: Record) -> tuple[Passage, ...]:
    """Cached by the record's whole value, so a changed entry can never get old passages."""
    if not record.is_available:
        return ()
    link = _prose(record.id, record.url, frozenset())
    if record.kind != ITEM:
        # An FAQ's question is asked, not stated, and so is a heading that repeats it.
        title = () if record.kind == FAQ else _prose(record.id, record.title, frozenset())
        headings = {each.heading for each in record.sections if record.kind != FAQ}
        parts = (_prose(record.id, s.text, content_words(f"{record.title} {s.heading}")) for s in record.sections)
        titles = _prose(record.id, "\n".join(sorted(headings)), frozenset())
        return (*(passage for part in parts for passage in part), *title, *titles, *link)
    offers = [offer for offer in record.all_offers if offer.active]
    options = dict.fromkeys(f"{name}: {value}" for offer in offers for name, value in offer.options)
    name = content_words(f"{record.title} {record.category}")
    prose = _prose(record.id, "\n".join([record.body, record.title, record.category, *options]), name)
    notes = _prose(record.id, "\n".join(dict.fromkeys(offer.price_note for offer in offers)), name | PRICE_WORDS)
    prices = _prices(record, offers, name | content_words(" ".join(options)))
    return (*prices, *notes, *_details(record, name), *prose, *link)


def _prices(item: Record, offers: list[Offer], setting: frozenset[str]) -> Iterator[Passage]:
    for attribute, verb in ((PRICE, "costs"), (FORMER_PRICE, "was")):
        by_price: dict[Money, list[Offer]] = {}
        for offer in offers:
            if price := offer.price if attribute == PRICE else offer.former_price:
                by_price.setdefault(price, []).append(offer)
        near = PRICE_WORDS | content_words("" if attribute == PRICE else "reduced sale regular former original")
        for price, having in by_price.items():
            figures = [as_figure(price), *[Figure(Kind.FREE, 0, 0)] * (price.amount == 0)]
            facts = tuple(Fact(figure, frozenset({price.amount}), near, tuple(having)) for figure in figures)
            which = f" in {', '.join(offer.label for offer in having[:4])}" * (len(having) < len(offers))
            note = having[0].price_note if attribute == PRICE else ""
            text = f"{item.title} {verb} {price} {note}".strip() + which
            yield Passage(item.id, text, near, setting=setting | content_words(note), attribute=attribute, facts=facts)


def _details(item: Record, setting: frozenset[str]) -> Iterator[Passage]:
    for detail in item.details:
        label = content_words(detail.label) | cues_for(meaning_of(detail))
        text = f"{item.title}, {detail.label.lower()}: {detail.shown}"
        if detail.kind == "boolean":
            sides = (label, frozenset[str]()) if detail.is_yes else (frozenset[str](), label)
            yield Passage(item.id, text, *sides, setting, detail.name)
            continue
        # A column called "weeks" or "weight kg" gives its numbers their unit.
        unit = "".join(words(detail.label)[-1:]) if detail.kind == "number" else ""
        value = f"{detail.day:%A} {detail.shown}" if detail.day else f"{detail.shown} {unit}"
        for part in _prose(item.id, value, setting):
            facts = tuple(replace(fact, near=fact.near | label) for fact in part.facts)
            yield replace(part, text=text, setting=setting | label, attribute=detail.name, facts=facts)


def _prose(entry: int, written: str, setting: frozenset[str]) -> Iterator[Passage]:
    text = plain(written).text
    figures = find_figures_in_any_language(text)
    masked = blank(text, ((figure.start, figure.end) for figure in figures))
    lead_in = ""  # The lines under "We do not take back:" have its words and its polarity.
    for start, end in sentence_spans(masked):
        sides = [frozenset[str](), frozenset[str]()]
        for low, high in polarity_spans(masked, start, end):
            part = f"{lead_in} {masked[low:high]}"
            sides[is_negated(part)] |= content_words(part)
        facts: list[Fact] = []
        for low, high in clause_spans(masked, start, end):
            first, last = (bisect_left(figures, place, key=lambda each: each.start) for place in (low, high))
            near = content_words(masked[low:high])
            for figure in figures[first:last]:
                numbers = numbers_in(text[figure.start : figure.end])
                facts += (Fact(each, numbers, near) for each in (figure, *_with_the_labels_unit(figure, text, start)))
        yield Passage(entry, text[start:end].strip(), sides[0], sides[1], setting, facts=tuple(facts))
        if text[start:end].rstrip().endswith(":"):
            lead_in = masked[start:end][-LONGEST_LEAD_IN:]


def _with_the_labels_unit(number: Figure, text: str, start: int) -> list[Figure]:
    """A table leaves the unit to its header, as in "Days in transit: 3 to 6"."""
    label = number.kind is Kind.NUMBER and _LABEL.search(text, max(start, number.start - 80), number.start)
    said = words(label[1])[-LONGEST_LABEL:] if label else []
    readings = (find_figures(" ".join([text[number.start : number.end], *said[n:]])) for n in range(len(said)))
    return next((each[:1] for each in readings if each and each[0].kind in (Kind.DURATION, Kind.QUANTITY)), [])
