"""Dates, weekdays and times of day in English."""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import pairwise

from babel.dates import get_day_names, get_month_names

from catalog.figures.figure import DateParts, Figure, Kind
from catalog.figures.numbers import ORDINALS, SMALL, any_of

_FULL_MONTHS = {name.lower(): number for number, name in get_month_names("wide", locale="en").items()}
MONTHS = _FULL_MONTHS | {name[:3]: number for name, number in _FULL_MONTHS.items()} | {"sept": 9}
WEEKDAYS = {name.lower(): number for number, name in get_day_names("wide", locale="en").items()}
_SHORT_WEEKDAYS = {name[:3]: number for name, number in WEEKDAYS.items()} | {"tues": 1, "thurs": 3}
_DAY_WORDS = ORDINALS | {word.replace("-", " "): day for word, day in ORDINALS.items()}

_MONTH = rf"(?P<month>{any_of(MONTHS)})\b"
_DAY = rf"(?P<day>(?:[12]\d|3[01]|0?[1-9])(?:st|nd|rd|th)?|{any_of(_DAY_WORDS)})"
_YEAR = r"(?P<year>(?:19|20|21)\d\d)\b"
_STARTS = r"(?<![\w$€£₹])(?<!\d[.,:])"
_ENDS = r"\b(?![.,:]\d{1,3}\b|%)"
SPELLINGS = [
    re.compile(pattern, re.I)
    for pattern in (
        rf"{_STARTS}{_YEAR}[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?!\d)",
        rf"{_STARTS}(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)(?P=mark)(?P<year>\d{{4}}|\d\d)\b(?![-/.]\d)",
        rf"{_STARTS}(?P<day>\d\d?)-{_MONTH}-(?P<year>\d{{4}}|\d\d)\b",
        rf"{_STARTS}{_DAY}\.?(?: of)?[ -]?{_MONTH}(?:\.?,?[ -]{_YEAR})?",
        rf"\b{_MONTH}\.?[ -](?:the )?{_DAY}{_ENDS}(?:,? ?{_YEAR})?",
        rf"\b{_MONTH}\.?,? (?:of )?{_YEAR}",
        rf"\b(?P<month>{any_of(_FULL_MONTHS.keys() - {'may', 'march'})})\b",
        r"\b(?:in|of|by|from|until|before|after|since|this|next|early|late|mid|to|and|or)[ -](?P<month>may|march)\b",
        r"\b(?:on|by|until) the (?P<day>\d\d?(?:st|nd|rd|th))\b(?! (?!and|at|or|so|but|of (?:the|each|every))[a-z])",
    )
]
_WEEKDAY = re.compile(
    rf"\b(?P<day>{any_of(WEEKDAYS)})s?\b|\b(?-i:(?P<short>{any_of(day.title() for day in _SHORT_WEEKDAYS)}))\b"
    r"(?=[.,]|[-– ]+(?:\d|to |Fri|Sat|Sun|\x00))",
    re.I,
)
_PART_OF_THE_WEEK = re.compile(r"\bweek(?:day|(?P<end>end))", re.I)
_TIME = re.compile(
    rf"{_STARTS}(?:(?P<hour>1[0-2]|0?[1-9]|{any_of(list(SMALL)[1:13])})(?:[:.](?P<minute>[0-5]\d))?"
    r"(?: ?(?P<half>[ap])\.?m\b| o['’]clock|(?= ?(?:-|–|to) ?\d\d?(?::\d\d)? ?[ap]\.?m\b))"
    r"|(?P<hour24>[01]?\d|2[0-3]):(?P<minute24>[0-5]\d)(?::\d\d)?(?!\d)|(?P<named>noon|midday|midnight)\b)",
    re.I,
)
_RELATIVE = re.compile(
    r"\b(?:day after tomorrow|today|tonight|tomorrow|yesterday|overnight|(?:same|next)[ -]day"
    r"|(?:(?<=arriving )|(?<=back )|(?<=coming ))soon|(?:this|next) (?:week|weekend|month|year))\b",
    re.I,
)


def find_dates(spelling: re.Pattern[str], text: str) -> Iterator[Figure]:
    return filter(None, map(_read_date, spelling.finditer(text)))


def _read_date(match: re.Match[str]) -> Figure | None:
    parts = {name: (value or "").lower() for name, value in match.groupdict().items()}
    year = int(parts.get("year") or 0)
    if 0 < year < 100:
        year += 2000
    if "first" in parts:  # In 03/04/2028 either number may be the day.
        first = int(parts["first"])
        second = int(parts["second"])
        both = dict.fromkeys([DateParts(year, second, first), DateParts(year, first, second)])
        readings = tuple(reading for reading in both if reading.as_date())
        return Figure(Kind.DATE, *match.span(), dates=readings) if readings else None
    month = parts.get("month", "")
    day = parts.get("day", "")
    # In "the first may suit you", "may" is a verb.
    if match.groupdict().get("month") == "may" and day.isalpha() and " of " not in match[0]:
        return None
    month_number = int(month) if month.isdecimal() else MONTHS.get(month, 0)
    day_number = _DAY_WORDS.get(day) or int(re.sub(r"\D", "", day) or 0)
    start = min(match.start(name) for name in ("year", "month", "day") if parts.get(name))
    return Figure(Kind.DATE, start, match.end(), dates=(DateParts(year, month_number, day_number),))


def find_weekdays(text: str) -> Iterator[Figure]:
    for match in _WEEKDAY.finditer(text):
        number = _SHORT_WEEKDAYS.get(match[0][:3].lower(), -1)
        yield Figure(Kind.WEEKDAY, *match.span(), (Decimal(number),))


def days_in_ranges(text: str) -> set[int]:
    """The days that "Monday to Friday", "weekdays" or "weekend" cover. Monday is 0."""
    days: set[int] = set()
    for match in _PART_OF_THE_WEEK.finditer(text):
        days.update((5, 6) if match["end"] else range(5))
    for first, last in pairwise(find_weekdays(text)):
        if re.fullmatch(r" ?(?:[-–]|to|through|until) ?", text[first.end : last.start]):
            start = int(first.numbers[0])
            end = int(last.numbers[0])
            days |= {(start + step) % 7 for step in range((end - start) % 7 + 1)}
    return days


def find_times(text: str) -> Iterator[Figure]:
    """Finds times of day, as minutes after midnight. One without am or pm gets both readings."""
    for match in _TIME.finditer(text):
        if named := match["named"]:
            hours = [0 if named.lower() == "midnight" else 12]
        elif match["hour24"]:
            hours = [int(match["hour24"])]
        else:
            hour = int(match["hour"]) if match["hour"].isdecimal() else SMALL.get(match["hour"].lower(), 0)
            hour %= 12
            if not match["half"]:
                hours = [hour, hour + 12]
            elif match["half"].lower() == "p":
                hours = [hour + 12]
            else:
                hours = [hour]
        minute = int(match["minute"] or match["minute24"] or 0)
        yield Figure(Kind.TIME, *match.span(), tuple(Decimal(hour * 60 + minute) for hour in hours))


def find_relative_days(text: str) -> Iterator[Figure]:
    for match in _RELATIVE.finditer(text):
        yield Figure(Kind.RELATIVE_DAY, *match.span(), word=match[0].lower().replace("-", " "))
