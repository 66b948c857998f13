"""Decides which step gets a thread next. Each visitor has a queue, and the first of each joins the common one."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from contextvars import ContextVar
from functools import cache
from weakref import WeakValueDictionary

from django.conf import settings

from desk.db import thread_priority
from desk.db.thread_priority import Step

SLOW_STEP_SECONDS = 0.025
BURST = 4  # A visitor with so many steps or turns waiting yields to the others.
BURST_SLICE_SECONDS = 0.025  # What it then gets after each full pause, so that a desk that is never idle serves it too.

# The address whose request, socket or turn is being served. Empty if it is nobody's in particular.
visitor: ContextVar[str] = ContextVar("visitor", default="")


class _Queue:
    def __init__(self) -> None:
        self._lock, self._waiting = asyncio.Lock(), 0
        self._yields_from = 0.0

    @asynccontextmanager
    async def place(self, bursts_yield: bool) -> AsyncIterator[bool]:
        """Waits until the step before has ended or is slow, as when the database is busy. Says if this is a burst."""
        self._waiting += 1
        try:
            await self._lock.acquire()
        finally:
            self._waiting -= 1
        release, timer = cache(self._lock.release), None  # Once only.
        loop, is_a_burst = asyncio.get_running_loop(), bursts_yield and self._waiting >= BURST
        try:
            if is_a_burst and loop.time() >= self._yields_from and not await thread_priority.wait_for_others():
                self._yields_from = loop.time() + BURST_SLICE_SECONDS
            timer = loop.call_later(SLOW_STEP_SECONDS, release)
            yield is_a_burst
        finally:
            release()
            if timer:
                timer.cancel()


_queues: WeakValueDictionary[tuple[asyncio.AbstractEventLoop, str], _Queue] = WeakValueDictionary()


def _queue_of(address: str) -> _Queue:
    return _queues.setdefault((asyncio.get_running_loop(), address), _Queue())


@asynccontextmanager
async def admitted() -> AsyncIterator[Step]:
    address = visitor.get()
    async with _queue_of(address).place(bursts_yield=True) if address else nullcontext(False) as is_a_burst:
        if is_a_burst:
            yield Step(is_costly=True)
            return
        # Steps side by side pass the GIL to and fro at every query, and take longer than one after another.
        # In a cluster, though, much of a step is spent waiting for other servers.
        with thread_priority.ordinary() as step:
            async with nullcontext() if settings.IS_CLUSTER else _queue_of("").place(bursts_yield=False):
                yield step
