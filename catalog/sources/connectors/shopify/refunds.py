"""Refunds and cancels Shopify's orders."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any

from catalog.records import Money
from catalog.sources.connectors.base import Declined
from catalog.sources.connectors.shop_data import Progress, Request, ShopOrder
from catalog.sources.connectors.shopify.api import Api
from catalog.sources.connectors.shopify.orders import MONEY, amount_of, has_failed

_STATE = f"""query ($id: ID!) {{ order(id: $id) {{
    cancelledAt netPaymentSet {MONEY}
    refunds {{ note transactions(first: 20) {{ nodes {{ status }} }} }} }} }}"""
_SUGGESTION = f"""query ($id: ID!, $lines: [RefundLineItemInput!], $whole: Boolean) {{
    currentAppInstallation {{ accessScopes {{ handle }} }}
    order(id: $id) {{ suggestedRefund(refundLineItems: $lines, suggestFullRefund: $whole) {{
        shipping {{ amountSet {MONEY} }} refundLineItems {{ quantity lineItem {{ id }} }}
        suggestedTransactions {{ gateway amountSet {MONEY} parentTransaction {{ id manualPaymentGateway }} }}
    }} }} }}"""
_REFUND = """mutation ($input: RefundInput!, $key: String!) {
    result: refundCreate(input: $input) @idempotent(key: $key) { errors: userErrors { message } } }"""
_CANCEL = """mutation ($id: ID!, $refunds: Boolean!, $note: String) {
    result: orderCancel(orderId: $id, reason: CUSTOMER, restock: true, notifyCustomer: false,
        staffNote: $note, refundMethod: { originalPaymentMethodsRefund: $refunds })
    { errors: orderCancelUserErrors { message } } }"""


def progress(api: Api, order: ShopOrder, request: Request) -> Progress:
    node = api.query(_STATE, id=order.id)["order"]
    if request.is_cancellation:
        if not node["cancelledAt"]:
            return Progress.NONE
        if not request.amount or amount_of(node["netPaymentSet"]) <= 0:
            return Progress.DONE
        # Shopify cancels in a background job, which may not have come to the refund yet.
        is_under_way = order.refunded >= order.total
        return Progress.PENDING if is_under_way else Progress.NONE
    refunds = [refund for refund in node["refunds"] if request.key in (refund["note"] or "")]
    if not refunds:
        return Progress.NONE
    transactions = refunds[0]["transactions"]["nodes"]
    if not transactions or any(map(has_failed, transactions)):
        return Progress.FAILED
    if all(transaction["status"] == "SUCCESS" for transaction in transactions):
        return Progress.DONE
    return Progress.PENDING


def carry_out(api: Api, order: ShopOrder, request: Request, before_paying: Callable[[], None]) -> None:
    if order.status == "cancelled":
        raise Declined("The order has been cancelled in Shopify, and not refunded.")
    refund = _refund_input(api, order, request)
    before_paying()
    if request.is_cancellation:
        answer = api.query(_CANCEL, id=order.id, refunds=request.amount > 0, note=request.note)
    else:
        answer = api.query(_REFUND, input=refund, key=request.key)
    if errors := answer["result"]["errors"]:
        raise Declined(f"Shopify refused: “{errors[0]['message'][:150]}”")


def _refund_input(api: Api, order: ShopOrder, request: Request) -> dict[str, Any]:
    """Builds the input of a refund from Shopify's suggestion of what goes back to which payment.

    Raises `Declined` unless that is exactly the amount that the customer confirmed.
    """
    is_whole = request.is_cancellation or request.amount == order.total - order.refunded
    lines = [{"lineItemId": line.id, "quantity": count} for line, count in order.quantities(request.lines)]
    answer = api.query(_SUGGESTION, id=order.id, whole=is_whole, lines=None if is_whole else lines)
    if {"handle": "write_orders"} not in answer["currentAppInstallation"]["accessScopes"]:
        raise Declined("The Shopify app lacks the scope write_orders.")
    suggestion = answer["order"]["suggestedRefund"] or {}
    payments = [payment for payment in suggestion.get("suggestedTransactions", ()) if amount_of(payment["amountSet"])]
    if request.is_cancellation and not request.amount:
        return {}
    total = sum((amount_of(payment["amountSet"]) for payment in payments), Decimal(0))
    if total != request.amount:
        raise Declined(f"Shopify would refund {Money(total, order.currency)}, which is not the approved amount.")
    if any((payment["parentTransaction"] or {}).get("manualPaymentGateway", True) for payment in payments):
        raise Declined("The order was paid by a manual method, so Shopify cannot send the money back.")
    return {
        "orderId": order.id,
        "currency": order.currency,
        "note": request.note,
        "notify": False,
        "shipping": {"amount": str(amount_of(suggestion["shipping"]["amountSet"]))},
        "refundLineItems": [
            {"lineItemId": item["lineItem"]["id"], "quantity": int(item["quantity"]), "restockType": "NO_RESTOCK"}
            for item in suggestion["refundLineItems"]
        ],
        "transactions": [
            {
                "orderId": order.id,
                "kind": "REFUND",
                "gateway": payment["gateway"],
                "parentId": payment["parentTransaction"]["id"],
                "amount": str(amount_of(payment["amountSet"])),
            }
            for payment in payments
        ],
    }
