"""Looks up Shopify's orders. Amounts are in the currency that the customer paid in."""

import json
from collections import Counter
from contextlib import suppress
from decimal import Decimal

from catalog.sources.connectors.base import Denied
from catalog.sources.connectors.shop_data import Line, Node, Parcel, ShopOrder
from catalog.sources.connectors.shopify.api import Api
from desk.lists import status_name

MONEY = "{ presentmentMoney { amount } }"
ADDRESS_FIELDS = {
    "line1": "address1",
    "line2": "address2",
    "city": "city",
    "region": "provinceCode",
    "postcode": "zip",
}
_PAID = ("paid", "partially refunded")
_GOODS = {"FULFILLED": "fulfilled", "FULFILLMENT_NOT_REQUIRED": "fulfilled", "PARTIALLY_FULFILLED": "partial"}
# Any other state of a fulfilment says nothing of where the parcel is.
_PARCEL_STATES = {
    "CARRIER_PICKED_UP": "in transit",
    "IN_TRANSIT": "in transit",
    "OUT_FOR_DELIVERY": "out for delivery",
    "DELAYED": "delayed",
    "ATTEMPTED_DELIVERY": "not delivered",
    "NOT_DELIVERED": "not delivered",
    "DELIVERED": "delivered",
    "PICKED_UP": "delivered",
}
_SEARCH = """query ($search: String!) {
    orders(first: 20, query: $search, sortKey: PROCESSED_AT, reverse: true) {
        nodes { id name confirmationNumber email } } }"""
_ORDER = f"""query ($id: ID!, $withAddress: Boolean!) {{ order(id: $id) {{
    id name confirmationNumber email processedAt cancelledAt displayFinancialStatus displayFulfillmentStatus
    returnStatus presentmentCurrencyCode
    taxesIncluded totalPriceSet {MONEY} totalReceivedSet {MONEY} totalRefundedSet {MONEY}
    shippingAddress @include(if: $withAddress) {{ name address1 address2 city provinceCode zip countryCodeV2 }}
    transactions {{ kind status createdAt amountSet {MONEY} }}
    refunds {{ transactions(first: 1) {{ nodes {{ status }} }}
        refundLineItems(first: 40) {{ nodes {{ quantity lineItem {{ id }} }} }} }}
    fulfillments {{ status displayStatus createdAt deliveredAt trackingInfo {{ company number url }}
        fulfillmentLineItems(first: 80) {{ nodes {{ quantity lineItem {{ id }} }} }} }}
    lineItems(first: 80) {{ pageInfo {{ hasNextPage }} nodes {{
        id sku name quantity currentQuantity originalTotalSet {MONEY}
        discountAllocations {{ allocatedAmountSet {MONEY} }} taxLines {{ priceSet {MONEY} }} }} }} }} }}"""
_RETURNS = """query ($id: ID!) { order(id: $id) { returns(first: 10) { nodes { status
    returnLineItems(first: 25) { nodes { quantity processedQuantity
        ... on ReturnLineItem { fulfillmentLineItem { lineItem { id } } } } } } } } }"""


def search(api: Api, **values_by_field: list[str]) -> list[Node]:
    """Returns the newest orders in which a field has one of its values, or with no fields the newest of all."""
    conditions = []
    for field, values in values_by_field.items():
        # Quoting keeps a customer's text from being search syntax.
        conditions += [f"{field}:{json.dumps(value, ensure_ascii=False)}" for value in dict.fromkeys(values)]
    return list(api.query(_SEARCH, search=" OR ".join(conditions))["orders"]["nodes"])


