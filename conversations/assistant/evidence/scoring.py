"""Scores a passage for a query: its similarity in meaning, plus the words that they share, weighted by rarity."""

from dataclasses import dataclass, field
from functools import cached_property

from catalog.records import Filter
from catalog.text.frequencies import Frequencies
from catalog.text.terms import query_terms
from conversations.assistant.language import FUNCTION_WORDS, PRODUCT_NOUNS, with_synonyms

# Every kind of passage is scored on one scale. A match needs FOUND, and is weak under SURE.
# From NEAR up, an entry that is no match may still be offered by its name.
NEAR = 0.5
FOUND = 0.65
SURE = 0.85
STOP_TERMS = frozenset(query_terms(" ".join(FUNCTION_WORDS | PRODUCT_NOUNS)))


@dataclass(frozen=True)
class Query:
    text: str
    keywords: str | None = None  # The words of the text that say what is sought, if the caller knows them.
    conditions: Filter = field(default_factory=Filter)

    @cached_property
    def _weights_cache(self) -> dict[Frequencies, list[tuple[frozenset[str], float]]]:
        """The cache of `_weighted_terms`, so that they are worked out once for all the passages."""
        return {}

    @cached_property
    def terms(self) -> list[str]:
        if self.keywords is None:
            return [term for term in query_terms(self.text) if term not in STOP_TERMS]
        return query_terms(self.keywords)

    @cached_property
    def terms_and_synonyms(self) -> list[str]:
        synonyms = [synonym for term in self.terms for synonym in sorted(with_synonyms(term))]
        return list(dict.fromkeys([*self.terms, *synonyms]))

    def share_in(self, passage: frozenset[str], frequencies: Frequencies) -> float:
        """How much of the query the passage has, from 0 to 1."""
        shared_weight = 0.0
        total_weight = 0.0
        for synonyms, weight in self._weighted_terms(frequencies):
            total_weight += weight
            if not passage.isdisjoint(synonyms):
                shared_weight += weight
        return round(shared_weight / (total_weight or 1), 6)

    def share_of(self, passage: frozenset[str], frequencies: Frequencies) -> float:
        """How much of the passage the query has. It is high only for a short one, such as a name or a question."""
        passage_terms = passage - STOP_TERMS
        shared_terms = passage_terms.intersection(self.terms_and_synonyms)
        if not shared_terms:
            return 0
        return sum(map(frequencies.weight, shared_terms)) / (sum(map(frequencies.weight, passage_terms)) or 1)

    def _weighted_terms(self, frequencies: Frequencies) -> list[tuple[frozenset[str], float]]:
        """Each term together with its synonyms, and the weight of the commonest of them."""
        if frequencies not in self._weights_cache:
            groups = [with_synonyms(term) for term in self.terms]
            self._weights_cache[frequencies] = [(group, min(map(frequencies.weight, group))) for group in groups]
        return self._weights_cache[frequencies]
