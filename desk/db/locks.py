"""Locks between processes: lock files with SQLite, advisory locks with PostgreSQL. A dead process releases both."""

import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import filelock
from django.conf import settings
from django.db import DatabaseError, connection
from django.db.backends.base.base import BaseDatabaseWrapper

RETRY_SECONDS = 0.1


class Taken(Exception):
    pass


@contextmanager
def exclusive(name: str, wait_seconds: float) -> Iterator[None]:
    """Holds the lock of this name for the block. Raises Taken if it is not free within `wait_seconds`."""
    if connection.vendor == "sqlite":
        lock = filelock.FileLock(settings.DATA_DIR / f"{name}.lock")
        try:
            lock.acquire(timeout=wait_seconds)
        except filelock.Timeout:
            raise Taken from None
        try:
            yield
        finally:
            lock.release()
        return
    deadline = time.monotonic() + wait_seconds
    while not _call_lock_function("pg_try_advisory_lock", name):
        if time.monotonic() >= deadline:
            raise Taken
        time.sleep(RETRY_SECONDS)
    try:
        yield
    finally:
        try:
            _call_lock_function("pg_advisory_unlock", name)
        except DatabaseError:
            connection.close()


def one_at_a_time(name: str) -> None:
    """Blocks other transactions that give the same name until this one ends. SQLite serialises them anyway."""
    if connection.vendor != "sqlite":
        _call_lock_function("pg_advisory_xact_lock", name)


def limit_lock_waits(connection: BaseDatabaseWrapper, **signal: Any) -> None:
    """Sets PostgreSQL's lock timeout on a new connection. PgBouncer refuses it as a connection option."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT set_config('lock_timeout', %s, false)", [f"{1000 * settings.DATABASE_TIMEOUT:.0f}"])


def _call_lock_function(function: str, name: str) -> bool:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {function}(%s)", [zlib.crc32(name.encode())])
        return bool(cursor.fetchone()[0])
