"""Runs database and embedding work off the event loop, and off the one thread that Channels shares."""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, nullcontext
from functools import cache, partial
from typing import ParamSpec, TypeVar
from weakref import WeakKeyDictionary

from django.conf import settings
from django.db import DatabaseError, InterfaceError, connection

from desk.db import priority

P = ParamSpec("P")
T = TypeVar("T")

# The threads live on, and so do their database connections.
_pool = ThreadPoolExecutor(max_workers=8, thread_name_prefix="desk")
_single = ThreadPoolExecutor(max_workers=1, thread_name_prefix="desk-costly")
_files = ThreadPoolExecutor(max_workers=1, thread_name_prefix="desk-files")
_waiting = ThreadPoolExecutor(max_workers=8, thread_name_prefix="desk-waiting")
_monitoring = ThreadPoolExecutor(max_workers=1, thread_name_prefix="desk-monitoring")

SLOW_STEP_SECONDS = 0.04
_one_step: WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Lock] = WeakKeyDictionary()


async def in_thread(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    with priority.ordinary():
        # In a cluster, much of a step is spent waiting for other servers.
        async with nullcontext() if settings.IS_CLUSTER else _alone_unless_slow():
            return await _run_in(_pool, partial(work, *args, **kwargs))


async def in_single_thread(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """For work that keeps the processor busy. Several such threads at once would leave the others little of the GIL."""
    return await _run_in(_single, priority.costly()(partial(work, *args, **kwargs)))


async def in_file_thread(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """For decoding an upload. One at a time bounds the memory, and no turn waits behind it."""
    return await _run_in(_files, partial(work, *args, **kwargs))


async def in_waiting_thread(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """For work that waits for another server, which may be slow."""
    return await _run_in(_waiting, partial(work, *args, **kwargs))


async def in_monitoring_thread(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """For the health check and the metrics, which must not wait behind turns."""
    return await _run_in(_monitoring, partial(work, *args, **kwargs))


@asynccontextmanager
async def _alone_unless_slow() -> AsyncIterator[None]:
    """Steps side by side pass the GIL to and fro at every query, and take longer than one after another."""
    loop = asyncio.get_running_loop()
    await (lock := _one_step.setdefault(loop, asyncio.Lock())).acquire()
    release = cache(lock.release)  # Once only.
    timer = loop.call_later(SLOW_STEP_SECONDS, release)
    try:
        yield
    finally:
        timer.cancel()
        release()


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
