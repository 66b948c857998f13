"""Finds passages by full-text search and Chroma together, and items by SQL filters. It returns ids, never facts."""

import logging
from collections.abc import Sequence
from typing import Any

from django.db.models import Case, Count, Exists, F, OuterRef, Q, QuerySet, Subquery, When

from catalog.evidence import ITEM, ITEM_FAQS, ITEMS, Filter, Hit, Ref
from catalog.models import Attribute, Entry, Passage, Variant
from catalog.search.full_text import full_text_matches
from catalog.search.full_text import rebuild_full_text as rebuild_full_text  # Callers know it by this name.
from catalog.search.index import Index
from desk.db import sql

CANDIDATES = 12
MAX_FAQS_OF_AN_ITEM = 200
_PASSAGE = ("id", "entry_id", "section", "text")
_ORDERS = {"cheapest": ["today"], "dearest": ["-today"], "soonest": ["day"]}

logger = logging.getLogger(__name__)


def search_shelf(index: Index, shelf: str, text: str, keywords: Sequence[str]) -> list[Hit]:
    known = _ask_chroma(index, shelf, text, None)
    candidates = {*known, *full_text_matches(shelf, keywords, CANDIDATES)}
    if shelf != ITEMS:
        # A policy edited a moment ago is not in Chroma yet, and may share no word with the question.
        waiting = "WHERE shelf = %s AND NOT embedded AND entry_id IS NOT NULL LIMIT %s"
        candidates.update(id_ for (id_,) in sql.values(Passage, ("id",), waiting, shelf, 2 * CANDIDATES))
    live = f"WHERE id IN {sql.marks(ids := list(candidates))} AND entry_id IS NOT NULL"
    return _rank(index, shelf, text, sql.values(Passage, _PASSAGE, live, *ids), known) if ids else []


def search_faqs_of(index: Index, item: int, text: str) -> list[Hit]:
    of_the_item = "WHERE entry_id IN (SELECT id FROM catalog_entry WHERE about_id = %s AND active) LIMIT %s"
    return _rank(index, ITEM_FAQS, text, sql.values(Passage, _PASSAGE, of_the_item, item, MAX_FAQS_OF_AN_ITEM), {})


def _rank(index: Index, shelf: str, text: str, passages: list[list[Any]], known: dict[int, float]) -> list[Hit]:
    if unscored := [id_ for id_, *_ in passages if id_ not in known]:
        known = known | _ask_chroma(index, shelf, text, unscored)
    hits = [
        Hit(entry, section, known[id_] if id_ in known else index.embedder.similarities(text, [passage])[0])
        for id_, entry, section, passage in passages
    ]
    return sorted(hits, key=lambda hit: (-hit.similarity, hit.entry, hit.section))


def _ask_chroma(index: Index, shelf: str, text: str, ids: list[int] | None) -> dict[int, float]:
    if not (shelves := index.shelves):
        return {}
    vector = index.embedder.embed(text)
    try:
        return shelves.nearest(shelf, vector, CANDIDATES) if ids is None else shelves.similarities(shelf, vector, ids)
    except Exception as error:  # Whatever is wrong with Chroma, keyword search can still answer.
        logger.warning("Chroma did not answer (%s). If this lasts, run doctor.", error)
        index.note_failure()
        return {}


def filter_items(conditions: Filter, limit: int, now: str) -> list[int]:
    """One page of the available items that meet the conditions."""
    offers = _offers(conditions, now)
    if conditions.order == "soonest":
        offers = offers.annotate(day=Subquery(_dates(conditions).order_by("value").values("value")[:1]))
    # Not grouped by item, so that the database can walk the price index and stop early.
    ordered = offers.order_by(*_ORDERS.get(conditions.order, ()), "entry_id").values_list("entry_id", flat=True)
    end = conditions.offset + limit
    fetched = 4 * end
    while len(items := list(dict.fromkeys(found := list(ordered[:fetched])))) < end and len(found) == fetched:
        fetched *= 4
    return items[conditions.offset : end]


def count_items(conditions: Filter, now: str) -> int:
    return _offers(conditions, now).aggregate(items=Count("entry_id", distinct=True))["items"]


def _todays_price(now: str) -> Any:
    """The sale rule of `catalog.entries.queries`, in SQL. With no sales it is the bare, indexed column."""
    if not sql.values(Variant, ("entry_id",), "WHERE sale_price IS NOT NULL LIMIT 1"):
        return F("price")
    is_lower = Q(sale_price__lt=F("price")) | Q(price=None)
    is_running = Q(sale_starts__lte=now) & (Q(sale_ends="") | Q(sale_ends__gte=now))
    return Case(When(is_lower & is_running, then="sale_price"), default="price")


def _offers(conditions: Filter, now: str) -> QuerySet[Any]:
    bounds = _given({"today__gte": conditions.lowest, "today__lte": conditions.highest})
    choices = {
        "entry__category__in": conditions.categories,
        "entry_id__in": conditions.entries,
        "currency__in": conditions.currencies,
    }
    offers = Variant.objects.alias(today=_todays_price(now)).filter(
        active=True, entry__active=True, **bounds, **{k: v for k, v in choices.items() if v}
    )
    if conditions.excluded:
        offers = offers.exclude(entry_id__in=conditions.excluded)
    if conditions.in_stock:
        offers = offers.exclude(in_stock=False)
    if conditions.order in ("cheapest", "dearest"):
        offers = offers.filter(today__isnull=False)
    return offers.filter(Exists(_dates(conditions))) if conditions.earliest or conditions.latest else offers


def _dates(conditions: Filter) -> QuerySet[Attribute]:
    days = _given({"value__gte": conditions.earliest, "value__lte": conditions.latest})
    dates = Attribute.objects.filter(entry_id=OuterRef("entry_id"), kind="date", **days)
    if conditions.month:
        dates = dates.filter(value__contains=f"-{conditions.month:02}-")
    return dates.filter(name__in=conditions.date_names) if conditions.date_names else dates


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


def date_attribute_names() -> list[str]:
    return list(Attribute.objects.filter(kind="date").order_by().values_list("name", flat=True).distinct())


def policy_ids(limit: int) -> list[int]:
    return list(Entry.objects.filter(kind="policy", active=True).order_by("id").values_list("id", flat=True)[:limit])


def _given(conditions: dict[str, Any]) -> dict[str, Any]:
    return {lookup: str(value) for lookup, value in conditions.items() if value is not None}
