"""What a server does in the background, each job in a thread of its own."""

import threading
from collections.abc import Callable
from datetime import timedelta
from functools import partial

from django.conf import settings
from django.core.management import call_command

from catalog.importing.runs import mark_stale_as_stopped
from conversations.chat import handoff, summary_docx
from conversations.customers import erasure, notes, verification
from conversations.learning.clusters import cluster_new_misses
from conversations.models import Miss, Outgoing
from conversations.notifications import mail, outbox, webhooks
from conversations.orders import payouts
from desk import scheduler

HOURLY = timedelta(hours=1)


def start_jobs(stop: threading.Event) -> None:
    jobs: dict[str, tuple[float, Callable[[], object]]] = {
        "mail": (0.5, send_mail),
        "webhook": (0.5, send_webhooks),
        "payouts": (0.5, payouts.send_due),
        "clusters": (2, _cluster_misses),
        "stranded": (10, handoff.requeue_abandoned),
        "overdue": (2, handoff.ask_overdue_for_email),
        "housekeeping": (5, partial(scheduler.run_if_due, "housekeeping", HOURLY, _housekeeping)),
    }
    if settings.IS_CLUSTER:
        scheduler.beat()
        jobs["heartbeat"] = (scheduler.HEARTBEAT_SECONDS, scheduler.beat)
    for name, (seconds, work) in jobs.items():
        scheduler.repeat(name, seconds, work, stop)


def send_mail() -> None:
    outbox.deliver_due(Outgoing.Kind.MAIL, partial(mail.send, summary_of=summary_docx.attachment))


def send_webhooks() -> None:
    outbox.deliver_due(Outgoing.Kind.WEBHOOK, webhooks.send_event)


def _cluster_misses() -> None:
    if Miss.objects.filter(cluster=None).exists():
        scheduler.run_if_due("clusters", timedelta(), cluster_new_misses)


def _housekeeping() -> None:
    handoff.close_idle()
    mark_stale_as_stopped()
    notes.delete_expired()
    verification.delete_old_codes()
    erasure.apply_retention()
    call_command("clearsessions")
