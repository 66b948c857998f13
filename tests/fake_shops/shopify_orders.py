"""The orders of the fake Shopify shop: its queries and mutations, by their names in the schema."""

import json
import re
from collections import Counter
from decimal import Decimal

from graphql import GraphQLError

_ADDRESS = {"firstName": "first", "lastName": "last", "address1": "line1", "address2": "line2", "city": "city"}
_ADDRESS |= {"provinceCode": "region", "zip": "postcode", "phone": "phone"}
_TRANSACTION = {"id": "gid://shopify/OrderTransaction/9", "gateway": "bogus", "manualPaymentGateway": False}
_TRANSACTION |= {"createdAt": "2026-01-02T03:04:05Z"}
_OK = {"userErrors": []}


def gid(kind, id_):
    return f"gid://shopify/{kind}/{id_}"


def number_in(id_):
    return int(id_.rpartition("/")[2])


def money(amount):
    return {"presentmentMoney": {"amount": str(amount)}, "shopMoney": {"amount": str(2 * amount)}}


def connection(items, convert=lambda item: item):
    def resolve(info, first, after="0", **filters):
        start, end = int(after or 0), int(after or 0) + first
        info = {"hasNextPage": end < len(items), "endCursor": str(end)}
        return {"nodes": [convert(item) for item in items[start:end]], "pageInfo": info}

    return resolve


