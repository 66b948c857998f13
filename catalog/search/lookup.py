"""Gives one turn its access to the catalogue: search, and reading entries."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

from django.db.models.functions import Length

from catalog.entries.queries import read_records
from catalog.entries.versions import refresh_passages
from catalog.evidence import ATTRIBUTE, CATEGORY, ITEM, OPTION, Facet, Filter, Hit, Record, Ref
from catalog.models import Attribute, CatalogueState, Entry, Variant
from catalog.models.entries import PASSAGE_FORMAT
from catalog.search import filters, queries
from catalog.search.embeddings import Embedder, load_embedder
from catalog.search.index import Index
from catalog.text.frequencies import Frequencies
from catalog.text.lexicon import Lexicon, Name
from catalog.text.passages import LONGEST_LABEL
from desk.db.thread_priority import yield_if_costly

DESCRIPTIONS_LEARNED, LEARNED_OF_EACH = 1000, 1500  # For mending typos. More would slow the start.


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
            if state.passage_format != PASSAGE_FORMAT:
                refresh_passages()
            # Turns wait for this. With the old names, "Bench Cover" would get the price of the "Bench".
            if state.revision != self._revision:
                if state.last_deletion > self._revision:
                    self._lexicon, self._revision = Lexicon(), -1
                _learn_changes(self._lexicon, self._revision)
                self._revision = state.revision
            return Lookup(self.index, self._lexicon, now, state.revision)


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
    items = entries.filter(kind=ITEM).values_list("id", "title", "category", "active", "unlisted")
    for id_, title, category, active, unlisted in items:
        # A name of one word, such as "Mug", may be said without meaning the unlisted item.
        name = "" if unlisted and len(title.split()) < 2 else title
        lexicon.put(Name.of(id_, name, category, skus[id_], active and not unlisted and id_ in offered))
        if active and not unlisted:
            lexicon.learn(f"{title} {category}")
    for body in entries.filter(kind=ITEM, active=True, unlisted=False).values_list("body", flat=True)[
        :DESCRIPTIONS_LEARNED
    ]:
        lexicon.learn(body[:LEARNED_OF_EACH])
    for facet in _facets(since):
        lexicon.add_facet(facet)
        lexicon.learn(facet.value)
    for texts in entries.filter(active=True).exclude(kind=ITEM).values_list("title", "body", "keywords").iterator():
        lexicon.learn(" ".join(texts))


def _facets(since: int) -> set[Facet]:
    changed = {"entry__revision__gt": since, "entry__active": True, "entry__unlisted": False}
    offers = Variant.objects.filter(active=True, **changed).order_by().distinct()
    attributes = Attribute.objects.filter(kind__in=("text", "number", "boolean"), **changed).order_by().distinct()
    short = attributes.alias(length=Length("value")).filter(length__lte=LONGEST_LABEL)
    return {
        *(Facet(CATEGORY, "", name) for name in offers.values_list("entry__category", flat=True)),
        *(Facet(OPTION, *option) for options in offers.values_list("options", flat=True) for option in options),
        *(Facet(ATTRIBUTE, *pair) for pair in short.values_list("name", "value")),
    }


class Lookup:
    """Lives for one turn. Each entry is read from SQL when the turn first needs it. A costly turn yields here."""

    def __init__(self, index: Index, lexicon: Lexicon, now: str, revision: int) -> None:
        self._index, self._now, self._revision = index, now, revision
        self._records: dict[int, Record] = {}
        self._lexicon = lexicon
        self._hits: dict[tuple[object, ...], list[Hit]] = {}

    def pause(self) -> None:
        yield_if_costly()

    @property
    def lexicon(self) -> Lexicon:
        yield_if_costly()
        return self._lexicon

    def read(self, ids: Iterable[int]) -> list[Record]:
        yield_if_costly()
        wanted = list(dict.fromkeys(ids))
        if unread := [id_ for id_ in wanted if id_ not in self._records]:
            self._records |= read_records(unread, self._now)
        return [self._records[id_] for id_ in wanted if id_ in self._records]

    def known_as(self, name: str) -> list[Ref]:
        """The items with this SKU, key or name."""
        return queries.offers_known_as(name) if name else []

    def search(self, shelf: str, text: str, terms: Sequence[str], limit: int = queries.CANDIDATES) -> list[Hit]:
        if (key := (shelf, text, tuple(terms), limit)) not in self._hits:
            yield_if_costly()
            self._hits[key] = queries.search_shelf(self._index, shelf, text, terms, limit, self._revision)
        return list(self._hits[key])

    def search_entries(self, shelf: str, text: str, terms: Sequence[str], entries: Sequence[int]) -> list[Hit]:
        return queries.search_entries(self._index, shelf, text, terms, entries)

    def faqs_of(self, item: int) -> list[int]:
        return queries.faqs_of(item)

    def frequencies(self, shelf: str) -> Frequencies:
        yield_if_costly()
        return self._index.frequencies(shelf, self._revision)

    def filter(self, conditions: Filter, limit: int) -> list[int]:
        yield_if_costly()
        return filters.filter_items(conditions, limit, self._now)

    def count(self, conditions: Filter) -> int:
        return filters.count_items(conditions, self._now)

    def matching_offers(self, conditions: Filter) -> list[Ref]:
        return filters.matching_offers(conditions, self._now)

    def attribute_names(self, kind: str) -> list[str]:
        return filters.attribute_names(kind)

    def policy_ids(self, limit: int) -> list[int]:
        return queries.policy_ids(limit)

    def titles(self) -> dict[str, list[str]]:
        return queries.titles_by_category()

    def similarities(self, text: str, others: Sequence[str]) -> list[float]:
        yield_if_costly()
        return self._index.embedder.similarities(text, others)

    def is_word(self, word: str) -> bool:
        yield_if_costly()
        return self._index.embedder.is_word(word)
