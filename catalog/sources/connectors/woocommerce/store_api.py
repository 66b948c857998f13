"""Products from WooCommerce's Store API, which needs no key and gives prices as the shop's pages show them."""

from collections.abc import Callable
from decimal import Decimal

from catalog.importing.schema import BadValue
from catalog.sources.connectors.http import Response
from catalog.sources.connectors.shop_data import Node, Offer, Product
from catalog.sources.connectors.woocommerce.paging import read_list
from catalog.sources.connectors.woocommerce.products import add_variations, key_of, price_note, product_of, text

ROUTE = "wc/store/v1/products"


def read_all(get: Callable[..., Response]) -> list[Product]:
    found = read_list(get, lambda node: (product_of(node), offer_of(node), _choices(node)))
    hidden = set(read_list(get, lambda node: node["id"], catalog_visibility="hidden"))
    varies = any(choices["variations"] for _, _, choices in found)
    offers = dict(read_list(get, lambda node: (node["id"], offer_of(node)), type="variation")) if varies else {}
    for product, offer, choices in found:
        # An old release ignores the filter, and lists everything.
        product.is_unlisted = product.id in hidden and len(hidden) < len(found)
        offered: dict[str, list[str]] = {}
        names: dict[tuple[str, str], str] = {}  # A variation gives its values as slugs.
        for attribute in choices["attributes"]:
            name, terms = text(attribute["name"]), attribute["terms"]
            if attribute.get("has_variations") and choices["variations"]:
                offered[name] = [text(term["name"]) for term in terms]
                names |= {(name, term["slug"]): text(term["name"]) for term in terms}
            else:
                product.attributes[name.lower()] = ", ".join(text(term["name"]) for term in terms)
        variations = []
        for variation in choices["variations"]:
            if not (own := offers.get(variation["id"])):
                raise BadValue(f"The shop did not list a variation of “{product.title}”. It will be read again.")
            own.key = f"id:{variation['id']}" if own.key == product.key else own.key  # It shows its parent's SKU.
            given = ((text(each["name"]), each["value"] or "") for each in variation["attributes"])
            variations.append((own, {name: names.get((name, value), text(value)) for name, value in given}))
        add_variations(product, variations, offered)
        product.offers += [offer] * ("variable" not in choices["type"])
    return [product for product, _, _ in found]


def offer_of(node: Node) -> Offer:
    prices = node["prices"]
    price, regular = (
        Decimal(prices.get(name) or 0).scaleb(-int(prices["currency_minor_unit"]))
        for name in ("price", "regular_price")
    )
    has_price = price > 0 or (node.get("is_purchasable", False) and node.get("type") != "grouped")  # Else it has none.
    return Offer(
        key=key_of(node),
        price=price if has_price else None,
        currency=prices["currency_code"],
        sku=text(node.get("sku")),
        former_price=regular,
        price_note=price_note(node),
        in_stock=None if node.get("is_on_backorder") else node.get("is_in_stock"),
    )


def _choices(node: Node) -> Node:
    return {name: node.get(name) or "" for name in ("type", "attributes", "variations")}
