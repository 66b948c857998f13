"""After a few failures in a row the model is left alone for a while, so that customers do not each wait it out."""

import time
from collections.abc import Callable

FAILURES = 3
REST_SECONDS = 15


class Breaker:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._failures, self._rests_until = clock, 0, 0.0

    @property
    def is_open(self) -> bool:
        return self._failures >= FAILURES

    def allows(self, call_seconds: float) -> bool:
        """Once the rest is over, one call finds out whether the model is back."""
        if not self.is_open:
            return True
        if self._clock() < self._rests_until:
            return False
        self._rests_until = self._clock() + call_seconds
        return True

    def record(self, has_failed: bool) -> None:
        self._failures = self._failures + 1 if has_failed else 0
        self._rests_until = self._clock() + REST_SECONDS
