"""Scores a passage for a query: its similarity in meaning, plus the words that they share, weighted by rarity."""

from dataclasses import dataclass, field
from functools import cached_property

from catalog.records import Filter
from catalog.text.frequencies import Frequencies
from catalog.text.terms import query_terms
from conversations.assistant.language import FUNCTION_WORDS, PRODUCT_NOUNS, with_synonyms

# Every kind of passage is scored on one scale. A match needs FOUND, and is weak under SURE.
# From NEAR up, an entry that is no match may still be offered by its name.
NEAR, FOUND, SURE = 0.5, 0.65, 0.85
STOP_TERMS = frozenset(query_terms(" ".join(FUNCTION_WORDS | PRODUCT_NOUNS)))


@dataclass(frozen=True)
class Query:
    text: str
    keywords: str | None = None  # The words of the text that say what is sought, if the caller knows them.
    conditions: Filter = field(default_factory=Filter)

    @cached_property
    def _weighted(self) -> dict[Frequencies, list[tuple[frozenset[str], float]]]:
        """Each term with its synonyms and its weight, worked out once for all the passages."""
        return {}

    @cached_property
    def terms(self) -> list[str]:
        if self.keywords is None:
            return [term for term in query_terms(self.text) if term not in STOP_TERMS]
        return query_terms(self.keywords)

    @cached_property
    def terms_and_synonyms(self) -> list[str]:
        return list(
            dict.fromkeys([*self.terms, *(each for term in self.terms for each in sorted(with_synonyms(term)))])
        )

    def share_in(self, passage: frozenset[str], counts: Frequencies) -> float:
        """How much of the query the passage has, from 0 to 1."""
        if (weighted := self._weighted.get(counts)) is None:
            ways = map(with_synonyms, self.terms)
            weighted = self._weighted[counts] = [(each, min(map(counts.weight, each))) for each in ways]
        found = total = 0.0
        for terms, weight in weighted:
            total += weight
            found += 0 if passage.isdisjoint(terms) else weight
        return round(found / (total or 1), 6)

    def share_of(self, passage: frozenset[str], counts: Frequencies) -> float:
        """How much of the passage the query has. It is high only for a short one, such as a name or a question."""
        own = passage - STOP_TERMS
        said = own.intersection(self.terms_and_synonyms)
        return sum(map(counts.weight, said)) / (sum(map(counts.weight, own)) or 1) if said else 0
