"""Runs database and embedding work off the event loop, and off the one thread that Channels shares."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import ParamSpec, TypeVar

from django.db import DatabaseError, InterfaceError, connection

P = ParamSpec("P")
T = TypeVar("T")

# The threads live on, and so do their database connections.
_pool = ThreadPoolExecutor(max_workers=8, thread_name_prefix="desk")
_files = ThreadPoolExecutor(max_workers=1, thread_name_prefix="desk-files")
_waiting = ThreadPoolExecutor(max_workers=8, thread_name_prefix="desk-waiting")
_monitoring = ThreadPoolExecutor(max_workers=1, thread_name_prefix="desk-monitoring")


async def in_thread(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    return await _run_in(_pool, partial(work, *args, **kwargs))


async def in_file_thread(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """For decoding an upload. One at a time bounds the memory, and no turn waits behind it."""
    return await _run_in(_files, partial(work, *args, **kwargs))


async def in_waiting_thread(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """For work that waits for another server, which may be slow."""
    return await _run_in(_waiting, partial(work, *args, **kwargs))


async def in_monitoring_thread(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """For the health check and the metrics, which must not wait behind turns."""
    return await _run_in(_monitoring, partial(work, *args, **kwargs))


async def _run_in(pool: ThreadPoolExecutor, work: Callable[[], T]) -> T:
    def run() -> T:
        if connection.connection and not connection.is_usable():  # The database server has restarted.
            connection.close()
        try:
            return work()
        except (DatabaseError, InterfaceError):
            connection.close()
            raise

    return await asyncio.get_running_loop().run_in_executor(pool, run)
