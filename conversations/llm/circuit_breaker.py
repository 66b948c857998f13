"""Stops calling the model for a while after several failures in a row, so that customers do not wait for timeouts."""

import time
from collections.abc import Callable

FAILURES = 3
REST_SECONDS, LONGEST_REST = 15, 300


class Breaker:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._failures, self._rests_until = clock, 0, 0.0

    @property
    def is_open(self) -> bool:
        return self._failures >= FAILURES

    def allows(self, call_seconds: float) -> bool:
        """Whether to call the model. After the pause, one call is let through to test it."""
        if not self.is_open:
            return True
        if self._clock() < self._rests_until:
            return False
        self._rests_until = self._clock() + call_seconds
        return True

    def record(self, has_failed: bool, asked_to_rest: float = 0) -> None:
        """A server that asks for a rest gets it at once."""
        is_asked = has_failed and asked_to_rest > 0
        self._failures = max(self._failures + 1, FAILURES * is_asked) if has_failed else 0
        self._rests_until = self._clock() + (min(asked_to_rest, LONGEST_REST) if is_asked else REST_SECONDS)
