"""Gives one turn its access to the catalogue: search, and reading entries."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

from catalog.entries.queries import read_records
from catalog.evidence import ITEM, Filter, Hit, Record, Ref
from catalog.models import CatalogueState, Entry, Variant
from catalog.search import queries
from catalog.search.embeddings import Embedder, load_embedder
from catalog.search.index import Index
from catalog.text.lexicon import Lexicon, Name


class Library:
    """What a process keeps between turns: the search index and the lexicon. It holds no facts."""

    def __init__(self, embedder: Embedder) -> None:
        self.index = Index(embedder)
        self._lexicon = Lexicon()
        self._revision = -1
        self._updating = threading.Lock()

    def open(self, now: str) -> "Lookup":
        """`now` is the desk's wall clock, by which sales and policies start and end."""
        with self._updating:
            state = CatalogueState.load()
            if state.revision != self._revision:
                if state.last_deletion > self._revision:
                    self._lexicon, self._revision = Lexicon(), -1
                _learn_changes(self._lexicon, self._revision)
                self._revision = state.revision
            return Lookup(self.index, self._lexicon, now)


@cache
def shared_library() -> Library:
    return Library(load_embedder())


def _learn_changes(lexicon: Lexicon, since: int) -> None:
    skus, offered = defaultdict(list), set()
    variants = Variant.objects.filter(entry__revision__gt=since).values_list("entry_id", "id", "sku", "active")
    for entry, id_, sku, active in variants.iterator():
        skus[entry].append((sku, id_))
        if active:
            offered.add(entry)
    entries = Entry.objects.filter(revision__gt=since)
    for id_, title, category, active in entries.filter(kind=ITEM).values_list("id", "title", "category", "active"):
        lexicon.put(Name.of(id_, title, category, skus[id_], active and id_ in offered))
        if active:
            lexicon.learn(f"{title} {category}")
    for title, body in entries.filter(active=True).exclude(kind=ITEM).values_list("title", "body").iterator():
        lexicon.learn(f"{title} {body}")


class Lookup:
    """Lives for one turn. Each entry is read from SQL when the turn first needs it."""

    def __init__(self, index: Index, lexicon: Lexicon, now: str) -> None:
        self._index, self._now = index, now
        self._records: dict[int, Record] = {}
        self.lexicon = lexicon

    def read(self, ids: Iterable[int]) -> list[Record]:
        wanted = list(dict.fromkeys(ids))
        self._records |= read_records((id_ for id_ in wanted if id_ not in self._records), self._now)
        return [self._records[id_] for id_ in wanted if id_ in self._records]

    def known_as(self, name: str) -> list[Ref]:
        """The items with this SKU, key or name."""
        return queries.offers_known_as(name) if name else []

    def search(self, shelf: str, text: str, keywords: Sequence[str]) -> list[Hit]:
        return queries.search_shelf(self._index, shelf, text, keywords)

    def search_faqs_of(self, item: int, text: str) -> list[Hit]:
        return queries.search_faqs_of(self._index, item, text)

    def filter(self, conditions: Filter, limit: int) -> list[int]:
        return queries.filter_items(conditions, limit, self._now)

    def count(self, conditions: Filter) -> int:
        return queries.count_items(conditions, self._now)

    def date_attribute_names(self) -> list[str]:
        return queries.date_attribute_names()

    def policy_ids(self, limit: int) -> list[int]:
        return queries.policy_ids(limit)

    def similarities(self, text: str, others: Sequence[str]) -> list[float]:
        return self._index.embedder.similarities(text, others)

    def is_english(self, word: str) -> bool:
        return self._index.embedder.is_english(word)
