"""Makes the calls that a turn's writer asks for, within one deadline and the day's token budget."""

import logging
import time
from collections.abc import Awaitable, Callable

from django.conf import settings
from django.utils import translation

from conversations.assistant.drafting.requests import Completion, Request
from conversations.assistant.drafting.writer import Writer
from conversations.llm import client, status, token_budget
from conversations.llm.endpoint import Endpoint
from desk.db.threads import in_thread
from desk.languages import ENGLISH
from desk.models import DeskSettings

logger = logging.getLogger(__name__)


class Calls:
    """Steps through a writer's requests. Each step does database work, so it runs in a thread."""

    def __init__(self, writer: Writer, desk: DeskSettings, endpoint: Endpoint, visitor: str = "") -> None:
        client.load_sdk()
        self._visitor = visitor
        self._writer, self._desk, self._endpoint, self._steps = writer, desk, endpoint, writer.steps()
        self.request: Request | None = None  # The next to be sent. Its tokens are reserved.

    def advance(self, completion: Completion | None = None) -> None:
        if self.request and completion:
            token_budget.settle(self._desk, self._visitor, sum(completion.tokens) - self.request.tokens)
            if completion.was_sent:
                status.record_call(self._endpoint, completion.error)
        self.request = None
        try:
            with translation.override(ENGLISH):
                request = self._steps.send(completion) if completion else next(self._steps)
                while refusal := token_budget.reserve(self._desk, self._visitor, request.tokens):
                    request = self._steps.send(Completion(error=refusal, was_sent=False))
        except StopIteration:
            return
        self.request = request

    async def run(
        self,
        announce: Callable[[Request], None] = lambda request: None,
        thread: Callable[..., Awaitable[None]] = in_thread,
    ) -> None:
        deadline = time.monotonic() + settings.MODEL_TIMEOUT
        while self.request:
            announce(self.request)
            completion = await client.complete(self._endpoint, self.request, deadline - time.monotonic())
            try:
                await thread(self.advance, completion)
            except Exception:  # Starting the turn again would pay for the same calls again.
                logger.exception("A draft could not be checked, so the catalogue is quoted.")
                self.request, self._writer.error = None, "The desk failed to check it. The server's log has the cause."
