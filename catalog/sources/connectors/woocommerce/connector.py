"""A shop connected by WooCommerce's REST API. That has no pages, so they are read from the site."""

import hmac
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import datetime
from functools import cached_property, partial

from catalog.importing.schema import BadValue
from catalog.sources.connectors.base import EVERY_PAGE, ApiConnector, Hints, Keys, spellings_of
from catalog.sources.connectors.shop_data import Contents, Product, Progress, Request, ShopOrder
from catalog.sources.connectors.website.crawl import Crawl
from catalog.sources.connectors.website.site import Site
from catalog.sources.connectors.woocommerce import changes, orders, store_api
from catalog.sources.connectors.woocommerce.api import Api
from catalog.sources.connectors.woocommerce.paging import read_list
from catalog.sources.connectors.woocommerce.rest_products import ProductReader
from catalog.text.words import code_of

TOPICS = ("product.created", "product.updated", "product.deleted", "product.restored")


class WooCommerce(ApiConnector):
    label = "WooCommerce"
    description = "WooCommerce's keys: also orders, and changes within seconds"
    signature_header = "X-WC-Webhook-Signature"

    @cached_property
    def api(self) -> Api:
        return Api(self.address, self.keys, self.client)

    @staticmethod
    def missing_keys(keys: Keys) -> str:
        return "" if keys.key and keys.secret else "the consumer key and the consumer secret"

    def read(self, hints: Hints) -> Contents:
        contents = Contents("WooCommerce's REST API", ProductReader(self.api).read(status="any"), [])
        try:
            if hints.pages.get(EVERY_PAGE, True):
                Crawl(Site(self.address, self.client), hints, contents).read_pages()
        except BadValue as error:
            error.args = (f"{error} To read the products alone, leave out the page {EVERY_PAGE}.",)
            raise
        return contents

    def changed_since(self, moment: datetime) -> set[str]:
        query = {"modified_after": f"{moment:%Y-%m-%dT%H:%M:%S}", "dates_are_gmt": "true", "_fields": "id"}
        changed = read_list(partial(self.api.get, "products"), lambda node: node["id"], status="any", **query)
        # A variation has a date of its own, by which only the Store API can search. A shop may have turned that off.
        with suppress(BadValue):
            query = {"type": "variation", "after": query["modified_after"], "date_column": "modified_gmt"}
            changed += read_list(partial(self.api.public, store_api.ROUTE), lambda node: node["parent"], **query)
        return set(changed)

    def products(self, subjects: list[str]) -> dict[str, Product | None]:
        products = ProductReader(self.api).read(include=",".join(subjects), status="any")
        return dict.fromkeys(subjects) | {product.id: product for product in products}

    def subscribe(self, url: str) -> None:
        # The shop never shows a webhook's secret, so the webhook's name says which secret it has.
        name = f"Factdesk {self._derive_from_secret('name')[:8]}"
        hooks = read_list(partial(self.api.get, "webhooks"), dict)
        hooks_by_topic = {hook["topic"]: hook for hook in hooks if hook["delivery_url"] == url}
        fields = {"name": name, "secret": self.webhook_secret(), "status": "active"}
        for topic in TOPICS:
            hook = hooks_by_topic.get(topic)
            if not hook:
                self.api.write("POST", "webhooks", topic=topic, delivery_url=url, **fields)
            elif hook["name"] != name or hook["status"] == "disabled":  # The shop disables one that keeps failing.
                self.api.write("PUT", f"webhooks/{int(hook['id'])}", **fields)

    def webhook_secret(self) -> str:
        return self._derive_from_secret("webhook")

    def is_greeting(self, body: bytes) -> bool:
        return body.startswith(b"webhook_id=") and body[11:].isdigit()

    def subject_of(self, headers: Mapping[str, str], body: bytes) -> str:
        if not headers.get("X-WC-Webhook-Topic", "").startswith("product."):
            return ""
        node = json.loads(body)
        return str(int(node["parent_id"] if node.get("type") == "variation" else node["id"]))

    def orders_numbered(self, number: str, emails: list[str]) -> list[ShopOrder]:
        # The number is the id, unless a plugin gives orders other numbers. The API has no filter for those.
        bare_number = number.removeprefix("#").strip()
        queries = []
        if bare_number.isascii() and bare_number.isdecimal() and 0 < int(bare_number) < 10**18:
            queries.append({"include": bare_number})
        queries += [{"search": text} for text in (*spellings_of(number), *emails)]
        for query in queries:
            nodes = orders.search(self.api, **query)
            ids = [node["id"] for node in nodes if code_of(node["number"]) == code_of(number)]
            if ids:
                return orders.read_orders(self.api, ids[:2])
        return []

    def orders_of(self, email: str, count: int) -> list[ShopOrder]:
        nodes = orders.search(self.api, search=email)
        ids = [node["id"] for node in nodes if (node["billing"].get("email") or "").lower() == email]
        return orders.read_orders(self.api, ids[:count])

    def order(self, id_: str) -> ShopOrder | None:
        matches = orders.read_orders(self.api, [id_])
        return matches[0] if matches else None

    def try_orders(self) -> None:
        self.api.get("orders", per_page=1, _fields="id")

    def progress(self, order: ShopOrder, request: Request) -> Progress:
        return changes.progress(self.api, order, request)

    def carry_out(self, order: ShopOrder, request: Request, before_sending: Callable[[], None]) -> None:
        changes.carry_out(self.api, order, request, before_sending)

    def _derive_from_secret(self, purpose: str) -> str:
        return hmac.new(self.keys.secret.encode(), purpose.encode(), "sha256").hexdigest()
