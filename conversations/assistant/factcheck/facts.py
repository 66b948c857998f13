"""Every figure that the evidence states, with the words that say what it is the figure of."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from catalog.evidence import FAQ, ITEM, Money, Record
from catalog.text.figures import Figure, Kind, find_figures
from catalog.text.figures.scanner import blank
from catalog.text.words import sentence_spans, singular, words
from conversations.assistant.attributes import OWN, PRICE, meaning_of
from conversations.assistant.factcheck.draft import CLAUSE_BREAK
from conversations.assistant.factcheck.plain import plain
from conversations.assistant.language import ATTRIBUTES, FUNCTION_WORDS, PRODUCT_NOUNS, root

FORMER_PRICE, TEXT = "former price", "text"
_BETWEEN = re.compile(r"(between \x00+) and (?=\x00)")
_SAYS_NOTHING = frozenset({root("fee"), root("day")})
_TELLING_VERBS = frozenset("end take ask".split())


@dataclass(frozen=True)
class Fact:
    entry: int
    attribute: str  # PRICE, FORMER_PRICE, a detail's name, or TEXT for a figure in prose.
    figure: Figure
    says: str
    near: frozenset[str] = frozenset()  # The telling words of its own clause or label.
    around: frozenset[str] = frozenset()  # Those of its sentence and heading.
    offer: int | None = None
    asked_as: tuple[str, ...] = ()
    sentence: str = ""
    preceding: str = ""  # The words on either side of it, in prose.
    following: str = ""
    price: Money | None = None

    @property
    def name(self) -> str:
        """Tells one variant's price from another's."""
        return f"{PRICE} {self.price}" if self.price else self.attribute


def telling_words(text: str) -> frozenset[str]:
    said = words(text.lower().replace("money back", "refund"))
    kept = (w for w in said if (w not in FUNCTION_WORDS or w in _TELLING_VERBS) and singular(w) not in PRODUCT_NOUNS)
    return frozenset(root(word) for word in kept if not word.isdecimal()) - _SAYS_NOTHING


def as_figure(price: Money) -> Figure:
    return Figure(Kind.MONEY, 0, 0, (price.amount,), frozenset({price.currency}))


@lru_cache(maxsize=512)
def facts_of(record: Record) -> tuple[Fact, ...]:
    """Cached by the record's whole value, so a changed entry can never get old facts."""
    if not record.is_available:
        return ()
    links = [Fact(record.id, "link", figure, record.url) for figure in find_figures(record.url)]
    if record.kind == ITEM:
        options = " ; ".join(
            dict.fromkeys(f"{name} {value}" for offer in record.all_offers for name, value in offer.options)
        )
        prose = "\n".join([record.title, record.category, options, record.body])
        return (*_prices(record), *_details(record), *links, *_in_prose(record.id, prose, ""))
    # An FAQ's question is asked, not stated.
    titles = () if record.kind == FAQ else _in_prose(record.id, record.title, "")
    in_sections = (_in_prose(record.id, part.text, f"{record.title} {part.heading}") for part in record.sections)
    return (*links, *titles, *(fact for facts in in_sections for fact in facts))


def _prices(item: Record) -> Iterator[Fact]:
    for offer in (offer for offer in item.all_offers if offer.active):
        name = f"{item.title} {offer.label}".strip()
        if offer.price:
            figures = [as_figure(offer.price), *([Figure(Kind.FREE, 0, 0)] if offer.price.amount == 0 else [])]
            for figure in figures:
                yield Fact(
                    item.id,
                    PRICE,
                    figure,
                    f"{name} costs {offer.price}",
                    offer=offer.id,
                    asked_as=(PRICE,),
                    price=offer.price,
                )
        if offer.former_price:
            yield Fact(
                item.id, FORMER_PRICE, as_figure(offer.former_price), f"{name} was {offer.former_price}", offer=offer.id
            )


def _details(item: Record) -> Iterator[Fact]:
    for detail in item.details:
        meaning = meaning_of(detail)
        cues = " ".join(word for cue in ATTRIBUTES[meaning].cues for word in cue) if meaning else ""
        near = telling_words(f"{detail.label} {cues}")
        says = f"{item.title}, {detail.label.lower()}: {detail.shown}"
        # A column called "weeks" or "weight kg" gives its numbers their unit.
        unit = words(detail.label)[-1] if detail.kind == "number" else ""
        spellings = [detail.shown, f"{detail.day:%A}" if detail.day else "", f"{detail.value} {unit}" if unit else ""]
        for figure in (figure for spelling in spellings for figure in find_figures(plain(spelling).text)):
            yield Fact(
                item.id, detail.name, figure, says, near, asked_as=(meaning, OWN + detail.name), sentence=detail.shown
            )


def _in_prose(entry: int, written: str, heading: str) -> Iterator[Fact]:
    text = plain(written).text
    figures = find_figures(text)
    masked = blank(text, ((figure.start, figure.end) for figure in figures))
    masked = _BETWEEN.sub(lambda match: match[1] + " to  ", masked)  # One range, not two clauses.
    lead_in = ""
    for start, end in sentence_spans(masked):
        sentence = masked[start:end]
        for figure in (figure for figure in figures if start <= figure.start < end):
            place = figure.start - start
            before, after = CLAUSE_BREAK.split(sentence[:place])[-1], CLAUSE_BREAK.split(sentence[place:])[0]
            near, around = telling_words(before + after), telling_words(f"{heading} {lead_in} {sentence}")
            yield Fact(
                entry,
                TEXT,
                figure,
                text[start:end],
                near,
                around,
                sentence=text[start:end],
                preceding=text[start : figure.start],
                following=text[figure.end : end],
            )
        lead_in = sentence if re.search(r":\s*$", sentence) else lead_in
