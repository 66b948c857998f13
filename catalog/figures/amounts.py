"""A number together with what it counts: money, a percentage, a duration or a measure."""

import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal

from catalog.figures import currencies
from catalog.figures.figure import Figure, Kind
from catalog.figures.numbers import NUMBER, any_of, read_number


def _units(kind: Kind, base: str, sizes: dict[str, str]) -> dict[str, tuple[Kind, str, Decimal]]:
    """Maps each name of a unit to its kind, its base unit and its size in base units."""
    return {name: (kind, base, Decimal(size)) for names, size in sizes.items() for name in names.split(",")}


_FIXED = {"second,sec": "1", "minute,min": "60", "hour,hr,h": "3600", "day,calendar day": "86400"}
UNITS = {
    **_units(Kind.DURATION, "second", _FIXED | {"week,wk": "604800", "fortnight": "1209600"}),
    **_units(Kind.DURATION, "month", {"month,mo,calendar month": "1", "year,yr": "12", "decade": "120"}),
    **_units(Kind.DURATION, "working day", {"working day,business day,workday,work day,weekday": "1"}),
    **_units(Kind.DURATION, "night", {"night": "1"}),
    **_units(Kind.PERCENT, "%", {"%,percent,per cent,pct": "1"}),
    **_units(Kind.QUANTITY, "g", {"mg": "0.001", "g,gram,gm": "1", "kg,kilo,kilogram": "1000"}),
    **_units(Kind.QUANTITY, "oz", {"oz,ounce": "1", "lb": "16"}),
    **_units(Kind.QUANTITY, "mm", {"mm,millimetre,millimeter": "1", "cm,centimetre,centimeter": "10"}),
    **_units(Kind.QUANTITY, "mm", {"m,metre,meter": "1000", "km,kilometre,kilometer": "1000000"}),
    **_units(Kind.QUANTITY, "inch", {'inch,inches,"': "1", "ft,foot,feet": "12", "mile": "63360"}),
    **_units(Kind.QUANTITY, "ml", {"ml,millilitre,milliliter": "1", "l,litre,liter": "1000"}),
    **_units(Kind.QUANTITY, "byte", {"mb": "1", "gb,gigabyte": "1000", "tb,terabyte": "1000000"}),
    **_units(Kind.QUANTITY, "W", {"w,watt": "1", "kw": "1000"}),
    **_units(Kind.QUANTITY, "V", {"v,volt": "1"}),
    **_units(Kind.QUANTITY, "mAh", {"mah": "1"}),
}
_UNIT = rf"[ -]?(?:(?:full|whole|more|extra) )?(?P<unit>{any_of(UNITS)})(?:(?<=[%\"])|(?<=\w\w)s?\b|\b)"
_SIGN_BEFORE = re.compile(rf"(?<![a-z])(?P<sign>{currencies.BEFORE})\.? {{0,2}}\Z", re.I)
_SYMBOL_BEFORE = re.compile(r"(?P<sign>[$€£¥₹])\Z")
_SIGN_AFTER = re.compile(rf"(?:/-)?[ -]?(?P<sign>{currencies.AFTER})(?![^\W_]|\.?\d)|/-", re.I)
_DIGIT_NEXT = re.compile(r"\.? \d")
_CENTS = re.compile(rf"(?:,? and|,)? (?P<cents>{NUMBER}) (?:cents?|pence|paise)\b", re.I)
_SUBUNIT = re.compile(r" ?(?:cents?|pence|paise|¢)(?!\w)|p\b", re.I)
_BIG = re.compile(r"(?: ?(?P<billion>bn|b)|m| mn)\b", re.I)
_UNIT_AFTER = re.compile(_UNIT + r"(?P<half> and a half)?", re.I)
_NUMBER = re.compile(rf"(?<!\d){NUMBER}", re.I)
_ONE_UNIT = re.compile(
    r"\b(?P<count>(?:an? )?half(?: an?)?|(?:a )?couple(?: of)?|(?:a )?few|several|an?(?: full| whole| single)?|another"
    r"|full|whole|all)[ -]"
    r"(?P<unit>minute|hour|(?:working |business )?day|week|fortnight|month|year|decade)s?\b(?P<half> and a half)?",
    re.I,
)
_OPEN_QUOTATION = re.compile(r'(?<![\w.,!?])"[^"]*\Z')
_RANGE_LINK = re.compile(r" ?[-–—] ?| to | or ")


def find_amounts(text: str) -> list[Figure]:
    figures: list[Figure] = []
    for number in _NUMBER.finditer(text):
        previous_end = figures[-1].end if figures else 0
        if number.start() >= previous_end:
            figures.append(_amount(text, number, previous_end))
    return _join_durations(text, _share_units(text, figures))


