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
    """The newest first. A search matches parts of many fields, so the caller compares what it wanted."""
    found = api.get("orders", **query, per_page=PER_PAGE, _fields="id,number,status,billing").json()
    return [node for node in found if node["status"] != "checkout-draft"]


def read_orders(api: Api, ids: list[str]) -> list[ShopOrder]:
    return [_order(node, _fulfilled_parcels(api, node)) for node in _nodes(api, ids)]


def progress(api: Api, order: ShopOrder, request: Request) -> Progress:
    if not request.amount:
        return Progress.DONE if order.status == "cancelled" else Progress.NONE
    refunds = api.get(f"orders/{int(order.id)}/refunds", per_page=PER_PAGE).json()
    # The refund is saved first, and deleted again if the payment gateway refuses it. Until then it proves nothing.
    is_paid = any(request.key in (each["reason"] or "") and each["refunded_payment"] for each in refunds)
    return Progress.DONE if is_paid else Progress.NONE


def carry_out(api: Api, order: ShopOrder, request: Request, before_paying: Callable[[], None]) -> None:
    """Cancelling moves no money, and can be repeated. It comes first, so that a refunded order is never sent."""
    (node,), route = _nodes(api, [order.id]), f"orders/{int(order.id)}"
    if request.amount and node.get("payment_method") in _OFFLINE:
        raise Declined("The order was paid by a manual method, so WooCommerce cannot send the money back.")
    is_to_cancel = request.is_cancellation and order.status not in _CLOSED
    if is_to_cancel and (status := api.write("PUT", route, status="cancelled")["status"]) != "cancelled":
        raise Declined(f"WooCommerce left the order as “{status}”.")
    if not request.amount:
        return
    amount, lines = Money(request.amount, order.currency).decimal_string, _refund_lines(node, order, request)
    before_paying()
    try:
        api.write(
            "POST", f"{route}/refunds", amount=amount, reason=request.note, api_refund=True, api_restock=False, **lines
        )
    except Declined as refusal:
        raise Declined(
            f"{'The order is cancelled. The refund is not confirmed. ' * request.is_cancellation}{refusal}"
        ) from None


def _nodes(api: Api, ids: list[str]) -> list[Node]:
    """A list, because a 404 for one order could also come from a firewall."""
    found = api.get("orders", include=",".join(ids), per_page=PER_PAGE).json() if ids else []
    if not isinstance(found, list):
        raise BadValue("The shop's answer is not a list of orders.")
    return [node for node in found if node["id"] in ids]


def _refund_lines(node: Node, order: ShopOrder, request: Request) -> dict[str, Any]:
    """For the shop's reports of sales and tax. The amount is given apart, and decides what is paid."""
    if order.refunded and request.amount == order.total - order.refunded:
        return {}  # Which lines are left is not known.
    items, lines = {each["id"]: each for each in node["line_items"]}, []
    for line, count in order.quantities(request.lines):
        item, share = items[line.id], Decimal(count) / line.quantity
        taxes = [
            {"id": int(tax["id"]), "refund_total": float(round(Decimal(tax["total"] or 0) * share, 2))}
            for tax in item.get("taxes") or ()
        ]
        total = float(round(Decimal(item["total"]) * share, 2))
        lines.append({"id": int(line.id), "quantity": count, "refund_total": total, "refund_tax": taxes})
    return {"line_items": lines}


def _order(node: Node, fulfilled: list[Parcel]) -> ShopOrder:
    tracked = _meta(node, "_wc_shipment_tracking_items")
    parcels = [*fulfilled, *map(_parcel, tracked if isinstance(tracked, list) else [])]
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
        refunded=sum((abs(Decimal(each["total"])) for each in node["refunds"]), Decimal(0)),
        lines=[_line(each) for each in node["line_items"]],
        parcels=parcels,
    )


def _meta(node: Node, key: str) -> Any:
    return next((each["value"] for each in node.get("meta_data") or () if each["key"] == key), None)


def _fulfilment_status(node: Node) -> str:
    """Empty unless the Fulfillments feature says that something has been sent."""
    return _FULFILLED.get(str(_meta(node, "_fulfillment_status")), "")


def _fulfilled_parcels(api: Api, node: Node) -> list[Parcel]:
    if not _fulfilment_status(node):
        return []
    try:
        found = api.get(f"orders/{int(node['id'])}/fulfillments").json()
    except BadValue:  # The feature may have been turned off since. The order has left all the same.
        return []
    fulfilments = found["fulfillments"] if isinstance(found, dict) else found  # Its first versions wrap the list.
    return [
        Parcel(*(_meta(each, key) or "" for key in ("_shipment_provider", "_tracking_number", "_tracking_url")))
        for each in fulfilments
        if each.get("is_fulfilled", each.get("status") == "fulfilled")
    ]


def _line(node: Node) -> Line:
    """A plugin may sell by weight. Such a line counts as one, and so is refunded whole."""
    quantity = int(node["quantity"]) if node["quantity"].isdecimal() else 1
    paid = Decimal(node["total"]) + Decimal(node["total_tax"] or 0)
    return Line(node["id"], node.get("sku") or text(node["name"]), quantity, paid)


def _parcel(node: Node) -> Parcel:
    """As the Shipment Tracking extension stores it, and the plugins that follow it."""
    number, link = node.get("tracking_number") or "", node.get("custom_tracking_link") or ""
    link = link.replace("%1$s", number)
    carrier = node.get("custom_tracking_provider") or node.get("tracking_provider") or ""
    return Parcel(carrier, number, "" if "$s" in link else link)
