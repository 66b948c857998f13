"""Looks up WooCommerce's orders."""

from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from catalog.importing.schema import BadValue
from catalog.sources.connectors.shop_data import Line, Node, Parcel, ShopOrder
from catalog.sources.connectors.woocommerce.api import Api, read_settings
from catalog.sources.connectors.woocommerce.paging import PER_PAGE
from catalog.sources.connectors.woocommerce.products import text
from desk.lists import status_name

ADDRESS_FIELDS = {
    "line1": "address_1",
    "line2": "address_2",
    "city": "city",
    "region": "state",
    "postcode": "postcode",
}
_UNSENT = tuple(map(status_name, ("pending", "on-hold", "processing")))
_FULFILLED = {"fulfilled": "shipped", "partially_fulfilled": "partly shipped"}


def search(api: Api, **query: object) -> list[Node]:
    """Returns matching orders, newest first. A search matches parts of many fields, so the caller must check them."""
    nodes = api.get("orders", **query, per_page=PER_PAGE, _fields="id,number,status,billing").json()
    return [node for node in nodes if node["status"] != "checkout-draft"]


def read_orders(api: Api, ids: list[str]) -> list[ShopOrder]:
    nodes = nodes_of(api, ids)
    has_tax = any(Decimal(item["total_tax"] or 0) for node in nodes for item in node["line_items"])
    adds_tax = has_tax and read_settings(api, "tax")["woocommerce_tax_display_shop"] == "excl"
    return [_order(api, node, adds_tax) for node in nodes]


def refunds_of(api: Api, id_: str) -> list[Node]:
    return list(api.get(f"orders/{int(id_)}/refunds", per_page=PER_PAGE).json())


def nodes_of(api: Api, ids: list[str]) -> list[Node]:
    """Fetches the orders with these ids. It asks for a list, as a 404 for one order could also come from a firewall."""
    if not ids:
        return []
    nodes = api.get("orders", include=",".join(ids), per_page=PER_PAGE).json()
    if not isinstance(nodes, list):
        raise BadValue("The shop's answer is not a list of orders.")
    return [node for node in nodes if node["id"] in ids]


def _order(api: Api, node: Node, adds_tax: bool) -> ShopOrder:
    """`adds_tax` says whether the shop lists its prices without tax."""
    tracking_items = meta(node, "_wc_shipment_tracking_items")
    parcels = _fulfilled_parcels(api, node)
    if isinstance(tracking_items, list):
        parcels += map(_parcel, tracking_items)
    status = status_name(node["status"])
    # With cash on delivery, an order is "processing" before it is paid.
    is_unpaid = status in _UNSENT and not node.get("date_paid_gmt") and Decimal(node["total"]) > 0
    # Neither the Fulfillments feature nor a tracking plugin changes the status of an order that has left.
    if status in _UNSENT and (parcels or _fulfilment_status(node)):
        status = _fulfilment_status(node) or "shipped"
    elif status != "processing":
        is_unpaid = False  # The status says so itself.
    refunds = refunds_of(api, node["id"]) if node["refunds"] else []  # Only that list has their dates.
    return ShopOrder(
        id=node["id"],
        number=node["number"],
        email=node["billing"].get("email") or "",
        placed_at=_moment(node["date_created_gmt"]),
        sent_at=_moment(node["date_completed_gmt"]) if node.get("date_completed_gmt") else None,
        refunded_at=max((_moment(refund["date_created_gmt"]) for refund in refunds), default=None),
        status=f"{status} but not paid" if is_unpaid else status,
        currency=node["currency"],
        total=node["total"],
        is_paid=bool(node.get("date_paid_gmt")),
        refunded=sum((abs(Decimal(refund["total"])) for refund in node["refunds"]), Decimal(0)),
        lines=[_line(item, adds_tax) for item in node["line_items"]],
        parcels=parcels,
        address=_address(node.get("shipping") or {}),
    )


def _moment(gmt: str) -> datetime:
    return datetime.fromisoformat(gmt).replace(tzinfo=UTC)


def _address(node: Node) -> dict[str, str]:
    if not node.get("address_1"):
        return {}
    address = {part: node.get(field) for part, field in (ADDRESS_FIELDS | {"country": "country"}).items()}
    address["name"] = " ".join(filter(None, [node.get("first_name"), node.get("last_name")]))
    return {part: value for part, value in address.items() if value}


def meta(node: Node, key: str) -> Any:
    for field in node.get("meta_data") or ():
        if field["key"] == key:
            return field["value"]
    return None


def _fulfilment_status(node: Node) -> str:
    """Returns "shipped" or "partly shipped" if the Fulfillments feature says so, and otherwise ""."""
    return _FULFILLED.get(str(meta(node, "_fulfillment_status")), "")


def _fulfilled_parcels(api: Api, node: Node) -> list[Parcel]:
    if not _fulfilment_status(node):
        return []
    try:
        answer = api.get(f"orders/{int(node['id'])}/fulfillments").json()
    except BadValue:  # The feature may have been turned off since. The order has left all the same.
        return []
    fulfilments = answer["fulfillments"] if isinstance(answer, dict) else answer  # Its first versions wrap the list.
    parcels = []
    for fulfilment in fulfilments:
        if fulfilment.get("is_fulfilled", fulfilment.get("status") == "fulfilled"):
            carrier = meta(fulfilment, "_shipment_provider") or ""
            number = meta(fulfilment, "_tracking_number") or ""
            url = meta(fulfilment, "_tracking_url") or ""
            parcels.append(Parcel(carrier, number, url))
    return parcels


def _line(node: Node, adds_tax: bool) -> Line:
    # A plugin may sell by weight. Such a line counts as one, and so is refunded whole.
    quantity = int(node["quantity"]) if node["quantity"].isdecimal() else 1
    tax = Decimal(node["total_tax"] or 0)
    name = text(node["name"])
    added_tax = tax if adds_tax else Decimal(0)
    return Line(node["id"], node.get("sku") or name, quantity, Decimal(node["total"]) + tax, name, added_tax)


def _parcel(node: Node) -> Parcel:
    """Reads a parcel as the Shipment Tracking extension stores it, and the plugins that follow it."""
    number = node.get("tracking_number") or ""
    link = node.get("custom_tracking_link") or ""
    link = link.replace("%1$s", number)
    carrier = node.get("custom_tracking_provider") or node.get("tracking_provider") or ""
    return Parcel(carrier, number, "" if "$s" in link else link)
