"""Lets one process claim a row of work: a turn, an outgoing message, a payout or a job.

Such a row has a `worker` column with the id of the process that claimed it. In a cluster each process records a
heartbeat, and when that stops, its rows can be claimed by the others.
"""

import uuid
from collections.abc import Iterator
from datetime import timedelta
from typing import Any, TypeVar

from django.conf import settings
from django.db.models import Model, QuerySet
from django.utils import timezone

from desk.models import Worker

M = TypeVar("M", bound=Model)

WORKER_ID = uuid.uuid4().hex
HEARTBEAT_SECONDS = 2
PRESUMED_DEAD = timedelta(seconds=10)
LONGEST_AHEAD = timedelta(minutes=10)  # A later heartbeat is from before the clock was set back.


def claim(rows: QuerySet[M], limit: int | None = None) -> Iterator[M]:
    """Yields each of `rows` that this process has claimed, leaving out those that another live process holds.

    A row is claimed only when the caller asks for it, so slow work on one row does not keep the next from others.
    """
    free: Any = rows.exclude(worker__in=_other_live_workers())
    for row in free[:limit]:
        if row.worker == WORKER_ID or free.filter(pk=row.pk, worker=row.worker).update(worker=WORKER_ID):
            row.worker = WORKER_ID
            yield row


def is_mine(worker: str) -> bool:
    """Whether this process holds a row with this `worker`. Outside a cluster it holds them all."""
    return worker == WORKER_ID or not settings.IS_CLUSTER


def record_heartbeat() -> None:
    now = timezone.now()
    Worker.objects.update_or_create(pk=WORKER_ID, defaults={"seen_at": now})
    Worker.objects.filter(seen_at__lt=now - 100 * PRESUMED_DEAD).delete()


def release_all() -> None:
    """Lets other processes take this one's rows at once. Call it at shutdown."""
    Worker.objects.filter(pk=WORKER_ID).delete()


def _other_live_workers() -> list[str]:
    if not settings.IS_CLUSTER:
        return []
    now = timezone.now()
    others = Worker.objects.filter(seen_at__range=(now - PRESUMED_DEAD, now + LONGEST_AHEAD)).exclude(pk=WORKER_ID)
    return list(others.values_list("pk", flat=True))
