"""A figure of a draft, with the facts that have its value and the words that say what it is the figure of."""

import re
from dataclasses import dataclass
from functools import cached_property

from catalog.figures import Figure, Kind
from catalog.figures.scanner import BLANK
from catalog.records import ITEM, Record
from catalog.text.words import code_of
from conversations.assistant.attributes import PRICE
from conversations.assistant.factcheck.draft import Sentence, items_of
from conversations.assistant.factcheck.mentions import Mention
from conversations.assistant.factcheck.passages import (
    PRICE_WORDS,
    TEXT,
    Fact,
    Passage,
    content_words,
    is_negated,
    passages_of,
)
from conversations.assistant.factcheck.verdict import CheckContext, Finding, Level
from conversations.assistant.language import LIGHT_ROOTS

Source = tuple[Passage, Fact]
# "La X cuesta 45 $": a name, one word and a figure give the item's price in any language.
_NAME_WORD_FIGURE = re.compile(r"\W*?(?:\w{1,3} )?\x01+[\s:–-]*\w*[\s:–-]*\x00+[^\w\x01]*")
_OWNER_FIRST = re.compile(r"\W*?(?:\w{1,3} )?(?:(?P<name>\x01+)|it|they)(?P<verb>[^\x00\x01]*)\x00+[^\w\x01]*", re.I)


class Facts:
    """Every figure of the evidence."""

    def __init__(self, context: CheckContext, in_the_draft: list[Figure]) -> None:
        self.in_the_draft = in_the_draft
        self.context, self.records = context, {record.id: record for record in context.records}
        self.all: list[Source] = []
        for record in context.records:
            self.all += ((each, fact) for each in passages_of(record) for fact in each.facts)
        self.asked = content_words(f"{context.question} {context.earlier_questions}")
        self._stating: dict[tuple[object, ...], list[Source]] = {}

    def stating(self, figure: Figure) -> list[Source]:
        key = (figure.kind, figure.numbers, figure.units, figure.dates, figure.word)
        if key not in self._stating:
            self._stating[key] = [source for source in self.all if _states(source[1], figure)] or self._spelled(figure)
        return self._stating[key]

    def is_of_an_item(self, source: Source) -> bool:
        return self.records[source[0].entry].kind == ITEM

    def _spelled(self, code: Figure) -> list[Source]:
        """The evidence may write the code "Cortex-A7" with a space."""
        passages = (each for record in self.context.records for each in passages_of(record) if code.kind is Kind.CODE)
        spelling = re.compile(r"(?<![^\W_])" + r"\W?".join(map(re.escape, code_of(code.word))) + r"(?!\d)", re.I)
        return [(each, Fact(code, frozenset(), each.words)) for each in passages if spelling.search(each.text)]


def _states(fact: Fact, figure: Figure) -> bool:
    theirs = fact.figure
    if figure.kind is Kind.NUMBER:  # Its unit may be in a language that is not read.
        hours = {minutes / 60 for minutes in theirs.numbers} if theirs.kind is Kind.TIME else set()
        return not (fact.written | hours).isdisjoint(figure.numbers)
    if figure.kind is theirs.kind is Kind.PHONE:
        return theirs.word.endswith(figure.word.lstrip("0"))
    if figure.word == "h" and theirs.kind is Kind.TIME:  # "17 h" is a time of day in French.
        return any(seconds / 60 in theirs.numbers for seconds in figure.numbers)
    return figure.is_stated_by(theirs)


