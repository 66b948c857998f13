"""The figures of the evidence, to be looked up by value."""

import re
from typing import NamedTuple

from catalog.figures import Figure, Kind
from catalog.records import ITEM
from catalog.text.words import code_of
from conversations.assistant.check.passages import (
    Fact,
    Passage,
    content_words,
    passages_of,
)
from conversations.assistant.check.verdict import CheckContext


class Occurrence(NamedTuple):
    """A figure of the evidence, with the passage that it stands in."""

    passage: Passage
    fact: Fact


class Facts:
    """Every figure of the evidence, beside those of the draft that is being checked."""

    def __init__(self, context: CheckContext, draft_figures: list[Figure]) -> None:
        self.draft_figures = draft_figures
        self.context = context
        self.records = {record.id: record for record in context.records}
        self.occurrences: list[Occurrence] = []
        for record in context.records:
            for passage in passages_of(record):
                for fact in passage.facts:
                    self.occurrences.append(Occurrence(passage, fact))
        self.customer_words = content_words(f"{context.question} {context.earlier_questions}")
        self._sources_by_value: dict[tuple[object, ...], list[Occurrence]] = {}

    def stating(self, figure: Figure) -> list[Occurrence]:
        """Returns the sources that have this figure's value."""
        value = (figure.kind, figure.numbers, figure.units, figure.dates, figure.word)
        if value not in self._sources_by_value:
            sources = [source for source in self.occurrences if _states(source.fact, figure)]
            if not sources and figure.kind is Kind.CODE:
                sources = self._other_spellings_of(figure)
            self._sources_by_value[value] = sources
        return self._sources_by_value[value]

    def is_of_an_item(self, passage: Passage) -> bool:
        """Whether the passage is from an item, and not from a policy or an FAQ."""
        return self.records[passage.entry].kind == ITEM

    def fees(self) -> list[Fact]:
        """Returns the amounts of money in policies and FAQs."""
        return [
            fact
            for passage, fact in self.occurrences
            if fact.figure.kind is Kind.MONEY and not self.is_of_an_item(passage)
        ]

    def _other_spellings_of(self, code: Figure) -> list[Occurrence]:
        """Finds a code that the evidence spaces or punctuates otherwise, such as "Cortex A7" for "Cortex-A7"."""
        spelling = re.compile(r"(?<![^\W_])" + r"\W?".join(map(re.escape, code_of(code.word))) + r"(?!\d)", re.I)
        sources = []
        for record in self.context.records:
            for passage in passages_of(record):
                if spelling.search(passage.text):
                    sources.append(Occurrence(passage, Fact(code, frozenset(), passage.words)))
        return sources


def _states(fact: Fact, figure: Figure) -> bool:
    """Whether a fact has the value of a figure of the draft."""
    evidence = fact.figure
    if figure.kind is Kind.NUMBER:  # Its unit may be in a language that is not read.
        hours = {minutes / 60 for minutes in evidence.numbers} if evidence.kind is Kind.TIME else set()
        return not (fact.written | hours).isdisjoint(figure.numbers)
    if figure.kind is evidence.kind is Kind.PHONE:
        return evidence.word.endswith(figure.word.lstrip("0"))
    if figure.word == "h" and evidence.kind is Kind.TIME:  # "17 h" is a time of day in French.
        return any(seconds / 60 in evidence.numbers for seconds in figure.numbers)
    return figure.is_stated_by(evidence)
