"""Changes the address or the lines of a Shopify order that has not been sent."""

import json
from collections import Counter
from collections.abc import Callable

from catalog.records import Money
from catalog.sources.connectors.base import Declined
from catalog.sources.connectors.shop_data import Request, ShopOrder, share_out
from catalog.sources.connectors.shopify.api import Api
from catalog.sources.connectors.shopify.orders import ADDRESS_FIELDS, MONEY, amount_of

_RECIPIENT = """query ($id: ID!) { order(id: $id) {
    shippingAddress { firstName lastName company phone countryCode: countryCodeV2 } } }"""
_UPDATE = """mutation ($input: OrderInput!) { result: orderUpdate(input: $input) { errors: userErrors { message } } }"""
_VARIANTS = "query ($search: String!) { productVariants(first: 20, query: $search) { nodes { id sku } } }"
_BEGIN = """mutation ($id: ID!) { result: orderEditBegin(id: $id) { errors: userErrors { message }
    calculatedOrder { id lineItems(first: 80) { nodes { id sku quantity editableQuantity } } } } }"""
_SET_QUANTITY = """mutation ($id: ID!, $line: ID!, $quantity: Int!) {
    result: orderEditSetQuantity(id: $id, lineItemId: $line, quantity: $quantity, restock: true) {
        errors: userErrors { message } } }"""
_ADD = f"""mutation ($id: ID!, $variant: ID!, $quantity: Int!) {{
    result: orderEditAddVariant(id: $id, variantId: $variant, quantity: $quantity, allowDuplicates: true) {{
        errors: userErrors {{ message }} calculatedOrder {{ totalOutstandingSet {MONEY} }} }} }}"""
_COMMIT = """mutation ($id: ID!, $sendsInvoice: Boolean!, $note: String) {
    result: orderEditCommit(id: $id, notifyCustomer: $sendsInvoice, staffNote: $note) {
        errors: userErrors { message } } }"""


def change_address(api: Api, order: ShopOrder, request: Request) -> None:
    if not order.address:
        raise Declined("The order has no shipping address, or the app may not read it.")
    # The new address overwrites all of the old one, so what the desk does not hold is sent again.
    address = api.query(_RECIPIENT, id=order.id)["order"]["shippingAddress"]
    address |= {field: request.address.get(part) for part, field in ADDRESS_FIELDS.items()}
    name = request.address.get("name", "")
    if name != order.address.get("name", ""):
        address["firstName"], _, address["lastName"] = name.rpartition(" ")
    api.change(_UPDATE, input={"id": order.id, "shippingAddress": address})


def is_swapped(order: ShopOrder, request: Request) -> bool:
    expected = Counter(request.quantities_before)
    expected.subtract(request.lines)
    expected.update(request.new_lines)
    return _has_quantities(order, request, expected)


def swap(api: Api, order: ShopOrder, request: Request, before_sending: Callable[[], None]) -> None:
    """Edits the order. Nothing changes until the edit is committed, and that is done only at the confirmed amount."""
    if not _has_quantities(order, request, Counter(request.quantities_before)):
        raise Declined("The order's lines have changed since this was approved.")
    variants = {variant_id(api, sku): count for sku, count in request.new_lines.items()}
    draft = api.change(_BEGIN, id=order.id)["calculatedOrder"]
    editable = [(line, line["sku"], int(line["editableQuantity"])) for line in draft["lineItems"]["nodes"]]
    shares = share_out(request.lines, editable)
    if sum(count for _, count in shares) != sum(request.lines.values()):
        raise Declined("Shopify does not let these lines be edited.")
    for line, count in shares:
        api.change(_SET_QUANTITY, id=draft["id"], line=line["id"], quantity=int(line["quantity"]) - count)
    for variant, count in variants.items():
        edited = api.change(_ADD, id=draft["id"], variant=variant, quantity=count)["calculatedOrder"]
    balance = amount_of(edited["totalOutstandingSet"])
    if balance != -request.amount:
        raise Declined(f"Shopify works out a balance of {Money(balance, order.currency)}, so the order was not edited.")
    before_sending()
    api.change(_COMMIT, id=draft["id"], sendsInvoice=request.amount < 0, note=request.note)


def variant_id(api: Api, sku: str) -> str:
    nodes = api.query(_VARIANTS, search=f"sku:{json.dumps(sku, ensure_ascii=False)}")["productVariants"]["nodes"]
    ids = [node["id"] for node in nodes if node["sku"] == sku]
    if len(ids) != 1:
        raise Declined(f"Shopify does not have exactly one variant with the SKU {sku}.")
    return str(ids[0])


def _has_quantities(order: ShopOrder, request: Request, expected: Counter[str]) -> bool:
    """Whether the order has these quantities of the SKUs that the request concerns."""
    quantities: Counter[str] = Counter()
    for line in order.lines:
        quantities[line.sku] += line.quantity
    return all(quantities[sku] == expected[sku] for sku in (*request.lines, *request.new_lines))
