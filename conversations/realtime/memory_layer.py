"""The channel layer of a single process."""

import time

from channels.layers import InMemoryChannelLayer

CLEAN_UP_SECONDS = 60


class MemoryLayer(InMemoryChannelLayer):
    def __init__(self) -> None:
        # Expiry takes a socket out of its groups without telling it, so it must not happen to an open one.
        super().__init__(expiry=3600, group_expiry=365 * 24 * 3600, capacity=1000)
        self._clean_up_at = 0.0

    async def discard_channel(self, channel: str) -> None:
        """Drops the events that a closed socket had not read. Channels would keep them until they expire."""
        self.channels.pop(channel, None)

    def _clean_expired(self) -> None:
        """Channels calls this on every send and receive, and it scans every socket. Once a minute is enough."""
        if (now := time.monotonic()) >= self._clean_up_at:
            self._clean_up_at = now + CLEAN_UP_SECONDS
            super()._clean_expired()
