"""Computes what is left to refund on an order. A refund counts from the moment it is approved."""

from collections import Counter
from datetime import date, timedelta
from decimal import ROUND_DOWN, Decimal

from babel.numbers import get_currency_precision
from django.db.models import QuerySet
from django.utils import timezone

from catalog.records import Money
from catalog.text.words import code_of
from conversations.models import Order, Payout, Task
from conversations.orders.rules import Case
from desk.lists import read_statuses
from desk.models import DeskSettings

Lines = dict[str, int]  # SKU to quantity.


def find_order(number: str) -> Order | None:
    return Order.objects.filter(key=code_of(number)).first()


def payouts_of(order: Order) -> QuerySet[Payout]:
    """The order's payouts, except those that were not carried out."""
    payouts = Payout.objects.filter(order_key=order.key, is_sample=order.is_sample).exclude(state=Payout.State.DROPPED)
    if order.remote_id:  # Another shop's order may have had the same number.
        return payouts.filter(remote_id__in=["", order.remote_id])
    return payouts


def order_of(task: Task) -> Order | None:
    """The order that the customer was shown. None if it is gone, or a look-up has since put another in its place."""
    order = Order.objects.filter(key=task.offer["order"], is_sample=task.offer.get("is_sample", False)).first()
    if order and order.remote_id:
        has_same_id = task.offer.get("remote_id", order.remote_id) == order.remote_id
        has_same_email = task.offer.get("email", order.email) == order.email
        if not (has_same_id and has_same_email):
            return None
    return order


def already_refunded(order: Order) -> Decimal:
    """The total refunded. The shop's figure may include the desk's earlier refunds, but not its later ones."""
    payouts = list(payouts_of(order))
    by_the_desk = Decimal(sum(payout.amount for payout in payouts))
    # A shop often reports a refund a moment before it confirms it.
    if order.refunded == sum(payout.amount for payout in payouts if payout.created_at <= order.reported_at):
        return by_the_desk
    unreported = sum(
        payout.amount for payout in payouts if payout.done_at is None or payout.done_at > order.reported_at
    )
    return max(min(order.refunded + unreported, order.total), by_the_desk)


def status_of(order: Order) -> str:
    """The order's status, allowing for a confirmed cancellation that the shop has not reported yet."""
    states = list(payouts_of(order).filter(goal=Task.Goal.CANCEL).values_list("state", flat=True))
    if not states:
        return order.status
    return "cancelled" if states[0] == Payout.State.DONE else "being cancelled"


def lines_left(order: Order) -> Lines:
    left = Counter({line["sku"]: line["quantity"] for line in order.lines})
    for payout in payouts_of(order):
        left.subtract(payout.lines)
    return {sku: count for sku, count in left.items() if count > 0}


def can_be_split(order: Order) -> bool:
    """Whether single lines can be refunded. Not after a refund by the shop itself, whose lines are unknown."""
    is_all_ours = already_refunded(order) == sum(payout.amount for payout in payouts_of(order))
    return is_all_ours and all(line["total"] is not None for line in order.lines)


def amount_for(order: Order, goal: str, lines: Lines, desk: DeskSettings) -> Money:
    left = lines_left(order)
    if goal == Task.Goal.CANCEL and order.status not in read_statuses(desk.refundable_statuses):
        return Money(Decimal(0), order.currency)  # It has not been paid for.
    if lines == left:
        return Money(max(order.total - already_refunded(order), Decimal(0)), order.currency)
    if not can_be_split(order) or any(count > left.get(sku, 0) for sku, count in lines.items()):
        return Money(Decimal(0), order.currency)
    shares = (Decimal(line["total"]) * lines.get(line["sku"], 0) / line["quantity"] for line in order.lines)
    smallest = Decimal(1).scaleb(-get_currency_precision(order.currency))
    return Money(sum(shares, Decimal(0)).quantize(smallest, ROUND_DOWN), order.currency)


def case_of(order: Order, goal: str, amount: Money, asked_on: date, desk: DeskSettings) -> Case:
    goodwill = Payout.objects.filter(
        is_goodwill=True,
        created_at__gte=timezone.now() - timedelta(days=desk.goodwill_period_days),
        order_key__in=Order.objects.filter(email=order.email).values("key"),
    ).exclude(state=Payout.State.DROPPED)
    status = status_of(order)
    # Shops often leave the status as it is when they send a parcel.
    if goal == Task.Goal.CANCEL and order.tracking and status in read_statuses(desk.cancellable_statuses):
        status = "shipped"
    return Case(
        is_cancellation=goal == Task.Goal.CANCEL,
        status=status,
        placed_on=order.placed_on,
        asked_on=asked_on,
        amount=amount,
        total=order.total,
        already_refunded=already_refunded(order),
        goodwill_used=goodwill.count(),
    )
