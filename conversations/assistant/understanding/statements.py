"""Compares the figures that a customer states with what the catalogue says now."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal

from catalog.evidence import Record
from catalog.text.figures import Figure, Kind, find_figures
from conversations.assistant.attributes import DURATION, OWN, PRICE, START, details_for
from conversations.assistant.plan import Items, Remark
from conversations.assistant.understanding.clause import Clause, Token, take

MAX_COUNT = 1000
_ASK_FOR_KIND = {
    **dict.fromkeys([Kind.MONEY, Kind.FREE, Kind.PERCENT], PRICE),
    **dict.fromkeys([Kind.DATE, Kind.WEEKDAY], START),
    Kind.DURATION: DURATION,
}
_BEFORE_A_PRICE = frozenset("is its was be still costs cost at said about only just now".split())
_BEFORE_A_COUNT = frozenset("for buy order want need would do are get take of will".split())


def stated_figures(clause: Clause, shown_prices: set[Decimal]) -> list[Figure]:
    """Takes the figures that say something about an item."""
    stated = []
    for figure, tokens in _untaken_figures(clause):
        following = clause.after(tokens[-1])
        # In "free parking" and "4 stars" the figure belongs to the next word.
        qualifies_a_word = bool(following and following.is_topic and following.phrase == tokens[-1].phrase)
        # "The 4k one" is a price only if something was shown at that price.
        qualifies_a_word |= clause.before(tokens[0]) == "the" and shown_prices.isdisjoint(figure.numbers)
        if figure.kind is Kind.NUMBER and not qualifies_a_word and _is_a_bare_price(clause, figure, tokens[0]):
            stated.append(replace(figure, kind=Kind.MONEY))
        elif figure.kind is Kind.DURATION:
            is_circumstance = (
                tokens[0].word in ("a", "an")
                or clause.before(tokens[0]) in ("the", "a")
                or clause.has("ago")
                or clause.before(tokens[0]) == "per"
            )
            stated += [] if is_circumstance or clause.has("much cost price total rate pay") else [figure]
        elif figure.kind in _ASK_FOR_KIND and not (figure.kind is Kind.FREE and (qualifies_a_word or clause.topic[1:])):
            stated.append(figure)
    take(token for figure in stated for token in clause.tokens_of(figure))
    return stated


def _is_a_bare_price(clause: Clause, figure: Figure, first: Token) -> bool:
    before = clause.before(first)
    if not figure.numbers or first.word == "one" or before == "size":
        return False
    follows_its_item = before in ("it", "that") or any(m.tokens[-1].end <= figure.start for m in clause.mentions)
    is_year = 2000 <= figure.numbers[0] <= 2100 and before in ("in", "for", "of")
    return not is_year and (before in _BEFORE_A_PRICE or figure.numbers[-1] >= (100 if follows_its_item else MAX_COUNT))


def read_count(clause: Clause, is_priced: bool) -> int:
    """How many are wanted: "3 of them", "two tickets". In "the two courses" the number is only taken."""
    for figure, tokens in _untaken_figures(clause):
        if figure.kind is not Kind.NUMBER or not figure.numbers or tokens[0].word == "one":
            continue
        number, following = figure.numbers[0], clause.after(tokens[-1])
        is_counting = following is None or following.is_plural or not following.is_topic or following.word == "people"
        if is_priced and is_counting and clause.before(tokens[0]) in _BEFORE_A_COUNT and 0 < number < MAX_COUNT:
            take(tokens)
            return max(int(number), 1)
        if following and following.is_plural and following.word not in ("stars",) and tokens[0].word.isalpha():
            take(tokens)
    return 1


def _untaken_figures(clause: Clause) -> Iterator[tuple[Figure, list[Token]]]:
    for figure in clause.figures:
        if (tokens := clause.tokens_of(figure)) and not any(token.taken for token in tokens):
            yield figure, tokens


def with_statements(answer: Items, stated: Sequence[Figure]) -> Items:
    """Adds the attributes that the figures are about, and a correction if the catalogue disagrees."""
    for figure in stated:
        ask = _ASK_FOR_KIND[figure.kind]
        asks = [name for name in answer.asks if name.startswith(OWN) or (name, ask) == ("end", START)] or [ask]
        facts = [fact for item in answer.records for name in asks for fact in _facts(item, name)]
        is_right = any(figure.is_stated_by(fact) for fact in facts)
        is_comparable = any(fact.kind is figure.kind or figure.kind is Kind.FREE for fact in facts)
        is_wrong = is_comparable and not is_right and answer.count == 1 and not answer.add_up
        is_plainly_right = is_right and len(answer.records) == 1 and len(answer.records[0].prices) < 2
        remark = (
            Remark.CORRECTION
            if is_wrong
            else answer.remark or (Remark.CONFIRMATION if is_plainly_right else Remark.NONE)
        )
        answer = replace(
            answer,
            asks=tuple(dict.fromkeys([*answer.asks, *asks])),
            needs_code=answer.needs_code or not is_plainly_right,
            remark=remark,
        )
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
