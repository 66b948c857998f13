"""What the customer and staff consumers share: limits, the origin check and group membership."""

import asyncio
import json
import time
from collections import Counter, deque
from collections.abc import Coroutine
from contextlib import AsyncExitStack
from typing import Any

from channels.consumer import get_handler_name
from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings
from django.http import parse_cookie
from django.http.request import split_domain_port, validate_host

from conversations import metrics
from conversations.exceptions import Refused
from desk.proxies import counted_as

# Close codes.
BAD_FRAME = 4400
NOT_ALLOWED = 4403
TOO_MUCH = 4429

MAX_FRAME_LENGTH = 4096
FRAMES_A_MINUTE = 120
SOCKETS_FROM_AN_ADDRESS = 100

_open: Counter[str] = Counter()  # Open sockets by address.
_ALL = ""  # The key of their total.
metrics.SOCKETS.set_function(lambda: _open[_ALL])


def is_own_origin(headers: dict[str, str]) -> bool:
    """Whether the socket was opened by one of the desk's own pages, or from a trusted origin.

    Host and port must both match: Channels' own validator would accept any port of an allowed host.
    """
    origin = headers.get("origin", "")
    host = headers.get("host", "")
    if origin in settings.CSRF_TRUSTED_ORIGINS:
        return True
    is_allowed = validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)
    return is_allowed and origin.lower() in (f"http://{host.lower()}", f"https://{host.lower()}")


class DeskConsumer(AsyncWebsocketConsumer):
    """A subclass says who may connect, handles the browser's JSON frames, and has a method for each event type."""

    async def admits(self, cookies: dict[str, str]) -> bool:
        raise NotImplementedError

    async def on_frame(self, frame: dict[str, Any]) -> None:
        raise NotImplementedError

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        self._frame_times: deque[float] = deque(maxlen=FRAMES_A_MINUTE)
        async with AsyncExitStack() as self._until_closed:
            self._until_closed.push_async_callback(lambda: self.channel_layer.discard_channel(self.channel_name))
            await super().__call__(scope, receive, send)

    async def dispatch(self, message: dict[str, Any]) -> None:
        """Leaves out Channels' clean-up of database connections, which queues every event on one shared thread."""
        await getattr(self, get_handler_name(message))(message)

    async def connect(self) -> None:
        headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in self.scope["headers"]}
        if self._has_room() and is_own_origin(headers) and await self.admits(parse_cookie(headers.get("cookie", ""))):
            await self.accept()
        else:
            await self.close()

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        now = time.monotonic()
        self._frame_times.append(now)
        if len(self._frame_times) == FRAMES_A_MINUTE and now - self._frame_times[0] < 60:
            await self.close(TOO_MUCH)
            return
        try:
            frame = json.loads(text_data) if text_data and len(text_data) <= MAX_FRAME_LENGTH else None
            if not isinstance(frame, dict):
                raise ValueError
            await self.on_frame(frame)
        except (ValueError, KeyError, RecursionError, Refused):
            await self.close(BAD_FRAME)

    async def join(self, group: str) -> None:
        self._until_closed.push_async_callback(self.channel_layer.group_discard, group, self.channel_name)
        await self.channel_layer.group_add(group, self.channel_name)

    def run_until_closed(self, work: Coroutine[Any, Any, None]) -> None:
        self._until_closed.callback(asyncio.create_task(work).cancel)

    def _has_room(self) -> bool:
        """Whether the limits allow another socket. If so, this one is counted until it closes."""
        address = counted_as((self.scope.get("client") or [""])[0])
        if _open[_ALL] >= settings.MAX_SOCKETS or (settings.RATE_LIMITS and _open[address] >= SOCKETS_FROM_AN_ADDRESS):
            metrics.REFUSED.labels("sockets").inc()
            return False
        _open.update([_ALL, address])
        self._until_closed.callback(_forget, address)
        return True


class NotFoundConsumer(AsyncWebsocketConsumer):
    async def connect(self) -> None:
        await self.close()


def _forget(address: str) -> None:
    _open.subtract([_ALL, address])
    if not _open[address]:
        del _open[address]
