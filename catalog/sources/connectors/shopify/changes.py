"""Takes an approved request through its steps in Shopify. Each step is made only if the shop does not show it yet."""

from collections.abc import Callable

from catalog.sources.connectors.base import Declined
from catalog.sources.connectors.shop_data import Job, Node, Progress, Request, ShopOrder
from catalog.sources.connectors.shopify import edits, refunds, returns
from catalog.sources.connectors.shopify.api import Api
from catalog.sources.connectors.shopify.orders import amount_of


def scopes_for(request: Request) -> list[str]:
    """The scopes that all the steps need, so that none is made if a later one would be denied."""
    scopes = {
        Job.SWAP: ["write_order_edits"],
        Job.OPEN_RETURN: ["write_returns"],
        Job.CLOSE_RETURN: ["write_returns"],
    }.get(request.job, ["write_orders"])
    if request.amount and request.job in (Job.SWAP, Job.CLOSE_RETURN):
        scopes.append("write_orders")
    return scopes


def progress(api: Api, order: ShopOrder, request: Request) -> Progress:
    match request.job:
        case Job.CANCEL | Job.REFUND:
            return refunds.progress(api, order, request)
        case Job.CHANGE_ADDRESS if order.has_address(request.address):
            return Progress.DONE
        case Job.OPEN_RETURN if returns.find(api, order, request):
            return Progress.DONE
        case Job.SWAP if edits.is_swapped(order, request):
            return _progress_of_the_money(api, order, request)
        case Job.CLOSE_RETURN:
            return _progress_of_a_return(api, order, request)
    return Progress.NONE


def carry_out(api: Api, order: ShopOrder, request: Request, before_sending: Callable[[], None]) -> None:
    match request.job:
        case Job.CANCEL | Job.REFUND:
            refunds.carry_out(api, order, request, before_sending)
        case Job.CHANGE_ADDRESS:
            edits.change_address(api, order, request)
        case Job.OPEN_RETURN:
            returns.create(api, order, request, before_sending)
        case Job.SWAP:
            if not edits.is_swapped(order, request):
                edits.swap(api, order, request, before_sending)
            _pay_any_difference(api, order, request, before_sending)
        case Job.CLOSE_RETURN:
            return_ = _return_of(api, order, request)
            if returns.is_processed(return_):  # Staff have processed it, and left the money for later.
                _pay_any_difference(api, order, request, before_sending)
            else:
                returns.process(api, order, request, return_, before_sending)
        case Job.REPLACE:
            raise Declined("The desk does not send replacements through Shopify.")


def is_received(api: Api, order: ShopOrder, request: Request) -> bool:
    return returns.is_processed(_return_of(api, order, request))


def invoice(api: Api, order: ShopOrder, request: Request) -> None:
    """Only an exchange needs this step. Shopify sends the invoice of an edit as it is committed."""
    if request.job is Job.CLOSE_RETURN and request.new_lines and request.amount <= 0:
        returns.invoice_any_difference(api, order, request)


def _return_of(api: Api, order: ShopOrder, request: Request) -> Node:
    return_ = returns.find(api, order, request)
    if return_ is None or return_["status"] in ("CANCELED", "DECLINED"):
        raise Declined(f"Shopify has no open return with the reference {request.reference}.")
    return return_


def _progress_of_a_return(api: Api, order: ShopOrder, request: Request) -> Progress:
    return_ = _return_of(api, order, request)
    transactions = returns.refunds_of(return_)
    if not transactions:
        return _progress_of_the_money(api, order, request) if returns.is_processed(return_) else Progress.NONE
    if sum(amount_of(transaction["amountSet"]) for transaction in transactions) != request.amount:
        raise Declined("Another amount than the approved one has been refunded for this return in Shopify.")
    return refunds.progress_of(transactions)


def _progress_of_the_money(api: Api, order: ShopOrder, request: Request) -> Progress:
    return refunds.progress(api, order, request) if request.amount > 0 else Progress.DONE


def _pay_any_difference(api: Api, order: ShopOrder, request: Request, before_sending: Callable[[], None]) -> None:
    if request.amount <= 0:
        return
    try:
        refunds.pay_back(api, order, request, before_sending)
    except Declined as refusal:
        raise Declined(f"The order is changed in Shopify, and only the refund is left. {refusal}") from None
