"""Adds or updates orders by their number."""

from django.db import transaction
from django.utils import timezone

from catalog.entries.snapshots import batches
from conversations.models import Order, OrderChange
from conversations.orders.samples import remove_sample_orders
from desk import audit

_REPORTED = [field.name for field in Order._meta.concrete_fields if field.name not in ("id", "key")]


def store_orders(orders: list[Order], actor: str) -> int:
    """Returns how many are new. It uses short transactions so that the chat goes on, and is safe to repeat."""
    remove_sample_orders()
    added = 0
    for batch in batches(orders):
        with transaction.atomic():
            earlier = Order.objects.in_bulk([order.key for order in batch], field_name="key")
            for order in batch:
                order.email = order.email or earlier.get(order.key, Order()).email
                if order.refunded is None:  # A report without the figure leaves the last one standing.
                    stored = earlier.get(order.key, Order())
                    order.refunded = stored.refunded
                    order.refunded_on = stored.refunded_on
                    order.reported_at = stored.reported_at
            Order.objects.bulk_create(batch, update_conflicts=True, unique_fields=["key"], update_fields=_REPORTED)
            # The report may say that their goods are back.
            waiting = OrderChange.objects.filter(state=OrderChange.State.GOODS, order_key__in=list(earlier))
            waiting.update(due_at=timezone.now())
            audit.record(actor, "order import", "applied", added=len(batch) - len(earlier), updated=len(earlier))
        added += len(batch) - len(earlier)
    return added
