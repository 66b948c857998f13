"""Carries out an approved change through the connected shop's API, exactly once.

Each try first looks in the shop for the change. Before a request that must not be repeated, the time is stored. If
the answer to it is lost, the desk only watches for the result, and hands the change to staff if none shows.
"""

from collections import Counter
from datetime import timedelta
from decimal import Decimal

from django.utils import timezone

from catalog.importing.schema import BadValue
from catalog.models import Shop
from catalog.sources.connectors.base import ApiConnector, Declined
from catalog.sources.connectors.shop_data import Job, Progress, Request, ShopOrder
from catalog.sources.shops.connections import api_of
from catalog.text.words import code_of
from conversations.models import OrderChange, Task
from conversations.orders.ledger import paid_back_by
from conversations.orders.statuses import is_among
from desk.lists import read_statuses
from desk.models import DeskSettings

SECONDS = 60
WATCH_FOR = timedelta(minutes=2)  # After a request whose result does not show.
# Staff take over a change that is not done after this long.
PATIENCE = timedelta(minutes=30)
BANK_PATIENCE = timedelta(days=3)
AT_THE_BANK = "The shop has sent it, and the payment provider has not confirmed it yet."
_CHECK = "Look at the order in the shop before you repeat it."
State = OrderChange.State
_JOBS = {
    Task.Goal.CANCEL.value: Job.CANCEL,
    Task.Goal.REFUND.value: Job.REFUND,
    Task.Goal.ADDRESS.value: Job.CHANGE_ADDRESS,
    Task.Goal.SWAP.value: Job.SWAP,
    Task.Goal.REPLACE.value: Job.REPLACE,
}


def advance(change: OrderChange) -> tuple[str, str]:
    """Returns the change's next state, and the reason unless it is done."""
    shop = _connected_shop(change)
    if shop is None:
        return State.TO_DO, f"The shop is no longer connected. {_CHECK}"
    try:
        with api_of(shop, SECONDS) as api:
            state, problem = _advance(change, shop, api)
    except Declined as refusal:
        return State.TO_DO, f"{str(refusal)[:240]} {_CHECK}"
    except BadValue as error:
        state = State.SENDING
        problem = AT_THE_BANK if change.last_error == AT_THE_BANK else str(error)[:200]
    patience = BANK_PATIENCE if problem == AT_THE_BANK else PATIENCE
    if state == State.SENDING and timezone.now() - change.requested_at > patience and not _is_watched(change):
        if change.sent_at:
            return State.TO_DO, f"{problem} It may have been sent. {_CHECK}"
        return State.TO_DO, f"{problem} {_CHECK}"
    return state, problem


def is_received(change: OrderChange) -> bool:
    """Whether the shop shows this very return as received. An order's counts do not say which return came back."""
    shop = _connected_shop(change)
    if shop is None:
        return False
    try:
        with api_of(shop, SECONDS) as api:
            return api.is_received(_fetch_order(change, api), _request_for(change))
    except (Declined, BadValue):  # It is looked at again later.
        return False


def _connected_shop(change: OrderChange) -> Shop | None:
    return Shop.objects.filter(pk=change.shop_id or 0).exclude(keys="").first()


def _advance(change: OrderChange, shop: Shop, api: ApiConnector) -> tuple[str, str]:
    request = _request_for(change)
    order = _fetch_order(change, api)
    progress = api.progress(order, request)
    # A new address may differ only in what a shop respells, which `progress` has to overlook.
    if request.job is Job.CHANGE_ADDRESS and order.address != request.address:
        progress = Progress.NONE
    if progress is Progress.NONE and _may_send(change, api, request):
        _refuse_if_changed(change, shop, order, request)
        api.carry_out(order, request, lambda: _mark_as_sent(change))
        progress = api.progress(_fetch_order(change, api), request)
    if progress is Progress.FAILED:
        raise Declined("The shop recorded the refund, but the payment did not go through.")
    if progress is Progress.DONE:
        api.invoice(order, request)
        return State.DONE, ""
    if progress is Progress.PENDING:
        return State.SENDING, AT_THE_BANK
    return State.SENDING, "The shop does not show it as done yet."


