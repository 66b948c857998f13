"""Reads the conditions in a question: "nothing over 70", "in March", "on sale", "not leather", "size 10.5"."""

from calendar import monthrange
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal
from itertools import dropwhile, groupby, takewhile, zip_longest

from catalog.figures import Figure, Kind
from catalog.records import CATEGORY, OPTION, Facet, Filter
from catalog.text.lexicon import Lexicon
from catalog.text.words import name_words, singular
from conversations.assistant.evidence.listing import size_of
from conversations.assistant.language import FUNCTION_WORDS, SIZES, WORD_CLASSES
from conversations.assistant.offline.references.questions import ParsedMessage
from conversations.assistant.offline.references.tokens import Token, tag
from conversations.assistant.protocols import Catalogue

PRICE_STEP = Decimal("0.0001")  # Prices have four decimal places, so this turns "under" into an inclusive bound.
_NO_STEP = Decimal("0.0000")  # Gives an inclusive bound the same four places.
NEAR = Decimal("0.15")  # "Around 100" is within this share of it.
_OPPOSITES = {"above": "at_most", "below": "at_least"}
_TRAILING = {"or_less": "at_most", "budget": "at_most", "or_more": "at_least"}
_UPPER_BOUNDS = ("below", "at_most")
_ONE_SIDED_BOUNDS = (*_UPPER_BOUNDS, "above", "at_least")
_BOUNDS = (*_ONE_SIDED_BOUNDS, "near", "between")
_CONDITIONS = (*_ONE_SIDED_BOUNDS, "on_sale", "in_stock", "sold_out")
_NEGATABLE = ("name", "place", "cheapest", "dearest")


def read_conditions(question: ParsedMessage, catalogue: Catalogue, today: date) -> Filter:
    """Returns the question's conditions as a filter, and tags the figures and words that state them."""
    for token in question.tagged("except", "never", "unwanted"):
        _mark_negated(question, token)
    conditions = _exclusions(question, catalogue.lexicon)
    for token in question.tagged("on_sale", "in_stock", "sold_out"):
        conditions = _with_availability(conditions, token)
    for figure, next_figure in zip_longest(question.figures, question.figures[1:]):
        tokens = question.tokens_of(figure)
        if not tokens or tokens[0].tag == "figure" or tokens[0].is_in("one"):
            continue
        bound = _bound(question, figure, tokens, catalogue.lexicon)
        range_end = next_figure if next_figure and _is_a_range(question, figure, next_figure, bound) else None
        if figure.kind in (Kind.MONEY, Kind.NUMBER) and (range_end or bound not in ("", "between")):
            conditions = _with_price(conditions, figure, range_end, bound)
        elif figure.kind in (Kind.DURATION, Kind.QUANTITY) and bound in _ONE_SIDED_BOUNDS:
            conditions = _with_measure(conditions, figure, bound)
        else:
            days = _days(figure, today)
            is_a_period = days and (bound or range_end or days[0] != days[1])
            if not (days and is_a_period and catalogue.attribute_names("date")):
                continue
            end_days = _days(range_end, days[0]) if range_end else None
            conditions = _with_dates(conditions, days, end_days, bound, today)
            if not (bound or range_end) and figure.dates and not figure.dates[0].year:
                # "In March" is any March to come.
                conditions = replace(conditions, earliest=today, latest=None, month=figure.dates[0].month)
        if range_end:
            tokens += question.tokens_of(range_end)
        tag(tokens, "figure")
    if conditions == Filter():
        for token in question.tagged("budget", *_BOUNDS):
            token.tag = ""  # It bounds nothing, so it is an ordinary word: "the Pro Max".
    return conditions


def facets_in(question: ParsedMessage, lexicon: Lexicon) -> list[tuple[list[Token], tuple[Facet, ...]]]:
    """The categories, attribute values and options that the question spells out, each with its words."""
    tokens = [token for token in question.tokens if name_words(token.word)]
    words = ["" if token.tag in ("name", "figure") else singular(token.word) for token in tokens]
    mentions = []
    start = 0
    while start < len(tokens):
        length, facets = lexicon.facets_at(words, start)
        if words[start] in SIZES and question.beside(tokens[start], -1).is_in("locative", "indefinite") and length < 2:
            length = 1
            facets = _size_facets(words[start], lexicon)
        span = tokens[start : start + length]
        categories = tuple(facet for facet in facets if facet.kind == CATEGORY)
        if categories:
            mentions.append((span, categories))
        elif facets and any(token.is_topic for token in span):
            mentions.append((span, tuple(facets)))
        start += max(length, 1)
    return mentions


