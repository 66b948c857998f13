"""Compares the figures that a customer states with what the catalogue says now."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from catalog.figures import Figure, Kind, find_figures
from catalog.records import Record
from conversations.assistant.attributes import DURATION, OWN, PRICE, START, details_for
from conversations.assistant.plan import Items, Remark

_ASK_FOR_KIND = {
    **dict.fromkeys([Kind.MONEY, Kind.FREE, Kind.PERCENT], PRICE),
    **dict.fromkeys([Kind.DATE, Kind.WEEKDAY], START),
    Kind.DURATION: DURATION,
}


def with_statements(answer: Items, stated: Sequence[Figure]) -> Items:
    """Adds the attributes that the figures are about, and a correction if the catalogue disagrees."""
    for figure in stated:
        ask = _ASK_FOR_KIND[figure.kind]
        asks = [name for name in answer.asks if name.startswith(OWN) or (name, ask) == ("end", START)] or [ask]
        facts = [fact for item in answer.records for name in asks for fact in _facts(item, name)]
        if not facts and ask != PRICE:
            continue
        is_right = any(figure.is_stated_by(fact) for fact in facts)
        is_comparable = any(fact.kind is figure.kind or figure.kind is Kind.FREE for fact in facts)
        is_wrong = is_comparable and not is_right and answer.count == 1 and not answer.add_up
        is_plainly_right = is_right and len(answer.records) == 1 and len(answer.records[0].prices) < 2
        remark = (
            Remark.CORRECTION
            if is_wrong
            else answer.remark or (Remark.CONFIRMATION if is_plainly_right else Remark.NONE)
        )
        answer = replace(answer, asks=tuple(dict.fromkeys([*answer.asks, *asks])), remark=remark)
    return answer


def _facts(item: Record, ask: str) -> Iterator[Figure]:
    for price in item.prices if ask == PRICE else ():
        yield Figure(Kind.MONEY, 0, 0, (price.amount,), frozenset({price.currency}))
        if price.amount == 0:
            yield Figure(Kind.FREE, 0, 0)
    for detail in details_for(item, ask):
        figures = find_figures(f"{detail.day:%A} {detail.shown}" if detail.day else detail.shown)
        yield from figures
        # "Is it 4?" has no sign, and was taken for a price.
        yield from (replace(figure, kind=Kind.MONEY) for figure in figures if figure.kind is Kind.NUMBER)
