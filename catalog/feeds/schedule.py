"""Starts the sync of each feed that is due."""

from datetime import timedelta

from django.utils import timezone

from catalog.importing.runs import run_command
from catalog.models import Feed

LONGEST_SYNC_SECONDS = 1800


def sync_due_feeds(shops: bool = False) -> None:
    """Shops have a job of their own, so that a long crawl delays no file."""
    for feed in claim_due_feeds(shops):
        read_in_a_process(feed)


def claim_due_feeds(shops: bool = False) -> list[Feed]:
    now = timezone.now()
    due = Feed.objects.filter(enabled=True, next_read_at__lte=now)
    due = due.exclude(platform="") if shops else due.filter(platform="")
    return [feed for feed in due if due.filter(pk=feed.pk).update(next_read_at=now + timedelta(minutes=feed.minutes))]


def read_in_a_process(feed: Feed, force: bool = False) -> None:
    started = timezone.now()
    if not run_command("sync_feeds", *["--force"] * force, "--", feed.name, timeout=LONGEST_SYNC_SECONDS):
        # A sync that fails says why itself. One that was killed cannot.
        silent = Feed.objects.filter(pk=feed.pk).exclude(last_read_at__gte=started)
        silent.update(
            is_failing=True,
            last_read_at=timezone.now(),
            last_result="It was cut off. The server's log may have the cause.",
        )
