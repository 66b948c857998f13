"""Empties SQLite's write-ahead log, which keeps copies of deleted rows."""

from django.db import connection

WAIT_MILLISECONDS = 100


def truncate_log() -> None:
    """Empties the log. It gives up if a reader such as a backup needs the log, as nobody can write while it waits."""
    with connection.cursor() as cursor:
        (usual_timeout,) = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute(f"PRAGMA busy_timeout={WAIT_MILLISECONDS}")
        try:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        finally:
            cursor.execute(f"PRAGMA busy_timeout={usual_timeout}")
