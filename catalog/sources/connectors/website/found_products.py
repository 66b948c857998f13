"""Gathers the products of a site's pages. A product's own page wins over a list that has it."""

from collections import Counter, defaultdict

from catalog.sources.connectors.base import Hints
from catalog.sources.connectors.shop_data import Contents, Product
from catalog.sources.connectors.website.pages import WebPage
from catalog.sources.connectors.website.products import ProductReader
from catalog.sources.connectors.website.site import path_of

MAX_EXAMPLES = 6


class FoundProducts:
    """Collects the products of one crawl, and adds them to `contents`."""

    def __init__(self, hints: Hints, contents: Contents) -> None:
        self._hints = hints
        self._contents = contents
        self._by_name: dict[tuple[str, str], Product] = {}
        self._currencies: Counter[str] = Counter()
        self._listed: list[Product] = []
        self._own_pages: set[str] = set()  # The paths of pages that gave the product that they are about.
        self._bare_pages: set[str] = set()  # The paths of the pages of products that only a list gave.
        self._unread: list[str] = []  # The paths of pages whose markup gave no item.

    def read_page(self, page: WebPage) -> tuple[list[Product], list[Product]]:
        """Returns the products that the page is about, and those that it only lists."""
        reader = ProductReader(page, self._hints.currency, self._usual_currency(), self._contents.warnings)
        main_products = reader.read()
        if not main_products and reader.has_unread_markup:
            self._unread.append(page.path)
        return main_products, reader.read_listed(main_products)

    def _usual_currency(self) -> str:
        """Returns the currency of most of the shop's stored prices, or else of most that this crawl has read."""
        if self._hints.usual_currency:
            return self._hints.usual_currency
        if not self._currencies:
            return ""
        currency, _ = self._currencies.most_common(1)[0]
        return currency

    def add(self, main_products: list[Product], listed_products: list[Product]) -> None:
        for product in main_products:
            self._own_pages.add(path_of(product.url))
            self._currencies.update(offer.currency for offer in product.offers if offer.currency)
            earlier = self._by_name.setdefault((product.key, product.title), product)
            # One product may have several addresses.
            if earlier is product or earlier.offers != product.offers:
                self._contents.products.append(product)
        self._listed += listed_products

    def is_a_products_page(self, path: str) -> bool:
        """Whether this is the page of a product, though the page itself gave no item. Call it after `finish`."""
        return path in self._unread or path in self._bare_pages

    def finish(self) -> None:
        """Adds the listed products that no page of their own gave, and warns of markup that gave no item."""
        products = self._contents.products
        namesakes: defaultdict[str, list[Product]] = defaultdict(list)
        for product in products:
            namesakes[product.title].append(product)
        for product in sorted(self._listed, key=lambda product: not product.offers):
            link = path_of(product.url)
            has_a_page = _has_a_page(product)
            is_known = any(self._are_one(product, other) for other in namesakes[product.title])
            if is_known or (has_a_page and link in self._own_pages):
                continue
            listed_on = product.id.partition("#")[0]
            if product.offers:
                namesakes[product.title].append(product)
                products.append(product)
                if has_a_page:
                    self._bare_pages.add(link)
            elif not has_a_page and link not in self._own_pages:
                self._unread.append(link)
            else:
                self._contents.warnings.append(f"{listed_on} lists products with no price, which gave no item.")
        if unread := list(dict.fromkeys(self._unread)):
            self._contents.warnings.append(
                f"Pages whose product markup gave no item, as it is broken or has no offer: {len(unread):,}, "
                f"such as {', '.join(unread[:MAX_EXAMPLES])}."
            )
        unpriced = [product.title for product in products if all(offer.price is None for offer in product.offers)]
        if unpriced:
            self._contents.warnings.append(
                f"Products whose markup gives no price: {len(unpriced):,}, such as “{unpriced[0]}”."
            )

    def _are_one(self, listed: Product, namesake: Product) -> bool:
        """Whether two products of one name are the same. Their SKUs decide, or else the pages that lists lead to."""
        if listed.key != listed.title and namesake.key != namesake.title:
            return listed.key == namesake.key
        are_only_listed = _has_a_page(listed) and path_of(namesake.url) in self._bare_pages
        return not (are_only_listed and listed.offers and listed.url != namesake.url)


def _has_a_page(listed: Product) -> bool:
    """Whether a listed product has a page of its own, apart from the one that lists it."""
    return path_of(listed.url) != listed.id.partition("#")[0]
