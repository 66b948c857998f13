import asyncio

import pytest
from channels.layers import channel_layers
from channels.testing import WebsocketCommunicator

from conversations.realtime.consumers import DeskConsumer

pytestmark = pytest.mark.cluster


class Busy(DeskConsumer):
    async def admits(self, cookies):
        await self.join("busy")
        return True

    async def changed(self, event):
        await asyncio.sleep(0.001)


def test_a_socket_that_closes_with_events_unread_leaves_nothing_in_the_layer(db, monkeypatch):
    monkeypatch.setattr(channel_layers, "backends", {})
    layer = channel_layers["default"]

    async def run():
        socket = WebsocketCommunicator(Busy.as_asgi(), "/", [(b"host", b"localhost"), (b"origin", b"http://localhost")])
        assert (await socket.connect(30))[0]
        for _ in range(50):
            await layer.group_send("busy", {"type": "changed"})
        assert len(layer.channels) == 1
        await socket.disconnect(timeout=30)

    asyncio.run(run())
    assert not layer.channels and not layer.groups
