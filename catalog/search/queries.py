"""Finds passages by Chroma and full-text search together. It returns ids and scores, never facts."""

import logging
from collections.abc import Sequence
from heapq import nlargest
from typing import Any

from django.db.models import Q

from catalog.models import Entry, Passage, Variant
from catalog.records import ITEM, ITEMS, Hit, Ref
from catalog.search.full_text import full_text_matches
from catalog.search.full_text import rebuild_full_text as rebuild_full_text  # Callers know it by this name.
from catalog.search.index import Index
from desk.db import sql

CANDIDATES = 24
MAX_PASSAGES = 400  # Of the entries that a search is confined to.
MAX_EMBEDDED_NOW = 48  # Passages that Chroma does not have yet.
_PASSAGE = ("id", "entry_id", "section", "text", "terms")

logger = logging.getLogger(__name__)


def search_shelf(index: Index, shelf: str, text: str, terms: Sequence[str], limit: int, revision: int) -> list[Hit]:
    # All the passages of a small shelf are quicker to compare than to search.
    known = _ask_chroma(index, shelf, text, index.few_passages(shelf, revision) or limit)
    candidates = [*nlargest(limit, known, key=known.__getitem__), *full_text_matches(shelf, terms, limit // 2)]
    if shelf != ITEMS:
        # A policy edited a moment ago is not in Chroma yet, and may share no word with the question.
        waiting = "WHERE shelf = %s AND NOT embedded AND entry_id IS NOT NULL LIMIT %s"
        candidates += (id_ for (id_,) in sql.values(Passage, ("id",), waiting, shelf, CANDIDATES))
    live = f"WHERE id IN {sql.marks(ids := list(set(candidates)))} AND entry_id IS NOT NULL"
    return _hits(index, shelf, text, terms, sql.values(Passage, _PASSAGE, live, *ids), known) if ids else []


def search_entries(index: Index, shelf: str, text: str, terms: Sequence[str], entries: Sequence[int]) -> list[Hit]:
    theirs = f"WHERE entry_id IN {sql.marks(entries)} LIMIT %s"
    passages = sql.values(Passage, _PASSAGE, theirs, *entries, MAX_PASSAGES) if entries else []
    return _hits(index, shelf, text, terms, passages, {})


def _hits(
    index: Index, shelf: str, text: str, terms: Sequence[str], passages: list[list[Any]], known: dict[int, float]
) -> list[Hit]:
    if unscored := [id_ for id_, *_ in passages if id_ not in known]:
        known = known | _ask_chroma(index, shelf, text, unscored)
    held = {id_: frozenset(own.split()) for id_, *_, own in passages}
    waiting = sorted((row for row in passages if row[0] not in known), key=lambda row: -len(held[row[0]] & {*terms}))
    for id_, _, _, passage, _ in waiting[:MAX_EMBEDDED_NOW]:
        known[id_] = index.embedder.similarities(text, [passage])[0]
    hits = [Hit(entry, section, known[id_], held[id_]) for id_, entry, section, *_ in passages if id_ in known]
    return sorted(hits, key=lambda hit: (-hit.similarity, hit.entry, hit.section))


def _ask_chroma(index: Index, shelf: str, text: str, wanted: int | list[int]) -> dict[int, float]:
    """The similarities of the nearest `wanted` passages, or of those with these ids."""
    if not (vector_store := index.vector_store):
        return {}
    vector = index.embedder.embed(text)
    try:
        if isinstance(wanted, int):
            return vector_store.nearest(shelf, vector, wanted)
        return vector_store.similarities(shelf, vector, wanted)
    except Exception as error:  # Whatever is wrong with Chroma, keyword search can still answer.
        logger.warning("Chroma did not answer (%s). If this lasts, run doctor.", error)
        index.note_failure()
        return {}


def faqs_of(item: int) -> list[int]:
    return [id_ for (id_,) in sql.values(Entry, ("id",), "WHERE about_id = %s AND active LIMIT %s", item, MAX_PASSAGES)]


def items_known_as(name: str) -> list[int]:
    """The items with this key, else with this SKU, else with this name."""
    items = Entry.objects.filter(kind=ITEM).values_list("id", flat=True).distinct()
    return list(items.filter(key=name) or items.filter(variants__sku=name) or items.filter(title__iexact=name))


def offers_known_as(name: str) -> list[Ref]:
    variants = Variant.objects.filter(Q(sku=name) | Q(key=name)).order_by().values_list("entry_id", "id")[:CANDIDATES]
    offers: dict[int, tuple[int, ...]] = {}
    for entry, variant in variants:
        offers[entry] = (*offers.get(entry, ()), variant)
    return [Ref(*each) for each in offers.items()] or [Ref(entry) for entry in items_known_as(name)[:CANDIDATES]]


def policy_ids(limit: int) -> list[int]:
    policies = "WHERE kind = 'policy' AND active ORDER BY id LIMIT %s"
    return [id_ for (id_,) in sql.values(Entry, ("id",), policies, limit)]


def titles_by_category() -> dict[str, list[str]]:
    """The names of all available items that are listed."""
    titles: dict[str, list[str]] = {}
    items = (
        Entry.objects.filter(active=True, unlisted=False, variants__active=True)
        .order_by("category", "title")
        .distinct()
    )
    for category, title in items.values_list("category", "title"):
        titles.setdefault(category, []).append(title)
    return titles
