"""Shopify's products, from the Admin API or from the public `products.json`."""

from decimal import Decimal
from urllib.parse import quote

from catalog.importing.cells import html_as_text
from catalog.importing.schema import SUBSCRIPTION_NOTE
from catalog.sources.connectors.shop_data import Node, Offer, Product
from catalog.sources.connectors.shopify.api import Api

PAGE_INFO = "pageInfo { hasNextPage endCursor }"
SEO_HIDDEN = 'hidden: metafield(namespace: "seo", key: "hidden") { value }'
_PRODUCT = f"""id handle title descriptionHtml productType vendor tags status publishedAt onlineStoreUrl
    requiresSellingPlan category {{ name }} featuredMedia {{ preview {{ image {{ url }} }} }} {SEO_HIDDEN}"""
_VARIANT = """id sku position price compareAtPrice availableForSale inventoryQuantity inventoryPolicy
    selectedOptions { name value }"""
# The page sizes keep each query under Shopify's 1,000 points, even if every node were to cost in full.
_PRODUCTS = f"query ($after: String) {{ products(first: 100, after: $after) {{ {PAGE_INFO} nodes {{ {_PRODUCT} }} }} }}"
_VARIANTS = f"""query ($after: String) {{
    productVariants(first: 250, after: $after) {{ {PAGE_INFO} nodes {{ {_VARIANT} product {{ id }} }} }} }}"""
_ONE = f"""query ($id: ID!, $after: String) {{
    shop {{ currencyCode }}
    product(id: $id) {{ {_PRODUCT} variants(first: 100, after: $after) {{ {PAGE_INFO} nodes {{ {_VARIANT} }} }} }} }}"""
_MATCHING = f"""query ($search: String!, $after: String) {{
    productVariants(first: 250, after: $after, query: $search) {{ {PAGE_INFO} nodes {{ id }} }} }}"""
_NO_OPTION = "Default Title"


def read_all(api: Api, currency: str) -> list[Product]:
    """Each page is converted as it comes, as the answers take far more memory than the products."""
    products = {node["id"]: (_product(node), _note(node)) for node in api.nodes(_PRODUCTS, "products")}
    unpublished = _unpublished_variants(api)
    offers: dict[str, list[tuple[int, Offer]]] = {}
    for variant in api.nodes(_VARIANTS, "productVariants"):
        if found := products.get(variant["product"]["id"]):
            placed = offers.setdefault(found[0].id, [])
            if variant["id"] not in unpublished:
                placed.append(_placed_offer(variant, found[0].key, found[1], currency))
    # Every product has a variant. One that seems to have none was changed between the two lists.
    whole = (
        _with(product, offers[id_]) if id_ in offers else read_one(api, id_) for id_, (product, _) in products.items()
    )
    return [product for product in whole if product]


def _unpublished_variants(api: Api, *conditions: str) -> set[str]:
    """A variant can be taken off the online store by itself. Its own fields tell that only with a further scope."""
    search = " AND ".join(["published_status:unpublished", *conditions])
    return {node["id"] for node in api.nodes(_MATCHING, "productVariants", search=search)}


def read_one(api: Api, id_: str) -> Product | None:
    answer = api.query(_ONE, id=id_)
    if (product := answer["product"]) is None:
        return None
    variants, page = product["variants"]["nodes"], product["variants"]["pageInfo"]
    if page["hasNextPage"]:
        variants += api.nodes(_ONE, "product", "variants", id=id_, after=page["endCursor"])
    unpublished = _unpublished_variants(api, f"product_id:{id_.rpartition('/')[2]}")
    variants = [variant for variant in variants if variant["id"] not in unpublished]
    currency = answer["shop"]["currencyCode"]
    return _with(_product(product), [_placed_offer(v, product["handle"], _note(product), currency) for v in variants])


def is_hidden(node: Node) -> bool:
    """Whether the shop keeps it out of its own search."""
    return (node.get("hidden") or {}).get("value") == "1"


def _note(node: Node) -> str:
    return SUBSCRIPTION_NOTE if node["requiresSellingPlan"] else ""


def _placed_offer(variant: Node, handle: str, note: str, currency: str) -> tuple[int, Offer]:
    options = [(each["name"], each["value"]) for each in variant["selectedOptions"]]
    offer = _offer(handle, options, variant["price"], variant["compareAtPrice"], variant["sku"])
    # One that is sold though there is none is neither in stock nor out of it.
    is_oversold = variant["inventoryPolicy"] == "CONTINUE" and int(variant["inventoryQuantity"] or 0) <= 0
    offer.in_stock = bool(variant["availableForSale"]) and (None if is_oversold else True)
    offer.currency, offer.price_note = currency, note
    return int(variant["position"]), offer


def _with(product: Product, placed: list[tuple[int, Offer]]) -> Product:
    product.offers = [offer for _, offer in sorted(placed, key=lambda each: each[0])]
    product.is_published &= bool(placed)
    return product


def _product(node: Node) -> Product:
    image = ((node["featuredMedia"] or {}).get("preview") or {}).get("image") or {}
    return Product(
        id=node["id"],
        key=node["handle"],
        title=node["title"],
        offers=[],
        description=html_as_text(node["descriptionHtml"]),
        category=node["productType"] or (node["category"] or {}).get("name", ""),
        keywords=", ".join(node["tags"]),
        url=node["onlineStoreUrl"] or "",
        image=image.get("url", ""),
        is_published=node["status"] in ("ACTIVE", "UNLISTED") and bool(node["onlineStoreUrl"] or node["publishedAt"]),
        is_unlisted=node["status"] == "UNLISTED" or is_hidden(node),
        attributes={"brand": node["vendor"]},
    )


def from_storefront(node: Node, address: str) -> Product:
    """It names no currency."""
    offers, names = [], [option["name"] for option in node.get("options") or ()] + ["Option"] * 3
    for variant in node["variants"]:
        options = [(names[place], value) for place in range(3) if (value := variant.get(f"option{place + 1}"))]
        options = options or [("Option", variant.get("title") or _NO_OPTION)]
        offer = _offer(node["handle"], options, variant["price"], variant.get("compare_at_price"), variant.get("sku"))
        offer.in_stock = None if variant.get("available") is None else bool(variant["available"])
        offers.append(offer)
    tags = node.get("tags") or ""
    return Product(
        id=f"gid://shopify/Product/{node['id']}",
        key=node["handle"],
        title=node["title"],
        offers=offers,
        description=html_as_text(node.get("body_html") or ""),
        category=node.get("product_type") or "",
        keywords=tags if isinstance(tags, str) else ", ".join(tags),
        url=f"{address}/products/{quote(node['handle'])}",
        image=next((image["src"] for image in node.get("images") or ()), ""),
        attributes={"brand": node.get("vendor") or ""},
    )


def _offer(handle: str, options: list[tuple[str, str]], price: str, compare_at: str | None, sku: str | None) -> Offer:
    chosen = [(name, value) for name, value in options if value != _NO_OPTION]
    key = "/".join([handle, *(value for _, value in chosen)])
    return Offer(key, Decimal(price), sku=sku or "", options=chosen, former_price=Decimal(compare_at or 0))
