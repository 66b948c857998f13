"""Opens a return or an exchange in Shopify, and processes it once the goods are back."""

from collections.abc import Callable
from decimal import Decimal

from catalog.records import Money
from catalog.sources.connectors.base import Declined
from catalog.sources.connectors.shop_data import Node, Request, ShopOrder, share_out
from catalog.sources.connectors.shopify.api import Api
from catalog.sources.connectors.shopify.edits import variant_id
from catalog.sources.connectors.shopify.orders import MONEY, amount_of
from catalog.sources.connectors.shopify.refunds import only_payment

_RETURNS = f"""query ($id: ID!) {{ order(id: $id) {{ returns(first: 10, reverse: true) {{ nodes {{ id status
    returnLineItems(first: 25) {{ nodes {{ id unprocessedQuantity returnReasonNote }} }}
    exchangeLineItems(first: 25) {{ nodes {{ id unprocessedQuantity }} }}
    transactions(first: 10) {{ nodes {{ kind status amountSet {MONEY} }} }} }} }} }} }}"""
_RETURNABLE = """query ($id: ID!) { returnableFulfillments(orderId: $id, first: 5) { nodes {
    returnableFulfillmentLineItems(first: 50) { nodes { quantity fulfillmentLineItem { id lineItem { sku name } } } }
    } } }"""
_CREATE = """mutation ($input: ReturnInput!) {
    result: returnCreate(returnInput: $input) { errors: userErrors { message } } }"""
_PROCESS = """mutation ($input: ReturnProcessInput!) {
    result: returnProcess(input: $input) { errors: userErrors { message } } }"""
_BALANCE = f"query ($id: ID!) {{ order(id: $id) {{ totalOutstandingSet {MONEY} }} }}"
_INVOICE = "mutation ($id: ID!) { result: orderInvoiceSend(id: $id) { errors: userErrors { message } } }"


def find(api: Api, order: ShopOrder, request: Request) -> Node | None:
    """The request's return, which has its reference in the note of each line."""
    for return_ in api.query(_RETURNS, id=order.id)["order"]["returns"]["nodes"]:
        if any(request.reference in line["returnReasonNote"] for line in return_["returnLineItems"]["nodes"]):
            return dict(return_)
    return None


def is_processed(return_: Node) -> bool:
    return not (_unprocessed(return_, "returnLineItems") or _unprocessed(return_, "exchangeLineItems"))


def refunds_of(return_: Node) -> list[Node]:
    """The transactions that paid money back as the return was processed, by the desk, staff or an app."""
    return [transaction for transaction in return_["transactions"]["nodes"] if transaction["kind"] == "REFUND"]


def create(api: Api, order: ShopOrder, request: Request, before_sending: Callable[[], None]) -> None:
    returnable = []
    for fulfilment in api.query(_RETURNABLE, id=order.id)["returnableFulfillments"]["nodes"]:
        for node in fulfilment["returnableFulfillmentLineItems"]["nodes"]:
            item = node["fulfillmentLineItem"]
            returnable.append((item["id"], item["lineItem"]["sku"] or item["lineItem"]["name"], int(node["quantity"])))
    shares = share_out(request.lines, returnable)
    if sum(count for _, count in shares) != sum(request.lines.values()):
        raise Declined("Shopify does not let these lines be returned. They may be in another return.")
    return_: Node = {
        "orderId": order.id,
        "returnLineItems": [
            {"fulfillmentLineItemId": id_, "quantity": count, "returnReasonNote": request.reference}
            for id_, count in shares
        ],
        "exchangeLineItems": [
            {"variantId": variant_id(api, sku), "quantity": count} for sku, count in request.new_lines.items()
        ],
    }
    if request.fee:
        return_["returnShippingFee"] = {"amount": _money(request.fee, order)}
    before_sending()
    api.change(_CREATE, input=return_)


def process(api: Api, order: ShopOrder, request: Request, return_: Node, before_sending: Callable[[], None]) -> None:
    """Records that the goods are back, pays what is due, and releases an exchange's new items. It restocks nothing."""
    processing: Node = {"returnId": return_["id"], "notifyCustomer": False}
    for connection in ("returnLineItems", "exchangeLineItems"):
        processing[connection] = _unprocessed(return_, connection)
    if request.amount > 0:
        transaction = {"parentId": only_payment(api, order)["id"], "transactionAmount": _money(request.amount, order)}
        processing["financialTransfer"] = {"issueRefund": {"orderTransactions": [transaction]}}
    before_sending()
    api.change(_PROCESS, input=processing)


def invoice_any_difference(api: Api, order: ShopOrder, request: Request) -> None:
    balance = amount_of(api.query(_BALANCE, id=order.id)["order"]["totalOutstandingSet"])
    if balance != -request.amount:
        raise Declined(
            f"The exchange is processed, but Shopify works out a balance of {Money(balance, order.currency)}. "
            "No invoice was sent."
        )
    if balance > 0:
        api.change(_INVOICE, id=order.id)


def _unprocessed(return_: Node, connection: str) -> list[Node]:
    counts = {line["id"]: int(line["unprocessedQuantity"]) for line in return_[connection]["nodes"]}
    return [{"id": id_, "quantity": count} for id_, count in counts.items() if count]


def _money(amount: Decimal, order: ShopOrder) -> dict[str, str]:
    return {"amount": Money(amount, order.currency).decimal_string, "currencyCode": order.currency}
