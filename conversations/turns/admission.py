"""Limits how many turns use the processor at once, so that neither a crowd nor one visitor makes everyone wait."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from django.conf import settings
from django.db import DatabaseError, InterfaceError
from django.utils import timezone

from conversations import metrics
from conversations.models import Turn
from conversations.realtime import broadcast
from desk.db.threads import in_thread

T = TypeVar("T")

BUSY_AFTER_SECONDS = 5
# More turns at once would only compete for the GIL. In a cluster, part of a turn is spent waiting for other servers.
PLACES = 4 if settings.IS_CLUSTER else 2

_places = asyncio.Semaphore(PLACES)
_locks_of_visitors: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()


@asynccontextmanager
async def place_for(turn_id: int, visitor: str) -> AsyncIterator[None]:
    """Waits until a turn may begin. If that takes long, its customer is told that the desk is busy."""
    notice = asyncio.create_task(_give_notice_later(turn_id))
    try:
        async with _lock_of(visitor), _places:
            notice.cancel()
            yield
    finally:
        notice.cancel()


async def in_visitors_thread(visitor: str, work: Callable[..., T], *args: Any) -> T:
    """Runs more work for a turn that has begun. It waits only for the same visitor's other turns."""
    async with _lock_of(visitor):
        return await in_thread(work, *args)


def _lock_of(visitor: str) -> asyncio.Lock:
    if not visitor:  # Visitors cannot be told apart, so none waits for another.
        return asyncio.Lock()
    return _locks_of_visitors.setdefault(visitor, asyncio.Lock())


async def _give_notice_later(turn_id: int) -> None:
    await asyncio.sleep(BUSY_AFTER_SECONDS)
    metrics.DEFERRED.inc()
    with suppress(DatabaseError, InterfaceError):  # The turn itself will meet the fault, and report it.
        await in_thread(_give_notice, turn_id)


def _give_notice(turn_id: int) -> None:
    pending = Turn.objects.filter(pk=turn_id, state=Turn.State.PENDING)
    pending.update(deferred_at=timezone.now())
    for owner in pending.values_list("conversation__owner", flat=True):
        broadcast.announce(owner, broadcast.CHANGED)
