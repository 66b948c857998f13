"""Work is claimed in a process's name. What a dead process had claimed is free for the others."""

import logging
import threading
import uuid
from collections.abc import Callable
from datetime import timedelta

from django.conf import settings
from django.db import connection
from django.db.models import Q
from django.utils import timezone

from desk.models import Job, Worker

ME = uuid.uuid4().hex
HEARTBEAT_SECONDS = 2
PRESUMED_DEAD = timedelta(seconds=10)

logger = logging.getLogger(__name__)


def beat() -> None:
    now = timezone.now()
    Worker.objects.update_or_create(pk=ME, defaults={"seen_at": now})
    Worker.objects.filter(seen_at__lt=now - 100 * PRESUMED_DEAD).delete()


def retire() -> None:
    Worker.objects.filter(pk=ME).delete()


def is_mine(worker: str) -> bool:
    """A server that has the data folder to itself inherits everything."""
    return worker == ME or not settings.IS_CLUSTER


def claimable() -> Q:
    """For rows with a `worker` column: those that no other living process has."""
    if not settings.IS_CLUSTER:
        return Q()
    others = Worker.objects.filter(seen_at__gte=timezone.now() - PRESUMED_DEAD).exclude(pk=ME)
    return ~Q(worker__in=list(others.values_list("pk", flat=True)))


def run_if_due(name: str, interval: timedelta, work: Callable[[], object]) -> None:
    """One process does it. If that one dies first, it is still due."""
    job = Job.objects.get_or_create(name=name)[0]
    due = Job.objects.filter(name=name, due_at=job.due_at, worker=job.worker)
    if job.due_at <= timezone.now() and due.filter(claimable()).update(worker=ME):
        try:
            work()
        finally:
            Job.objects.filter(name=name).update(worker="", due_at=timezone.now() + interval)


def repeat(name: str, seconds: float, work: Callable[[], object], stop: threading.Event) -> threading.Thread:
    def loop() -> None:
        pause = seconds
        while not stop.wait(pause):
            try:
                work()
                pause = seconds
            except Exception:  # Whatever failed, the next round may succeed.
                logger.exception("The background job “%s” failed, and will be tried again.", name)
                connection.close()
                pause = max(seconds, 3)

    thread = threading.Thread(target=loop, name=name, daemon=True)
    thread.start()
    return thread
