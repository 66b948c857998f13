"""Runs the memory lab in the background, keeping its progress in the database."""

from datetime import timedelta
from functools import partial

from django.db import transaction
from django.utils import timezone

from conversations.analytics.memory_lab import run_lab
from conversations.models import LabRun
from desk.scheduler import run_in_background

SILENCE = timedelta(seconds=90)


def latest() -> LabRun | None:
    run = LabRun.objects.order_by("-id").first()
    # A run that has gone quiet died with its server.
    if run and run.result is None and timezone.now() - run.updated_at > SILENCE:
        run.has_failed = True
    return run


@transaction.atomic
def start() -> LabRun:
    """Starts a run, unless one is under way."""
    run = latest()
    if run is None or run.result is not None or run.has_failed:
        LabRun.objects.all().delete()
        run = LabRun.objects.create()
        transaction.on_commit(partial(run_in_background, "memory lab", _work, run.pk))
    return run


def _work(run_id: int) -> None:
    def save(**fields: object) -> None:
        LabRun.objects.filter(pk=run_id).update(**fields, updated_at=timezone.now())

    try:
        save(result=run_lab(lambda done, total: save(done=done, total=total)))
    except Exception:  # The page must learn that it failed, whatever the cause.
        save(has_failed=True)
        raise
