"""Products from WooCommerce's REST API."""

from decimal import Decimal
from functools import partial

from catalog.entries.snapshots import batches
from catalog.importing.schema import BadValue
from catalog.sources.connectors.shop_data import Node, Offer, Product
from catalog.sources.connectors.woocommerce import store_api
from catalog.sources.connectors.woocommerce.api import Api
from catalog.sources.connectors.woocommerce.paging import PER_PAGE, read_list
from catalog.sources.connectors.woocommerce.products import add_variations, key_of, price_note, product_of, text

_IN_STOCK = {"instock": True, "outofstock": False}  # On backorder is neither.


class ProductReader:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._settings = self._group("general") | self._group("products")
        has_taxes = self._settings.get("woocommerce_calc_taxes") == "yes"
        tax = self._group("tax") if has_taxes else {}
        # The REST API gives prices as they were entered. The shop may add tax to them, or take it off.
        self._shows_other_prices = has_taxes and (tax["woocommerce_prices_include_tax"] == "yes") != (
            tax["woocommerce_tax_display_shop"] == "incl"
        )

    def read(self, **query: object) -> list[Product]:
        # Offers by the id of their product or variation.
        simple: dict[str, Offer] = {}
        varied: dict[str, Offer] = {}

        def convert(node: Node) -> tuple[Product, Node]:
            return self._product(node), {name: node.get(name) for name in ("type", "attributes", "price_html")}

        found = read_list(partial(self._api.get, "products"), convert, **query)
        published = [(product, node) for product, node in found if product.is_published]
        variations = {
            product.id: self._variations(product) for product, node in published if "variable" in node["type"]
        }
        for product, node in published:
            if product.id in variations:
                note = price_note(node)
                for id_, offer, _ in variations[product.id]:
                    # A note with a figure in it is about the cheapest variation.
                    offer.price_note = offer.price_note or note * (not any(map(str.isdecimal, note)))
                    varied[id_] = offer
            else:
                simple[product.id] = product.offers[0]
        if self._shows_other_prices:
            self._take_shown_prices(simple)
            self._take_shown_prices(varied, type="variation")
        for product, node in published:
            if product.id in variations:
                product.offers = []
                offered = {text(a["name"]): list(map(text, a["options"])) for a in node["attributes"] if a["variation"]}
                add_variations(product, [(offer, given) for _, offer, given in variations[product.id]], offered)
        return [product for product, _ in found]

    def _group(self, name: str) -> dict[str, str]:
        return {each["id"]: each["value"] for each in self._api.get(f"settings/{name}", _fields="id,value").json()}

    def _product(self, node: Node) -> Product:
        product = product_of(node)
        product.offers = [self._offer(node)]
        product.is_published &= node["status"] == "publish"
        product.is_unlisted = node["catalog_visibility"] == "hidden"
        for attribute in node["attributes"]:
            if not (attribute["variation"] and "variable" in node["type"]):
                told = product.attributes if attribute["visible"] else product.hidden_attributes
                told[text(attribute["name"]).lower()] = ", ".join(map(text, attribute["options"]))
        for name, value in {"weight": node.get("weight"), **(node.get("dimensions") or {})}.items():
            unit = self._settings.get(f"woocommerce_{'weight' if name == 'weight' else 'dimension'}_unit")
            product.attributes |= {name: f"{value} {unit}"} if value and unit else {}
        return product

    def _variations(self, product: Product) -> list[tuple[str, Offer, dict[str, str]]]:
        def convert(node: Node) -> tuple[str, Offer, dict[str, str]]:
            offer = self._offer(node)
            offer.key = f"id:{node['id']}" if offer.key == product.key else offer.key  # It shows its parent's SKU.
            return node["id"], offer, {text(each["name"]): text(each["option"]) for each in node["attributes"]}

        found = read_list(partial(self._api.get, f"products/{int(product.id)}/variations"), convert, status="publish")
        return [each for each in found if each[1].price is not None]  # The shop hides one with no price.

    def _offer(self, node: Node) -> Offer:
        price, regular, sale = (
            None if node.get(name) in (None, "") else Decimal(node[name])
            for name in ("price", "regular_price", "sale_price")
        )
        starts, ends = (node.get(f"date_on_sale_{name}_gmt") for name in ("from", "to"))
        is_dated = sale is not None and regular is not None and sale < regular and bool(starts or ends)
        return Offer(
            key=key_of(node),
            price=regular if is_dated else price,
            currency=self._settings["woocommerce_currency"],
            sku=text(node.get("sku")),
            former_price=regular,
            sale_price=sale if is_dated else None,
            sale_starts=f"{starts}Z" if is_dated and starts else None,  # type: ignore[arg-type]
            sale_ends=f"{ends}Z" if is_dated and ends else None,  # type: ignore[arg-type]
            price_note=price_note(node),
            in_stock=_IN_STOCK.get(node["stock_status"]),
        )

    def _take_shown_prices(self, offers: dict[str, Offer], **query: object) -> None:
        # A shop that hides what is sold out leaves it out unless it is asked for.
        query["stock_status"] = "instock,outofstock,onbackorder"
        for ids in batches(offers, PER_PAGE):
            try:
                nodes = self._api.public(store_api.ROUTE, include=",".join(ids), per_page=PER_PAGE, **query).json()
            except BadValue as error:
                raise BadValue(f"The prices with the shop's tax applied come from its Store API. {error}") from None
            shown = {node["id"]: store_api.offer_of(node) for node in nodes}
            for id_ in ids:
                if (offer := offers[id_]).price is not None and offer.in_stock and id_ not in shown:
                    raise BadValue(f"The Store API did not give the price with tax of “{offer.key}”.")
                own = shown.get(id_, Offer(offer.key, None, offer.currency))
                offer.price, offer.former_price, offer.currency = own.price, own.former_price, own.currency
                offer.price_note, offer.sale_price, offer.sale_starts, offer.sale_ends = (
                    own.price_note,
                    None,
                    None,
                    None,
                )
