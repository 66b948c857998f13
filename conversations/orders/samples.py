"""Keeps the demo's orders apart from real ones, which may have the same numbers."""

from django.db import transaction

from catalog.text.words import code_of
from conversations.models import Conversation, Order, OrderChange, Task
from desk.models import DeskSettings

WINDOW_DAYS = 10
APPROVAL_LIMIT = "5000 INR"
INSTRUCTIONS = "Post it to Larkspur Academy, 1 Example Lane, Pune. This is a demo, so send nothing."


def rules_for(order: Order | OrderChange) -> DeskSettings:
    """Returns the desk's settings. For a demo order, the demo's rules fill in those that are not set."""
    desk = DeskSettings.load()
    if order.is_sample:
        if desk.refund_window_days is None:
            desk.refund_window_days = WINDOW_DAYS
        desk.auto_approval_limit = desk.auto_approval_limit or APPROVAL_LIMIT
        if not desk.return_link:
            desk.return_instructions = desk.return_instructions or INSTRUCTIONS
    return desk


def remove_sample_orders() -> None:
    """Deletes the demo's orders, with their tasks and changes. Call it before a real order is stored."""
    orders = Order.objects.filter(is_sample=True)
    changes = OrderChange.objects.filter(is_sample=True)
    keys = set(orders.values_list("key", flat=True))
    if not (keys or changes.exists()):
        return
    with transaction.atomic():
        tasks = Task.objects.exclude(order_number="").only("order_number", "offer", "step", "conversation")
        sample_tasks = [task for task in tasks if code_of(task.order_number) in keys or task.offer.get("is_sample")]
        waiting = [task.conversation_id for task in sample_tasks if task.step in Task.AWAITING_AN_ANSWER]
        Conversation.objects.filter(pk__in=waiting).update(awaits="")
        changes.delete()
        Task.objects.filter(pk__in=[task.pk for task in sample_tasks]).delete()
        orders.delete()
