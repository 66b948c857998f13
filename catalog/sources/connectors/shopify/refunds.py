"""Refunds and cancels Shopify's orders."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any

from catalog.records import Money
from catalog.sources.connectors.base import Declined
from catalog.sources.connectors.shop_data import Job, Node, Progress, Request, ShopOrder
from catalog.sources.connectors.shopify.api import Api
from catalog.sources.connectors.shopify.orders import MONEY, amount_of, has_failed

_STATE = f"""query ($id: ID!) {{ order(id: $id) {{
    cancelledAt netPaymentSet {MONEY}
    refunds {{ note transactions(first: 20) {{ nodes {{ status }} }} }} }} }}"""
_SUGGESTION = f"""query ($id: ID!, $lines: [RefundLineItemInput!], $whole: Boolean) {{
    order(id: $id) {{ suggestedRefund(refundLineItems: $lines, suggestFullRefund: $whole) {{
        shipping {{ amountSet {MONEY} }} refundLineItems {{ quantity lineItem {{ id }} }}
        suggestedTransactions {{ gateway amountSet {MONEY} parentTransaction {{ id manualPaymentGateway }} }}
    }} }} }}"""
_PAYMENTS = """query ($id: ID!) { order(id: $id) {
    transactions { id kind status gateway manualPaymentGateway } } }"""
_REFUND = """mutation ($input: RefundInput!, $key: String!) {
    result: refundCreate(input: $input) @idempotent(key: $key) { errors: userErrors { message } } }"""
_CANCEL = """mutation ($id: ID!, $refunds: Boolean!, $note: String) {
    result: orderCancel(orderId: $id, reason: CUSTOMER, restock: true, notifyCustomer: false,
        staffNote: $note, refundMethod: { originalPaymentMethodsRefund: $refunds })
    { errors: orderCancelUserErrors { message } } }"""
_MANUAL = "The order was paid by a manual method, so Shopify cannot send the money back."


def progress(api: Api, order: ShopOrder, request: Request) -> Progress:
    """How far the request's cancellation or refund has come."""
    node = api.query(_STATE, id=order.id)["order"]
    if request.job is Job.CANCEL:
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
    return progress_of(refunds[0]["transactions"]["nodes"])


def progress_of(transactions: list[Node]) -> Progress:
    """How far the transactions of one refund have come."""
    if not transactions or any(map(has_failed, transactions)):
        return Progress.FAILED
    if all(transaction["status"] == "SUCCESS" for transaction in transactions):
        return Progress.DONE
    return Progress.PENDING


def carry_out(api: Api, order: ShopOrder, request: Request, before_sending: Callable[[], None]) -> None:
    if order.status == "cancelled":
        raise Declined("The order has been cancelled in Shopify, and not refunded.")
    if request.job is Job.CANCEL:
        if request.amount:
            _refund_input(api, order, request)  # Only to check the amount and the payment method.
        before_sending()
        api.change(_CANCEL, id=order.id, refunds=request.amount > 0, note=request.note)
    elif request.lines:
        refund = _refund_input(api, order, request)
        before_sending()
        api.change(_REFUND, input=refund, key=request.key)
    else:
        pay_back(api, order, request, before_sending)


def pay_back(api: Api, order: ShopOrder, request: Request, before_sending: Callable[[], None]) -> None:
    """Refunds the request's amount, and no lines."""
    payment = only_payment(api, order)
    transaction = _transaction(order, payment["gateway"], payment["id"], request.amount)
    before_sending()
    api.change(_REFUND, input=_heading(order, request) | {"transactions": [transaction]}, key=request.key)


def only_payment(api: Api, order: ShopOrder) -> Node:
    """The payment that money goes back to. Raises `Declined` if staff must choose it, or pay by hand."""
    transactions = api.query(_PAYMENTS, id=order.id)["order"]["transactions"]
    payments = [each for each in transactions if each["kind"] in ("SALE", "CAPTURE") and each["status"] == "SUCCESS"]
    if len(payments) != 1:
        raise Declined("The order does not have exactly one payment, so staff must choose where the money goes.")
    if payments[0]["manualPaymentGateway"]:
        raise Declined(_MANUAL)
    return dict(payments[0])


def _refund_input(api: Api, order: ShopOrder, request: Request) -> dict[str, Any]:
    """Builds the input of a refund from Shopify's suggestion of what goes back to which payment.

    Raises `Declined` unless that is exactly the amount that the customer confirmed.
    """
    is_whole = request.job is Job.CANCEL or request.amount == order.total - order.refunded
    lines = [{"lineItemId": line.id, "quantity": count} for line, count in order.quantities(request.lines)]
    answer = api.query(_SUGGESTION, id=order.id, whole=is_whole, lines=None if is_whole else lines)
    suggestion = answer["order"]["suggestedRefund"] or {}
    payments = [payment for payment in suggestion.get("suggestedTransactions", ()) if amount_of(payment["amountSet"])]
    total = sum((amount_of(payment["amountSet"]) for payment in payments), Decimal(0))
    if total != request.amount:
        raise Declined(f"Shopify would refund {Money(total, order.currency)}, which is not the approved amount.")
    if any((payment["parentTransaction"] or {}).get("manualPaymentGateway", True) for payment in payments):
        raise Declined(_MANUAL)
    return _heading(order, request) | {
        "shipping": {"amount": str(amount_of(suggestion["shipping"]["amountSet"]))},
        "refundLineItems": [
            {"lineItemId": item["lineItem"]["id"], "quantity": int(item["quantity"]), "restockType": "NO_RESTOCK"}
            for item in suggestion["refundLineItems"]
        ],
        "transactions": [
            _transaction(order, payment["gateway"], payment["parentTransaction"]["id"], amount_of(payment["amountSet"]))
            for payment in payments
        ],
    }


def _heading(order: ShopOrder, request: Request) -> dict[str, Any]:
    return {"orderId": order.id, "currency": order.currency, "note": request.note, "notify": False}


def _transaction(order: ShopOrder, gateway: str, payment_id: str, amount: Decimal) -> dict[str, str]:
    written = Money(amount, order.currency).decimal_string
    return {"orderId": order.id, "kind": "REFUND", "gateway": gateway, "parentId": payment_id, "amount": written}
