"""Delivers queued e-mails and webhooks, retrying with back-off. A crash can repeat a delivery, but cannot lose one."""

import logging
from collections.abc import Callable
from datetime import timedelta

from django.db.models import Exists, OuterRef, TextField
from django.db.models.fields.json import KT
from django.db.models.functions import Cast
from django.utils import timezone

from conversations.models import Outgoing
from conversations.notifications.mail_server import is_refused_for_good
from conversations.validators import storable
from desk.claims import claim

FIRST_PAUSE, LONGEST_PAUSE = 2, 3600  # seconds
BATCH = 20
Sender = Callable[[Outgoing], None]

logger = logging.getLogger(__name__)


def pause_after(attempts: int) -> timedelta:
    return timedelta(seconds=min(FIRST_PAUSE * 2 ** min(attempts - 1, 20), LONGEST_PAUSE))


def deliver_due(kind: str, send: Sender) -> None:
    """Sends the due messages of one kind. Each kind has its own job, so a slow webhook does not delay mail."""
    queued = Outgoing.objects.filter(kind=kind).alias(to=Cast(KT("payload__to"), TextField()))
    # One conversation's mails to one address go in the order in which they were written.
    earlier = queued.filter(conversation=OuterRef("conversation"), to=OuterRef("to"), pk__lt=OuterRef("pk"))
    earlier = earlier.exclude(payload__has_key="was_refused")  # It may never go.
    due = queued.filter(~Exists(earlier), due_at__lte=timezone.now()).order_by("attempts", "id")
    for outgoing in claim(due, BATCH):
        _attempt(outgoing, send)


def _attempt(outgoing: Outgoing, send: Sender) -> None:
    row, attempts = Outgoing.objects.filter(pk=outgoing.pk), outgoing.attempts + 1
    try:
        send(outgoing)
    except Exception as error:  # smtplib, httpx and the file system share no error type.
        fields = {"purpose": outgoing.purpose, "attempts": attempts, "error": type(error).__name__}
        logger.warning("A delivery failed, and will be tried again.", extra={"fields": fields})
        cause = storable(f"{type(error).__name__}: {error}")[:300]
        if is_refused_for_good(error):
            row.update(payload=outgoing.payload | {"was_refused": True})
        row.update(worker="", attempts=attempts, last_error=cause, due_at=timezone.now() + pause_after(attempts))
    else:
        row.delete()
