"""The interface of a shop's platform. Every connector reads the whole shop. One with keys may do the rest too."""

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

EVERY_PAGE = "*"  # In place of a path, among the pages that the owner leaves out.


class Denied(BadValue):
    """The keys lack a permission."""


class Declined(BadValue):
    """Trying the refund or cancellation again would not help."""


@dataclass(frozen=True)
class Keys:
    key: str = field(default="", repr=False)
    secret: str = field(default="", repr=False)
    token: str = field(default="", repr=False)


@dataclass(frozen=True)
class Hints:
    """What the owner chose, and what the last read found. With it, a failure is told from a real change."""

    currency: str = ""
    usual_currency: str = ""  # For a product that has prices in several.
    pages: Mapping[str, bool] = field(default_factory=dict)  # Whether to read each, by path.
    found: str = ""
    product_ids: frozenset[str] = frozenset()
    page_urls: frozenset[str] = frozenset()
    trusts_changes: bool = False

    def wants(self, path: str) -> bool:
        """False for a page that the owner has left out."""
        return self.pages.get(path, self.pages.get(EVERY_PAGE, True))


class Connector:
    """Any failure is a `BadValue` that says what to do. A read that fails in part fails whole."""

    label: ClassVar[str]
    description: ClassVar[str]  # For the owner's choice.
    minutes: ClassVar[int] = 60  # Between whole reads, by default.

    def __init__(self, address: str, keys: Keys, client: Client) -> None:
        self.address, self.keys, self.client = address.rstrip("/"), keys, client

    @staticmethod
    def missing_keys(keys: Keys) -> str:
        """What the owner still has to give, or ""."""
        return ""

    def read(self, hints: Hints) -> Contents:
        raise NotImplementedError


class ApiConnector(Connector):
    signature_header: ClassVar[str]
    repeats_safely: ClassVar[bool] = False  # Whether the shop ignores a second refund with the same key.

    def changed_since(self, moment: datetime) -> set[str]:
        """Subjects for `products`."""
        raise NotImplementedError

    def products(self, subjects: list[str]) -> dict[str, Product | None]:
        """By id, as they are now. None is for a product that the shop says is gone."""
        raise NotImplementedError

    def subscribe(self, url: str) -> None:
        """Has the shop send its webhooks there. It is called after every whole read, and must add nothing twice."""
        raise NotImplementedError

    def webhook_secret(self) -> str:
        raise NotImplementedError

    def subject_of(self, headers: Mapping[str, str], body: bytes) -> str:
        """What a webhook is about, for `products`; or "". Nothing else in it is used, as it may be out of date."""
        raise NotImplementedError

    def is_signed(self, headers: Mapping[str, str], body: bytes) -> bool:
        secret, given = self.webhook_secret().encode(), headers.get(self.signature_header, "").encode(errors="replace")
        return bool(secret) and hmac.compare_digest(base64.b64encode(hmac.digest(secret, body, "sha256")), given)

    def is_greeting(self, body: bytes) -> bool:
        """Whether it is the unsigned request by which the shop tests a new webhook."""
        return False

    def orders_numbered(self, number: str, emails: list[str]) -> list[ShopOrder]:
        """`emails` are proven to be the customer's, and may help the search. The caller compares numbers again."""
        raise NotImplementedError

    def orders_of(self, email: str, count: int) -> list[ShopOrder]:
        """The latest. The caller compares addresses again."""
        raise NotImplementedError

    def order(self, id_: str) -> ShopOrder | None:
        raise NotImplementedError

    def try_orders(self) -> None:
        """Raises if the keys do not give access to orders."""
        raise NotImplementedError

    def progress(self, order: ShopOrder, request: Request) -> Progress:
        raise NotImplementedError

    def carry_out(self, order: ShopOrder, request: Request, before_paying: Callable[[], None]) -> None:
        """Calls `before_paying` just before the one request that must not be repeated."""
        raise NotImplementedError


def refusal_of(response: Response) -> BadValue:
    """For an answer that is not the API's own. Keys never follow a redirect."""
    if response.redirect:
        return BadValue(f"The shop redirects its API to {origin_of(response.redirect)}. Check the address.")
    if response.is_passing_failure:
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
