"""Runs the memory lab in the background, keeping its progress in the database."""

from datetime import timedelta
from functools import partial
from typing import Any

from django.db import transaction
from django.utils import timezone

from conversations.console.lab.memory_lab import run_lab
from conversations.console.lab.model_lab import SAMPLE, run_with_model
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
        transaction.on_commit(partial(run_in_background, "memory lab", _run_and_save, run.pk))
    return run


@transaction.atomic
def start_with_model() -> None:
    """Adds the model's part to the finished run. The page showed its cost for that run's sample."""
    run = LabRun.objects.select_for_update().order_by("-id").first()
    if run and run.result and run.result["references"]:
        LabRun.objects.filter(pk=run.pk).update(result=None, done=0, total=0, updated_at=timezone.now())
        transaction.on_commit(partial(run_in_background, "memory lab", _run_and_save, run.pk, run.result))


def _run_and_save(run_id: int, first_part: dict[str, Any] | None = None) -> None:
    """Runs the lab's first part or, given the result of that, the model's part."""

    def save(**fields: object) -> None:
        LabRun.objects.filter(pk=run_id).update(**fields, updated_at=timezone.now())

    def report_progress(done: int, total: int) -> None:
        save(done=done, total=total)

    try:
        if first_part:
            with_model = run_with_model(min(SAMPLE, first_part["references"]), report_progress)
            save(result=first_part | {"with_model": with_model})
        else:
            save(result=run_lab(report_progress))
    except Exception:  # The page must learn that it failed, whatever the cause.
        save(has_failed=True)
        raise
