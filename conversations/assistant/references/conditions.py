"""Reads the conditions in a question: "nothing over 70", "in March", "on sale", "not leather", "size 10.5"."""

from calendar import monthrange
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal
from itertools import dropwhile, groupby, takewhile

from catalog.figures import Figure, Kind
from catalog.records import CATEGORY, OPTION, Facet, Filter
from catalog.text.lexicon import Lexicon
from catalog.text.words import name_words, singular
from conversations.assistant.language import FUNCTION_WORDS, SIZES, WORD_CLASSES
from conversations.assistant.protocols import Catalogue
from conversations.assistant.references.questions import ParsedMessage
from conversations.assistant.references.tokens import Token, tag
from conversations.assistant.retrieval.listing import size_of

PRICE_STEP = Decimal("0.0001")  # Prices have four decimal places, so this turns "under" into an inclusive bound.
NEAR = Decimal("0.15")
_OPPOSITES = {"above": "at_most", "below": "at_least"}
_TRAILING = {"or_less": "at_most", "budget": "at_most", "or_more": "at_least"}
_BOUNDS = ("below", "at_most", "above", "at_least", "near", "between")
_CONDITIONS = (*_BOUNDS[:4], "on_sale", "in_stock", "sold_out")
_NEGATABLE = ("name", "place", "cheapest", "dearest")


def read_conditions(question: ParsedMessage, catalogue: Catalogue, today: date) -> Filter:
    """Tags the figures and words that are conditions."""
    for token in question.tagged("except", "never", "unwanted"):
        _mark_negated(question, token)
    found = _excluded(question, catalogue.lexicon)
    for token in question.tagged("on_sale", "in_stock", "sold_out"):
        holds = not token.is_negated
        in_stock = holds == (token.tag == "in_stock")
        found = (
            replace(found, on_sale=holds)
            if token.tag == "on_sale"
            else replace(found, in_stock=in_stock, sold_out=not in_stock)
        )
    for figure, following in zip(question.figures, [*question.figures[1:], None], strict=False):
        if not (tokens := question.tokens_of(figure)) or tokens[0].tag == "figure" or tokens[0].is_in("one"):
            continue
        bound = _bound(question, figure, tokens, catalogue.lexicon)
        upper = following if following and _is_a_range(question, figure, following, bound) else None
        if figure.kind in (Kind.MONEY, Kind.NUMBER) and (upper or bound not in ("", "between")):
            found = _with_price(found, figure, upper, bound)
        elif figure.kind in (Kind.DURATION, Kind.QUANTITY) and bound in _BOUNDS[:4]:
            step, (unit, size) = bound in _OPPOSITES, size_of(figure)
            found = (
                replace(found, longest=size - step) if bound in _BOUNDS[:2] else replace(found, shortest=size + step)
            )
            found = replace(found, unit=unit)
        elif (
            (days := _days(figure, today))
            and (bound or upper or days[0] != days[1])
            and catalogue.attribute_names("date")
        ):
            found = _with_dates(found, days, _days(upper, days[0]) if upper else None, bound, today)
            if not (bound or upper) and figure.dates and not figure.dates[0].year:  # "In March" is any March to come.
                found = replace(found, earliest=today, latest=None, month=figure.dates[0].month)
        else:
            continue
        tag(tokens + (question.tokens_of(upper) if upper else []), "figure")
    for token in question.tagged("budget", *_BOUNDS) if found == Filter() else ():
        token.tag = ""  # It bounds nothing, so it is an ordinary word: "the Pro Max".
    return found


def facets_in(question: ParsedMessage, lexicon: Lexicon) -> list[tuple[list[Token], tuple[Facet, ...]]]:
    """The categories, attribute values and options that the question spells out, each with its words."""
    tokens = [token for token in question.tokens if name_words(token.word)]
    words = ["" if token.tag in ("name", "figure") else singular(token.word) for token in tokens]
    found, start = [], 0
    while start < len(tokens):
        length, facets = lexicon.facets_at(words, start)
        if words[start] in SIZES and question.beside(tokens[start], -1).is_in("locative", "indefinite") and length < 2:
            spellings = (each for each, size in SIZES.items() if size == SIZES[words[start]])
            length, facets = 1, [facet for each in spellings for facet in lexicon.facets_at(["size", each], 0)[1]]
        span, kinds = tokens[start : start + length], tuple(facet for facet in facets if facet.kind == CATEGORY)
        if facets and (kinds or any(token.is_topic for token in span)):
            found.append((span, kinds or tuple(facets)))
        start += max(length, 1)
    return found


def _bound(question: ParsedMessage, figure: Figure, tokens: list[Token], lexicon: Lexicon) -> str:
    """The tag that makes the figure a bound, or ""."""
    before, after = question.beside(tokens[0], -1), question.beside(tokens[-1], 1)
    if after.tag in _TRAILING:
        return _TRAILING[after.tag]
    while before.word in FUNCTION_WORDS and not before.tag and tokens[0].place - before.place < 3:
        before = question.beside(before, -1)
    is_a_name = lexicon.with_word(before.word) & lexicon.with_word(tokens[0].word)  # "The Air Max 90".
    if is_a_name or before.tag not in ("budget", *_BOUNDS) or (figure.kind is Kind.NUMBER and after.is_topic):
        return ""  # "Over 4 stars" counts something else.
    while before.word and not before.opens:
        before = question.beside(before, -1)
    return (
        _OPPOSITES[before.tag]
        if before.is_negated and before.tag in _OPPOSITES
        else _TRAILING.get(before.tag, before.tag)
    )


