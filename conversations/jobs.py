"""What a server does in the background, each job in a thread of its own."""

import threading
from collections.abc import Callable
from datetime import timedelta
from functools import partial

from django.conf import settings
from django.core.management import call_command

from catalog.importing.runs import mark_the_silent_as_stopped
from conversations import erasure, handoff, notes, outbox
from conversations.actions import payouts, proof
from conversations.insights.clusters import cluster_new_misses
from conversations.models import Miss, Outgoing
from desk import scheduler

HOURLY = timedelta(hours=1)


def start_jobs(stop: threading.Event) -> None:
    jobs: dict[str, tuple[float, Callable[[], object]]] = {
        **{kind: (0.5, partial(outbox.deliver_due, kind)) for kind in Outgoing.Kind.values},
        "payouts": (0.5, payouts.send_due),
        "clusters": (2, _cluster_misses),
        "stranded": (10, handoff.release_the_stranded),
        "overdue": (2, handoff.ask_the_overdue_for_an_address),
        "housekeeping": (5, partial(scheduler.run_if_due, "housekeeping", HOURLY, _keep_house)),
    }
    if settings.IS_CLUSTER:
        scheduler.beat()
        jobs["heartbeat"] = (scheduler.HEARTBEAT_SECONDS, scheduler.beat)
    for name, (seconds, work) in jobs.items():
        scheduler.repeat(name, seconds, work, stop)


def _cluster_misses() -> None:
    if Miss.objects.filter(cluster=None).exists():
        scheduler.run_if_due("clusters", timedelta(), cluster_new_misses)


def _keep_house() -> None:
    handoff.close_the_idle()
    mark_the_silent_as_stopped()
    notes.forget_the_expired()
    proof.forget_old_codes()
    erasure.apply_retention()
    call_command("clearsessions")
