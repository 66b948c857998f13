"""How common each term and sentence is in the catalogue. What most entries say tells none of them apart."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from catalog.text.terms import text_terms
from catalog.text.words import sentences

# A sentence is boilerplate if at least this many passages, and this share of them, have it.
FEWEST_REPEATS = 5
REPEATED_SHARE = 0.8
SHORTEST_BOILERPLATE = 5  # words: a category or an attribute repeats too, and does tell items apart
LONGEST_TEXT = 4000  # characters: the rest of a passage is not searched for boilerplate


class Frequencies:
    """Counted on a sample of one shelf's passages, each given as (text, terms)."""

    def __init__(self, sample: Sequence[Sequence[str]]) -> None:
        self._texts = [text[:LONGEST_TEXT] for text, _ in sample]
        self._questions = sum("\n" not in text for text in self._texts)
        size = len(sample) + 2
        counts = Counter(term for _, terms in sample for term in set(terms.split()))
        self._weights = {term: math.log(size / count) / math.log(size) for term, count in counts.items()}

    def weight(self, term: str) -> float:
        """From 1 for a term that is rare or absent, to 0 for one that is in every passage of a large shop."""
        return self._weights.get(term, 1.0)

    @property
    def sparseness(self) -> float:
        """From 1 for a few FAQ questions, which are the passages of one line, to 0 for a hundred."""
        return max(0, 1 - self._questions / 100)

    @property
    def smallness(self) -> float:
        """From 1 for a few passages to 0 for two hundred."""
        return max(0, 1 - len(self._texts) / 200)

    def is_in_boilerplate(self, terms: Sequence[str]) -> bool:
        return any(set(terms) <= set(text_terms(sentence)) for sentence in self._boilerplate)

    def is_boilerplate(self, sentence: str) -> bool:
        return sentence in self._boilerplate

    def without_boilerplate(self, text: str) -> str:
        if not self._boilerplate:
            return text
        return "\n".join(sentence for sentence in sentences(text) if sentence not in self._boilerplate) or text

    @cached_property
    def _boilerplate(self) -> frozenset[str]:
        counts = Counter(sentence for text in self._texts for sentence in set(sentences(text)))
        enough = max(FEWEST_REPEATS, REPEATED_SHARE * len(self._texts))
        repeated = (sentence for sentence, count in counts.items() if count >= enough)
        return frozenset(sentence for sentence in repeated if len(sentence.split()) >= SHORTEST_BOILERPLATE)
