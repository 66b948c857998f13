"""Hints to look at the database again. A hint never carries a message, so a lost one loses nothing."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.db import transaction

from conversations.models import Conversation

READING, WRITING, CHECKING = "reading", "writing", "checking"
CHANGED, STAGE, TYPING = "changed", "stage", "typing"
# The topics, beside each customer's own, which is the owner of their conversations.
STAFF, RUNNERS = "staff", "runners"

Hint = dict[str, Any]
Listener = Callable[[Hint], object]

_listeners: dict[str, set[Listener]] = {}
_loop: asyncio.AbstractEventLoop | None = None
_pass_on: Callable[[str, Hint], None] | None = None


def run_on(loop: asyncio.AbstractEventLoop, pass_on: Callable[[str, Hint], None] | None) -> None:
    """`pass_on` takes each hint to the other processes."""
    global _loop, _pass_on
    _loop, _pass_on = loop, pass_on


@contextmanager
def listening(topic: str, listener: Listener) -> Iterator[None]:
    _listeners.setdefault(topic, set()).add(listener)
    try:
        yield
    finally:
        _listeners[topic].discard(listener)
        if not _listeners[topic]:
            del _listeners[topic]


def announce(topic: str, kind: str, **details: Any) -> None:
    """From any thread. Outside a server nobody is listening."""
    if _loop and (_pass_on or topic in _listeners):
        with suppress(RuntimeError):  # The server has just stopped.
            _loop.call_soon_threadsafe(_publish, topic, {"kind": kind, **details})


def announce_change(conversation: Conversation, to_customer: bool = True) -> None:
    def tell() -> None:
        if to_customer:
            announce(conversation.owner, CHANGED)
        announce(STAFF, CHANGED, conversation=str(conversation.pk))

    transaction.on_commit(tell)


def tell_listeners(topic: str, hint: Hint) -> None:
    for listener in list(_listeners.get(topic, ())):
        listener(hint)


def tell_everyone_to_look() -> None:
    for topic in list(_listeners.keys() - {RUNNERS}):
        tell_listeners(topic, {"kind": CHANGED})


def _publish(topic: str, hint: Hint) -> None:
    tell_listeners(topic, hint)
    if _pass_on:
        _pass_on(topic, hint)
