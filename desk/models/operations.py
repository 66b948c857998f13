"""What the desk keeps about its own work."""

from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.utils import timezone


class AuditEvent(models.Model):
    """Triggers refuse any change or deletion. There are no foreign keys, so erasing a customer leaves it whole."""

    at = models.DateTimeField(default=timezone.now)
    actor = models.CharField(max_length=200, db_index=True)
    action = models.CharField(max_length=40, db_index=True)
    outcome = models.CharField(max_length=40, db_index=True)
    conversation = models.UUIDField(null=True, db_index=True)
    task = models.PositiveBigIntegerField(null=True, db_index=True)
    detail = models.JSONField(default=dict, encoder=DjangoJSONEncoder)

    class Meta:
        default_permissions = ["view"]

    def __str__(self) -> str:
        return f"{self.actor}: {self.action}, {self.outcome}"


class Worker(models.Model):
    """A server process of a cluster, for as long as it shows signs of life."""

    id = models.CharField(primary_key=True, max_length=32)
    seen_at = models.DateTimeField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.id


class Job(models.Model):
    """When a scheduled job is next due, and which process is at it."""

    name = models.CharField(primary_key=True, max_length=40)
    due_at = models.DateTimeField(default=timezone.now)
    worker = models.CharField(max_length=32, blank=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.name


class Observation(models.Model):
    """What the desk last saw of something outside it, such as the model or the widget. See `desk.observations`."""

    name = models.CharField(primary_key=True, max_length=100)
    value = models.CharField(max_length=300, blank=True)
    at = models.DateTimeField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.name


class SharedKey(models.Model):
    key = models.CharField(max_length=200)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return "the cluster's secret key"


class StoredFile(models.Model):
    """A file of `desk.storage.DatabaseStorage`."""

    name = models.CharField(max_length=100, primary_key=True)
    content = models.BinaryField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.name
