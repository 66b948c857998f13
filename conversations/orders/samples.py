"""Keeps the demo's orders apart from real ones, which may have the same numbers."""

from django.db import transaction

from catalog.text.words import code_of
from conversations.models import Conversation, Order, Payout, Task
from desk.models import DeskSettings

WINDOW_DAYS = 10
APPROVAL_LIMIT = "5000 INR"


def rules_for(order: Order) -> DeskSettings:
    """Returns the desk's settings. For a demo order, the demo's refund rules fill in those that are not set."""
    desk = DeskSettings.load()
    if order.is_sample:
        if desk.refund_window_days is None:
            desk.refund_window_days = WINDOW_DAYS
        desk.auto_approval_limit = desk.auto_approval_limit or APPROVAL_LIMIT
    return desk


def remove_sample_orders() -> None:
    """Deletes the demo's orders, with their tasks and payouts. Call it before a real order is stored."""
    orders = Order.objects.filter(is_sample=True)
    payouts = Payout.objects.filter(is_sample=True)
    keys = set(orders.values_list("key", flat=True))
    if not (keys or payouts.exists()):
        return
    with transaction.atomic():
        tasks = Task.objects.exclude(order_number="").only("order_number", "offer", "step", "conversation")
        sample_tasks = [task for task in tasks if code_of(task.order_number) in keys or task.offer.get("is_sample")]
        waiting = [task.conversation_id for task in sample_tasks if task.step in Task.WITH_THE_CUSTOMER]
        Conversation.objects.filter(pk__in=waiting).update(awaits="")
        payouts.delete()
        Task.objects.filter(pk__in=[task.pk for task in sample_tasks]).delete()
        orders.delete()
