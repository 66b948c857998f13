"""Misses and their groups. They point at messages, and store none of a customer's words."""

from django.db import models


class MissGroup(models.Model):
    """Misses that mean much the same, and what a reviewer made of them."""

    class Verdict(models.TextChoices):
        FAQ = "faq", "Became an FAQ"
        GUIDANCE = "guidance", "Became guidance"
        DISMISSED = "dismissed"

    verdict = models.CharField(max_length=16, choices=Verdict, blank=True)
    faq = models.ForeignKey("catalog.Entry", models.SET_NULL, null=True, related_name="+")
    guidance = models.CharField(max_length=300, blank=True)
    reviewer = models.CharField(max_length=200, blank=True)
    reviewed_at = models.DateTimeField(null=True)

    class Meta:
        db_table = "conversations_cluster"
        default_permissions = ()
        permissions = [("review_suggestions", "Can turn suggestions into FAQs and guidance")]

    def __str__(self) -> str:
        return f"group {self.pk}"


class Miss(models.Model):
    class Kind(models.TextChoices):
        UNANSWERED = "unanswered"
        THUMBS_DOWN = "thumbs_down", "Thumbs down"
        REJECTED = "rejected", "Draft rejected"

    question = models.ForeignKey("Message", models.CASCADE, related_name="misses")
    kind = models.CharField(max_length=16, choices=Kind)
    group = models.ForeignKey(MissGroup, models.CASCADE, null=True, related_name="misses", db_column="cluster_id")
    vector = models.TextField(blank=True)  # Half-precision floats, in base64.
    is_fixed = models.BooleanField(default=False)

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["question", "kind"], name="one_miss_of_a_kind")]

    def __str__(self) -> str:
        return f"miss {self.pk}"
