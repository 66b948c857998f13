"""Lets costly work yield to customers' ordinary work. Threads have no priorities for the GIL."""

import asyncio
import math
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from django.db import connection

T = TypeVar("T")

# In seconds. Costly work waits so long at most, then gets a slice of the processor. A turn's steps have gaps.
LONGEST_YIELD, SLICE, GAP = 0.1, 0.003, 0.01
COSTLY_AFTER = 0.05  # Of the processor, used by one step.
# In all, for a step that began as an ordinary one. It holds a thread and a place that others may be waiting for.
ORDINARY_YIELDS = 0.15
# A turn gives up the GIL at each query and row. Beside a busy thread, it waits this long each time to get it back.
USUAL_SWITCH, QUICK_SWITCH = sys.getswitchinterval(), 0.0002

_ordinary: set["Step"] = set()
_costly: set["Step"] = set()
_running: dict[int, "Step"] = {}  # By the id of the thread.
_ordinary_ended_at = 0.0


class Step:
    """One piece of work for a thread. An ordinary one becomes costly if it goes on for long."""

    def __init__(self, is_costly: bool) -> None:
        self._yields_after = 0.0 if is_costly else COSTLY_AFTER
        self._may_yield_for = math.inf if is_costly else ORDINARY_YIELDS

    def run(self, work: Callable[[], T]) -> T:
        self._not_before = time.monotonic() + self._yields_after  # This clock is ten times as quick to read.
        self._yields_after += time.thread_time()
        _running[thread := threading.get_ident()] = self
        try:
            return work()
        finally:
            del _running[thread]
            if self in _costly:
                _costly.remove(self)
                sys.setswitchinterval(QUICK_SWITCH if _costly else USUAL_SWITCH)

    def yield_if_due(self) -> None:
        if time.monotonic() < self._not_before:
            return
        # Not in a transaction, which the ordinary work may be waiting for.
        if time.thread_time() < self._yields_after or connection.in_atomic_block:
            return
        _ordinary.discard(self)
        _costly.add(self)
        sys.setswitchinterval(QUICK_SWITCH)
        start = time.monotonic()
        while _must_wait(start + min(LONGEST_YIELD, self._may_yield_for)):
            time.sleep(GAP / 2)
        self._may_yield_for -= time.monotonic() - start
        self._yields_after = time.thread_time() + SLICE


@contextmanager
def ordinary() -> Iterator[Step]:
    """Costly steps yield to this one from now on, while it still waits for its thread."""
    global _ordinary_ended_at
    _ordinary.add(step := Step(is_costly=False))
    try:
        yield step
    finally:
        _ordinary_ended_at = time.monotonic()
        _ordinary.discard(step)


def yield_if_costly() -> None:
    """In a costly step, pauses while ordinary ones are under way. Call it only where no lock is held."""
    if step := _running.get(threading.get_ident()):
        step.yield_if_due()


async def wait_for_others() -> bool:
    """The same pause, before a costly step takes a thread. False if it ended before their work did."""
    deadline = time.monotonic() + LONGEST_YIELD
    while _must_wait(deadline):
        await asyncio.sleep(GAP / 2)
    return time.monotonic() < deadline


def _must_wait(deadline: float) -> bool:
    return (now := time.monotonic()) < deadline and (bool(_ordinary) or now < _ordinary_ended_at + GAP)
