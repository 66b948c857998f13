"""Refunds, cancels and redirects WooCommerce's orders. Its API has no returns, and no edit that settles the price."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any

from catalog.records import Money
from catalog.sources.connectors.base import Declined
from catalog.sources.connectors.shop_data import Job, Node, Progress, Request, ShopOrder
from catalog.sources.connectors.woocommerce.api import Api
from catalog.sources.connectors.woocommerce.orders import ADDRESS_FIELDS, meta, nodes_of, refunds_of

KEY = "factdesk_key"  # In a refund's meta data. Its reason would be shown to the customer.
_CLOSED = ("cancelled", "refunded")
_OFFLINE = ("bacs", "cheque", "cod", "")  # The gateways that come with WooCommerce.


def progress(api: Api, order: ShopOrder, request: Request) -> Progress:
    if request.job is Job.OPEN_RETURN:
        return Progress.DONE  # The desk alone keeps track of it.
    if request.new_lines or request.job is Job.REPLACE:
        raise Declined("The desk cannot change an order's items through WooCommerce's API.")
    if request.job is Job.CHANGE_ADDRESS:
        is_done = order.has_address(request.address)
    elif request.amount:
        # The refund is saved first, and deleted again if the payment gateway refuses it. Until then it proves nothing.
        refunds = refunds_of(api, order.id)
        is_done = any(meta(refund, KEY) == request.key and refund["refunded_payment"] for refund in refunds)
    else:
        is_done = request.job is not Job.CANCEL or order.status == "cancelled"
    return Progress.DONE if is_done else Progress.NONE


def carry_out(api: Api, order: ShopOrder, request: Request, before_sending: Callable[[], None]) -> None:
    if request.job is Job.CHANGE_ADDRESS:
        _change_address(api, order, request)
    else:
        _refund(api, order, request, before_sending)


def _change_address(api: Api, order: ShopOrder, request: Request) -> None:
    if not order.address:
        raise Declined("The order has no shipping address.")
    shipping = {field: request.address.get(part, "") for part, field in ADDRESS_FIELDS.items()}
    name = request.address.get("name", "")
    if name != order.address.get("name", ""):
        shipping["first_name"], _, shipping["last_name"] = name.rpartition(" ")
    api.write("PUT", f"orders/{int(order.id)}", shipping=shipping)


def _refund(api: Api, order: ShopOrder, request: Request, before_sending: Callable[[], None]) -> None:
    """Cancels the order if that was requested, and then refunds the amount.

    Cancelling moves no money, and can be repeated. It comes first, so that a refunded order is never sent.
    """
    (node,) = nodes_of(api, [order.id])
    route = f"orders/{int(order.id)}"
    if request.amount and node.get("payment_method") in _OFFLINE:
        raise Declined("The order was paid by a manual method, so WooCommerce cannot send the money back.")
    if request.job is Job.CANCEL and order.status not in _CLOSED:
        status = api.write("PUT", route, status="cancelled")["status"]
        if status != "cancelled":
            raise Declined(f"WooCommerce left the order as “{status}”.")
    if not request.amount:
        return
    refund = {
        "amount": Money(request.amount, order.currency).decimal_string,
        "meta_data": [{"key": KEY, "value": request.key}],
        **_refund_lines(node, order, request),
    }
    before_sending()
    try:
        api.write("POST", f"{route}/refunds", api_refund=True, api_restock=False, **refund)
    except Declined as refusal:
        preface = "The order is cancelled. The refund is not confirmed. " if request.job is Job.CANCEL else ""
        raise Declined(f"{preface}{refusal}") from None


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
