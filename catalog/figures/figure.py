from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import StrEnum
from typing import NamedTuple


class Kind(StrEnum):
    MONEY = "money"
    NUMBER = "number"
    PERCENT = "percentage"
    DURATION = "duration"
    QUANTITY = "quantity"
    DATE = "date"
    WEEKDAY = "weekday"
    TIME = "time"
    RELATIVE_DAY = "relative date"
    FREE = "free"
    UNLIMITED = "unlimited"
    LINK = "link"
    EMAIL = "e-mail address"
    PHONE = "phone number"
    CODE = "code"


class DateParts(NamedTuple):
    """A date with only the parts that were written; the others are 0."""

    year: int
    month: int
    day: int

    def fits(self, other: "DateParts") -> bool:
        """Whether every part that this date has is the same in `other`."""
        return all(mine in (0, theirs) for mine, theirs in zip(self, other, strict=True))

    def as_date(self) -> date | None:
        try:
            return date(*self)
        except ValueError:
            return None


@dataclass(frozen=True, slots=True)
class Figure:
    """One figure and where it stands. A spelling with two readings (1.250, 03/04/2028) holds both."""

    kind: Kind
    start: int
    end: int
    numbers: tuple[Decimal, ...] = ()
    # The currencies a sign may stand for, or the base unit of a duration or quantity.
    units: frozenset[str] = frozenset()
    dates: tuple[DateParts, ...] = ()
    word: str = ""

    def is_stated_by(self, fact: "Figure") -> bool:
        """Whether `fact` says all that this figure does: "10 April" is stated by 10 April 2028, but not the reverse."""
        if self.kind != fact.kind or (self.units and fact.units and self.units.isdisjoint(fact.units)):
            return False
        if self.dates:
            return any(mine.fits(theirs) for mine in self.dates for theirs in fact.dates)
        if self.numbers:
            return any(number in fact.numbers for number in self.numbers)
        return self.word == fact.word
