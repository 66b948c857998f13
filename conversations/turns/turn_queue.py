"""Decides when and where a turn's steps run, so that neither one visitor nor a crowd makes everyone wait."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from functools import lru_cache
from itertools import cycle
from typing import TypeVar

from django.conf import settings
from django.db import DatabaseError, InterfaceError
from django.utils import timezone

from conversations import metrics
from conversations.models import Turn
from conversations.realtime import broadcast
from desk.db import step_queue
from desk.db.threads import in_single_thread, in_thread

T = TypeVar("T")

MAX_WAITING = 50  # About a second's work.
BUSY_AFTER_SECONDS = 5  # Of waiting, for whatever reason.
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
        # Their turns wait for each other first, and so hold one place in each queue.
        self.lock, self.costly_lock = asyncio.Lock(), asyncio.Lock()
        self._paid_off_at, self.waiting = 0.0, 0

    def add(self, seconds: float) -> None:
        self._paid_off_at = max(self._paid_off_at, time.monotonic()) + seconds / ALLOWANCE_A_SECOND

    @property
    def is_costly(self) -> bool:
        used = (self._paid_off_at - time.monotonic()) * ALLOWANCE_A_SECOND
        return used > ALLOWANCE or self.waiting > step_queue.BURST


@lru_cache(maxsize=10_000)
def _usage_of(visitor: str) -> Usage:
    return Usage()


# More turns at once would only compete for the GIL. In a cluster, part of a turn is spent waiting for other servers.
_queue = TurnQueue(places=4 if settings.IS_CLUSTER else 2)
_costly_queue = TurnQueue(places=1)


class Steps:
    """Runs one turn's steps. Those of a long question or a costly visitor yield to everyone else's."""

    def __init__(self, turn_id: int, visitor: str, on_start: Callable[[], object]) -> None:
        """An empty `visitor` is nobody in particular."""
        self._turn_id, self._on_start = turn_id, on_start
        self._usage = _usage_of(visitor) if visitor else Usage()
        self.is_long = self._is_deferred = False

    async def first(self, step: Callable[..., T], *args: object) -> T:
        notice = asyncio.create_task(self._defer_in(BUSY_AFTER_SECONDS))
        self._usage.waiting += 1
        try:
            async with self._place():
                notice.cancel()
                if self._is_deferred:
                    self._is_deferred = False
                    await in_thread(end_deferral, self._turn_id)
                self._on_start()
                return await self.later(step, *args)
        finally:
            notice.cancel()
            self._usage.waiting -= 1

    async def later(self, step: Callable[..., T], *args: object) -> T:
        """For the steps after the model's first call, which need no place in a queue."""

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

    @asynccontextmanager
    async def _place(self) -> AsyncIterator[None]:
        async with self._usage.lock:
            if not self._is_costly:  # Asked only now, as the visitor's earlier turns may have made them so.
                async with _queue.place(self._defer):
                    yield
                return
        async with self._usage.costly_lock, _costly_queue.place(self._defer):
            yield

    async def _defer_in(self, seconds: float) -> None:
        await asyncio.sleep(seconds)
        with suppress(DatabaseError, InterfaceError):  # The turn itself will meet the fault, and report it.
            await self._defer()

    async def _defer(self) -> None:
        if not self._is_deferred:
            self._is_deferred = True
            metrics.DEFERRED.inc()
            await in_thread(note_deferral, self._turn_id)


def note_deferral(turn_id: int) -> None:
    """Tells the customer's page that the desk is busy."""
    turn = Turn.objects.filter(pk=turn_id)
    if turn.filter(state=Turn.State.PENDING).update(deferred_at=timezone.now()):
        for owner in turn.values_list("conversation__owner", flat=True):
            broadcast.announce(owner, broadcast.CHANGED)


def end_deferral(turn_id: int) -> None:
    Turn.objects.filter(pk=turn_id).update(deferred_at=None)