def find_article_durations(text: str) -> Iterator[Figure]:
    """Durations with no numeral: "a month", "half an hour", "a few days"."""
    for match in _ONE_UNIT.finditer(text):
        words = match["count"].lower()
        if words.endswith(("few", "several")):
            yield Figure(Kind.DURATION, *match.span(), word=f"some {match['unit'].lower()}s")
        elif "half" in words:
            yield _measure(match.start(), match, (Decimal("0.5"),))
        elif "couple" in words:
            yield _measure(match.start(), match, (Decimal(2),))
        else:
            yield _measure(match.start(), match, (Decimal(1),))


def _amount(text: str, number: re.Match[str], previous_end: int) -> Figure:
    """Reads a number with the currency or unit beside it. Text before `previous_end` belongs to another figure."""
    start, end = number.span()
    values = read_number(number[0])
    window_start = max(previous_end, start - 12)
    before = _SIGN_BEFORE.search(text, window_start, start) or _SYMBOL_BEFORE.search(text, window_start, start)
    if before and (big := _BIG.match(text, end)):
        scale = 10**9 if big["billion"] else 10**6
        values = tuple(value * scale for value in values)
        end = big.end()
    after = _SIGN_AFTER.match(text, end)
    if after and _DIGIT_NEXT.match(text, after.end()) and _SIGN_BEFORE.search(text, end, after.end()):
        after = None  # In "size 2 USD 30" the code belongs to the next number.
    if before or after:
        candidates = [currencies.currencies_of(side["sign"]) for side in (before, after) if side and side["sign"]]
        units: frozenset[str] = frozenset()
        if candidates:
            units = frozenset.intersection(*candidates) or frozenset({"conflicting"})
        if before:
            start = before.start()
        if after:
            end = after.end()
        if cents := _CENTS.match(text, end):
            values = tuple(value + part / 100 for value in values for part in read_number(cents["cents"]))
            end = cents.end()
        return Figure(Kind.MONEY, start, end, values, units)
    if subunit := _SUBUNIT.match(text, end):
        return Figure(Kind.MONEY, start, subunit.end(), tuple(value / 100 for value in values))
    if unit := _UNIT_AFTER.match(text, end):
        # A closing quote is no inch, and "one second question" no length of time.
        is_closing_quote = unit["unit"] == '"' and _OPEN_QUOTATION.search(text, max(0, start - 200), start)
        is_one_second = unit["unit"].lower() == "second" and number[0].lower() == "one"
        if not (is_closing_quote or is_one_second):
            return _measure(start, unit, values)
    return Figure(Kind.NUMBER, start, end, values)


def _measure(start: int, match: re.Match[str], counts: tuple[Decimal, ...]) -> Figure:
    name = match["unit"].lower()
    kind, base, size = UNITS.get(name, (Kind.QUANTITY, name, Decimal(1)))
    extra = Decimal("0.5") if match["half"] else 0
    return Figure(kind, start, match.end(), tuple((n + extra) * size for n in counts), frozenset({base}), word=name)


def _share_units(text: str, figures: list[Figure]) -> list[Figure]:
    """Gives both ends of a range the unit that only one of them has, as in "3-5 days" and "$10-20"."""
    for i in range(len(figures) - 1):
        low = figures[i]
        high = figures[i + 1]
        if not _RANGE_LINK.fullmatch(text, low.end, high.start) or not (low.numbers and high.numbers):
            continue
        if low.kind is Kind.NUMBER and high.kind is not Kind.NUMBER:
            size = UNITS[high.word][2] if high.word in UNITS else 1
            if low.numbers[0] * size < high.numbers[0]:
                figures[i] = replace(high, start=low.start, end=low.end, numbers=tuple(n * size for n in low.numbers))
        elif low.kind is Kind.MONEY and high.kind is Kind.NUMBER and low.numbers[0] < high.numbers[0]:
            figures[i + 1] = replace(high, kind=Kind.MONEY, units=low.units)
    return figures


def _join_durations(text: str, figures: list[Figure]) -> list[Figure]:
    """Makes one figure of a duration that is written in parts, such as "1 hour 30 minutes"."""
    joined = figures[:1]
    for figure in figures[1:]:
        last = joined[-1]
        is_smaller_part = (
            last.kind is figure.kind is Kind.DURATION
            and last.units == figure.units
            and text[last.end : figure.start] in ("", " ", " and ")
            and last.word in UNITS
            and bool(last.numbers and figure.numbers)
            and figure.numbers[0] < UNITS[last.word][2]
        )
        if is_smaller_part:
            joined[-1] = replace(last, end=figure.end, numbers=(last.numbers[0] + figure.numbers[0],))
        else:
            joined.append(figure)
    return joined
