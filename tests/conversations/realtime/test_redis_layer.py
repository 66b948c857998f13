import asyncio

import pytest
from django.conf import settings

from conversations.realtime.redis_layer import RedisLayer

pytestmark = [pytest.mark.cluster, pytest.mark.skipif(not settings.IS_CLUSTER, reason="`make test-cluster` runs it.")]


def test_an_event_reaches_each_process_once_and_its_own_without_redis():
    async def run():
        here, there = layers = RedisLayer(), RedisLayer()
        channels = {layer: await layer.new_channel() for layer in layers}

        async def next_event(layer):
            while (event := await asyncio.wait_for(layer.receive(channels[layer]), 30))["type"] == "changed":
                pass
            return event["type"]

        for layer in layers:
            await layer.group_add("staff", channels[layer])
        await here.group_send("staff", {"type": "unconnected"})
        assert await next_event(here) == "unconnected"

        async with asyncio.TaskGroup() as group:
            connections = [group.create_task(layer.keep_connected()) for layer in layers]
            for layer in layers:  # Each says "changed" once it is connected.
                assert await asyncio.wait_for(layer.receive(channels[layer]), 30) == {"type": "changed"}
            await here.group_send("staff", {"type": "first"})
            assert await next_event(there) == "first"
            await there.group_send("staff", {"type": "second"})
            assert [await next_event(here), await next_event(here)] == ["first", "second"]
            for connection in connections:
                connection.cancel()

    asyncio.run(run())
