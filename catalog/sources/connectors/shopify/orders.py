"""Looks up Shopify's orders. Amounts are in the currency that the customer paid in."""

import json
from decimal import Decimal

from catalog.sources.connectors.shop_data import Line, Node, Parcel, ShopOrder
from catalog.sources.connectors.shopify.api import Api
from desk.lists import status_name

MONEY = "{ presentmentMoney { amount } }"
_PAID = ("paid", "partially refunded")
_GOODS = {"FULFILLED": "fulfilled", "FULFILLMENT_NOT_REQUIRED": "fulfilled", "PARTIALLY_FULFILLED": "partial"}
_SEARCH = """query ($search: String!) {
    orders(first: 20, query: $search, sortKey: PROCESSED_AT, reverse: true) { nodes { id name email } } }"""
_ORDER = f"""query ($id: ID!) {{ order(id: $id) {{
    id name email processedAt cancelledAt displayFinancialStatus displayFulfillmentStatus presentmentCurrencyCode
    taxesIncluded totalPriceSet {MONEY} totalReceivedSet {MONEY} totalRefundedSet {MONEY}
    transactions {{ kind status amountSet {MONEY} }}
    fulfillments {{ status trackingInfo {{ company number url }} }}
    lineItems(first: 80) {{ pageInfo {{ hasNextPage }} nodes {{
        id sku name quantity currentQuantity originalTotalSet {MONEY}
        discountAllocations {{ allocatedAmountSet {MONEY} }} taxLines {{ priceSet {MONEY} }} }} }} }} }}"""


def search(api: Api, field: str, *values: str) -> list[Node]:
    """Returns the newest orders whose `field` has one of these values, or with no values the newest of all."""
    # Quoting keeps a customer's text from being search syntax.
    conditions = [f"{field}:{json.dumps(value, ensure_ascii=False)}" for value in values]
    return list(api.query(_SEARCH, search=" OR ".join(conditions))["orders"]["nodes"])


def read_order(api: Api, id_: str) -> ShopOrder | None:
    node = api.query(_ORDER, id=id_)["order"]
    if node is None:
        return None
    money = status_name(node["displayFinancialStatus"] or "pending")
    refunded = _refunded_amount(node)
    lines = (_line(item, node, has_refunds=refunded > 0) for item in node["lineItems"]["nodes"])
    return ShopOrder(
        id=node["id"],
        number=node["name"],
        email=node["email"] or "",
        placed_at=node["processedAt"],
        status=status_of(money, _GOODS.get(node["displayFulfillmentStatus"], ""), bool(node["cancelledAt"])),
        currency=node["presentmentCurrencyCode"],
        total=amount_of(node["totalReceivedSet" if money in _PAID else "totalPriceSet"]),
        is_paid=amount_of(node["totalReceivedSet"]) > 0,
        refunded=refunded,
        lines=[line for line in lines if line.quantity],
        parcels=_parcels(node),
    )


def _refunded_amount(order: Node) -> Decimal:
    # A refund that the bank has not confirmed yet must count too, or it could be paid again.
    refunds = [
        transaction
        for transaction in order["transactions"]
        if transaction["kind"] == "REFUND" and not has_failed(transaction)
    ]
    confirmed = amount_of(order["totalRefundedSet"])
    with_pending = sum((amount_of(refund["amountSet"]) for refund in refunds), Decimal(0))
    return max(confirmed, with_pending)


def _parcels(order: Node) -> list[Parcel]:
    parcels = []
    for fulfilment in order["fulfillments"]:
        if fulfilment["status"] in ("CANCELLED", "ERROR", "FAILURE"):
            continue
        for tracking in fulfilment["trackingInfo"]:
            parcels.append(Parcel(tracking["company"] or "", tracking["number"] or "", tracking["url"] or ""))
    return parcels


def status_of(money: str, goods: str, is_cancelled: bool) -> str:
    """Combines an order's payment status, fulfilment status and cancellation into one status.

    An unpaid order must not count as refundable, nor a sent one as cancellable.
    """
    if is_cancelled or money == "voided":
        return "cancelled"
    sent = {"fulfilled": "fulfilled", "partial": "partly fulfilled"}.get(goods, "")
    if money in _PAID:
        return sent or "paid"
    if money == "refunded":
        return money
    if sent:
        return f"{sent} but not paid"
    return money.replace("authorized", "pending")


def amount_of(money: Node) -> Decimal:
    return Decimal(money["presentmentMoney"]["amount"])


def has_failed(transaction: Node) -> bool:
    return transaction["status"] in ("FAILURE", "ERROR")


def _line(node: Node, order: Node, has_refunds: bool) -> Line:
    paid = amount_of(node["originalTotalSet"])
    paid -= sum(amount_of(discount["allocatedAmountSet"]) for discount in node["discountAllocations"])
    if not order["taxesIncluded"]:
        paid += sum(amount_of(tax["priceSet"]) for tax in node["taxLines"])
    # The desk takes its own refunds off the quantity. With no refund, what is missing was edited out of the order.
    ordered = int(node["quantity"])
    quantity = ordered if has_refunds else int(node["currentQuantity"])
    is_total_known = ordered and not order["lineItems"]["pageInfo"]["hasNextPage"]
    total = paid * quantity / ordered if is_total_known else None
    return Line(node["id"], node["sku"] or node["name"], quantity, total)