class Orders:
    def orders(self, info, query, **paging):
        """Like Shopify's search, it also matches a part of a field."""
        quoted = r'(name|email|confirmation_number):("(?:[^"\\]|\\.)*")'
        assert not re.sub(f"{quoted}| OR ", "", query), query
        terms = [(field, json.loads(text).lower()) for field, text in re.findall(quoted, query)]
        found = [self._order(each) for each in reversed(self._shop.orders.values())]
        found = [
            each
            for each in found
            if not terms or any(text in each[field.replace("_n", "N")].lower() for field, text in terms)
        ]
        return connection(found)(info, **paging)

    def order(self, info, id):
        return (order := self._shop.orders.get(number_in(id))) and self._order(order)

    def refundCreate(self, info, input):
        (directive,) = info.field_nodes[0].directives
        key = getattr(info.variable_values, "coerced", info.variable_values)[directive.arguments[0].value.name.value]
        order = self._shop.orders[number_in(input["orderId"])]
        amount = sum(Decimal(each["amount"]) for each in input["transactions"] if each["parentId"])
        if key not in self._shop._refund_keys:
            if amount > order.total - order.refunded:
                return {"userErrors": [{"message": "Refund amount is greater than net payment received"}]}
            self._shop._refund_keys.add(key)
            order.refunds.append({"amount": amount, "note": input["note"], "state": self._shop.refund_state, **input})
        return {"userErrors": []}

    def orderCancel(self, info, orderId, refundMethod, **options):
        order = self._shop.orders[number_in(orderId)]
        if order.is_cancelled or order.is_sent:
            return {"orderCancelUserErrors": [{"message": "Cannot cancel this order"}]}
        if self._shop.cancels_at_once:
            order.is_cancelled = True
            if refundMethod["originalPaymentMethodsRefund"] and order.is_paid:
                order.refunds.append({"amount": order.total - order.refunded, "note": None, "state": "SUCCESS"})
        return {"orderCancelUserErrors": []}

    def orderUpdate(self, info, input):
        """The new address overwrites all of the old one."""
        order = self._shop.orders[number_in(input["id"])]
        order.address = {part: input["shippingAddress"].get(name) for name, part in _ADDRESS.items()}
        return _OK

    def orderEditBegin(self, info, id):
        order = self._shop.orders[number_in(id)]
        self._shop.edits[id] = {"removed": Counter(), "added": []}
        lines = [
            {"id": gid("CalculatedLineItem", id_), "sku": sku, "quantity": count - order.removed[id_]}
            | {"editableQuantity": 0 if order.is_sent else count - order.removed[id_]}
            for id_, sku, _, count, _, _ in order.lines
        ]
        return _OK | {"calculatedOrder": {"id": id, "lineItems": connection(lines)}}

    def orderEditSetQuantity(self, info, id, lineItemId, quantity, restock):
        order, line_id = self._shop.orders[number_in(id)], number_in(lineItemId)
        self._shop.edits[id]["removed"][line_id] = _line(order, line_id)[3] - order.removed[line_id] - quantity
        return _OK

    def orderEditAddVariant(self, info, id, variantId, quantity, allowDuplicates):
        order, edit = self._shop.orders[number_in(id)], self._shop.edits[id]
        edit["added"].append(self._new_line(variantId, quantity, 100 + len(order.lines) + len(edit["added"])))
        return _OK | {
            "calculatedOrder": {"totalOutstandingSet": money(_balance(order, edit["removed"], edit["added"]))}
        }

    def orderEditCommit(self, info, id, notifyCustomer, staffNote):
        order, edit = self._shop.orders[number_in(id)], self._shop.edits.pop(id)
        order.outstanding = _balance(order, edit["removed"], edit["added"])
        order.removed += edit["removed"]
        order.lines = [*order.lines, *edit["added"]]
        order.invoices += notifyCustomer
        return _OK

    def orderInvoiceSend(self, info, id):
        self._shop.orders[number_in(id)].invoices += 1
        return _OK

    def returnableFulfillments(self, info, orderId, **paging):
        order = self._shop.orders[number_in(orderId)]
        returned = sum((each["lines"] for each in order.returns), Counter())
        items = [
            {"quantity": count - returned[id_], "fulfillmentLineItem": _fulfilled(id_, sku, name)}
            for id_, sku, name, count, _, _ in order.lines
        ]
        fulfilments = [{"returnableFulfillmentLineItems": connection(items)}] if order.is_sent else []
        return connection(fulfilments)(info, **paging)

    def returnCreate(self, info, returnInput):
        """It has no idempotency key."""
        order, lines = self._shop.orders[number_in(returnInput["orderId"])], returnInput["returnLineItems"]
        order.returns.append(
            {
                "lines": Counter({number_in(each["fulfillmentLineItemId"]): each["quantity"] for each in lines}),
                "note": lines[0]["returnReasonNote"],
                "new": [
                    self._new_line(each["variantId"], each["quantity"], 200)
                    for each in returnInput["exchangeLineItems"]
                ],
                "fee": returnInput.get("returnShippingFee"),
                "is_processed": False,
            }
        )
        return _OK

    def returnProcess(self, info, input):
        order_id, place = divmod(number_in(input["returnId"]), 100)
        order = self._shop.orders[order_id]
        if (return_ := order.returns[place])["is_processed"]:
            return {"userErrors": [{"message": "The return has been processed"}]}
        return_["is_processed"] = True
        order.outstanding = _balance(order, return_["lines"], return_["new"])
        for each in input.get("financialTransfer", {}).get("issueRefund", {}).get("orderTransactions", ()):
            amount = Decimal(each["transactionAmount"]["amount"])
            order.refunds.append({"amount": amount, "note": None, "state": self._shop.refund_state, "return": place})
        return _OK

    def _new_line(self, variant_id, count, id_):
        ((goods, variant),) = [
            (goods, each)
            for goods in self._shop.goods.values()
            for each in goods.variants
            if each.id == number_in(variant_id)
        ]
        return id_, variant.sku, f"{goods.title} - {variant.size}", count, Decimal(variant.price) * count, 0

    def _address(self, order):
        if not self._shop.shows_addresses:
            raise GraphQLError(
                "This app is not approved to use the address1 field.", extensions={"code": "ACCESS_DENIED"}
            )
        fields = {name: order.address.get(part) for name, part in _ADDRESS.items()}
        return fields | {"name": f"{fields['firstName']} {fields['lastName']}".strip(), "countryCodeV2": "GB"}

    def _order(self, order):
        paid = order.total * order.is_paid
        settled = sum((each["amount"] for each in order.refunds if each["state"] == "SUCCESS"), Decimal(0))
        status = "REFUNDED" if settled == order.total else "PARTIALLY_REFUNDED" if settled else "PAID"
        tracking = {"company": "Example Post", "number": "EP-42", "url": "https://post.example/t?n=EP_42"}
        lines = [
            {
                "id": gid("LineItem", id_),
                "sku": sku,
                "name": name,
                "quantity": count,
                "currentQuantity": count - order.removed[id_],
            }
            | {"originalTotalSet": money(total), "discountAllocations": [{"allocatedAmountSet": money(off)}]}
            | {"taxLines": [{"priceSet": money((total - off) / 6)}]}
            for id_, sku, name, count, total, off in order.lines
        ]
        sale = _TRANSACTION | {"kind": "SALE", "status": "SUCCESS", "amountSet": money(paid)}
        sale["manualPaymentGateway"] = order.is_manual
        refunds = [
            {
                "note": each["note"],
                "transactions": connection([{"status": each["state"]}]),
                "refundLineItems": connection([]),
            }
            for each in order.refunds
        ]
        if order.removed:  # An edit is recorded as a refund with no payment.
            removed = [{"quantity": n, "lineItem": {"id": gid("LineItem", id_)}} for id_, n in order.removed.items()]
            refunds.append({"note": None, "transactions": connection([]), "refundLineItems": connection(removed)})
        sent = [_fulfilled(line[0]) | {"quantity": line[3]} for line in order.lines]
        fulfilment = {"status": "SUCCESS", "trackingInfo": [tracking], "fulfillmentLineItems": connection(sent)}
        fulfilment |= {"displayStatus": order.parcel_state, "createdAt": order.placed_at.isoformat()}
        fulfilment["deliveredAt"] = order.placed_at.isoformat() if order.parcel_state == "DELIVERED" else None
        return {
            "id": gid("Order", order.id),
            "name": f"#{order.number}",
            "confirmationNumber": f"XPAV{order.id}CT",
            "email": order.email,
            "shippingAddress": lambda info: self._address(order),
            "returnStatus": "IN_PROGRESS" if order.returns else "NO_RETURN",
            "returns": connection(range(len(order.returns)), lambda place: _return(order, place)),
            "totalOutstandingSet": money(order.outstanding),
            "processedAt": order.placed_at.isoformat(),
            "cancelledAt": order.placed_at.isoformat() if order.is_cancelled else None,
            "displayFinancialStatus": status if order.is_paid else "PENDING",
            "displayFulfillmentStatus": "FULFILLED" if order.is_sent else "UNFULFILLED",
            "presentmentCurrencyCode": "GBP",
            "taxesIncluded": True,
            "totalPriceSet": money(order.total),
            "totalReceivedSet": money(paid),
            "totalRefundedSet": money(settled),
            "netPaymentSet": money(paid - settled),
            "transactions": ([sale] if order.is_paid else []) + [_refund_transaction(each) for each in order.refunds],
            "refunds": refunds,
            "fulfillments": [fulfilment] if order.is_sent else [],
            "lineItems": connection(lines),
            "suggestedRefund": lambda info, **wanted: _suggestion(order, **wanted),
        }


