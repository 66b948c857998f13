"""Where a request about an order stands, and the codes by which a customer proves an address."""

from collections.abc import Sequence
from decimal import Decimal

from django.core.serializers.json import DjangoJSONEncoder
from django.db import models

from catalog.records import Money
from conversations.models.attachments import Attachment


class Task(models.Model):
    """A customer's request about an order, or for a summary. Only `conversations.orders.task_state` moves it on."""

    class Goal(models.TextChoices):
        STATUS = "status", "Order status"
        REFUND = "refund"
        CANCEL = "cancel", "Cancellation"
        DOCUMENT = "document", "Summary by e-mail"

    class Step(models.TextChoices):
        """The label of an open step says what the task is waiting for."""

        ORDER = "order", "The order number"
        ADDRESS = "address", "An e-mail address"
        PROOF = "proof", "The e-mailed code"
        CONFIRMATION = "confirmation", "The customer's confirmation"
        APPROVAL = "approval", "A supervisor's approval"
        EXECUTION = "execution", "The shop carrying it out"
        DONE = "done"
        DECLINED = "declined"
        ABANDONED = "abandoned"

    PAYING = (Goal.REFUND, Goal.CANCEL)
    WITH_THE_CUSTOMER = (Step.ORDER, Step.ADDRESS, Step.PROOF, Step.CONFIRMATION)
    WITH_THE_SHOP = (Step.APPROVAL, Step.EXECUTION)

    conversation = models.ForeignKey("Conversation", models.CASCADE, related_name="tasks")
    goal = models.CharField(max_length=16, choices=Goal)
    step = models.CharField(max_length=16, choices=Step, db_index=True)
    asked_in = models.PositiveIntegerField()  # The seq of the request, which has the customer's reason.
    order_number = models.CharField(max_length=60, blank=True)  # As the customer gave it. It may be nobody's.
    offer = models.JSONField(default=dict, encoder=DjangoJSONEncoder)  # See `proposals.propose`.
    confirmed_on = models.DateField(null=True)
    lines = models.JSONField(default=list, encoder=DjangoJSONEncoder)  # [{"kind", "author", "text", "at"}]
    next_action = models.CharField(max_length=200, blank=True)
    updated_at = models.DateTimeField(auto_now=True)

    files: Sequence[Attachment] = ()  # Set by the views that show them.

    class Meta:
        default_permissions = ()
        permissions = [("approve_task", "Can approve refunds and cancellations")]

    def __str__(self) -> str:
        return f"task {self.pk}"

    @property
    def is_open(self) -> bool:
        return self.step in self.WITH_THE_CUSTOMER + self.WITH_THE_SHOP

    @property
    def money(self) -> Money | None:
        return Money(Decimal(self.offer["amount"]), self.offer["currency"]) if self.offer else None

    @property
    def steps_pending(self) -> list[str]:
        """The current step and those still to come. Empty once the task has ended."""
        route: list[str]
        if self.goal == self.Goal.STATUS:
            route = [self.Step.ORDER, self.Step.PROOF]
        elif self.goal == self.Goal.DOCUMENT:
            route = [self.Step.ADDRESS, self.Step.PROOF]
        else:
            route = [self.Step.ORDER, self.Step.PROOF, self.Step.CONFIRMATION, self.Step.APPROVAL, self.Step.EXECUTION]
        if self.step not in route:
            return []
        return route[route.index(self.step) :]


class Challenge(models.Model):
    conversation = models.ForeignKey("Conversation", models.CASCADE, related_name="challenges")
    email = models.EmailField(blank=True, db_index=True)  # Empty if no mail was sent, which the customer is not told.
    digest = models.CharField(max_length=64, blank=True)  # Empty if there is no code.
    tries = models.PositiveSmallIntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"challenge {self.pk}"
