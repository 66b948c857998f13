"""Where entries come from: imports, feeds that are read on a schedule, and tokens for the push API."""

import hashlib
import secrets
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone

FEED_SOURCE = "feed "
OVERDUE_AFTER = timedelta(minutes=10)


class ImportRun(models.Model):
    class State(models.TextChoices):
        READING = "reading"
        REFUSED = "refused"
        PREVIEWED = "previewed", "Not applied yet"
        APPLYING = "applying"
        APPLIED = "applied"
        UNDOING = "undoing"
        UNDONE = "undone"

    WORKING = (State.READING, State.APPLYING, State.UNDOING)

    source = models.CharField(max_length=1000)
    author = models.CharField(max_length=200)
    state = models.CharField(max_length=16, choices=State, default=State.READING)
    options = models.JSONField(default=dict)
    replace = models.BooleanField(default=False)
    summary = models.JSONField(default=dict)
    # For undoing: each source that the import took entries over from, with their ids.
    earlier_sources = models.JSONField(default=dict)
    message = models.TextField(blank=True)
    progress = models.PositiveSmallIntegerField(default=0)  # percent
    created_at = models.DateTimeField("started", auto_now_add=True)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        verbose_name = "import"

    def __str__(self) -> str:
        return f"Import of {self.source}"

    @property
    def folder(self) -> Path:
        """Holds the uploaded files until they are applied."""
        return settings.DATA_DIR / "uploads" / str(self.pk)

    def update(self, **fields: object) -> None:
        ImportRun.objects.filter(pk=self.pk).update(**fields, updated_at=timezone.now())
        for name, value in fields.items():
            setattr(self, name, value)


class SharedUpload(models.Model):
    """In a cluster, the next step of an import may run on a machine that does not have its folder."""

    run = models.ForeignKey(ImportRun, models.CASCADE, related_name="shared_uploads")
    name = models.CharField(max_length=255)
    content = models.BinaryField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.name


class Feed(models.Model):
    name = models.CharField(max_length=100, unique=True)
    location = models.CharField(
        max_length=2000, help_text="An http or https address, or the name of a file in the server's feed folder."
    )
    minutes = models.PositiveIntegerField(
        "minutes between reads", default=60, validators=[MinValueValidator(1), MaxValueValidator(7 * 24 * 60)]
    )
    replace = models.BooleanField("withdraw what is no longer in the feed", default=True)
    enabled = models.BooleanField(default=True)
    options = models.JSONField(default=dict, editable=False)
    next_read_at = models.DateTimeField("next read", default=timezone.now, editable=False)
    last_read_at = models.DateTimeField("last read", null=True, editable=False)
    last_result = models.TextField(blank=True, editable=False)
    is_failing = models.BooleanField(default=False, editable=False)
    # What tells an unchanged feed: the server's ETag and Last-Modified, and a hash of the content.
    # The warnings about that content are kept with them.
    validators = models.JSONField(default=dict, editable=False)
    # How the last good read ended, by which a download that was cut off is told. See `catalog.feeds.guards`.
    last_ending = models.JSONField(default=dict, editable=False)

    def __str__(self) -> str:
        return self.name

    @property
    def source(self) -> str:
        return f"{FEED_SOURCE}{self.pk}"

    @property
    def is_overdue(self) -> bool:
        return self.enabled and self.next_read_at < timezone.now() - OVERDUE_AFTER


class ApiToken(models.Model):
    name = models.CharField(max_length=100, help_text="Who uses it. It is the author of their changes.")
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name = "API token"

    def __str__(self) -> str:
        return self.name

    @staticmethod
    def digest_of(secret: str) -> str:
        return hashlib.sha256(secret.encode(errors="replace")).hexdigest()

    @classmethod
    def with_secret(cls, secret: str) -> "ApiToken | None":
        return cls.objects.filter(digest=cls.digest_of(secret)).first()

    def issue(self) -> str:
        """Saves the token with a new secret, which is returned and not kept."""
        secret = secrets.token_urlsafe(32)
        self.digest = self.digest_of(secret)
        self.save()
        return secret
