"""Records what the desk sees of the model, the mail server and the widget, for the admin's home page and `doctor`."""

import time
from contextlib import suppress

from django.db import DatabaseError, transaction
from django.utils import timezone

from desk.models import Observation

REPEAT_SECONDS = 60
WIDGET = "widget"  # Its value is the origin of the page.

# By name, the last value that this process wrote and when.
_written: dict[str, tuple[str, float]] = {}


def latest(name: str) -> Observation | None:
    return Observation.objects.filter(name=name).first()


def record(name: str, value: str = "") -> None:
    Observation.objects.update_or_create(name=name, defaults={"value": value[:300], "at": timezone.now()})
    _written[name] = value, time.monotonic()


def record_in_passing(name: str, value: str = "", pause: float = 0) -> None:
    """Records a value during a customer's request, which a database error must not stop.

    The same value is written at most once a minute. `pause` is the least time before a different value is written,
    for a value that visitors choose.
    """
    if name in _written:
        last_value, written_at = _written[name]
        least_wait = REPEAT_SECONDS if value == last_value else pause
        if time.monotonic() - written_at < least_wait:
            return
    with suppress(DatabaseError), transaction.atomic():
        record(name, value)
