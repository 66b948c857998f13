"""What a shop has, in the same form for every platform. The types are checked, as the values come from outside."""

from dataclasses import field
from datetime import datetime
from decimal import Decimal
from enum import Enum, auto
from typing import Any

from pydantic.dataclasses import dataclass

Node = dict[str, Any]  # An object in a shop's JSON.
FOR_THE_TRADE = "By its title, it is not meant for every customer."


@dataclass(slots=True)
class Offer:
    """One thing that can be bought."""

    key: str
    price: Decimal | None
    currency: str = ""  # Empty if the shop does not state it.
    sku: str = ""
    options: list[tuple[str, str]] = field(default_factory=list)
    former_price: Decimal | None = None
    sale_price: Decimal | None = None
    sale_starts: datetime | None = None
    sale_ends: datetime | None = None
    price_note: str = ""
    in_stock: bool | None = None


@dataclass(slots=True)
class Product:
    id: str  # The shop's own, which outlasts a change of the key.
    key: str  # As in an import of the platform's export, so that the shop takes over from such a file.
    title: str
    offers: list[Offer]
    description: str = ""
    category: str = ""
    keywords: str = ""
    url: str = ""
    image: str = ""
    is_published: bool = True
    is_unlisted: bool = False
    attributes: dict[str, str] = field(default_factory=dict)
    hidden_attributes: dict[str, str] = field(default_factory=dict)  # Those that the shop's own pages do not show.


@dataclass(slots=True)
class Page:
    path: str
    url: str
    title: str
    markdown: str
    answers: dict[str, str] = field(default_factory=dict)  # By question, if the page marks them up.
    left_out_because: str = ""  # A page with a reason here is read only if the owner chooses it.


@dataclass
class Contents:
    """A whole read of a shop."""

    found: str  # How it was read, in words for the owner.
    products: list[Product]
    pages: list[Page]
    warnings: list[str] = field(default_factory=list)
    shown_currency: str = ""  # What the site seems to use, where its products name none.


@dataclass
class Line:
    id: str
    sku: str  # Its name, if it has no SKU.
    quantity: int
    total: Decimal | None  # What was paid for it, after discounts and with tax.


@dataclass
class Parcel:
    carrier: str
    number: str
    url: str


@dataclass
class ShopOrder:
    id: str
    number: str
    email: str
    placed_at: datetime
    status: str
    currency: str
    total: Decimal
    is_paid: bool  # At least in part.
    refunded: Decimal
    lines: list[Line]
    parcels: list[Parcel]

    def quantities(self, wanted: dict[str, int]) -> list[tuple[Line, int]]:
        """Shares the wanted quantity of each SKU among the lines that have it."""
        remaining = dict(wanted)
        shares = []
        for line in self.lines:
            count = min(line.quantity, remaining.get(line.sku, 0))
            if count:
                remaining[line.sku] -= count
                shares.append((line, count))
        return shares


@dataclass
class Request:
    """An approved refund or cancellation."""

    key: str
    is_cancellation: bool
    amount: Decimal
    lines: dict[str, int]

    @property
    def note(self) -> str:
        """The text that is stored with the refund in the shop. A later try looks for the key in it."""
        return f"Approved in Factdesk ({self.key})"


class Progress(Enum):
    """How far a refund or cancellation has come, according to the shop."""

    NONE = auto()
    PENDING = auto()
    DONE = auto()
    FAILED = auto()