def _request_for(change: OrderChange) -> Request:
    if change.needs_goods:
        job = Job.OPEN_RETURN if change.awaits_goods else Job.CLOSE_RETURN
    else:
        job = _JOBS[change.goal]
    new_lines: Counter[str] = Counter()
    for swap in change.swaps:
        new_lines[swap["new_sku"]] += swap["quantity"]
    return Request(
        key=str(change.request_key),
        job=job,
        amount=change.amount,
        lines=change.lines,
        reference=change.reference,
        new_lines=dict(new_lines),
        quantities_before=change.quantities_before,
        fee=change.kept if change.goal == Task.Goal.RETURN else Decimal(0),
        address=change.address,
    )


def _fetch_order(change: OrderChange, api: ApiConnector) -> ShopOrder:
    order = api.order(change.remote_id)
    if order is None or code_of(order.number) != change.order_key or order.currency != change.currency:
        raise Declined("The shop no longer shows this order.")
    return order


def _is_watched(change: OrderChange) -> bool:
    """Whether the change was sent so lately that it may still be under way. Neither desk nor staff should repeat it."""
    return change.sent_at is not None and timezone.now() - change.sent_at < WATCH_FOR


def _may_send(change: OrderChange, api: ApiConnector, request: Request) -> bool:
    if not change.sent_at:
        return True
    if _is_watched(change):
        return False
    if api.repeats_safely and request.job is not Job.CANCEL and timezone.now() - change.requested_at < PATIENCE:
        return True
    raise Declined("It was sent to the shop, which does not show it as done. It may or may not have gone through.")


def _refuse_if_changed(change: OrderChange, shop: Shop, order: ShopOrder, request: Request) -> None:
    if not shop.moves_money:
        raise Declined("Carrying out changes in the shop has been turned off.")
    if change.paid_back and not change.awaits_goods:
        _refuse_if_refunded(change, order)
    desk = DeskSettings.load()
    needs_it_unsent = request.job in (Job.CANCEL, Job.CHANGE_ADDRESS, Job.SWAP)
    allowed = read_statuses(desk.cancellable_statuses if needs_it_unsent else desk.refundable_statuses)
    is_a_cancellation = request.job is Job.CANCEL
    # A cancellation may have been carried out in part.
    if not is_among(order.status, allowed) and not (is_a_cancellation and order.status == "cancelled"):
        raise Declined(f"The order's status has become “{order.status}” since this was approved.")
    may_have_left = is_a_cancellation and "shipped" in allowed
    if needs_it_unsent and order.parcels and not may_have_left:
        raise Declined("A parcel has been sent since this was approved.")
    if is_a_cancellation and request.amount != (order.total - order.refunded if order.is_paid else 0):
        raise Declined("The approved amount is not what has been paid for the order.")


def _refuse_if_refunded(change: OrderChange, order: ShopOrder) -> None:
    # The desk's own refunds that were sent after this one was approved.
    others = OrderChange.objects.filter(order_key=change.order_key, remote_id=change.remote_id)
    others = others.filter(sent_at__gt=change.created_at).exclude(pk=change.pk)
    unreported = [other for other in others.filter(state__in=[State.SENDING, State.DONE]) if not other.awaits_goods]
    expected = change.refunded_before + paid_back_by(unreported)
    if order.refunded > expected or change.amount > order.total - order.refunded:
        raise Declined("The order has had another refund since this was approved.")


def _mark_as_sent(change: OrderChange) -> None:
    """Commits the time of sending, before the request leaves. If two processes try, one gets BadValue."""
    now = timezone.now()
    if not OrderChange.objects.filter(pk=change.pk, state=State.SENDING, sent_at=change.sent_at).update(sent_at=now):
        raise BadValue("Another process is sending it.")
    change.sent_at = now
