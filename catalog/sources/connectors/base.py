"""The interface of a shop's platform.

Every connector reads the whole shop. An `ApiConnector` also handles single products, webhooks and orders.
"""

import base64
import hmac
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import ClassVar

from catalog.importing.schema import BadValue
from catalog.sources.connectors.http import Client, Response, origin_of
from catalog.sources.connectors.shop_data import Contents, Product, Progress, Request, ShopOrder

EVERY_PAGE = "*"  # Stands for all paths in the owner's choice of pages.


class Denied(BadValue):
    """The keys lack a permission."""


class Declined(BadValue):
    """A change to an order was refused, and trying it again would not help."""


@dataclass(frozen=True)
class Keys:
    key: str = field(default="", repr=False)
    secret: str = field(default="", repr=False)
    token: str = field(default="", repr=False)


@dataclass(frozen=True)
class Hints:
    """What the owner chose and what the last read found, which help a connector to tell a failure from a change."""

    currency: str = ""
    usual_currency: str = ""  # For a product that has prices in several.
    pages: Mapping[str, bool] = field(default_factory=dict)  # Whether to read each, by path.
    found: str = ""  # How the shop was read last time. Empty before the first read.
    product_ids: frozenset[str] = frozenset()
    page_urls: frozenset[str] = frozenset()
    trusts_changes: bool = False  # Whether to accept a suspicious change, and not raise `Doubt`.

    def wants(self, path: str) -> bool:
        """False for a page that the owner has left out."""
        return self.pages.get(path, self.pages.get(EVERY_PAGE, True))


class Connector:
    """Reads a shop. Any failure is a `BadValue` that says what to do. If part of a read fails, all of it fails."""

    label: ClassVar[str]
    description: ClassVar[str]  # Shown when the owner chooses a platform.
    minutes: ClassVar[int] = 60  # Between whole reads, by default.

    def __init__(self, address: str, keys: Keys, client: Client) -> None:
        self.address = address.rstrip("/")
        self.keys = keys
        self.client = client

    @staticmethod
    def missing_keys(keys: Keys) -> str:
        """Names the keys that the owner still has to give. Returns "" if none is missing."""
        return ""

    def read(self, hints: Hints) -> Contents:
        raise NotImplementedError


class ApiConnector(Connector):
    signature_header: ClassVar[str]
    repeats_safely: ClassVar[bool] = False  # Whether a request other than a cancellation may be made twice.

    def changed_since(self, moment: datetime) -> set[str]:
        """Returns the ids of the products that have changed since `moment`."""
        raise NotImplementedError

    def products(self, subjects: list[str]) -> dict[str, Product | None]:
        """Reads the products that these subjects refer to, by product id. None means that the product is gone."""
        raise NotImplementedError

    def subscribe(self, url: str) -> None:
        """Has the shop send its webhooks to `url`. It is called after every whole read, and must add nothing twice."""
        raise NotImplementedError

    def webhook_secret(self) -> str:
        raise NotImplementedError

    def subject_of(self, headers: Mapping[str, str], body: bytes) -> str:
        """Returns the id of what a webhook is about, to pass to `products`, or "" if it concerns no product.

        Nothing else in the webhook is used, as it may be out of date.
        """
        raise NotImplementedError

    def is_signed(self, headers: Mapping[str, str], body: bytes) -> bool:
        secret = self.webhook_secret().encode()
        signature = headers.get(self.signature_header, "").encode(errors="replace")
        if not secret:
            return False
        expected = base64.b64encode(hmac.digest(secret, body, "sha256"))
        return hmac.compare_digest(expected, signature)

    def is_greeting(self, body: bytes) -> bool:
        """Whether it is the unsigned request by which the shop tests a new webhook."""
        return False

    def orders_numbered(self, number: str, emails: list[str]) -> list[ShopOrder]:
        """Returns the orders with this number. The caller compares the numbers again.

        `emails` are proven to be the customer's, and may help the search.
        """
        raise NotImplementedError

    def orders_of(self, email: str, count: int) -> list[ShopOrder]:
        """Returns the latest orders of this email address. The caller compares the addresses again."""
        raise NotImplementedError

    def order(self, id_: str) -> ShopOrder | None:
        raise NotImplementedError

    def try_orders(self) -> None:
        """Raises if the keys do not give access to orders."""
        raise NotImplementedError

    def progress(self, order: ShopOrder, request: Request) -> Progress:
        raise NotImplementedError

    def carry_out(self, order: ShopOrder, request: Request, before_sending: Callable[[], None]) -> None:
        """Does what is left of the request. Calls `before_sending` just before a call that must not be repeated."""
        raise NotImplementedError

    def is_received(self, order: ShopOrder, request: Request) -> bool:
        """Whether the goods of the request's return are marked as back. Not every platform has returns."""
        return False

    def invoice(self, order: ShopOrder, request: Request) -> None:
        """Asks the customer for what a finished request leaves them owing. It does no harm if repeated."""


def spellings_of(number: str) -> list[str]:
    """The ways in which a shop may write an order's number: "LS 2043" may be its LS-2043 or LS2043."""
    parts = number.removeprefix("#").split()
    return list(dict.fromkeys(joint.join(parts) for joint in (" ", "-", "")))


def refusal_of(response: Response) -> BadValue:
    """Returns the error for a response that is not the API's own. Redirects count, as keys never follow one."""
    if response.redirect:
        return BadValue(f"The shop redirects its API to {origin_of(response.redirect)}. Check the address.")
    if response.is_temporary_failure:
        return BadValue(f"The shop answered {response.status_line}. It may be busy or down.")
    return BadValue(
        f"The shop answered {response.status_line}, and not with its API's data. "
        "Check the address, and that no password page or firewall is in the way."
    )


@contextmanager
def plain_errors(keys: Keys) -> Iterator[None]:
    """Turns an answer of an unexpected shape into a message, and keeps the keys out of every message."""
    try:
        yield
    except BadValue as error:
        message = str(error)
        for secret in filter(None, (keys.key, keys.secret, keys.token)):
            message = message.replace(secret, "(hidden)")
        error.args = ("".join(filter(str.isprintable, message))[:1000],)
        raise error from None
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError) as error:
        raise BadValue(f"The shop's answer did not have the documented form ({type(error).__name__}).") from None
