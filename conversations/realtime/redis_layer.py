"""The channel layer of a cluster: channels-redis's pub/sub layer, made to survive an outage of Redis.

The library raises while Redis is down, and does not say when events may have been missed. Here, an event reaches this
process's own sockets without Redis. During an outage, every socket is told to read the database every two seconds.
"""

import asyncio
import logging
import uuid
from collections.abc import Awaitable, Callable
from typing import Any

from channels_redis.pubsub import RedisPubSubChannelLayer, RedisPubSubLoopLayer, RedisSingleShardConnection
from django.conf import settings
from redis import RedisError

from conversations.realtime.broadcast import CHANGED
from desk.secrets import derived

RETRY_SECONDS = 2
TIMEOUT_SECONDS = 5

logger = logging.getLogger(__name__)


class RedisLayer(RedisPubSubLoopLayer):
    """Works on one event loop, on which `keep_connected` must be running."""

    def __init__(self) -> None:
        # The prefix keeps desks that share a Redis apart.
        super().__init__(prefix=f"factdesk:{derived('channel layer')[:16]}:", channel_layer=RedisPubSubChannelLayer())
        timeouts = {"socket_timeout": TIMEOUT_SECONDS, "socket_connect_timeout": TIMEOUT_SECONDS}
        self._connection = _Connection({"address": settings.REDIS_URL, "socket_keepalive": True, **timeouts}, self)
        self._shards = [self._connection]

    async def keep_connected(self) -> None:
        while True:
            try:
                await self._connection.receive_until_failure()
            except (RedisError, OSError) as error:
                logger.warning("Redis does not answer (%s). Live updates come by polling.", error)
            await asyncio.sleep(RETRY_SECONDS)
            self.refresh_sockets()

    async def discard_channel(self, channel: str) -> None:
        """Unsubscribes a closed socket's channel. The library does so only if the socket had no event to read."""
        if self.channels.pop(channel, None) is not None:
            await self._connection.unsubscribe(channel)

    def refresh_sockets(self) -> None:
        """Tells every group of this process that anything may have changed."""
        event = self.channel_layer.serialize({"type": CHANGED})
        for group in self.groups:
            self._connection.deliver(group, event)


class _Connection(RedisSingleShardConnection):
    def __init__(self, host: dict[str, Any], layer: RedisLayer) -> None:
        super().__init__(host, layer)
        self._is_up = False
        self._unsent: list[tuple[str, bytes]] = []
        self._publishing = asyncio.Lock()
        self._one_call = asyncio.Lock()
        self._reconnections = f"{layer.prefix}reconnections"
        self._sender = uuid.uuid4().bytes  # Put before each published event, so that this process can skip its own.

    async def publish(self, channel: str, message: bytes) -> None:
        """Events that come during a round trip go out together in the next. One at a time, they queue under load."""
        self.deliver(channel, message)
        self._unsent.append((channel, self._sender + message))
        if self._publishing.locked():
            return
        async with self._publishing:
            while self._unsent:
                batch = self._unsent
                self._unsent = []
                await self._attempt(self._publish_all, batch)

    async def subscribe(self, channel: str) -> None:
        await self._attempt(super().subscribe, channel)

    async def unsubscribe(self, channel: str) -> None:
        await self._attempt(super().unsubscribe, channel)

    def deliver(self, channel: str, message: bytes) -> None:
        self._receive_message({"channel": channel, "data": message})

    async def receive_until_failure(self) -> None:
        try:
            await self._connect()
            while self._is_up:
                message = await self._pubsub.get_message(timeout=RETRY_SECONDS)
                if message is None:
                    await self._redis.ping()
                elif message["type"] != "message":
                    continue
                elif message["channel"].decode() == self._reconnections:
                    self.channel_layer.refresh_sockets()
                elif not message["data"].startswith(self._sender):
                    self.deliver(message["channel"].decode(), message["data"][len(self._sender) :])
        finally:
            self._is_up = False

    async def _connect(self) -> None:
        await self.flush()
        await super().subscribe(self._reconnections)
        self._is_up = True
        for name in [*self.channel_layer.channels, *self.channel_layer.groups]:
            await self.subscribe(name)
        # This process has missed the events of the others, and they have missed its events.
        await self.publish(self._reconnections, b"")

    async def _publish_all(self, events: list[tuple[str, bytes]]) -> None:
        async with self._redis.pipeline(transaction=False) as pipeline:
            for event in events:
                pipeline.publish(*event)
            await pipeline.execute()

    async def _attempt(self, call: Callable[..., Awaitable[None]], *args: object) -> None:
        """Skips the call while Redis is down, so that the calls behind a failed one do not each wait for a timeout."""
        async with self._one_call:
            try:
                if self._is_up:
                    await call(*args)
            except (RedisError, OSError):
                self._is_up = False

    def _ensure_receiver(self) -> None:
        """The library's receiver hides errors, so `receive_until_failure` takes its place."""
