"""Lets costly work yield to customers' ordinary work. Threads have no priorities for the GIL."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection

# In seconds. Costly work waits so long at most, then gets a slice of the processor. A turn's steps have gaps.
LONGEST_YIELD, SLICE, GAP = 0.1, 0.003, 0.01
# A turn gives up the GIL at each query and row. Beside a busy thread, it waits this long each time to get it back.
USUAL_SWITCH, QUICK_SWITCH = sys.getswitchinterval(), 0.0002

_slice_ends: dict[int, float] = {}  # By the id of each thread that is doing costly work.
_ordinary: set[object] = set()
_ordinary_ended_at = 0.0


@contextmanager
def ordinary() -> Iterator[None]:
    global _ordinary_ended_at
    _ordinary.add(work := object())
    try:
        yield
    finally:
        _ordinary_ended_at = time.monotonic()
        _ordinary.remove(work)


@contextmanager
def costly() -> Iterator[None]:
    _slice_ends[thread := threading.get_ident()] = 0
    sys.setswitchinterval(QUICK_SWITCH)
    try:
        yield
    finally:
        del _slice_ends[thread]
        sys.setswitchinterval(QUICK_SWITCH if _slice_ends else USUAL_SWITCH)


def yield_if_costly() -> None:
    """Inside `costly`, pauses while ordinary work is under way. Not in a transaction, which that may be waiting for."""
    thread = threading.get_ident()
    if thread not in _slice_ends or time.thread_time() < _slice_ends[thread] or connection.in_atomic_block:
        return
    deadline = time.monotonic() + LONGEST_YIELD
    while (now := time.monotonic()) < deadline and (_ordinary or now < _ordinary_ended_at + GAP):
        time.sleep(GAP / 2)
    _slice_ends[thread] = time.thread_time() + SLICE
