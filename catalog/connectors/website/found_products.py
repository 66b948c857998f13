"""Gathers the products of a site's pages. A product's own page wins over a list that has it."""

from collections import Counter

from catalog.connectors.base import Hints
from catalog.connectors.records import Contents, Product
from catalog.connectors.website.pages import WebPage
from catalog.connectors.website.products import ProductReader
from catalog.connectors.website.site import path_of

NAMED = 6


class FoundProducts:
    """Adds them to `contents`."""

    def __init__(self, hints: Hints, contents: Contents) -> None:
        self._hints, self._contents = hints, contents
        self._by_name: dict[tuple[str, str], Product] = {}
        self._currencies: Counter[str] = Counter()
        self._listed: list[Product] = []
        self._unread: list[str] = []  # The paths of pages whose markup gave no item.

    def on(self, page: WebPage) -> tuple[list[Product], list[Product]]:
        """The products that the page is about, and those that it only lists."""
        usual = self._hints.usual_currency or next(iter(self._currencies.most_common(1)), ("",))[0]
        reader = ProductReader(page, self._hints.currency, usual, self._contents.warnings)
        own = reader.read()
        if not own and reader.has_unread_markup:
            self._unread.append(page.path)
        return own, reader.read_listed(own)

    def add(self, own: list[Product], listed: list[Product]) -> None:
        for product in own:
            self._currencies.update(offer.currency for offer in product.offers if offer.currency)
            earlier = self._by_name.setdefault((product.key, product.title), product)
            # One product may have several addresses.
            if earlier is product or earlier.offers != product.offers:
                self._contents.products.append(product)
        self._listed += listed

    def gave_no_item(self, path: str) -> bool:
        """Call it after `finish`."""
        return path in self._unread

    def finish(self) -> None:
        """Adds the listed products that no page of their own gave, and warns of markup that gave no item."""
        products = self._contents.products
        titles = {product.title for product in products}
        own_pages = {path_of(product.url) for product in products}
        added: set[tuple[str, str]] = set()
        for product in sorted(self._listed, key=lambda each: not each.offers):
            listed_on, link = product.id.partition("#")[0], path_of(product.url)
            is_read = product.title in titles or (link != listed_on and link in own_pages)
            if is_read or (product.key, product.title) in added:
                continue
            if product.offers:
                added.add((product.key, product.title))
                products.append(product)
            elif link == listed_on and link not in own_pages:
                self._unread.append(link)
            else:
                self._contents.warnings.append(f"{listed_on} lists products with no price, which gave no item.")
        if unread := list(dict.fromkeys(self._unread)):
            self._contents.warnings.append(
                f"Pages whose product markup gave no item, as it is broken or has no offer: {len(unread):,}, "
                f"such as {', '.join(unread[:NAMED])}."
            )
        if unpriced := [each.title for each in products if all(offer.price is None for offer in each.offers)]:
            self._contents.warnings.append(
                f"Products whose markup gives no price: {len(unpriced):,}, such as “{unpriced[0]}”."
            )