@dataclass(frozen=True)
class Claim:
    figure: Figure
    sentence: Sentence
    facts: Facts

    @property
    def text(self) -> str:
        return self.sentence.text[self.figure.start : self.figure.end]

    @cached_property
    def clause(self) -> str:
        return f"{self.sentence.heading} {self.sentence.masked[slice(*self.sentence.clause_at(self.figure.start))]}"

    @cached_property
    def near(self) -> frozenset[str]:
        return content_words(self.clause)

    @cached_property
    def said(self) -> frozenset[str]:
        """The words that tell what it is a figure of, other than a price."""
        return self.near - LIGHT_ROOTS - PRICE_WORDS

    @cached_property
    def names(self) -> list[Mention]:
        """In "A and B cost 1 and 2", each figure has the name in its own place."""
        names = self.sentence.names_for(self.figure.start)
        alike = [each for each in self.sentence.figures if each.kind is self.figure.kind]
        figures = next(each for each in self.sentence.lists_of(alike) if self.figure in each)
        is_in_order = len(names) == len(figures) == len(items_of(names)) and names[-1].end <= figures[0].start
        return [names[figures.index(self.figure)]] if is_in_order else names

    @cached_property
    def owners(self) -> list[Record]:
        return items_of(self.names) or self.sentence.carried

    @cached_property
    def is_named_beside(self) -> bool:
        """Whether its own clause surely names its owner."""
        start, end = self.sentence.clause_at(self.figure.start)
        listed = self.sentence.names_for(self.figure.start)
        is_beside = any(start <= each.start < end for each in listed) or len(self.names) < len(listed)
        if listed and not is_beside:  # "At £89, the Rocket" and "the Rocket, which is £89".
            gap = self.sentence.masked[min(self.figure.end, listed[-1].end) : max(self.figure.start, listed[0].start)]
            is_beside = BLANK not in gap and content_words(f"{gap} {self.clause}") <= LIGHT_ROOTS | PRICE_WORDS
        return is_beside and all(each.is_sure for each in self.names)

    @cached_property
    def says_no_more(self) -> bool:
        """Whether the sentence says no more than that the owner has this price."""
        whole = f"{self.sentence.heading} {self.sentence.masked[self.sentence.start : self.sentence.end]}"
        if self.figure.kind not in (Kind.MONEY, Kind.FREE) or not self.owners or len(self.sentence.figures) > 1:
            return False
        is_bare = not content_words(whole) - PRICE_WORDS - LIGHT_ROOTS
        return is_bare or (self.is_named_beside and bool(_NAME_WORD_FIGURE.fullmatch(whole)))

    @cached_property
    def gives_the_price(self) -> bool:
        """Whether its own clause says no more than that, whatever the rest of the sentence says."""
        if self.figure.kind is not Kind.MONEY or not (match := _OWNER_FIRST.fullmatch(self.clause)):
            return False
        if self.sentence.is_english:
            return bool(self.owners) and not self.said and not is_negated(self.clause)
        return bool(match["name"]) and self.is_named_beside and len(match["verb"].split()) <= 2

    def shares_a_word(self, found: frozenset[str]) -> bool:
        """Whether the sentence or the customer says one of these words."""
        sentence = self.sentence
        own = content_words(f"{sentence.heading} {sentence.masked[sentence.start : sentence.end]}")
        return not (found - LIGHT_ROOTS - PRICE_WORDS).isdisjoint(own | self.facts.asked)

    @property
    def is_of_an_attribute(self) -> bool:
        """Whether its words are those of an attribute of the owner's that has a figure of this kind."""
        owners = {item.id for item in self.owners}
        typed = (fact for each, fact in self.facts.all if each.entry in owners and each.attribute != TEXT)
        return any(fact.figure.kind is self.figure.kind and fact.near & (self.near - LIGHT_ROOTS) for fact in typed)

    def finding(self, level: Level, source: Source | None = None, says: str = "") -> Finding:
        span = (self.figure.kind.value, self.figure.start, self.figure.end)
        if level is Level.FALSE or source is None:
            return Finding(level, *span, says or self._known())
        return Finding(level, *span, source[0].text, source[0].entry, source[0].attribute)

    def _known(self) -> str:
        """What the evidence has of this kind, for the owner or the subject."""
        entries = {*(item.id for item in self.owners), *self.sentence.cited, *self.facts.context.subjects}
        kind = Kind.MONEY if self.figure.kind is Kind.FREE else self.figure.kind
        known = [each for each, fact in self.facts.all if each.entry in entries and fact.figure.kind is kind]
        known.sort(key=lambda each: (all(each.entry != item.id for item in self.owners), each.attribute != PRICE))
        return " · ".join(list(dict.fromkeys(each.text[:300] for each in known))[:4]) or NOTHING


NOTHING = "The entries have nothing of the kind."
