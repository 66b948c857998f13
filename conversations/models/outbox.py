import uuid

from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.utils import timezone


class Outgoing(models.Model):
    """An e-mail or webhook, stored with the change that calls for it and kept until it has been delivered."""

    class Kind(models.TextChoices):
        MAIL = "mail", "E-mail"
        WEBHOOK = "webhook"

    key = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    kind = models.CharField(max_length=16, choices=Kind)
    purpose = models.CharField(max_length=40)
    conversation = models.ForeignKey("Conversation", models.CASCADE, null=True, related_name="outgoing")
    payload = models.JSONField(default=dict, encoder=DjangoJSONEncoder)
    attempts = models.PositiveIntegerField(default=0)
    last_error = models.CharField(max_length=300, blank=True)
    due_at = models.DateTimeField("next try", default=timezone.now, null=True, db_index=True)  # Null if refused.
    worker = models.CharField(max_length=32, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name = "undelivered message"

    def __str__(self) -> str:
        return f"{self.get_kind_display()}: {self.purpose}"
