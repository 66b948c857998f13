"""Looks up, refunds and cancels WooCommerce's orders."""

from collections.abc import Callable
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from catalog.importing.schema import BadValue
from catalog.records import Money
from catalog.sources.connectors.base import Declined
from catalog.sources.connectors.shop_data import Line, Node, Parcel, Progress, Request, ShopOrder
from catalog.sources.connectors.woocommerce.api import Api
from catalog.sources.connectors.woocommerce.paging import PER_PAGE
from catalog.sources.connectors.woocommerce.products import text
from desk.lists import status_name

_CLOSED = ("cancelled", "refunded")
_UNSENT = tuple(map(status_name, ("pending", "on-hold", "processing")))
_FULFILLED = {"fulfilled": "shipped", "partially_fulfilled": "partly shipped"}
_OFFLINE = ("bacs", "cheque", "cod", "")  # The gateways that come with WooCommerce.


def search(api: Api, **query: object) -> list[Node]:
    """Returns matching orders, newest first. A search matches parts of many fields, so the caller must check them."""
    nodes = api.get("orders", **query, per_page=PER_PAGE, _fields="id,number,status,billing").json()
    return [node for node in nodes if node["status"] != "checkout-draft"]


def read_orders(api: Api, ids: list[str]) -> list[ShopOrder]:
    return [_order(node, _fulfilled_parcels(api, node)) for node in _nodes(api, ids)]


def progress(api: Api, order: ShopOrder, request: Request) -> Progress:
    if not request.amount:
        return Progress.DONE if order.status == "cancelled" else Progress.NONE
    refunds = api.get(f"orders/{int(order.id)}/refunds", per_page=PER_PAGE).json()
    # The refund is saved first, and deleted again if the payment gateway refuses it. Until then it proves nothing.
    is_paid = any(request.key in (refund["reason"] or "") and refund["refunded_payment"] for refund in refunds)
    return Progress.DONE if is_paid else Progress.NONE


def carry_out(api: Api, order: ShopOrder, request: Request, before_paying: Callable[[], None]) -> None:
    """Cancels the order if that was requested, and then refunds the amount.

    Cancelling moves no money, and can be repeated. It comes first, so that a refunded order is never sent.
    """
    (node,) = _nodes(api, [order.id])
    route = f"orders/{int(order.id)}"
    if request.amount and node.get("payment_method") in _OFFLINE:
        raise Declined("The order was paid by a manual method, so WooCommerce cannot send the money back.")
    if request.is_cancellation and order.status not in _CLOSED:
        status = api.write("PUT", route, status="cancelled")["status"]
        if status != "cancelled":
            raise Declined(f"WooCommerce left the order as “{status}”.")
    if not request.amount:
        return
    amount = Money(request.amount, order.currency).decimal_string
    lines = _refund_lines(node, order, request)
    before_paying()
    try:
        api.write(
            "POST", f"{route}/refunds", amount=amount, reason=request.note, api_refund=True, api_restock=False, **lines
        )
    except Declined as refusal:
        preface = "The order is cancelled. The refund is not confirmed. " if request.is_cancellation else ""
        raise Declined(f"{preface}{refusal}") from None


def _nodes(api: Api, ids: list[str]) -> list[Node]:
    """Fetches the orders with these ids. It asks for a list, as a 404 for one order could also come from a firewall."""
    if not ids:
        return []
    nodes = api.get("orders", include=",".join(ids), per_page=PER_PAGE).json()
    if not isinstance(nodes, list):
        raise BadValue("The shop's answer is not a list of orders.")
    return [node for node in nodes if node["id"] in ids]


def _refund_lines(node: Node, order: ShopOrder, request: Request) -> dict[str, Any]:
    """Returns the refund's `line_items` field, for the shop's reports of sales and tax.

    The amount is sent separately, and decides what is paid.
    """
    if order.refunded and request.amount == order.total - order.refunded:
        return {}  # Which lines are left is not known.
    items = {item["id"]: item for item in node["line_items"]}
    lines = []
    for line, count in order.quantities(request.lines):
        item = items[line.id]
        share = Decimal(count) / line.quantity
        taxes = [
            {"id": int(tax["id"]), "refund_total": float(round(Decimal(tax["total"] or 0) * share, 2))}
            for tax in item.get("taxes") or ()
        ]
        total = float(round(Decimal(item["total"]) * share, 2))
        lines.append({"id": int(line.id), "quantity": count, "refund_total": total, "refund_tax": taxes})
    return {"line_items": lines}


def _order(node: Node, fulfilled_parcels: list[Parcel]) -> ShopOrder:
    tracking_items = _meta(node, "_wc_shipment_tracking_items")
    parcels = list(fulfilled_parcels)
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
    return ShopOrder(
        id=node["id"],
        number=node["number"],
        email=node["billing"].get("email") or "",
        placed_at=datetime.fromisoformat(node["date_created_gmt"]).replace(tzinfo=UTC),
        status=f"{status} but not paid" if is_unpaid else status,
        currency=node["currency"],
        total=node["total"],
        is_paid=bool(node.get("date_paid_gmt")),
        refunded=sum((abs(Decimal(refund["total"])) for refund in node["refunds"]), Decimal(0)),
        lines=[_line(item) for item in node["line_items"]],
        parcels=parcels,
    )


def _meta(node: Node, key: str) -> Any:
    for field in node.get("meta_data") or ():
        if field["key"] == key:
            return field["value"]
    return None


def _fulfilment_status(node: Node) -> str:
    """Returns "shipped" or "partly shipped" if the Fulfillments feature says so, and otherwise ""."""
    return _FULFILLED.get(str(_meta(node, "_fulfillment_status")), "")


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
            carrier = _meta(fulfilment, "_shipment_provider") or ""
            number = _meta(fulfilment, "_tracking_number") or ""
            url = _meta(fulfilment, "_tracking_url") or ""
            parcels.append(Parcel(carrier, number, url))
    return parcels


def _line(node: Node) -> Line:
    # A plugin may sell by weight. Such a line counts as one, and so is refunded whole.
    quantity = int(node["quantity"]) if node["quantity"].isdecimal() else 1
    paid = Decimal(node["total"]) + Decimal(node["total_tax"] or 0)
    return Line(node["id"], node.get("sku") or text(node["name"]), quantity, paid)


def _parcel(node: Node) -> Parcel:
    """Reads a parcel as the Shipment Tracking extension stores it, and the plugins that follow it."""
    number = node.get("tracking_number") or ""
    link = node.get("custom_tracking_link") or ""
    link = link.replace("%1$s", number)
    carrier = node.get("custom_tracking_provider") or node.get("tracking_provider") or ""
    return Parcel(carrier, number, "" if "$s" in link else link)
