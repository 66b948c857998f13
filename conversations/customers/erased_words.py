"""Takes the words of deleted messages out of SQLite's full-text index, which keeps them until its parts are merged."""

import time

from django.db import connection

from desk.db.write_ahead_log import truncate_log

PAGES_A_STEP = 200  # About 1 MB. Each step holds the write lock.
PAUSE_SECONDS = 0.05  # SQLite's waiting writers poll, and need a gap to get in.


def begin_purge() -> None:
    """Takes the first step of a merge, which is all that a small index needs. The server does the rest by `purge`."""
    _merge(-PAGES_A_STEP)  # A negative number asks for all parts to be merged.
    truncate_log()


def purge() -> None:
    while _merge(PAGES_A_STEP):
        time.sleep(PAUSE_SECONDS)


def _merge(pages: int) -> bool:
    """Merges some pages. Returns whether there was anything to do, which FTS5 shows by changing two rows or more."""
    with connection.cursor() as cursor:
        before = connection.connection.total_changes
        cursor.execute("INSERT INTO message_search(message_search, rank) VALUES ('merge', %s)", [pages])
        return bool(connection.connection.total_changes - before >= 2)
