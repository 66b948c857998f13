"""Compares the figures that a customer states with what the catalogue says now."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from catalog.figures import Figure, Kind, find_figures
from catalog.records import Record
from conversations.assistant.attributes import DURATION, OWN, PRICE, START, details_for
from conversations.assistant.offline.plan import Items, Remark

_ASK_FOR_KIND = {
    Kind.MONEY: PRICE,
    Kind.FREE: PRICE,
    Kind.PERCENT: PRICE,
    Kind.DATE: START,
    Kind.WEEKDAY: START,
    Kind.DURATION: DURATION,
}


def with_statements(answer: Items, stated_figures: Sequence[Figure]) -> Items:
    """Adds the attributes that the figures are about, and a correction if the catalogue disagrees."""
    for figure in stated_figures:
        usual_ask = _ASK_FOR_KIND[figure.kind]
        # The figure may be about one of the item's own attributes, and a date about the end, if that was asked for.
        asks = [ask for ask in answer.asks if ask.startswith(OWN) or (ask == "end" and usual_ask == START)]
        if not asks:
            asks = [usual_ask]
        facts: list[Figure] = []
        for item in answer.records:
            for ask in asks:
                facts.extend(_catalogue_figures(item, ask))
        if facts or usual_ask == PRICE:
            remark = _remark(answer, figure, facts)
            answer = replace(answer, asks=tuple(dict.fromkeys([*answer.asks, *asks])), remark=remark)
    return answer


def _remark(answer: Items, figure: Figure, facts: list[Figure]) -> Remark:
    """A correction if the facts contradict the figure. Else the answer's own remark, or a confirmation."""
    is_right = any(figure.is_stated_by(fact) for fact in facts)
    is_comparable = any(fact.kind is figure.kind or figure.kind is Kind.FREE for fact in facts)
    if is_comparable and not is_right and answer.count == 1 and not answer.add_up:
        return Remark.CORRECTION
    if answer.remark:
        return answer.remark
    if is_right and len(answer.records) == 1 and len(answer.records[0].prices) < 2:
        return Remark.CONFIRMATION
    return Remark.NONE


def _catalogue_figures(item: Record, ask: str) -> Iterator[Figure]:
    """The figures that the catalogue gives for one attribute of the item."""
    if ask == PRICE:
        for price in item.prices:
            yield Figure(Kind.MONEY, 0, 0, (price.amount,), frozenset({price.currency}))
            if price.amount == 0:
                yield Figure(Kind.FREE, 0, 0)
    for detail in details_for(item, ask):
        figures = find_figures(f"{detail.day:%A} {detail.shown}" if detail.day else detail.shown)
        yield from figures
        # The customer's bare number, as in "is it 4?", is read as a price, so it must match as one.
        yield from (replace(figure, kind=Kind.MONEY) for figure in figures if figure.kind is Kind.NUMBER)
