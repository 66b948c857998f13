"""Carries hints between the processes of a cluster, through Redis. While Redis is away, every socket polls."""

import asyncio
import json
import logging
from contextlib import suppress
from typing import Any

from django.conf import settings
from redis import RedisError
from redis.asyncio import Redis

from conversations.realtime import broadcast
from desk.claims import WORKER_ID as ME
from desk.secrets import derived

RETRY_SECONDS = 2
PATIENCE_SECONDS = 5
MAX_WAITING = 10_000

logger = logging.getLogger(__name__)


class Relay:
    def __init__(self) -> None:
        self._outbox: asyncio.Queue[tuple[str, broadcast.Hint]] = asyncio.Queue(MAX_WAITING)
        self._channel = f"factdesk:{derived('relay')[:16]}"

    def pass_on(self, topic: str, hint: broadcast.Hint) -> None:
        with suppress(asyncio.QueueFull):
            self._outbox.put_nowait((topic, hint))

    async def run(self) -> None:
        while True:
            try:
                await self._connect()
            except* (RedisError, OSError) as errors:
                logger.warning("Redis does not answer (%s). Live updates come by polling.", errors.exceptions[0])
            await asyncio.sleep(RETRY_SECONDS)
            broadcast.tell_everyone_to_look()

    async def _connect(self) -> None:
        # No retries of the client's own: after any gap, hints may have been missed, and the sockets must be told.
        redis = Redis.from_url(
            settings.REDIS_URL, socket_timeout=PATIENCE_SECONDS, socket_connect_timeout=PATIENCE_SECONDS, retry=None
        )
        async with redis, redis.pubsub(ignore_subscribe_messages=True) as subscription:
            await subscription.subscribe(self._channel)
            broadcast.tell_everyone_to_look()
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._send(redis))
                tasks.create_task(self._receive(subscription))

    async def _send(self, redis: Redis) -> None:
        while True:
            hints = []
            with suppress(TimeoutError):  # An empty batch finds out whether the connection is dead.
                async with asyncio.timeout(PATIENCE_SECONDS):
                    hints.append(await self._outbox.get())
            hints += [self._outbox.get_nowait() for _ in range(self._outbox.qsize())]
            await redis.publish(self._channel, json.dumps([ME, hints]))

    async def _receive(self, subscription: Any) -> None:
        while True:
            # This process hears its own batches, so a long silence means that the subscription is dead.
            async with asyncio.timeout(3 * PATIENCE_SECONDS):
                while not (message := await subscription.get_message(timeout=1)):
                    pass
            sender, hints = json.loads(message["data"])
            for topic, hint in hints if sender != ME else ():
                broadcast.tell_listeners(topic, hint)
