"""A small grammar of conditions: "under 10k", "between $20 and $50", "starting in March"."""

from calendar import monthrange
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal

from catalog.evidence import Filter
from catalog.text.figures import DateParts, Figure, Kind
from conversations.assistant.language import Phrase, phrases
from conversations.assistant.understanding.clause import Clause, take

PRICE_STEP = Decimal("0.0001")  # Prices have four decimal places, so this turns "under" into an inclusive bound.
_SECONDS = {"second": 1, "month": 2_629_800, "night": 86_400, "working day": 120_960}
_ABOUT = Decimal("0.15")
_RELATIONS = {
    "at most": "no more than, not more than, not over, up to, upto, at most, max, maximum, maximum of, within, budget, "
    "budget of, budget is, spend, afford, only have, by, until",
    "at least": "no less than, at least, minimum, minimum of, starting at",
    "below": "under, below, less than, cheaper than, lower than, shorter than, before, earlier than",
    "above": "over, above, more than, expensive than, higher than, greater than, longer than, after, later than",
    "about": "around, approximately, roughly, near, close to",
    "from": "between, from",
}
_BEFORE = sorted(
    ((wording, relation) for relation, texts in _RELATIONS.items() for wording in phrases(texts.split(", "))),
    key=lambda pair: -len(pair[0]),
)
_AFTER: dict[Phrase, str] = {
    **dict.fromkeys(
        phrases(["or less", "or under", "and under", "or below", "or cheaper", "max", "budget", "to spend"]), "at most"
    ),
    **dict.fromkeys(phrases(["or more", "and up", "and above", "or above", "or later", "onwards"]), "at least"),
}
_RELATION_WORDS = frozenset(word for wording in (*dict(_BEFORE), *_AFTER) for word in wording) - {"starting"}


def read_conditions(clause: Clause, today: date) -> Filter:
    """Takes the figures that are conditions out of the clause. Those left are the customer's own statements."""
    conditions = Filter()
    figures = list(clause.figures)
    for figure, following in zip(figures, [*figures[1:], None], strict=False):
        if figure not in clause.figures or not (tokens := clause.tokens_of(figure)) or tokens[0].taken:
            continue
        relation = "" if [token.word for token in tokens] == ["one"] else _relation(clause, figure)
        upper = following if following and _are_ends_of_range(clause, figure, following, relation) else None
        if figure.kind in (Kind.MONEY, Kind.NUMBER) and figure.numbers and (relation or upper):
            conditions = _with_price(conditions, figure, upper, relation)
        elif figure.kind is Kind.DURATION and relation and not clause.has("if after before ago i"):
            length = seconds_of(figure)
            if relation in ("below", "at most"):
                conditions = replace(conditions, longest=length - (relation == "below"))
            else:
                conditions = replace(conditions, shortest=length + (relation == "above"))
        elif span := _days(figure, today):
            if not relation and clause.before(tokens[0]) == "on" and figure.dates and figure.dates[0].day:
                relation = "on"
            if not (relation or upper or span[0] != span[1] or figure.kind is Kind.RELATIVE_DAY):
                continue
            conditions = _with_dates(conditions, span, _days(upper, span[0]) if upper else None, relation, today)
            if not (relation or upper) and figure.dates and not (parts := figure.dates[0]).year:
                # "In March" is any March to come.
                conditions = replace(conditions, earliest=today, latest=None, month=parts.month)
            if relation == "on":
                continue  # With an item in view, "it starts on 3 May" is also a statement to check.
        else:
            continue
        for used in filter(None, (figure, upper)):
            take(clause.tokens_of(used))
            clause.figures.remove(used)
        take(token for token in clause.tokens if token.word in _RELATION_WORDS)
    return conditions


def seconds_of(duration: Figure) -> int:
    """Roughly, where months and working days are concerned."""
    return int(sum(duration.numbers[:1]) * _SECONDS.get(min(duration.units, default=""), 1))


