"""The lines of an order: one for each SKU."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields, replace
from decimal import ROUND_DOWN, Decimal
from typing import Any

from babel.numbers import get_currency_precision

Quantities = dict[str, int]  # By SKU.


@dataclass(frozen=True)
class Line:
    sku: str
    quantity: int
    total: Decimal | None  # What was paid for it. None if only the order's total is known.
    name: str = ""  # With its variant, as the shop gave it.
    tax: Decimal = Decimal(0)  # The part of the total that the shop adds to its listed prices.
    sent: int | None = None  # None if the shop says so only of the whole order.
    returning: int = 0  # How many are in a return that the shop has open.
    returned: int = 0  # How many the shop has got back.

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Line":
        amounts: dict[str, Any] = {name: Decimal(data[name]) for name in ("total", "tax") if data.get(name) is not None}
        return cls(**(data | amounts))

    def to_json(self) -> dict[str, Any]:
        defaults = {field.name: field.default for field in fields(self)}
        values = {name: value for name, value in asdict(self).items() if value != defaults[name]}
        return {name: str(value) if isinstance(value, Decimal) else value for name, value in values.items()}

    def share(self, count: int) -> Decimal:
        """What was paid for so many of it, unrounded."""
        return (self.total or Decimal(0)) * count / self.quantity

    def part(self, count: int) -> "Line":
        total = None if self.total is None else self.share(count)
        return replace(self, quantity=count, total=total, tax=self.tax * count / self.quantity)

    def __add__(self, other: "Line") -> "Line":
        return replace(
            self,
            quantity=self.quantity + other.quantity,
            total=None if self.total is None or other.total is None else self.total + other.total,
            tax=self.tax + other.tax,
            sent=None if self.sent is None or other.sent is None else self.sent + other.sent,
            returning=self.returning + other.returning,
            returned=self.returned + other.returned,
        )


def by_sku(lines: Iterable[Line]) -> dict[str, Line]:
    """Joins the lines that have the same SKU, and leaves out the empty ones."""
    joined: dict[str, Line] = {}
    for line in lines:
        if line.quantity > 0:
            joined[line.sku] = joined[line.sku] + line if line.sku in joined else line
    return joined


def rounded(amount: Decimal, currency: str, rounding: str = ROUND_DOWN) -> Decimal:
    return amount.quantize(Decimal(1).scaleb(-get_currency_precision(currency)), rounding)