def read_order(api: Api, id_: str) -> ShopOrder | None:
    try:
        node = api.query(_ORDER, id=id_, withAddress=True)["order"]
    except Denied:  # Shopify grants an app e-mail addresses and postal addresses separately.
        node = api.query(_ORDER, id=id_, withAddress=False)["order"]
    if node is None:
        return None
    money = status_name(node["displayFinancialStatus"] or "pending")
    goods = _GOODS.get(node["displayFulfillmentStatus"], "")
    fulfilments = [each for each in node["fulfillments"] if each["status"] not in ("CANCELLED", "ERROR", "FAILURE")]
    deliveries = [fulfilment["deliveredAt"] for fulfilment in fulfilments]
    # A refund that the bank has not confirmed yet must count too, or it could be paid again.
    refunds = [each for each in node["transactions"] if each["kind"] == "REFUND" and not has_failed(each)]
    with_pending = sum((amount_of(refund["amountSet"]) for refund in refunds), Decimal(0))
    lines = _lines(node, fulfilments)
    if node["returnStatus"] != "NO_RETURN":
        with suppress(Denied):  # The app may lack the scope read_returns.
            _count_returns(api, id_, lines)
    return ShopOrder(
        id=node["id"],
        number=node["name"],
        confirmation_number=node["confirmationNumber"] or "",
        email=node["email"] or "",
        placed_at=node["processedAt"],
        sent_at=max((fulfilment["createdAt"] for fulfilment in fulfilments), default=None),
        delivered_at=max(deliveries) if deliveries and all(deliveries) else None,
        status=status_of(money, goods, bool(node["cancelledAt"])),
        currency=node["presentmentCurrencyCode"],
        total=amount_of(node["totalReceivedSet" if money in _PAID else "totalPriceSet"]),
        is_paid=amount_of(node["totalReceivedSet"]) > 0,
        refunded=max(amount_of(node["totalRefundedSet"]), with_pending),
        refunded_at=max((refund["createdAt"] for refund in refunds), default=None),
        lines=lines,
        parcels=_parcels(fulfilments),
        address=_address(node.get("shippingAddress")),
    )


def _address(node: Node | None) -> dict[str, str]:
    if not node:
        return {}
    fields = ADDRESS_FIELDS | {"name": "name", "country": "countryCodeV2"}
    return {part: node[field] for part, field in fields.items() if node[field]}


def _parcels(fulfilments: list[Node]) -> list[Parcel]:
    parcels = []
    for fulfilment in fulfilments:
        state = _PARCEL_STATES.get(fulfilment["displayStatus"], "")
        for tracking in fulfilment["trackingInfo"]:
            parcels.append(Parcel(tracking["company"] or "", tracking["number"] or "", tracking["url"] or "", state))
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


def _lines(order: Node, fulfilments: list[Node]) -> list[Line]:
    """The lines with the quantities that were bought, as the desk takes its own refunds off them itself."""
    sent = _quantities_by_line(fulfilments, "fulfillmentLineItems")
    # Shopify records what an edit took out of the order as a refund with no payment.
    refunds = [refund for refund in order["refunds"] if refund["transactions"]["nodes"]]
    refunded = _quantities_by_line(refunds, "refundLineItems")
    lines = []
    for node in order["lineItems"]["nodes"]:
        id_ = node["id"]
        ordered = int(node["quantity"])
        quantity = min(ordered, max(int(node["currentQuantity"]) + refunded[id_], sent[id_]))
        if not quantity:
            continue
        tax = Decimal(0)
        if not order["taxesIncluded"]:
            tax += sum(amount_of(each["priceSet"]) for each in node["taxLines"])
        discount = sum(amount_of(each["allocatedAmountSet"]) for each in node["discountAllocations"])
        paid = amount_of(node["originalTotalSet"]) - discount + tax
        total = None if order["lineItems"]["pageInfo"]["hasNextPage"] else paid * quantity / ordered
        sku = node["sku"] or node["name"]
        lines.append(Line(id_, sku, quantity, total, node["name"], tax * quantity / ordered, sent[id_]))
    return lines


def _quantities_by_line(nodes: list[Node], connection: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    for node in nodes:
        for item in node[connection]["nodes"]:
            counts[item["lineItem"]["id"]] += int(item["quantity"] or 0)
    return counts


def _count_returns(api: Api, id_: str, lines: list[Line]) -> None:
    """Notes on each line how many are on their way back, and how many have come. Staff process what has come."""
    lines_by_id = {line.id: line for line in lines}
    for return_ in api.query(_RETURNS, id=id_)["order"]["returns"]["nodes"]:
        if return_["status"] in ("CANCELED", "DECLINED"):
            continue
        for item in return_["returnLineItems"]["nodes"]:
            if "fulfillmentLineItem" not in item:
                continue
            if line := lines_by_id.get(item["fulfillmentLineItem"]["lineItem"]["id"]):
                line.returned += int(item["processedQuantity"])
                line.returning += int(item["quantity"]) - int(item["processedQuantity"])
