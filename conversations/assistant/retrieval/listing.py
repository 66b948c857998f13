"""The items that meet a filter: a page of them with their total, or the cheapest, soonest or longest."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal

from catalog.figures import Figure, Kind, find_figures
from catalog.records import ITEMS, Detail, Filter, Record
from catalog.text.terms import query_terms
from catalog.text.words import name_words
from conversations.assistant.attributes import DURATION, START, details_for, meaning_of
from conversations.assistant.protocols import Catalogue, read_refs

PAGE = 8
READ_FOR_MEASURES = 300
BY_MEASURE = {"shortest": ("", 1), "longest": ("", -1), "lightest": ("g", 1), "heaviest": ("g", -1)}
_METRIC = {"oz": ("g", 28.35), "inch": ("mm", 25.4)}
_SECONDS = {"second": 1, "month": 2_629_800, "night": 86_400, "working day": 120_960}


class CannotCompare(Exception):
    """Measures are text, so they are compared outside SQL. There are too many items for that, or none has one."""


def for_sql(conditions: Filter, catalogue: Catalogue) -> Filter:
    """The same conditions, with dates tied to the shop's own columns and measures turned into ids."""
    if labels := {each for each in (*conditions.mentioning, *conditions.without) if _is_a_label(each, catalogue)}:
        conditions = replace(
            conditions,
            words=(*conditions.words, *(word for word in conditions.mentioning if word in labels)),
            mentioning=tuple(word for word in conditions.mentioning if word not in labels),
            without_words=tuple(phrase for phrase in conditions.without if phrase in labels),
            without=tuple(phrase for phrase in conditions.without if phrase not in labels),
        )
    if conditions.earliest:
        names = (name for name in catalogue.attribute_names("date") if meaning_of(Detail(name, "date", "")) == START)
        conditions = replace(conditions, date_names=tuple(names))
    if conditions.shortest or conditions.longest:
        sizes = {item.id: n for item in read_all(conditions, catalogue) if (n := measure(item, conditions.unit))}
        if not sizes:
            raise CannotCompare
        fitting = [id_ for id_, n in sizes.items() if conditions.shortest <= n <= (conditions.longest or n)]
        conditions = replace(conditions, entries=tuple(fitting or [0]), shortest=0, longest=0)
    return conditions


def _is_a_label(phrase: str, catalogue: Catalogue) -> bool:
    """Whether descriptions are no guide to it: the shop has an attribute for it, or says it of every item."""
    is_repeated = catalogue.frequencies(ITEMS).is_in_boilerplate(query_terms(phrase))
    return is_repeated or any(map(catalogue.lexicon.attributes_with, name_words(phrase)))


def page(conditions: Filter, limit: int, catalogue: Catalogue) -> tuple[list[Record], int]:
    ids = catalogue.filter(conditions, limit)
    total = catalogue.count(conditions) if len(ids) == limit else conditions.offset + len(ids)
    return read_matching(ids, conditions, catalogue), total


def read_all(conditions: Filter, catalogue: Catalogue) -> list[Record]:
    if len(ids := catalogue.filter(replace(conditions, offset=0), READ_FOR_MEASURES + 1)) > READ_FOR_MEASURES:
        raise CannotCompare
    return read_matching(ids, conditions, catalogue)


def read_matching(ids: Sequence[int], conditions: Filter, catalogue: Catalogue) -> list[Record]:
    """The items, each with only those variants that meet the conditions."""
    records = catalogue.read(ids)
    several = {record.id: record for record in records if len(record.offers) > 1}
    if not several or conditions == Filter():
        return records
    refs = catalogue.matching_offers(
        replace(conditions, entries=tuple(several), words=(), mentioning=(), without=(), without_words=())
    )
    fewer = read_refs(catalogue, [ref for ref in refs if len(ref.offers) < len(several[ref.entry].offers)])
    return list(({record.id: record for record in records} | {record.id: record for record in fewer}).values())


def rank(item: Record, order: str, today: date) -> Decimal | int | None:
    """The item's place in an order such as "cheapest"; the lowest comes first. None if it has no such value."""
    if order in ("cheapest", "dearest"):
        return None if not item.prices else item.prices[0].amount if order == "cheapest" else -item.prices[-1].amount
    if order == "soonest":
        return next((each.day.toordinal() for each in details_for(item, START) if each.day and each.day >= today), None)
    unit, sign = BY_MEASURE[order]
    return sign * measure(item, unit) or None


def measure(item: Record, unit: str) -> int:
    """The item's duration, or else its first attribute in this unit. 0 if it has none."""
    for detail in item.details if unit else details_for(item, DURATION):
        for figure in find_figures(detail.value):
            if (size := size_of(figure))[1] and size[0] == unit:
                return size[1]
    return 0


def size_of(figure: Figure) -> tuple[str, int]:
    """The unit and the size in it. A duration has no unit and is in seconds, roughly where months are concerned."""
    unit = min(figure.units, default="")
    unit, factor = _METRIC.get(unit, (unit, 1)) if figure.kind is Kind.QUANTITY else ("", _SECONDS.get(unit, 1))
    return unit, round(float(sum(figure.numbers[:1])) * factor)
