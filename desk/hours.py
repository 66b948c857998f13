"""Business hours, written as "Mon-Fri 09:00-17:00", one rule a line."""

import re
from dataclasses import dataclass
from datetime import datetime, time, timedelta

from django.core.exceptions import ValidationError

_DAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
_CLOCK = r"(\d\d?)(?:[:.]([0-5]\d))? ?([ap]m)?"
_SPAN = re.compile(f"{_CLOCK} ?- ?{_CLOCK}")
MINUTES_A_DAY = 24 * 60


@dataclass(frozen=True)
class Shift:
    weekday: int
    start: int  # Minutes after midnight.
    end: int  # Past 24 hours if it runs through the night.


def read_hours(text: str) -> list[Shift]:
    shifts = []
    for line in filter(None, map(str.strip, re.split(r"[\n;]", text))):
        rule = re.fullmatch(r"(\D+?):? *(\d.*|closed)", re.sub(r" *(?:[-–—]|\bto\b) *", "-", line.lower()))
        try:
            if rule is None:
                raise ValueError
            spans = [] if rule[2] == "closed" else [_span(span.strip()) for span in rule[2].split(",")]
            shifts += [Shift(day, *span) for day in _weekdays(rule[1]) for span in spans]
        except ValueError:
            raise ValidationError(f"“{line}” cannot be read. Write a rule such as Mon-Fri 09:00-17:00.") from None
    if text.strip() and not shifts:
        raise ValidationError("Give at least one day with hours, or leave it empty.")
    return shifts


def next_opening(shifts: list[Shift], now: datetime) -> datetime | None:
    """None while the desk is open. With no shifts it always is."""
    starts = []
    for day in (now.date() + timedelta(days=ahead) for ahead in range(-1, 8)):
        midnight = datetime.combine(day, time(), now.tzinfo)
        for shift in (shift for shift in shifts if shift.weekday == day.weekday()):
            start, end = (midnight + timedelta(minutes=minutes) for minutes in (shift.start, shift.end))
            if start <= now < end:
                return None
            starts.append(start)
    return min((start for start in starts if start > now), default=None)


def _weekdays(text: str) -> list[int]:
    days: list[int] = []
    for part in re.split(r"[, ]+", text.replace("daily", "mon-sun").strip()):
        first, _, last = part.partition("-")
        start, end = _weekday(first), _weekday(last or first)
        days += ((start + step) % 7 for step in range((end - start) % 7 + 1))
    return days


def _weekday(word: str) -> int:
    return [len(word) >= 3 and day.startswith(word) for day in _DAYS].index(True)


def _span(text: str) -> tuple[int, int]:
    if not (span := _SPAN.fullmatch(text)):
        raise ValueError
    start, end = _minutes(*span.groups()[:3]), _minutes(*span.groups()[3:])
    end = end or MINUTES_A_DAY  # Until midnight.
    # "9-5" most likely means until 17:00, but "9:00-5:00" would read as a night shift.
    is_doubtful = end <= start < 13 * 60 and not (span[3] and span[6])
    if is_doubtful or start >= MINUTES_A_DAY or (span[6] == "pm" and not span[3] and start + 12 * 60 < end):
        raise ValueError
    return start, end if end > start else end + MINUTES_A_DAY


def _minutes(hour: str, minute: str | None, half: str | None) -> int:
    minutes = (int(hour) % 12 + 12 * (half == "pm") if half else int(hour)) * 60 + int(minute or 0)
    if minutes > MINUTES_A_DAY or (half and int(hour) > 12):
        raise ValueError
    return minutes
