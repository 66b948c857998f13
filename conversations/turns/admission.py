"""Decides which turns wait, so that neither a crowd nor one visitor holds up everyone.

Only a few turns are loaded at once, and the turns from one IP address use a thread one at a time. The address is ""
where visitors cannot be told apart.
"""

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
_locks_by_address: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()


@asynccontextmanager
async def place_for(turn_id: int, address: str) -> AsyncIterator[None]:
    """Waits until a turn may begin. If that takes long, its customer is told that the desk is busy."""
    notice = asyncio.create_task(_give_notice_later(turn_id))
    try:
        async with _lock_of(address), _places:
            notice.cancel()
            yield
    finally:
        notice.cancel()


async def run_after_others_from(address: str, work: Callable[..., T], *args: Any) -> T:
    """Runs more of a loaded turn's work in a thread. It waits only for other turns from the same address."""
    async with _lock_of(address):
        return await in_thread(work, *args)


def _lock_of(address: str) -> asyncio.Lock:
    if not address:  # A lock of its own, so it waits for nobody.
        return asyncio.Lock()
    return _locks_by_address.setdefault(address, asyncio.Lock())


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
