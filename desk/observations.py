"""Records what the desk sees of the model, the mail server and the widget, for the admin's home page and `doctor`."""

import time
from contextlib import suppress

from django.db import DatabaseError, transaction
from django.utils import timezone

from desk.models import Observation

REPEAT_SECONDS = 60
WIDGET = "widget"  # Its value is the origin of the page.

_written: dict[str, tuple[str, float]] = {}


def latest(name: str) -> Observation | None:
    return Observation.objects.filter(name=name).first()


def record(name: str, value: str = "") -> None:
    Observation.objects.update_or_create(name=name, defaults={"value": value[:300], "at": timezone.now()})
    _written[name] = value, time.monotonic()


def record_in_passing(name: str, value: str = "", pause: float = 0) -> None:
    """For customers' requests, which a failure does not stop. Only a new value is written within a minute.

    `pause` is the least time between any two writes, for a value that visitors choose.
    """
    known, moment = _written.get(name, (None, 0))
    if known is None or time.monotonic() - moment >= (REPEAT_SECONDS if value == known else pause):
        with suppress(DatabaseError), transaction.atomic():
            record(name, value)