def _suggestion(order, refundLineItems=None, suggestFullRefund=False, **others):
    each = {gid("LineItem", id_): (total - off) / count for id_, _, _, count, total, off in order.lines}
    lines = refundLineItems or []
    amount = (
        order.total - order.refunded if suggestFullRefund else sum(each[x["lineItemId"]] * x["quantity"] for x in lines)
    )
    parent = {"id": gid("OrderTransaction", 9), "manualPaymentGateway": order.is_manual}
    payment = {"gateway": "bogus", "amountSet": money(amount), "parentTransaction": parent}
    return {
        "shipping": {"amountSet": money(5 * suggestFullRefund)},
        "refundLineItems": [{"quantity": x["quantity"], "lineItem": {"id": x["lineItemId"]}} for x in lines],
        "suggestedTransactions": [payment] if order.is_paid else [],
    }


def _line(order, id_):
    return next(line for line in order.lines if line[0] == id_)


def _balance(order, taken, added):
    """What the customer owes once these lines are taken out and those are added."""
    worth = sum((_line(order, id_)[4] - _line(order, id_)[5]) / _line(order, id_)[3] * n for id_, n in taken.items())
    return order.outstanding + sum(line[4] for line in added) - worth


def _fulfilled(id_, sku="", name=""):
    return {"id": gid("FulfillmentLineItem", id_), "lineItem": {"id": gid("LineItem", id_), "sku": sku, "name": name}}


def _refund_transaction(refund):
    return {"kind": "REFUND", "status": refund["state"], "amountSet": money(refund["amount"])} | _TRANSACTION


def _return(order, place):
    return_ = order.returns[place]
    open_share = 0 if return_["is_processed"] else 1
    lines = [
        {"__typename": "ReturnLineItem", "id": gid("ReturnLineItem", id_), "fulfillmentLineItem": _fulfilled(id_)}
        | {
            "quantity": count,
            "unprocessedQuantity": count * open_share,
            "processedQuantity": count - count * open_share,
        }
        | {"returnReasonNote": return_["note"]}
        for id_, count in return_["lines"].items()
    ]
    new = [
        {"id": gid("ExchangeLineItem", line[0]), "unprocessedQuantity": line[3] * open_share} for line in return_["new"]
    ]
    refunds = [each for each in order.refunds if each.get("return") == place]
    return {
        "id": gid("Return", 100 * order.id + place),
        "status": "CLOSED" if return_["is_processed"] else "OPEN",
        "returnLineItems": connection(lines),
        "exchangeLineItems": connection(new),
        "transactions": connection(refunds, _refund_transaction),
    }
