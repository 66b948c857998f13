"""Looks up Shopify's orders. Amounts are in the currency that the customer paid in."""

import json
from decimal import Decimal

from catalog.sources.connectors.shop_data import Line, Node, Parcel, ShopOrder
from catalog.sources.connectors.shopify.api import Api
from desk.lists import status_name

MONEY = "{ presentmentMoney { amount } }"
_PAID = ("paid", "partially refunded")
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
    """The newest first; with no values, of all orders. Quoting keeps a customer's text from being search syntax."""
    terms = (f"{field}:{json.dumps(value, ensure_ascii=False)}" for value in values)
    return list(api.query(_SEARCH, search=" OR ".join(terms))["orders"]["nodes"])


def read_order(api: Api, id_: str) -> ShopOrder | None:
    if (node := api.query(_ORDER, id=id_)["order"]) is None:
        return None
    money = status_name(node["displayFinancialStatus"] or "pending")
    goods = {"FULFILLED": "fulfilled", "FULFILLMENT_NOT_REQUIRED": "fulfilled", "PARTIALLY_FULFILLED": "partial"}
    # A refund that the bank has not confirmed yet must count too, or it could be paid again.
    refunds = [each for each in node["transactions"] if each["kind"] == "REFUND" and not has_failed(each)]
    refunded = max(amount_of(node["totalRefundedSet"]), sum((amount_of(r["amountSet"]) for r in refunds), Decimal(0)))
    lines = (_line(each, node, has_refunds=refunded > 0) for each in node["lineItems"]["nodes"])
    return ShopOrder(
        id=node["id"],
        number=node["name"],
        email=node["email"] or "",
        placed_at=node["processedAt"],
        status=status_of(money, goods.get(node["displayFulfillmentStatus"], ""), bool(node["cancelledAt"])),
        currency=node["presentmentCurrencyCode"],
        total=amount_of(node["totalReceivedSet" if money in _PAID else "totalPriceSet"]),
        is_paid=amount_of(node["totalReceivedSet"]) > 0,
        refunded=refunded,
        lines=[line for line in lines if line.quantity],
        parcels=[
            Parcel(info["company"] or "", info["number"] or "", info["url"] or "")
            for fulfilment in node["fulfillments"]
            if fulfilment["status"] not in ("CANCELLED", "ERROR", "FAILURE")
            for info in fulfilment["trackingInfo"]
        ],
    )


def status_of(money: str, goods: str, is_cancelled: bool) -> str:
    """One status from three. An unpaid order must not count as refundable, nor a sent one as cancellable."""
    if is_cancelled or money == "voided":
        return "cancelled"
    sent = {"fulfilled": "fulfilled", "partial": "partly fulfilled"}.get(goods, "")
    if money in _PAID:
        return sent or "paid"
    return money if money == "refunded" else f"{sent} but not paid" if sent else money.replace("authorized", "pending")


def amount_of(money: Node) -> Decimal:
    return Decimal(money["presentmentMoney"]["amount"])


def has_failed(transaction: Node) -> bool:
    return transaction["status"] in ("FAILURE", "ERROR")


def _line(node: Node, order: Node, has_refunds: bool) -> Line:
    paid = amount_of(node["originalTotalSet"]) - sum(
        amount_of(each["allocatedAmountSet"]) for each in node["discountAllocations"]
    )
    paid += 0 if order["taxesIncluded"] else sum(amount_of(each["priceSet"]) for each in node["taxLines"])
    # The desk takes its own refunds off the quantity. With no refund, what is missing was edited out of the order.
    ordered = int(node["quantity"])
    quantity = ordered if has_refunds else int(node["currentQuantity"])
    is_known = ordered and not order["lineItems"]["pageInfo"]["hasNextPage"]
    return Line(node["id"], node["sku"] or node["name"], quantity, paid * quantity / ordered if is_known else None)
