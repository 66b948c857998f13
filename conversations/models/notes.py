from django.conf import settings
from django.db import models


class CustomerNote(models.Model):
    """A note about a customer. Only `conversations.customers.notes` writes it."""

    class Category(models.TextChoices):
        NAME = "name"
        LANGUAGE = "language"
        CONTACT = "contact", "Contact preference"
        INTEREST = "interest"
        OTHER = "other"

    owner = models.CharField(max_length=64)
    category = models.CharField(max_length=16, choices=Category)
    topic = models.CharField(max_length=120, blank=True)  # Two notes of one category and topic contradict each other.
    text = models.CharField(max_length=120)
    author_role = models.CharField(max_length=16)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    source = models.ForeignKey("Message", models.SET_NULL, null=True, related_name="+")
    confidence = models.FloatField()
    confirmed_at = models.DateTimeField()
    expires_at = models.DateTimeField(null=True)  # Never, while it is pinned.

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["owner", "category", "topic"], name="one_note_per_topic")]

    def __str__(self) -> str:
        return f"{self.get_category_display()}: {self.text}"

    @property
    def is_pinned(self) -> bool:
        return self.expires_at is None
