"""Gives one turn its access to the catalogue: search, and reading entries."""

from collections.abc import Iterable, Sequence
from functools import cache

from catalog.entries import selections
from catalog.entries.queries import read_records
from catalog.records import Filter, Hit, Record, Ref
from catalog.search import filters, hybrid
from catalog.search.embeddings import Embedder, load_embedder
from catalog.search.index import Index
from catalog.search.lexicon_updates import CurrentLexicon
from catalog.text.frequencies import Frequencies
from catalog.text.lexicon import Lexicon


class SearchEngine:
    """What a process keeps between turns: the search index and the lexicon. It holds no facts."""

    def __init__(self, embedder: Embedder) -> None:
        self.index = Index(embedder)
        self.lexicon = CurrentLexicon()

    def open(self, now: str) -> "CatalogueReader":
        """A reader for one turn. `now` is the desk's wall clock, by which sales and policies start and end."""
        lexicon, revision = self.lexicon.get()
        return CatalogueReader(self.index, lexicon, now, revision)


@cache
def search_engine() -> SearchEngine:
    return SearchEngine(load_embedder())


class CatalogueReader:
    """One turn's view of the catalogue. Each entry is read from SQL when the turn first needs it."""

    def __init__(self, index: Index, lexicon: Lexicon, now: str, revision: int) -> None:
        self.lexicon = lexicon
        self._index = index
        self._now = now
        self._revision = revision
        self._records: dict[int, Record] = {}
        self._hits: dict[tuple[object, ...], list[Hit]] = {}

    def read(self, ids: Iterable[int]) -> list[Record]:
        wanted = list(dict.fromkeys(ids))
        if unread := [id_ for id_ in wanted if id_ not in self._records]:
            self._records |= read_records(unread, self._now)
        return [self._records[id_] for id_ in wanted if id_ in self._records]

    def known_as(self, name: str) -> list[Ref]:
        """The items with this SKU, key or name."""
        return selections.offers_known_as(name) if name else []

    def search(self, shelf: str, text: str, terms: Sequence[str], limit: int = hybrid.CANDIDATES) -> list[Hit]:
        key = (shelf, text, tuple(terms), limit)
        if key not in self._hits:
            self._hits[key] = hybrid.search_shelf(self._index, shelf, text, terms, limit)
        return list(self._hits[key])

    def search_entries(self, shelf: str, text: str, terms: Sequence[str], entries: Sequence[int]) -> list[Hit]:
        return hybrid.search_entries(self._index, shelf, text, terms, entries)

    def faqs_of(self, item: int) -> list[int]:
        return selections.faqs_of(item)

    def frequencies(self, shelf: str) -> Frequencies:
        return self._index.frequencies(shelf, self._revision)

    def filter(self, conditions: Filter, limit: int) -> list[int]:
        return filters.filter_items(conditions, limit, self._now)

    def count(self, conditions: Filter) -> int:
        return filters.count_items(conditions, self._now)

    def matching_offers(self, conditions: Filter) -> list[Ref]:
        return filters.matching_offers(conditions, self._now)

    def attribute_names(self, kind: str) -> list[str]:
        return filters.attribute_names(kind)

    def policy_ids(self, limit: int) -> list[int]:
        return selections.policy_ids(limit)

    def shop_text_ids(self, limit: int) -> list[int]:
        return selections.shop_text_ids(limit)

    def titles(self) -> dict[str, list[str]]:
        return selections.titles_by_category()

    def similarities(self, text: str, others: Sequence[str]) -> list[float]:
        return self._index.embedder.similarities(text, others)

    def relevance(self, text: str, passages: Sequence[str]) -> list[float]:
        return self._index.embedder.relevance(text, passages)

    def is_word(self, word: str) -> bool:
        return self._index.embedder.is_word(word)
