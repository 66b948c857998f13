"""Keeps the demo's orders apart from real ones, which may have the same numbers."""

from django.db import transaction

from catalog.text.words import code_of
from conversations.models import Conversation, Order, Payout, Task
from desk.models import DeskSettings

WINDOW_DAYS, APPROVAL_LIMIT = 10, "5000 INR"


def rules_for(order: Order) -> DeskSettings:
    """The demo's rules hold for its own orders alone, and only where the owner has set none."""
    desk = DeskSettings.load()
    if order.is_sample:
        if desk.refund_window_days is None:
            desk.refund_window_days = WINDOW_DAYS
        desk.auto_approval_limit = desk.auto_approval_limit or APPROVAL_LIMIT
    return desk


def remove_sample_orders() -> None:
    """With their tasks and payouts. Call it before a real order is stored."""
    orders, payouts = Order.objects.filter(is_sample=True), Payout.objects.filter(is_sample=True)
    keys = set(orders.values_list("key", flat=True))
    if not (keys or payouts.exists()):
        return
    with transaction.atomic():
        tasks = Task.objects.exclude(order_number="").only("order_number", "offer", "step", "conversation")
        about = [task for task in tasks if code_of(task.order_number) in keys or task.offer.get("is_sample")]
        waiting = [task.conversation_id for task in about if task.step in Task.WITH_THE_CUSTOMER]
        Conversation.objects.filter(pk__in=waiting).update(awaits="")
        payouts.delete()
        Task.objects.filter(pk__in=[task.pk for task in about]).delete()
        orders.delete()
