"""A shop that is known by its web address alone. It is read by the best means that the site offers."""

import re
from collections.abc import Callable
from functools import cached_property
from urllib.parse import quote

from catalog.importing.schema import BadValue, Doubt
from catalog.sources.connectors.base import Connector, Hints, refusal_of
from catalog.sources.connectors.http import Response, origin_of
from catalog.sources.connectors.shop_data import Contents, Product
from catalog.sources.connectors.shopify.products import from_storefront
from catalog.sources.connectors.website.crawl import Crawl
from catalog.sources.connectors.website.site import Forbidden, OffSite, Site
from catalog.sources.connectors.woocommerce import store_api
from catalog.sources.connectors.woocommerce.api import route_url

# The ways in which a site can be read, in words for the owner.
SHOPIFY = "Shopify's public product list"
WOOCOMMERCE = "WooCommerce's Store API"
PAGES = "The site's pages"

SHOPIFY_PAGE = 250
SHOPIFY_LIMIT = 25_000
_SHOWN_CURRENCY = re.compile(rb'Shopify\.currency\s*=\s*\{\s*"active"\s*:\s*"([A-Z]{3})"')
_UNCONVERTED = re.compile(rb'Shopify\.currency\s*=\s*\{[^{}]{0,80}"rate"\s*:\s*"?1(?:\.0+)?"?\s*[,}]')
_USE_KEYS = "Connect the shop with Shopify's keys instead"


class Website(Connector):
    label = "Web address"
    description = "Its web address alone: products and pages, with no key"
    minutes = 15

    @cached_property
    def site(self) -> Site:
        return Site(self.address, self.client)

    def read(self, hints: Hints) -> Contents:
        try:
            return self._read(hints)
        except BadValue as error:
            if self.site.was_throttled_by_shopify:
                raise BadValue(f"Shopify turns away robots that it does not know (429). {_USE_KEYS}.") from error
            raise

    def _read(self, hints: Hints) -> Contents:
        contents = Contents(PAGES, [], [])
        crawl = Crawl(self.site, hints, contents)
        origin = origin_of(crawl.home.url)
        bases = list(dict.fromkeys([origin + quote(crawl.folder), origin]))
        products = self._from_shopify(bases, hints)
        if products is not None:
            contents.found = SHOPIFY
            match = _SHOWN_CURRENCY.search(crawl.home.source)
            contents.shown_currency = match[1].decode() if match else ""
            # At any other rate, the page was converted for the country that Shopify takes this server to be in.
            if not hints.currency and _UNCONVERTED.search(crawl.home.source):
                for product in products:
                    for offer in product.offers:
                        offer.currency = contents.shown_currency
        else:
            products = self._from_woocommerce(list(dict.fromkeys([*bases, self.address])))
            if products is not None:
                contents.found = WOOCOMMERCE
        if hints.found not in ("", PAGES, contents.found) and not hints.trusts_changes:
            raise Doubt(f"The products used to come from {hints.found}, which no longer answers.")
        contents.products = products or []
        if products is None:
            crawl.read_everything()
        elif contents.found == SHOPIFY:
            crawl.read_pages(_is_shopify_text)
        else:
            crawl.read_pages()
        if contents.found == SHOPIFY and not any("/policies/" in page.path for page in contents.pages):
            problem = "Your refund policy was not read, as Shopify keeps robots from it."
            contents.warnings.insert(0, f"{problem} {_USE_KEYS}, or upload it as a file.")
        if not (contents.products or contents.pages) and crawl.home.is_built_by_scripts:
            raise BadValue(
                "The site builds its pages with scripts, which the desk does not run. "
                "Connect it with its platform's keys, or import a product file or a Google Merchant feed."
            )
        return contents

    def _from_shopify(self, bases: list[str], hints: Hints) -> list[Product] | None:
        """Reads Shopify's public product list. Returns None if the site has none under any of these addresses."""
        base = self._find_shopify_base(bases)
        if base is None:
            return None
        products = self._shopify_list(base)
        # Its pages go by offset and it gives no count, so a change during the read can hide a product.
        if hints.found == SHOPIFY and hints.product_ids - products.keys():
            products |= self._shopify_list(base)
        return list(products.values())

    def _find_shopify_base(self, bases: list[str]) -> str | None:
        for base in bases:
            response = self._probe(f"{base}/products.json?limit=1")
            if _shopify_nodes(response) is not None:
                return base
        return None

    def _shopify_list(self, base: str) -> dict[str, Product]:
        products: dict[str, Product] = {}
        for page in range(1, SHOPIFY_LIMIT // SHOPIFY_PAGE + 1):
            response = self.site.get(f"{base}/products.json?limit={SHOPIFY_PAGE}&page={page}")
            nodes = _shopify_nodes(response)
            if nodes is None:
                raise BadValue(f"Page {page} of the product list was lost. {refusal_of(response)}")
            count_before = len(products)
            for node in nodes:
                product = from_storefront(node, base)
                products[product.id] = product
            if len(products) == count_before:
                return products
        raise BadValue(f"Shopify's public list ends at {SHOPIFY_LIMIT:,} products, and the shop may have more.")

    def _from_woocommerce(self, bases: list[str]) -> list[Product] | None:
        """Reads WooCommerce's Store API. Returns None if the site has none under any of these addresses."""
        for base in bases:
            for is_plain in (False, True):
                response = self._probe(route_url(base, store_api.ROUTE, {"per_page": 1}, is_plain))
                if response and response.status == 200 and isinstance(response.json(), list):
                    return store_api.read_all(self._store_api(base, is_plain))
        return None

    def _store_api(self, base: str, is_plain: bool) -> Callable[..., Response]:
        def get(**query: object) -> Response:
            response = self.site.get(route_url(base, store_api.ROUTE, query, is_plain))
            if response.status != 200:
                raise BadValue(f"Page {query['page']} of the product list was lost. {refusal_of(response)}")
            return response

        return get

    def _probe(self, url: str) -> Response | None:
        """Fetches an address that may not exist. Returns None if robots.txt forbids it, or it leads off the site."""
        try:
            response = self.site.get(url)
        except (Forbidden, OffSite):
            return None
        if response.is_temporary_failure:
            raise refusal_of(response)
        return response


def _shopify_nodes(response: Response | None) -> list[dict[str, object]] | None:
    """Returns the products in Shopify's `products.json`. None if it failed, or is another site's file of that name."""
    if not response or response.status != 200:
        return None
    answer = response.json()
    nodes = answer.get("products") if isinstance(answer, dict) else None
    if not isinstance(nodes, list):
        return None
    if all(isinstance(node, dict) and "handle" in node and "variants" in node for node in nodes):
        return nodes
    return None


def _is_shopify_text(path: str) -> bool:
    return "/pages/" in path or "/policies/" in path
