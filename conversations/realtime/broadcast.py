"""Sends events to Channels groups.

An event says only that something changed, and the receiver reads the database. So a lost event loses no message.
Each customer has a group, named by the `owner` of their conversations.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from channels.layers import get_channel_layer
from django.conf import settings
from django.db import transaction

from conversations.models import Conversation

# The groups besides the customers'.
STAFF = "staff"  # Open staff pages.
RUNNERS = "runners"  # Each process's turn runner.

# Event types.
CHANGED = "changed"
STAGE = "stage"
TYPING = "typing"
INTERRUPT = "interrupt"
START = "start"

# The stages that a customer sees.
BUSY = "busy"
READING = "reading"
WRITING = "writing"
CHECKING = "checking"

Event = dict[str, Any]

_loop: asyncio.AbstractEventLoop | None = None


def use_loop(loop: asyncio.AbstractEventLoop) -> None:
    """Names the server's event loop. Until then, as in other commands, events are dropped."""
    global _loop
    _loop = loop


def announce(group: str, type_: str, **fields: Any) -> None:
    """Sends an event from any thread, without waiting. A layer may only be used on the server's loop."""
    if _loop and (settings.IS_CLUSTER or group in get_channel_layer().groups):  # Waking the loop is not free.
        with suppress(RuntimeError):  # The server has just stopped.
            asyncio.run_coroutine_threadsafe(get_channel_layer().group_send(group, {"type": type_, **fields}), _loop)


def announce_change(conversation: Conversation, to_customer: bool = True) -> None:
    """Tells the pages that show this conversation, once the current transaction commits."""

    def send() -> None:
        if to_customer:
            announce(conversation.owner, CHANGED)
        announce(STAFF, CHANGED, conversation=str(conversation.pk))

    transaction.on_commit(send)


async def listen(group: str, handle: Callable[[Event], object]) -> None:
    """Passes the group's events to `handle` until cancelled. For code that is not a consumer."""
    layer = get_channel_layer()
    channel = await layer.new_channel()
    await layer.group_add(group, channel)
    try:
        while True:
            handle(await layer.receive(channel))
    finally:
        await layer.group_discard(group, channel)
