"""The items that meet a filter: a page of them with their total, or the cheapest, soonest or longest."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal

from catalog.evidence import Detail, Filter, Record
from catalog.text.figures import Figure, find_figures
from conversations.assistant.attributes import DURATION, START, details_for, meaning_of
from conversations.assistant.protocols import Catalogue, read_refs

PAGE = 8
READ_FOR_DURATIONS = 300
_SECONDS = {"second": 1, "month": 2_629_800, "night": 86_400, "working day": 120_960}


class TooManyItems(Exception):
    """Durations are text, so they are compared outside SQL, and only for so many items."""


def for_sql(conditions: Filter, catalogue: Catalogue) -> Filter:
    """The same conditions, with dates tied to the shop's own columns and durations turned into ids."""
    if conditions.earliest:
        names = (name for name in catalogue.attribute_names("date") if meaning_of(Detail(name, "date", "")) == START)
        conditions = replace(conditions, date_names=tuple(names))
    if conditions.shortest or conditions.longest:
        lengths = {item.id: rank(item, "shortest", date.min) for item in read_all(conditions, catalogue)}
        fitting = [id_ for id_, n in lengths.items() if n and conditions.shortest <= n <= (conditions.longest or n)]
        conditions = replace(conditions, entries=tuple(fitting or [0]), shortest=0, longest=0)
    return conditions


def page(conditions: Filter, limit: int, catalogue: Catalogue) -> tuple[list[Record], int]:
    ids = catalogue.filter(conditions, limit)
    total = catalogue.count(conditions) if len(ids) == limit else conditions.offset + len(ids)
    return read_matching(ids, conditions, catalogue), total


def read_all(conditions: Filter, catalogue: Catalogue) -> list[Record]:
    if len(ids := catalogue.filter(replace(conditions, offset=0), READ_FOR_DURATIONS + 1)) > READ_FOR_DURATIONS:
        raise TooManyItems
    return read_matching(ids, conditions, catalogue)


def read_matching(ids: Sequence[int], conditions: Filter, catalogue: Catalogue) -> list[Record]:
    """The items, each with only those variants that meet the conditions."""
    records = catalogue.read(ids)
    several = {record.id: record for record in records if len(record.offers) > 1}
    if not several or conditions == Filter():
        return records
    refs = catalogue.matching_offers(replace(conditions, entries=tuple(several), words=(), mentioning=(), without=()))
    fewer = read_refs(catalogue, [ref for ref in refs if len(ref.offers) < len(several[ref.entry].offers)])
    return list(({record.id: record for record in records} | {record.id: record for record in fewer}).values())


def rank(item: Record, order: str, today: date) -> Decimal | None:
    """The item's place in an order such as "cheapest"; the lowest comes first. None if it has no such value."""
    if order in ("cheapest", "dearest"):
        return None if not item.prices else item.prices[0].amount if order == "cheapest" else -item.prices[-1].amount
    for detail in details_for(item, START if order == "soonest" else DURATION):
        if detail.day:
            return Decimal(detail.day.toordinal()) if detail.day >= today else None
        for figure in (figure for figure in find_figures(detail.value) if figure.numbers):
            return Decimal(seconds_of(figure)) * (-1 if order == "longest" else 1)
    return None


def seconds_of(duration: Figure) -> int:
    """Roughly, where months and working days are concerned."""
    return int(sum(duration.numbers[:1]) * _SECONDS.get(min(duration.units, default=""), 1))
