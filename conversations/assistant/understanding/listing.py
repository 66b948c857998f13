"""Turns conditions into a page of items, and picks the cheapest, soonest or longest."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal

from catalog.evidence import Detail, Filter, Record
from catalog.text.figures import find_figures
from conversations.assistant.attributes import DURATION, PRICE, START, details_for, meaning_of
from conversations.assistant.plan import Gap, Items, Missing, Part, Remark
from conversations.assistant.protocols import Catalogue
from conversations.assistant.understanding.ranges import seconds_of

PAGE = 8
RANKED_IN_MEMORY = 300
_ASK_BEHIND = {Remark.SOONEST: START, Remark.SHORTEST: DURATION, Remark.LONGEST: DURATION}


def page_of(conditions: Filter, asks: tuple[str, ...], catalogue: Catalogue) -> Items | Missing:
    if conditions.shortest or conditions.longest:
        if (narrowed := _of_that_length(conditions, catalogue)) is None:
            return Missing(Gap.QUESTION)
        conditions, asks = narrowed, tuple(dict.fromkeys([*asks, DURATION]))
    if conditions.earliest:
        conditions = replace(conditions, order=conditions.order or "soonest", date_names=_start_names(catalogue))
        asks = tuple(dict.fromkeys([*asks, START]))
    elif conditions.lowest is not None or conditions.highest is not None:
        conditions = replace(conditions, order=conditions.order or "cheapest")
    ids = catalogue.filter(conditions, PAGE)
    records = tuple(_within(record, conditions) for record in catalogue.read(ids))
    if records:
        matches = catalogue.count(conditions) if len(ids) == PAGE else conditions.offset + len(ids)
        return Items(records, asks, search=conditions, matches=matches)
    if conditions.offset:
        return Missing(Gap.NO_MORE)
    is_narrowed = (conditions.categories or conditions.entries) and not conditions.excluded
    wider = Filter(conditions.categories, conditions.entries, order="cheapest")
    return Missing(Gap.NO_MATCH, alternatives=tuple(catalogue.read(catalogue.filter(wider, 3) if is_narrowed else [])))


def _of_that_length(conditions: Filter, catalogue: Catalogue) -> Filter | None:
    """None if there are too many items to read them all."""
    ids = catalogue.filter(conditions, RANKED_IN_MEMORY)
    lengths = {item.id: _rank(item, Remark.SHORTEST, date.min) for item in catalogue.read(ids)}
    fitting = [
        id_
        for id_, length in lengths.items()
        if length and conditions.shortest <= length <= (conditions.longest or length)
    ]
    return (
        replace(conditions, entries=tuple(fitting or [0]), shortest=0, longest=0)
        if len(ids) < RANKED_IN_MEMORY
        else None
    )


def extreme_of(conditions: Filter, remark: Remark, asks: tuple[str, ...], catalogue: Catalogue, today: date) -> Part:
    if remark is Remark.SOONEST:
        conditions = replace(conditions, earliest=conditions.earliest or today, date_names=_start_names(catalogue))
    is_sorted_by_sql = remark in (Remark.CHEAPEST, Remark.DEAREST, Remark.SOONEST)
    order, limit = (remark.value, PAGE) if is_sorted_by_sql else ("", RANKED_IN_MEMORY)
    ids = catalogue.filter(replace(conditions, order=order), limit)
    if not ids or (len(ids) == limit and not is_sorted_by_sql):
        return Missing(Gap.QUESTION if ids else Gap.NO_MATCH)
    best = extreme_among([_within(record, conditions) for record in catalogue.read(ids)], remark, asks, today)
    # With its search, so that "and the cheapest?" stays among the same items.
    return replace(best, search=replace(conditions, order=order)) if isinstance(best, Items) else best


def extreme_among(records: Sequence[Record], remark: Remark, asks: tuple[str, ...], today: date) -> Part:
    """By today's values. Items that tie are all shown."""
    ranked = [
        (rank, item) for item in records if item.is_available and (rank := _rank(item, remark, today)) is not None
    ]
    asks = tuple(dict.fromkeys([_ASK_BEHIND.get(remark, PRICE), *asks]))
    if not ranked:
        return Missing(Gap.QUESTION)
    if PRICE in asks and len({price.currency for _, item in ranked for price in item.prices}) > 1:
        return Items(tuple(item for _, item in ranked[:PAGE]), asks, needs_code=True)  # There is no exchange rate.
    best = min(rank for rank, _ in ranked)
    return Items(tuple(item for rank, item in ranked if rank == best)[:PAGE], asks, remark)


def _rank(item: Record, remark: Remark, today: date) -> Decimal | None:
    if remark in (Remark.CHEAPEST, Remark.DEAREST):
        return (
            None if not item.prices else item.prices[0].amount if remark is Remark.CHEAPEST else -item.prices[-1].amount
        )
    for detail in details_for(item, _ASK_BEHIND[remark]):
        if detail.day:
            return Decimal(detail.day.toordinal()) if detail.day >= today else None
        for figure in (figure for figure in find_figures(detail.value) if figure.numbers):
            length = Decimal(seconds_of(figure))
            return -length if remark is Remark.LONGEST else length
    return None


def _within(item: Record, conditions: Filter) -> Record:
    """Only the variants that meet the conditions."""
    fitting = tuple(
        offer.id
        for offer in item.offers
        if (conditions.lowest is None or (offer.price and offer.price.amount >= conditions.lowest))
        and (conditions.highest is None or (offer.price and offer.price.amount <= conditions.highest))
        and not (conditions.in_stock and offer.in_stock is False)
    )
    return item if len(fitting) == len(item.offers) else item.narrowed(fitting)


def _start_names(catalogue: Catalogue) -> tuple[str, ...]:
    return tuple(name for name in catalogue.date_attribute_names() if meaning_of(Detail(name, "date", "")) == START)
