"""Reads schema.org products. A price that is not plain is left out, and never guessed."""

import re
from datetime import date
from decimal import Decimal
from html import unescape
from urllib.parse import unquote

from catalog.importing.cells import html_as_text, one_line
from catalog.importing.prices import PriceReader
from catalog.importing.schema import BadValue, Options
from catalog.records import Money
from catalog.sources.connectors.shop_data import Node, Offer, Product
from catalog.sources.connectors.website.pages import WebPage
from catalog.sources.connectors.website.site import path_of
from catalog.sources.connectors.website.structured_data import nodes_in, term, text_of, types_of

TYPES = {"Product", "ProductGroup", "IndividualProduct", "ProductModel"}
_TYPED_AS_A_PRODUCT = re.compile(r"""@type["']?\s*:[\s\["']*(?:https?://schema\.org/)?Product""")
_IN_STOCK = dict.fromkeys(("InStock", "LimitedAvailability", "OnlineOnly", "InStoreOnly"), True)
_IN_STOCK |= dict.fromkeys(("OutOfStock", "SoldOut", "Discontinued"), False)
_OPTIONS = ("color", "size", "material", "pattern")
_PLAIN, _SALE = ("", "RegularPrice"), ("SalePrice",)
_FORMER = ("ListPrice", "StrikethroughPrice")


class ProductReader:
    def __init__(self, page: WebPage, currency: str, usual_currency: str, warnings: list[str]) -> None:
        """`currency` is the owner's. It, or else the usual one, decides if a product has prices in several."""
        self._page, self._url, self._warnings = page, page.url, warnings
        self._currency, self._preferred = currency, currency or usual_currency

    def read(self) -> list[Product]:
        """The products that the page is about. One with no offer is only being reviewed or mentioned."""
        nodes = [node for node in _products_among(self._page.things) if _has_offers(node)]
        if len(nodes) != 1 or self._is_elsewhere(nodes[0]):
            nodes = [node for node in nodes if path_of(self._link(node)) == path_of(self._url)]
        products: dict[str, Product] = {}
        for node in nodes:
            if title := self._title(node):
                self._add(products.setdefault(title, self._product(node, title)), node)
        if len(products) > 1:
            for title, product in products.items():
                product.id += f"#{title}"
        return list(products.values())

    def read_listed(self, own: list[Product]) -> list[Product]:
        """All other products that the page marks up, each with the address that it gives. Some have no offer."""
        products: dict[tuple[str, str], Product] = {}
        titles = {product.title for product in own}
        for node in _products_among([*self._page.things, *self._page.markup.members]):
            if (title := self._title(node)) and title not in titles:
                product = products.setdefault((title, self._link(node)), self._product(node, title))
                product.url = self._link(node)
                product.id = f"{path_of(self._url)}#{product.key} {path_of(product.url)}"
                self._add(product, node)
        return list(products.values())

    @property
    def has_unread_markup(self) -> bool:
        """Whether it marks up a product in broken JSON, or with no name."""
        is_nameless = any(_has_offers(node) and not self._title(node) for node in _products_among(self._page.things))
        return is_nameless or any(map(_TYPED_AS_A_PRODUCT.search, self._page.markup.broken))

    def _title(self, node: Node) -> str:
        """Some platforms add the site's name, as in the page's title."""
        name, heading = _text(node.get("name")), self._page.heading
        return heading if heading and name.startswith((f"{heading} — ", f"{heading} | ")) else name

    def _link(self, node: Node) -> str:
        offer = next(iter(nodes_in(node.get("offers"))), {})
        link = (self._whole(text_of(node.get("url") or offer.get("url"), "@id")) or self._url).partition("#")[0]
        return link if "?" in self._url else link.partition("?")[0]

    def _whole(self, link: str) -> str:
        return link and self._page.address_of(link)

    def _is_elsewhere(self, node: Node) -> bool:
        """The same product may be at /shoes/boot and /products/boot."""
        return path_of(self._link(node)).rpartition("/")[2] != path_of(self._url).rpartition("/")[2]

    def _product(self, node: Node, title: str) -> Product:
        attributes = {name: _text(node.get(name)) for name in ("brand", *_OPTIONS)}
        for each in nodes_in(node.get("additionalProperty")):
            value = f"{_text(each.get('value'))} {_text(each.get('unitText'))}".strip()
            attributes[_text(each.get("name")).lower()] = value
        about = text_of(node.get("description"))  # Some platforms encode it like an address.
        image = text_of(node.get("image"), "url") or text_of(node.get("image"), "contentUrl")
        return Product(
            id=path_of(self._url),
            key=_text(node.get("sku") or node.get("productGroupID")) or title,
            title=title,
            offers=[],
            description=html_as_text(about if " " in about else unquote(about)),
            category=_text(node.get("category")).rpartition(">")[2].strip(),
            url=self._url,
            image=self._whole(image),
            attributes={name: value for name, value in attributes.items() if name and value},
        )

    def _add(self, product: Product, node: Node) -> None:
        pairs = [
            (variant, inner)
            for variant in nodes_in(node.get("hasVariant")) or [node]
            for offer in nodes_in(variant.get("offers"))
            for inner in [{"priceCurrency": offer.get("priceCurrency")} | o for o in nodes_in(offer.get("offers"))]
            or [offer]
        ]
        found = [(variant, each, self._offer(product, variant, each)) for variant, each in pairs]
        currencies = [offer.currency for _, _, offer in found if offer.currency]
        currency = self._preferred if self._preferred in currencies else next(iter(currencies), "")
        if len(set(currencies)) > 1 and not self._preferred:
            self._warnings.append(
                f"Products have prices in several currencies. Unless you give one, {currency} is read."
            )
        found = [each for each in found if each[2].currency in ("", currency)]
        for variant, each, offer in found:
            if len(found) > 1:
                offer.options = _options(variant, each, product.title, is_own=variant is not node)
                name = offer.sku if offer.sku != product.key else ""
                offer.key = name or "/".join([product.key, *(value for _, value in offer.options)])
            # Themes and plugins each add their own block for the same product.
            if all((offer.key, offer.price) != (known.key, known.price) for known in product.offers):
                product.offers.append(offer)

    def _offer(self, product: Product, variant: Node, node: Node) -> Offer:
        terms = [
            inner for each in nodes_in(node.get("priceSpecification")) for inner in nodes_in(each.get("0")) or [each]
        ]
        terms = [each for each in terms if not each.get("validForMemberTier") and _holds_today(each)]
        sale, plain = _of_type(terms, _SALE), _of_type(terms, _PLAIN)
        has_a_whole_price = node.get("price") or (plain and not _unit(plain))
        if _unit(sale) and has_a_whole_price:  # It is only for comparing, as the price of 100 g is.
            sale = {}
        current = sale or plain
        former = _of_type(terms, _FORMER) or (sale and plain)
        if sale.get("price"):
            former = former or {"price": node.get("price")}
            node = node | {"price": None, "lowPrice": None, "minPrice": None}
        stated = text_of(node.get("priceCurrency") or current.get("priceCurrency"))
        lowest = node.get("lowPrice") or node.get("minPrice")
        single = node.get("price") or (None if lowest else current.get("price"))
        written = single or lowest or current.get("minPrice")
        offer = Offer(product.key, None, sku=_text(node.get("sku") or variant.get("sku")))
        offer.in_stock = _IN_STOCK.get(term(node.get("availability")))
        try:
            offer.price, offer.currency = self._amount(written, stated)
            offer.former_price = self._amount(former.get("price"), stated)[0]
            highest = self._amount(node.get("highPrice") or node.get("maxPrice") or current.get("maxPrice"), stated)[0]
        except BadValue:
            self._warnings.append(f"{path_of(self._url)}: the price of “{product.title}” is unclear, and was left out.")
            return Offer(offer.key, None, sku=offer.sku, in_stock=offer.in_stock)
        if offer.price and single and not node.get("price"):
            offer.price_note = _unit(current)
        if offer.price and not single and highest != offer.price:
            offer.price_note = f"to {Money(highest, offer.currency)}" if highest and offer.currency else "and up"
        has_tax = current.get("valueAddedTaxIncluded")
        if offer.price and (has_tax is False or term(has_tax).lower() == "false"):
            offer.price_note = f"{offer.price_note} excl. tax".strip()
        return offer

    def _amount(self, value: object, currency: str) -> tuple[Decimal | None, str]:
        """Sites give 0 for a product that has no price."""
        amount, code = PriceReader([], Options(currency=self._currency)).read(text_of(value), currency)
        return amount or None, str(code)


