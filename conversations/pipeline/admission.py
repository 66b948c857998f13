"""Decides when and where a turn's steps run, so that neither one visitor nor a crowd makes everyone wait."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, nullcontext
from functools import lru_cache
from itertools import cycle
from typing import TypeVar

from django.conf import settings

from conversations import metrics
from conversations.chat import transcript
from desk.db.threads import in_single_thread, in_thread

T = TypeVar("T")

MAX_WAITING = 50  # About a second's work.
DEFERRED_SHARE = 4  # One place in so many goes to a deferred turn, so that each is answered in the end.
# Seconds of the processor that a visitor may use at once, and then in each second, before they count as costly.
ALLOWANCE, ALLOWANCE_A_SECOND = 0.3, 0.05


class TurnQueue:
    """Past MAX_WAITING, a turn is deferred. The waits of the others then stop growing."""

    def __init__(self, places: int) -> None:
        self._free = places
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._deferred: deque[asyncio.Future[None]] = deque()
        self._first_served = cycle([self._waiting] * (DEFERRED_SHARE - 1) + [self._deferred])

    @asynccontextmanager
    async def place(self, on_deferral: Callable[[], Awaitable[object]]) -> AsyncIterator[None]:
        if is_deferred := len(self._waiting) >= MAX_WAITING:
            await on_deferral()
        if self._free:
            self._free -= 1
        else:
            await self._wait_in(self._deferred if is_deferred else self._waiting)
        try:
            yield
        finally:
            self._pass_on()

    async def _wait_in(self, line: deque[asyncio.Future[None]]) -> None:
        line.append(call := asyncio.get_running_loop().create_future())
        try:
            await call
        except asyncio.CancelledError:
            if not call.cancelled():  # It had been given the place already.
                self._pass_on()
            raise

    def _pass_on(self) -> None:
        while line := next(self._first_served) or self._waiting or self._deferred:
            if not (call := line.popleft()).done():
                call.set_result(None)
                return
        self._free += 1


class Usage:
    """What one visitor's turns have lately used of the processor."""

    def __init__(self) -> None:
        self.lock = asyncio.Lock()  # Their turns wait for each other first, and so hold one place in the queue.
        self._paid_off_at = 0.0

    def add(self, seconds: float) -> None:
        self._paid_off_at = max(self._paid_off_at, time.monotonic()) + seconds / ALLOWANCE_A_SECOND

    @property
    def is_costly(self) -> bool:
        return (self._paid_off_at - time.monotonic()) * ALLOWANCE_A_SECOND > ALLOWANCE


@lru_cache(maxsize=10_000)
def _usage_of(visitor: str) -> Usage:
    return Usage()


# More turns at once would only compete for the GIL. In a cluster, part of a turn is spent waiting for other servers.
_queue = TurnQueue(places=4 if settings.IS_CLUSTER else 2)


class Steps:
    """Runs one turn's steps. Those of a long question or a costly visitor yield to everyone else's."""

    def __init__(self, turn_id: int, visitor: str, on_start: Callable[[], object]) -> None:
        """An empty `visitor` is nobody in particular."""
        self._turn_id, self._on_start, self.is_long = turn_id, on_start, False
        self._usage = _usage_of(visitor) if visitor else Usage()

    async def first(self, step: Callable[..., T], *args: object) -> T:
        async with self._usage.lock, nullcontext() if self._is_costly else _queue.place(self._defer):
            self._on_start()
            return await self.later(step, *args)

    async def later(self, step: Callable[..., T], *args: object) -> T:
        """A turn that has begun does not queue again."""

        def timed() -> T:
            start = time.thread_time()
            try:
                return step(*args)
            finally:
                self._usage.add(time.thread_time() - start)

        return await (in_single_thread if self._is_costly else in_thread)(timed)

    @property
    def _is_costly(self) -> bool:
        return self.is_long or self._usage.is_costly

    async def _defer(self) -> None:
        metrics.DEFERRED.inc()
        await in_thread(transcript.note_deferral, self._turn_id)