def _size_facets(word: str, lexicon: Lexicon) -> list[Facet]:
    """The shop's facets for a size, in any of its spellings, such as "L" and "Large"."""
    facets = []
    for spelling, size in SIZES.items():
        if size == SIZES[word]:
            _, spelling_facets = lexicon.facets_at(["size", spelling], 0)
            facets += spelling_facets
    return facets


def _bound(question: ParsedMessage, figure: Figure, tokens: list[Token], lexicon: Lexicon) -> str:
    """The tag that makes the figure a bound, such as "below" or "at_least". "" if it is no bound."""
    before = question.beside(tokens[0], -1)
    after = question.beside(tokens[-1], 1)
    if after.tag in _TRAILING:
        return _TRAILING[after.tag]
    while before.word in FUNCTION_WORDS and not before.tag and tokens[0].place - before.place < 3:
        before = question.beside(before, -1)
    is_a_name = lexicon.with_word(before.word) & lexicon.with_word(tokens[0].word)  # "The Air Max 90".
    if is_a_name or before.tag not in ("budget", *_BOUNDS):
        return ""
    if figure.kind is Kind.NUMBER and after.is_topic:
        return ""  # "Over 4 stars" counts something else.
    while before.word and not before.opens:
        before = question.beside(before, -1)
    if before.is_negated and before.tag in _OPPOSITES:
        return _OPPOSITES[before.tag]
    return _TRAILING.get(before.tag, before.tag)


def _with_availability(conditions: Filter, token: Token) -> Filter:
    """Adds "on sale", "in stock" or "sold out", or its opposite if the token is negated."""
    if token.tag == "on_sale":
        return replace(conditions, on_sale=not token.is_negated)
    in_stock = token.tag == "in_stock"
    if token.is_negated:
        in_stock = not in_stock
    return replace(conditions, in_stock=in_stock, sold_out=not in_stock)


def _with_price(conditions: Filter, figure: Figure, range_end: Figure | None, bound: str) -> Filter:
    amount = figure.numbers[-1]
    if figure.units:
        conditions = replace(conditions, currencies=tuple(sorted(figure.units)))
    if range_end and range_end.numbers:
        top = range_end.numbers[-1]
        # "Between 5 and 10k" leaves the thousands of the first to be understood.
        means_thousands = top % 1000 == 0 and top / 100 <= amount * 1000 < top and not figure.units
        amount *= 1000 if means_thousands else 1
        return replace(conditions, lowest=min(amount, top), highest=max(amount, top))
    if bound == "near":
        return replace(conditions, lowest=amount * (1 - NEAR), highest=amount * (1 + NEAR))
    step = PRICE_STEP if bound in ("below", "above") else _NO_STEP
    if bound in _UPPER_BOUNDS:
        return replace(conditions, highest=amount - step)
    return replace(conditions, lowest=amount + step)


def _with_measure(conditions: Filter, figure: Figure, bound: str) -> Filter:
    unit, size = size_of(figure)
    step = 1 if bound in ("below", "above") else 0  # A filter's bounds are inclusive.
    if bound in _UPPER_BOUNDS:
        return replace(conditions, longest=size - step, unit=unit)
    return replace(conditions, shortest=size + step, unit=unit)


def _with_dates(
    conditions: Filter, days: tuple[date, date], end_days: tuple[date, date] | None, bound: str, today: date
) -> Filter:
    """Adds a period. `days` are the first and last day of a figure, and `end_days` those of a range's second one."""
    earliest, latest = days
    if end_days:
        latest = end_days[1]
    elif bound in _UPPER_BOUNDS:
        earliest = today
        if bound == "below":
            latest = days[0] - timedelta(1)
    elif bound in ("above", "at_least", "between"):
        latest = date.max
        if bound == "above":
            earliest = days[1] + timedelta(1)
    # What has started is not on offer as upcoming.
    return replace(conditions, earliest=max(earliest, today), latest=latest)