def _relation(clause: Clause, figure: Figure) -> str:
    tokens = clause.tokens_of(figure)
    start, end = clause.tokens.index(tokens[0]), clause.tokens.index(tokens[-1]) + 1
    following = clause.after(tokens[-1])
    for wording, relation in _AFTER.items():
        if tuple(clause.words[end : end + len(wording)]) == wording:
            return relation
    if figure.kind is Kind.NUMBER and following and following.is_topic and following.phrase == tokens[-1].phrase:
        return ""  # "over 4 stars" counts something else.
    for wording, relation in _BEFORE:
        if tuple(clause.words[max(0, start - len(wording)) : start]) == wording:
            if "than" in wording:
                take(clause.tokens[start - len(wording) : start])
            return relation
    return ""


def _are_ends_of_range(clause: Clause, low: Figure, high: Figure, relation: str) -> bool:
    between = [token.word for token in clause.tokens if low.end <= token.start and token.end <= high.start]
    if between == ["and"]:
        return relation == "from"
    is_money = Kind.MONEY in (low.kind, high.kind) or relation == "from"
    return (between == ["to"] or (not between and high.start - low.end <= 3)) and (is_money or low.kind is Kind.DATE)


def _with_price(conditions: Filter, figure: Figure, upper: Figure | None, relation: str) -> Filter:
    amount = figure.numbers[-1]
    conditions = replace(conditions, currencies=tuple(sorted(figure.units)) or conditions.currencies)
    if upper and upper.numbers:
        top = upper.numbers[-1]
        # "Between 5 and 10k" leaves the thousands of the first to be understood.
        if top % 1000 == 0 and top / 100 <= amount * 1000 < top and not figure.units:
            amount *= 1000
        return replace(conditions, lowest=min(amount, top), highest=max(amount, top))
    if relation == "about":
        return replace(conditions, lowest=amount * (1 - _ABOUT), highest=amount * (1 + _ABOUT))
    if relation in ("below", "at most"):
        return replace(conditions, highest=amount - PRICE_STEP * (relation == "below"))
    return replace(conditions, lowest=amount + PRICE_STEP * (relation == "above"))


def _with_dates(
    conditions: Filter, span: tuple[date, date], upper: tuple[date, date] | None, relation: str, today: date
) -> Filter:
    first, last = span[0], (upper or span)[1]
    if relation in ("below", "at most") and not upper:
        first, last = today, first - timedelta(1) if relation == "below" else last
    elif relation in ("above", "at least", "from") and not upper:
        first, last = last + timedelta(1) if relation == "above" else first, date.max
    # What has already started is not on offer as upcoming.
    return replace(conditions, earliest=max(first, today), latest=last)


def _days(figure: Figure, today: date) -> tuple[date, date] | None:
    """The first and last day that a figure covers. With no year it is the next such date."""
    monday = today - timedelta(today.weekday())
    next_month = (today.replace(day=1) + timedelta(31)).replace(day=1)
    named = {
        "tomorrow": (today + timedelta(1),) * 2,
        "this week": (monday, monday + timedelta(6)),
        "this weekend": (monday + timedelta(5), monday + timedelta(6)),
        "next week": (monday + timedelta(7), monday + timedelta(13)),
        "this month": _span(DateParts(today.year, today.month, 0)),
        "next month": _span(DateParts(next_month.year, next_month.month, 0)),
        "this year": (today, date(today.year, 12, 31)),
        "next year": (date(today.year + 1, 1, 1), date(today.year + 1, 12, 31)),
    }
    if figure.kind is Kind.RELATIVE_DAY:
        return named.get(figure.word)
    if figure.kind is not Kind.DATE or not (parts := figure.dates[0]).month:
        return None
    spans = (
        _span(parts._replace(year=year)) for year in ([parts.year] if parts.year else [today.year, today.year + 1])
    )
    return next((span for span in spans if span and (parts.year or span[1] >= today)), None)


def _span(parts: DateParts) -> tuple[date, date] | None:
    if parts.day or not 1 <= parts.month <= 12:
        return (day, day) if (day := parts.as_date()) else None
    return date(parts.year, parts.month, 1), date(parts.year, parts.month, monthrange(parts.year, parts.month)[1])
