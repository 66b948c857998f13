import asyncio
import time

from conversations.realtime.memory_layer import CLEAN_UP_SECONDS, MemoryLayer


def test_a_socket_that_has_been_open_for_days_still_gets_events_and_a_closed_ones_are_dropped(monkeypatch):
    async def run():
        layer = MemoryLayer()
        await layer.group_add("staff", "open")
        await layer.group_send("other", {"type": "changed"})
        await layer.send("closed", {"type": "changed"})
        later = time.time() + 7 * 24 * 3600
        monkeypatch.setattr(time, "time", lambda: later)
        await layer.group_send("other", {"type": "changed"})
        assert "closed" in layer.channels  # No scan on each send.
        layer._clean_up_at -= CLEAN_UP_SECONDS
        await layer.group_send("staff", {"type": "typing"})
        assert "closed" not in layer.channels
        assert await asyncio.wait_for(layer.receive("open"), 30) == {"type": "typing"}

    asyncio.run(run())
