"""Reads schema.org products. A price that is not plain is left out, and never guessed."""

from decimal import Decimal
from urllib.parse import urljoin

from catalog.connectors.records import Offer, Product
from catalog.connectors.website.site import path_of
from catalog.connectors.website.structured_data import Node, nodes_in, term, text_of, types_of
from catalog.evidence import Money
from catalog.importing.cells import html_as_text, one_line
from catalog.importing.prices import PriceReader
from catalog.importing.schema import BadValue, Options

TYPES = {"Product", "ProductGroup", "IndividualProduct", "ProductModel"}
_IN_STOCK = dict.fromkeys(("InStock", "LimitedAvailability", "OnlineOnly", "InStoreOnly"), True)
_IN_STOCK |= dict.fromkeys(("OutOfStock", "SoldOut", "Discontinued"), False)
_OPTIONS = ("color", "size", "material", "pattern")
_FORMER = ("ListPrice", "StrikethroughPrice")


class ProductReader:
    def __init__(self, url: str, currency: str, warnings: list[str]) -> None:
        """`currency` is the owner's, which decides if a product has prices in several."""
        self._url, self._currency, self._warnings = url, currency, warnings

    def read(self, things: list[Node]) -> list[Product]:
        """A product with a page of its own is read there. One with no offer is only being reviewed or mentioned."""
        nodes = [each for each in things if types_of(each) & TYPES and (each.get("offers") or each.get("hasVariant"))]
        own = [node for node in nodes if path_of(self._link(node)) == path_of(self._url)]
        products: dict[str, Product] = {}
        for node in nodes if len(nodes) == 1 and not self._is_elsewhere(nodes[0]) else own:
            if title := _text(node.get("name")):
                self._add(products.setdefault(title, self._product(node, title)), node)
        if len(products) > 1:
            for title, product in products.items():
                product.id += f"#{title}"
        return list(products.values())

    def _link(self, node: Node) -> str:
        offer = next(iter(nodes_in(node.get("offers"))), {})
        link = urljoin(self._url, text_of(node.get("url") or offer.get("url"), "@id")).partition("#")[0]
        return link if "?" in self._url else link.partition("?")[0]

    def _is_elsewhere(self, node: Node) -> bool:
        """The same product may be at /shoes/boot and /products/boot."""
        return path_of(self._link(node)).rpartition("/")[2] != path_of(self._url).rpartition("/")[2]

    def _product(self, node: Node, title: str) -> Product:
        attributes = {name: _text(node.get(name)) for name in ("brand", *_OPTIONS)}
        for each in nodes_in(node.get("additionalProperty")):
            value = f"{_text(each.get('value'))} {_text(each.get('unitText'))}".strip()
            attributes[_text(each.get("name")).lower()] = value
        image = text_of(node.get("image"), "url") or text_of(node.get("image"), "contentUrl")
        return Product(
            id=path_of(self._url),
            key=_text(node.get("sku") or node.get("productGroupID")) or title,
            title=title,
            offers=[],
            description=html_as_text(text_of(node.get("description"))),
            category=_text(node.get("category")).rpartition(">")[2].strip(),
            url=self._url,
            image=image and urljoin(self._url, image),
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
        currency = self._currency if self._currency in currencies else next(iter(currencies), "")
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
        current = next((each for each in terms if not (each.get("priceType") or each.get("validForMemberTier"))), {})
        former = next((each for each in terms if term(each.get("priceType")) in _FORMER), {})
        stated = text_of(node.get("priceCurrency") or current.get("priceCurrency"))
        written = node.get("price") or node.get("lowPrice") or current.get("price")
        offer = Offer(product.key, None, sku=_text(node.get("sku") or variant.get("sku")))
        offer.in_stock = _IN_STOCK.get(term(node.get("availability")))
        try:
            offer.price, offer.currency = self._amount(written, stated)
            offer.former_price = self._amount(former.get("price"), stated)[0]
            highest = self._amount(node.get("highPrice"), stated)[0]
        except BadValue:
            self._warnings.append(f"{path_of(self._url)}: the price of “{product.title}” is unclear, and was left out.")
            return Offer(offer.key, None, sku=offer.sku, in_stock=offer.in_stock)
        if offer.price and not node.get("price") and node.get("lowPrice") and highest != offer.price:
            offer.price_note = f"to {Money(highest, offer.currency)}" if highest and offer.currency else "and up"
        has_tax = current.get("valueAddedTaxIncluded")
        if offer.price and (has_tax is False or term(has_tax).lower() == "false"):
            offer.price_note = f"{offer.price_note} excl. tax".strip()
        return offer

    def _amount(self, value: object, currency: str) -> tuple[Decimal | None, str]:
        """Sites give 0 for a product that has no price."""
        amount, code = PriceReader([], Options(currency=self._currency)).read(text_of(value), currency)
        return amount or None, str(code)


def _text(value: object) -> str:
    return one_line(html_as_text(text_of(value)))


def _options(variant: Node, offer: Node, title: str, is_own: bool) -> list[tuple[str, str]]:
    offered = variant if is_own else next(iter(nodes_in(offer.get("itemOffered"))), offer)
    if named := [(name.capitalize(), value) for name in _OPTIONS if (value := _text(offered.get(name)))]:
        return named
    label = _text(offered.get("name")).removeprefix(title).strip(" -–—,/") or _text(offered.get("sku"))
    return [("Option", label)] if label else []
