"""Tags, saved replies, private notes and staff presence. No turn reads them, and no customer sees them."""

from django.conf import settings
from django.db import models


class Tag(models.Model):
    name = models.CharField(max_length=40, unique=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class SavedReply(models.Model):
    title = models.CharField(max_length=80, unique=True)
    text = models.TextField(max_length=4000, help_text="Leave prices out: staff can insert today's from the catalogue.")

    class Meta:
        ordering = ["title"]
        verbose_name_plural = "saved replies"

    def __str__(self) -> str:
        return self.title


class PrivateNote(models.Model):
    """A note between staff. It has its own table, so that no query for messages can return one."""

    conversation = models.ForeignKey("Conversation", models.CASCADE, related_name="private_notes")
    after_seq = models.PositiveIntegerField()
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    text = models.TextField()
    is_from_model = models.BooleanField(default=False)  # Written at a hand-over, and checked by nobody.
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]
        default_permissions = ()

    def __str__(self) -> str:
        return f"note {self.pk}"


class Presence(models.Model):
    """When someone who may reply last had the workspace open."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, related_name="+")
    seen_at = models.DateTimeField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"presence of user {self.pk}"