def _with_price(found: Filter, figure: Figure, upper: Figure | None, bound: str) -> Filter:
    amount, found = figure.numbers[-1], replace(found, currencies=tuple(sorted(figure.units)) or found.currencies)
    if upper and upper.numbers:
        top = upper.numbers[-1]
        # "Between 5 and 10k" leaves the thousands of the first to be understood.
        amount *= 1000 if top % 1000 == 0 and top / 100 <= amount * 1000 < top and not figure.units else 1
        return replace(found, lowest=min(amount, top), highest=max(amount, top))
    if bound == "near":
        return replace(found, lowest=amount * (1 - NEAR), highest=amount * (1 + NEAR))
    if bound in ("below", "at_most"):
        return replace(found, highest=amount - PRICE_STEP * (bound == "below"))
    return replace(found, lowest=amount + PRICE_STEP * (bound == "above"))


def _with_dates(
    found: Filter, days: tuple[date, date], upper: tuple[date, date] | None, bound: str, today: date
) -> Filter:
    first, last = days[0], (upper or days)[1]
    if bound in ("below", "at_most") and not upper:
        first, last = today, first - timedelta(1) if bound == "below" else last
    elif bound in ("above", "at_least", "between") and not upper:
        first, last = last + timedelta(1) if bound == "above" else first, date.max
    return replace(found, earliest=max(first, today), latest=last)  # What has started is not on offer as upcoming.


def _days(figure: Figure, today: date) -> tuple[date, date] | None:
    """The first and last day that a figure covers. With no year it is the next such date."""
    if figure.kind is Kind.RELATIVE_DAY:
        ahead, unit = figure.word.startswith("next "), figure.word.rpartition(" ")[2]
        monday = today + timedelta(7 * ahead - today.weekday())
        month = (today.replace(day=1) + timedelta(31 * ahead)).replace(day=1)
        spans = {"week": (monday, monday + timedelta(6)), "month": _span(month.year, month.month, 0)}
        return spans.get(unit) if ahead or figure.word.startswith("this ") else None
    if figure.kind is not Kind.DATE or not (parts := figure.dates[0]).month:
        return None
    years = [parts.year] if parts.year else [today.year, today.year + 1]
    return next((s for year in years if (s := _span(year, *parts[1:])) and (parts.year or s[1] >= today)), None)


def _span(year: int, month: int, day: int) -> tuple[date, date] | None:
    try:
        return date(year, month, day or 1), date(year, month, day or monthrange(year, month)[1])
    except ValueError:
        return None


def _is_a_range(question: ParsedMessage, low: Figure, high: Figure, bound: str) -> bool:
    link = question.message[low.end : high.start].strip()
    is_linked = link.lower() in WORD_CLASSES["range"] and low.kind in (Kind.MONEY, Kind.DATE)
    return is_linked or (bound == "between" and 0 < len(link) <= 3)


def _mark_negated(question: ParsedMessage, negation: Token) -> None:
    following = [token for token in question.tokens if token.phrase == negation.phrase and token.place > negation.place]
    following = list(dropwhile(lambda token: token.tag == negation.tag and not token.opens, following))
    if negation.is_in("interjection") and following and following[0].is_in("definite", "subject"):
        return  # "No the other one."
    before_a_figure = takewhile(lambda token: not token.word[0].isdigit(), following)
    conditions = [token for token in before_a_figure if token.tag in _CONDITIONS]
    meaningful = [token for token in following[:5] if token.is_topic or token.tag in (*_CONDITIONS, *_NEGATABLE)]
    for token in conditions if conditions and negation.tag != "except" else meaningful[: negation.tag != "never"]:
        token.is_negated = True
        rest = question.tokens[question.tokens.index(token) + 1 :]
        if rest[1:] and rest[0].is_in("alternative") and token.is_topic:  # "Not leather or suede".
            rest[1].is_negated = True


def _excluded(question: ParsedMessage, lexicon: Lexicon) -> Filter:
    """What the negated names, options and words rule out."""
    found, options = Filter(), list[Token]()
    for tokens, facets in facets_in(question, lexicon):
        for token in tokens if any(token.is_negated for token in tokens) else ():
            token.is_negated = True
        if tokens[0].is_negated and all(facet.kind == OPTION for facet in facets):
            found, options = replace(found, lacking=(*found.lacking, *facets)), options + tokens
    runs = (
        list(run)
        for is_in, run in groupby(question.tokens, lambda t: t.is_negated and t.is_topic and t not in options)
        if is_in
    )
    names = [token for token in question.tagged("name") if token.is_negated]
    found = replace(
        found, without=tuple(map(question.text_of, runs)), excluded=tuple(r.entry for t in names for r in t.refs)
    )
    for token in names:
        token.refs, token.opens = (), False
    return found
