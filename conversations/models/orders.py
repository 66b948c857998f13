"""The shop's orders as it last reported them, and the desk's own ledger of the changes that it has approved."""

import uuid
from datetime import datetime
from decimal import Decimal

from django.db import models
from django.utils import timezone

from catalog.records import Money
from conversations.models.tasks import Task


class Order(models.Model):
    key = models.CharField(max_length=60, unique=True, editable=False)  # The number in any case and spacing.
    number = models.CharField(max_length=60)
    # The key of another number that the customer was shown. It need not be unique.
    confirmation_key = models.CharField(max_length=60, blank=True, default="", db_index=True, editable=False)
    email = models.EmailField(db_index=True)
    customer_id = models.CharField(max_length=200, blank=True, db_index=True)
    placed_on = models.DateField()
    sent_on = models.DateField(null=True, blank=True)
    delivered_on = models.DateField(null=True, blank=True)
    status = models.CharField(max_length=60)
    lines = models.JSONField()  # See `conversations.orders.lines`.
    address = models.JSONField(default=dict, blank=True)  # See `conversations.orders.addresses`.
    parcels = models.JSONField(default=list, blank=True)  # [{"carrier", "number", "url", "state"}], each optional.
    total = models.DecimalField(max_digits=15, decimal_places=4)
    refunded = models.DecimalField("refunded, as the shop reports", max_digits=15, decimal_places=4, default=0)
    refunded_on = models.DateField("last refunded on", null=True, blank=True)
    currency = models.CharField(max_length=3)
    is_sample = models.BooleanField("came with the demo", default=False)
    reported_at = models.DateTimeField(default=timezone.now)
    # Where it was last looked up, and its id there.
    shop = models.ForeignKey("catalog.Shop", models.SET_NULL, null=True, editable=False, related_name="+")
    remote_id = models.CharField(max_length=200, blank=True, default="", editable=False)
    is_a_copy = models.BooleanField(default=False, editable=False)  # It was never imported, so it is not kept long.

    class Meta:
        permissions = [("handle_order", "Can look up orders beside a chat, and change them")]

    def __str__(self) -> str:
        return self.number


class OrderChange(models.Model):
    """An approved action. It does not depend on its conversation, so it is carried out even after an erasure.

    A return or an exchange goes to the shop twice: when it is approved, and when the goods are back.
    """

    class State(models.TextChoices):
        SENDING = "sending", "Being sent to the shop"
        TO_DO = "to_do", "To do by hand"
        GOODS = "goods", "Waiting for the goods"
        DONE = "done"
        DROPPED = "dropped", "Not carried out"

    key = models.UUIDField(default=uuid.uuid4, unique=True)
    task = models.OneToOneField(Task, models.SET_NULL, null=True, related_name="change")
    # Not a foreign key: an order that is deleted and imported again must not be paid again.
    order_key = models.CharField(max_length=60, db_index=True)
    order_number = models.CharField(max_length=60)
    goal = models.CharField(max_length=16, choices=Task.Goal)
    lines = models.JSONField()  # SKU to quantity.
    amount = models.DecimalField(max_digits=15, decimal_places=4)  # Negative if the customer owes it.
    currency = models.CharField(max_length=3)
    # What was paid for the lines and is not paid back: a fee, or the worth of the goods that take their place.
    kept = models.DecimalField(max_digits=15, decimal_places=4, default=0)
    swaps = models.JSONField(default=list)  # See `conversations.orders.terms.Swap`.
    address = models.JSONField(default=dict)  # The new one. It is personal, so it is cleared once this is settled.
    needs_goods = models.BooleanField(default=False)  # Whether the lines must come back first.
    received_at = models.DateTimeField(null=True)
    # The order at the approval, by which a later report shows whether it includes this change.
    quantities_before = models.JSONField(default=dict)
    returned_before = models.JSONField(default=dict)  # What had come back in returns that were not the desk's.
    total_before = models.DecimalField(max_digits=15, decimal_places=4, default=0)
    refunded_before = models.DecimalField(max_digits=15, decimal_places=4, default=0)
    is_goodwill = models.BooleanField(default=False)
    is_sample = models.BooleanField(default=False)  # It is of a demo order, so it is sent to no shop.
    state = models.CharField(max_length=16, choices=State, db_index=True)
    attempts = models.PositiveIntegerField(default=0)
    last_error = models.CharField(max_length=300, blank=True)
    due_at = models.DateTimeField(default=timezone.now)
    worker = models.CharField(max_length=32, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    done_at = models.DateTimeField(null=True)
    remote_id = models.CharField(max_length=200, blank=True, default="")  # The order's, if it was looked up.
    # For `conversations.orders.shop_execution`.
    is_by_api = models.BooleanField(default=False)
    shop = models.ForeignKey("catalog.Shop", models.SET_NULL, null=True, related_name="+")
    sent_at = models.DateTimeField(null=True)

    class Meta:
        db_table = "conversations_payout"
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.get_goal_display().lower()} on order {self.order_number}"

    @property
    def money(self) -> Money:
        return Money(self.amount, self.currency)

    @property
    def paid_back(self) -> Decimal:
        return max(self.amount, Decimal(0))

    @property
    def awaits_goods(self) -> bool:
        return self.needs_goods and self.received_at is None

    @property
    def reference(self) -> str:
        """What the customer writes on the parcel."""
        return self.key.hex[:8].upper()

    @property
    def request_key(self) -> uuid.UUID:
        """The idempotency key of what the shop is asked to do now."""
        return uuid.uuid5(self.key, "received") if self.received_at else self.key

    @property
    def requested_at(self) -> datetime:
        return self.received_at or self.created_at