def _days(figure: Figure, today: date) -> tuple[date, date] | None:
    """The first and last day that a figure covers. With no year it is the next such date."""
    if figure.kind is Kind.RELATIVE_DAY:
        return _relative_days(figure.word, today)
    if figure.kind is not Kind.DATE:
        return None
    year, month, day = figure.dates[0]
    if not month:
        return None
    if year:
        return _span(year, month, day)
    for coming_year in (today.year, today.year + 1):
        span = _span(coming_year, month, day)
        if span and span[1] >= today:
            return span
    return None


def _relative_days(phrase: str, today: date) -> tuple[date, date] | None:
    """The first and last day of this or next week or month. None for any other phrase."""
    ahead = 1 if phrase.startswith("next ") else 0
    monday = today + timedelta(7 * ahead - today.weekday())
    in_month = today.replace(day=1) + timedelta(31 * ahead)
    spans = {"week": (monday, monday + timedelta(6)), "month": _span(in_month.year, in_month.month, 0)}
    if not phrase.startswith(("this ", "next ")):
        return None
    return spans.get(phrase.rpartition(" ")[2])


def _span(year: int, month: int, day: int) -> tuple[date, date] | None:
    """The first and last day of a date, or of the whole month if `day` is 0. None if there is no such date."""
    try:
        return date(year, month, day or 1), date(year, month, day or monthrange(year, month)[1])
    except ValueError:
        return None


def _is_a_range(question: ParsedMessage, low: Figure, high: Figure, bound: str) -> bool:
    link = question.message[low.end : high.start].strip()
    is_linked = link.lower() in WORD_CLASSES["range"] and low.kind in (Kind.MONEY, Kind.DATE)
    return is_linked or (bound == "between" and 0 < len(link) <= 3)


def _mark_negated(question: ParsedMessage, negation: Token) -> None:
    for token in _negation_targets(question, negation):
        token.is_negated = True
        following = question.tokens[question.tokens.index(token) + 1 :]
        if len(following) > 1 and following[0].is_in("alternative") and token.is_topic:  # "Not leather or suede".
            following[1].is_negated = True


def _negation_targets(question: ParsedMessage, negation: Token) -> list[Token]:
    """The tokens that a negation bears on: the conditions after it, or else the next word that means something."""
    following = [token for token in question.tokens if token.phrase == negation.phrase and token.place > negation.place]
    # The negation may itself be several words long.
    following = list(dropwhile(lambda token: token.tag == negation.tag and not token.opens, following))
    if negation.is_in("interjection") and following and following[0].is_in("definite", "subject"):
        return []  # "No the other one."
    before_a_figure = takewhile(lambda token: not token.word[0].isdigit(), following)
    conditions = [token for token in before_a_figure if token.tag in _CONDITIONS]
    if conditions and negation.tag != "except":
        return conditions
    if negation.tag == "never":
        return []
    meaningful = [token for token in following[:5] if token.is_topic or token.tag in (*_CONDITIONS, *_NEGATABLE)]
    return meaningful[:1]


def _exclusions(question: ParsedMessage, lexicon: Lexicon) -> Filter:
    """A filter that rules out the negated names, options and words."""
    lacking: list[Facet] = []
    option_tokens: list[Token] = []
    for tokens, facets in facets_in(question, lexicon):
        if not any(token.is_negated for token in tokens):
            continue
        for token in tokens:
            token.is_negated = True
        if all(facet.kind == OPTION for facet in facets):
            lacking += facets
            option_tokens += tokens

    def is_unwanted_word(token: Token) -> bool:
        return token.is_negated and token.is_topic and token not in option_tokens

    phrases = [question.text_of(run) for is_unwanted, run in groupby(question.tokens, is_unwanted_word) if is_unwanted]

    excluded_ids = []
    for token in question.tagged("name"):
        if token.is_negated:
            excluded_ids += [ref.entry for ref in token.refs]
            # A name that is ruled out must not become the subject.
            token.refs = ()
            token.opens = False
    return Filter(lacking=tuple(lacking), without=tuple(phrases), excluded=tuple(excluded_ids))
