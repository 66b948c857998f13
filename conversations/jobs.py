"""What a server does in the background, each job in a thread of its own."""

import threading
from collections.abc import Callable
from datetime import timedelta
from functools import partial

from django.conf import settings
from django.core.management import call_command

from catalog.importing.runs import mark_the_silent_as_stopped
from conversations import handoff, outbox
from conversations.models import Outgoing
from desk import workers

HOURLY = timedelta(hours=1)


def start_jobs(stop: threading.Event) -> None:
    jobs: dict[str, tuple[float, Callable[[], object]]] = {
        **{kind: (0.5, partial(outbox.deliver_due, kind)) for kind in Outgoing.Kind.values},
        "overdue": (2, handoff.ask_the_overdue_for_an_address),
        "housekeeping": (5, partial(workers.run_if_due, "housekeeping", HOURLY, _keep_house)),
    }
    if settings.IS_CLUSTER:
        workers.beat()
        jobs["heartbeat"] = (workers.HEARTBEAT_SECONDS, workers.beat)
    for name, (seconds, work) in jobs.items():
        workers.repeat(name, seconds, work, stop)


def _keep_house() -> None:
    handoff.close_the_idle()
    mark_the_silent_as_stopped()
    call_command("clearsessions")
