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
        try:
            shifts += _read_rule(line)
        except ValueError:
            raise ValidationError(f"“{line}” cannot be read. Write a rule such as Mon-Fri 09:00-17:00.") from None
    if text.strip() and not shifts:
        raise ValidationError("Give at least one day with hours, or leave it empty.")
    return shifts


def next_opening(shifts: list[Shift], now: datetime) -> datetime | None:
    """Returns when the desk next opens, or None while it is open. With no shifts it is always open."""
    starts = []
    for days_ahead in range(-1, 8):
        day = now.date() + timedelta(days=days_ahead)
        midnight = datetime.combine(day, time(), now.tzinfo)
        for shift in shifts:
            if shift.weekday != day.weekday():
                continue
            start = midnight + timedelta(minutes=shift.start)
            end = midnight + timedelta(minutes=shift.end)
            if start <= now < end:
                return None
            starts.append(start)
    return min((start for start in starts if start > now), default=None)


def _read_rule(line: str) -> list[Shift]:
    """Returns the shifts of one line, such as "Mon-Fri 09:00-17:00". Raises ValueError if it cannot be read."""
    hyphenated = re.sub(r" *(?:[-–—]|\bto\b) *", "-", line.lower())
    rule = re.fullmatch(r"(\D+?):? *(\d.*|closed)", hyphenated)
    if rule is None:
        raise ValueError
    days, hours = rule.groups()
    spans = [] if hours == "closed" else [_span(span.strip()) for span in hours.split(",")]
    return [Shift(day, start, end) for day in _weekdays(days) for start, end in spans]


def _weekdays(text: str) -> list[int]:
    days: list[int] = []
    for part in re.split(r"[, ]+", text.replace("daily", "mon-sun").strip()):
        first, _, last = part.partition("-")
        start = _weekday(first)
        end = _weekday(last or first)
        length = (end - start) % 7 + 1
        days.extend((start + step) % 7 for step in range(length))
    return days


def _weekday(word: str) -> int:
    for number, day in enumerate(_DAYS):
        if len(word) >= 3 and day.startswith(word):
            return number
    raise ValueError


def _span(text: str) -> tuple[int, int]:
    """Returns the start and end of hours such as "09:00-17:00", in minutes after midnight of the first day."""
    if not (span := _SPAN.fullmatch(text)):
        raise ValueError
    start_hour, start_minute, start_half, end_hour, end_minute, end_half = span.groups()
    start = _minutes(start_hour, start_minute, start_half)
    end = _minutes(end_hour, end_minute, end_half) or MINUTES_A_DAY  # An end of 0 is the next midnight.
    # "9-5" most likely means until 17:00, but "9:00-5:00" would read as a night shift.
    is_end_doubtful = end <= start < 13 * 60 and not (start_half and end_half)
    # "1-5pm" may start at 01:00 or at 13:00.
    is_start_doubtful = end_half == "pm" and not start_half and start + 12 * 60 < end
    if is_end_doubtful or is_start_doubtful or start >= MINUTES_A_DAY:
        raise ValueError
    if end <= start:
        end += MINUTES_A_DAY
    return start, end


def _minutes(hour: str, minute: str | None, half: str | None) -> int:
    """Returns the minutes after midnight. `half` is "am", "pm", or None for the 24-hour clock."""
    hours = int(hour)
    if half:
        hours %= 12
    if half == "pm":
        hours += 12
    minutes = hours * 60 + int(minute or 0)
    if minutes > MINUTES_A_DAY or (half and int(hour) > 12):
        raise ValueError
    return minutes
