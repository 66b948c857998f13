"""Carries out a payout through the connected shop's API, exactly once.

Each try first looks in the shop for the payout's key. Before the one request that moves money, the time is stored. If
the answer to it is lost, the desk only watches for the result, and hands the payout to staff if none shows.
"""

from datetime import timedelta

from django.utils import timezone

from catalog.importing.schema import BadValue
from catalog.models import Shop
from catalog.sources.connectors.base import ApiConnector, Declined
from catalog.sources.connectors.shop_data import Progress, Request, ShopOrder
from catalog.sources.shops.connections import api_of
from catalog.text.words import code_of
from conversations.models import Payout, Task
from conversations.orders.statuses import is_among
from desk.lists import read_statuses
from desk.models import DeskSettings

SECONDS = 60
WATCH_FOR = timedelta(minutes=2)  # After a request whose result does not show.
# Staff take over a payout that is not done after this long.
PATIENCE = timedelta(minutes=30)
BANK_PATIENCE = timedelta(days=3)
AT_THE_BANK = "The shop has sent it, and the payment provider has not confirmed it yet."
_CHECK = "Look at the order in the shop before you repeat it."
State = Payout.State


def advance(payout: Payout) -> tuple[str, str]:
    """Returns the payout's next state, and the reason unless it is done."""
    shop = Shop.objects.filter(pk=payout.shop_id or 0).exclude(keys="").first()
    if shop is None:
        return State.TO_DO, f"The shop is no longer connected. {_CHECK}"
    try:
        with api_of(shop, SECONDS) as api:
            state, problem = _advance(payout, shop, api)
    except Declined as refusal:
        return State.TO_DO, f"{str(refusal)[:240]} {_CHECK}"
    except BadValue as error:
        state = State.SENDING
        problem = AT_THE_BANK if payout.last_error == AT_THE_BANK else str(error)[:200]
    patience = BANK_PATIENCE if problem == AT_THE_BANK else PATIENCE
    if state == State.SENDING and timezone.now() - payout.created_at > patience and not _is_watched(payout):
        if payout.sent_at:
            return State.TO_DO, f"{problem} It may have been sent. {_CHECK}"
        return State.TO_DO, f"{problem} {_CHECK}"
    return state, problem


def _advance(payout: Payout, shop: Shop, api: ApiConnector) -> tuple[str, str]:
    request = Request(str(payout.key), payout.goal == Task.Goal.CANCEL, payout.amount, payout.lines)
    order = _fetch_order(payout, api)
    progress = api.progress(order, request)
    if progress is Progress.NONE and _may_send(payout, api, request):
        _refuse_if_changed(payout, shop, order, request)
        api.carry_out(order, request, lambda: _mark_as_sent(payout))
        progress = api.progress(_fetch_order(payout, api), request)
    if progress is Progress.FAILED:
        raise Declined("The shop recorded the refund, but the payment did not go through.")
    if progress is Progress.DONE:
        return State.DONE, ""
    if progress is Progress.PENDING:
        return State.SENDING, AT_THE_BANK
    return State.SENDING, "The shop does not show it as done yet."


def _fetch_order(payout: Payout, api: ApiConnector) -> ShopOrder:
    order = api.order(payout.remote_id)
    if order is None or code_of(order.number) != payout.order_key or order.currency != payout.currency:
        raise Declined("The shop no longer shows this order.")
    return order


def _is_watched(payout: Payout) -> bool:
    """Whether the payout was sent so lately that it may still be under way. Neither desk nor staff should repeat it."""
    return payout.sent_at is not None and timezone.now() - payout.sent_at < WATCH_FOR


def _may_send(payout: Payout, api: ApiConnector, request: Request) -> bool:
    if not payout.sent_at:
        return True
    if _is_watched(payout):
        return False
    if api.repeats_safely and not request.is_cancellation and timezone.now() - payout.created_at < PATIENCE:
        return True
    raise Declined("It was sent to the shop, which does not show it as done. It may or may not have gone through.")


def _refuse_if_changed(payout: Payout, shop: Shop, order: ShopOrder, request: Request) -> None:
    if not shop.moves_money:
        raise Declined("Carrying out refunds in the shop has been turned off.")
    # The desk's own refunds that the shop had not reported when this one was approved.
    others = Payout.objects.filter(order_key=payout.order_key, remote_id=payout.remote_id, sent_at__isnull=False)
    unreported = (
        others.exclude(pk=payout.pk)
        .exclude(done_at__lte=payout.created_at)
        .filter(state__in=[State.SENDING, State.DONE])
    )
    expected_refunded = payout.refunded_before + sum(other.amount for other in unreported)
    if order.refunded > expected_refunded or request.amount > order.total - order.refunded:
        raise Declined("The order has had another refund since this was approved.")
    desk = DeskSettings.load()
    allowed = read_statuses(desk.cancellable_statuses if request.is_cancellation else desk.refundable_statuses)
    # A cancellation may have been carried out in part.
    if not is_among(order.status, allowed) and not (request.is_cancellation and order.status == "cancelled"):
        raise Declined(f"The order's status has become “{order.status}” since this was approved.")
    if not request.is_cancellation:
        return
    if order.parcels and "shipped" not in allowed:
        raise Declined("A parcel has been sent since this was approved.")
    paid = order.total - order.refunded if order.is_paid else 0
    if request.amount != paid:
        raise Declined("The approved amount is not what has been paid for the order.")


def _mark_as_sent(payout: Payout) -> None:
    """Commits the time of sending, before the request leaves. If two processes try, one gets BadValue."""
    now = timezone.now()
    if not Payout.objects.filter(pk=payout.pk, state=State.SENDING, sent_at=payout.sent_at).update(sent_at=now):
        raise BadValue("Another process is sending it.")
    payout.sent_at = now
