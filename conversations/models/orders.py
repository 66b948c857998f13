"""The shop's orders as it last reported them, and the desk's own ledger of what it has had paid back."""

import uuid

from django.db import models
from django.utils import timezone

from catalog.records import Money


class Order(models.Model):
    key = models.CharField(max_length=60, unique=True, editable=False)  # The number in any case and spacing.
    number = models.CharField(max_length=60)
    email = models.EmailField(db_index=True)
    customer_id = models.CharField(max_length=200, blank=True, db_index=True)
    placed_on = models.DateField()
    status = models.CharField(max_length=60)
    lines = models.JSONField()  # [{"sku", "quantity", "total"}]. A total is null if only the order's is known.
    total = models.DecimalField(max_digits=15, decimal_places=4)
    refunded = models.DecimalField("refunded, as the shop reports", max_digits=15, decimal_places=4, default=0)
    currency = models.CharField(max_length=3)
    carrier = models.CharField(max_length=100, blank=True)
    tracking = models.CharField(max_length=500, blank=True)
    is_sample = models.BooleanField("came with the demo", default=False)
    reported_at = models.DateTimeField(default=timezone.now)
    # Where it was last looked up, and its id there.
    shop = models.ForeignKey("catalog.Shop", models.SET_NULL, null=True, editable=False, related_name="+")
    remote_id = models.CharField(max_length=200, blank=True, default="", editable=False)
    is_a_copy = models.BooleanField(default=False, editable=False)  # It was never imported, so it is not kept long.

    def __str__(self) -> str:
        return self.number


class Payout(models.Model):
    """An approved refund or cancellation. It names no customer, so it is carried out even after an erasure."""

    class State(models.TextChoices):
        SENDING = "sending", "Being sent to the shop"
        TO_DO = "to_do", "To do by hand"
        DONE = "done"
        DROPPED = "dropped", "Not carried out"

    key = models.UUIDField(default=uuid.uuid4, unique=True)
    task = models.OneToOneField("Task", models.SET_NULL, null=True, related_name="payout")
    # Not a foreign key: an order that is deleted and imported again must not be paid again.
    order_key = models.CharField(max_length=60, db_index=True)
    order_number = models.CharField(max_length=60)
    goal = models.CharField(max_length=16)
    lines = models.JSONField()  # SKU to quantity.
    amount = models.DecimalField(max_digits=15, decimal_places=4)
    currency = models.CharField(max_length=3)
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
    # For `conversations.orders.shop_payouts`.
    is_by_api = models.BooleanField(default=False)
    shop = models.ForeignKey("catalog.Shop", models.SET_NULL, null=True, related_name="+")
    refunded_before = models.DecimalField(max_digits=15, decimal_places=4, default=0)  # As the shop reported.
    sent_at = models.DateTimeField(null=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.goal} of order {self.order_number}"

    @property
    def money(self) -> Money:
        return Money(self.amount, self.currency)
