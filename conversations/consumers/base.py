"""What the customers' and the staff's sockets share: the caps, the origin check, and hints handled in order."""

import asyncio
import json
import logging
import time
from collections import Counter, deque
from contextlib import ExitStack
from typing import Any

from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings
from django.db import DatabaseError, InterfaceError
from django.http import parse_cookie
from django.http.request import split_domain_port, validate_host

from conversations import metrics
from conversations.exceptions import Refused
from conversations.realtime import broadcast
from desk.proxies import counted_as

BAD_FRAME, NOT_ALLOWED, TOO_MUCH = 4400, 4403, 4429
MAX_FRAME_LENGTH = 4096
FRAMES_A_MINUTE = 120
SOCKETS_FROM_AN_ADDRESS = 100
MAX_WAITING_HINTS = 200

logger = logging.getLogger(__name__)
_open: Counter[str] = Counter()
_ALL = ""
metrics.SOCKETS.set_function(lambda: _open[_ALL])


def is_own_origin(headers: dict[str, str]) -> bool:
    """Host and port must both match: Channels' own validator would accept any port of an allowed host."""
    origin, host = headers.get("origin", ""), headers.get("host", "")
    if origin in settings.CSRF_TRUSTED_ORIGINS:
        return True
    is_allowed = validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)
    return is_allowed and origin.lower() in (f"http://{host.lower()}", f"https://{host.lower()}")


class HintSocket(AsyncWebsocketConsumer):
    async def admits(self, cookies: dict[str, str]) -> bool:
        raise NotImplementedError

    async def on_frame(self, frame: dict[str, Any]) -> None:
        raise NotImplementedError

    async def on_hint(self, hint: broadcast.Hint) -> None:
        raise NotImplementedError

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        self._hints: deque[broadcast.Hint] = deque(maxlen=MAX_WAITING_HINTS)
        self._has_hints = asyncio.Event()
        self._frame_times: deque[float] = deque(maxlen=FRAMES_A_MINUTE)
        with ExitStack() as self._until_closed:
            await super().__call__(scope, receive, send)

    async def connect(self) -> None:
        headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in self.scope["headers"]}
        if not (
            self._has_room() and is_own_origin(headers) and await self.admits(parse_cookie(headers.get("cookie", "")))
        ):
            await self.close()
            return
        await self.accept()
        self.alongside(self._handle_hints())

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        self._frame_times.append(now := time.monotonic())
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

    def listen_to(self, topic: str) -> None:
        self._until_closed.enter_context(broadcast.listening(topic, self.hear))

    def hear(self, hint: broadcast.Hint) -> None:
        if not self._hints or self._hints[-1] != hint:
            self._hints.append(hint)
        self._has_hints.set()

    def alongside(self, work: Any) -> None:
        self._until_closed.callback(asyncio.create_task(work).cancel)

    async def _handle_hints(self) -> None:
        while await self._has_hints.wait():
            self._has_hints.clear()
            while self._hints:
                try:
                    await self.on_hint(self._hints.popleft())
                except (DatabaseError, InterfaceError) as error:
                    logger.warning("A socket's update could not be read (%s).", error)
                    await asyncio.sleep(2)
                    self.hear({"kind": broadcast.CHANGED})

    def _has_room(self) -> bool:
        address = counted_as((self.scope.get("client") or [""])[0])
        if _open[_ALL] >= settings.MAX_SOCKETS or (settings.RATE_LIMITS and _open[address] >= SOCKETS_FROM_AN_ADDRESS):
            metrics.REFUSED.labels("sockets").inc()
            return False
        _open.update([_ALL, address])
        self._until_closed.callback(_forget, address)
        return True


class NoSuchSocket(AsyncWebsocketConsumer):
    async def connect(self) -> None:
        await self.close()


def _forget(address: str) -> None:
    _open.subtract([_ALL, address])
    if not _open[address]:
        del _open[address]