def _products_among(nodes: list[Node]) -> list[Node]:
    """Without those that are a variant of another. An offer may also name its product, and not the other way round."""
    products = [node for node in nodes if types_of(node) & TYPES]
    for offer in (node for node in nodes if "Offer" in types_of(node)):
        offered = [node for node in nodes_in(offer.get("itemOffered")) if types_of(node) & TYPES]
        products += [{"offers": offer} | node for node in offered]
    variants = {text_of(each.get("@id")) for node in products for each in nodes_in(node.get("hasVariant"))} - {""}
    return [node for node in products if text_of(node.get("@id")) not in variants]


def _has_offers(node: Node) -> bool:
    return bool(node.get("offers") or node.get("hasVariant"))


def _of_type(terms: list[Node], types: tuple[str, ...]) -> Node:
    """A price for 100 g may stand beside the price of the whole, which is the one wanted."""
    found = (each for each in terms if term(each.get("priceType")) in types)
    return min(found, key=lambda each: bool(_unit(each)), default={})


def _holds_today(terms: Node) -> bool:
    """Only a sale's dates are heeded. Plugins give every other price an end that means nothing."""
    if term(terms.get("priceType")) not in _SALE:
        return True
    today = date.today().isoformat()
    return text_of(terms.get("validFrom"))[:10] <= today <= (text_of(terms.get("validThrough"))[:10] or today)


def _text(value: object) -> str:
    return one_line(unescape(html_as_text(text_of(value))))  # Plugins often escape it twice.


def _unit(terms: Node) -> str:
    quantity = next(iter(nodes_in(terms.get("referenceQuantity"))), terms)
    count, unit = _text(quantity.get("value")), _text(quantity.get("unitText") or quantity.get("unitCode"))
    is_one_piece = unit in ("", "C62", "H87", "EA") and count in ("", "1")
    return "" if is_one_piece else " ".join(filter(None, ["per", count * (count != "1"), unit]))


def _options(variant: Node, offer: Node, title: str, is_own: bool) -> list[tuple[str, str]]:
    offered = variant if is_own else next(iter(nodes_in(offer.get("itemOffered"))), offer)
    if named := [(name.capitalize(), value) for name in _OPTIONS if (value := _text(offered.get(name)))]:
        return named
    label = _text(offered.get("name")).removeprefix(title).strip(" -–—,/") or _text(offered.get("sku"))
    return [("Option", label)] if label else []
