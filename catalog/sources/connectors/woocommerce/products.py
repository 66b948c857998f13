"""What WooCommerce's two APIs have in common in a product."""

from dataclasses import replace

from bs4 import BeautifulSoup

from catalog.importing.cells import html_as_text, one_line
from catalog.importing.formats.woocommerce import combinations_of
from catalog.importing.schema import SUBSCRIPTION_NOTE
from catalog.sources.connectors.shop_data import Node, Offer, Product

# An offer with its own options. An empty value stands for any that the product has.
Variation = tuple[Offer, dict[str, str]]


def text(html: str | None) -> str:
    return one_line(html_as_text(html or ""))


def key_of(node: Node) -> str:
    return text(node.get("sku")) or f"id:{node['id']}"


def product_of(node: Node) -> Product:
    """It has no offers or attributes yet."""
    categories, tags, brands = (
        [text(term["name"]) for term in node.get(name) or ()] for name in ("categories", "tags", "brands")
    )
    texts = (html_as_text(node.get(name) or "") for name in ("short_description", "description"))
    return Product(
        id=node["id"],
        key=key_of(node),
        title=text(node["name"]),
        offers=[],
        description="\n".join(dict.fromkeys(filter(None, texts))),
        category=next(iter(categories), ""),
        keywords=", ".join([*tags, *categories]),
        url=node.get("permalink") or "",
        image=next((image["src"] for image in node.get("images") or ()), ""),
        is_published=not (node.get("post_password") or node.get("is_password_protected")),
        attributes={"brand": ", ".join(brands)} if brands else {},
    )


def price_note(node: Node) -> str:
    """What the shop prints after the price, such as "ex. VAT" or "/ month"."""
    html, notes = node.get("price_html") or "", []
    if "price-suffix" in html or "subscription-details" in html:
        found = BeautifulSoup(html, "html.parser").select(".subscription-details, .woocommerce-price-suffix")
        notes = [one_line(each.get_text()) for each in found]
    if "subscription" in node.get("type", "") and "subscription-details" not in html:
        notes.append(SUBSCRIPTION_NOTE)
    # A group has its cheapest member's price.
    return " ".join(dict.fromkeys([*["and up"] * (node.get("type") == "grouped"), *notes]))


def add_variations(product: Product, variations: list[Variation], offered: dict[str, list[str]]) -> None:
    """`offered` has the values of each attribute that the product varies by."""
    taken: set[tuple[tuple[str, str], ...]] = set()
    # A variation that names every option wins over one for any.
    for offer, given in sorted(variations, key=lambda each: sum(not each[1].get(name) for name in offered)):
        chosen = dict.fromkeys(offered, "") | given
        for key, options in combinations_of(offer.key, chosen, offered, taken if "" in chosen.values() else ()):
            product.offers.append(replace(offer, key=key, options=list(options)))
            taken.add(options)
