"""Makes the calls that a turn's writer asks for, within one time limit and the day's token budget."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable

from django.conf import settings
from django.utils import translation

from conversations.assistant.model.requests import Completion, Request
from conversations.assistant.model.writer import Writer
from conversations.llm import client, status, token_budget
from conversations.llm.endpoint import Endpoint
from desk.db.threads import in_thread
from desk.languages import ENGLISH
from desk.models import DeskSettings

INTERRUPTED = "The customer wrote again, or a person took over."

logger = logging.getLogger(__name__)


class ModelCalls:
    """Sends each of a writer's requests to the model, and gives the writer the completion.

    The tokens come out of `visitor`'s share of the budget. Staff's calls have none.
    """

    def __init__(self, writer: Writer, desk: DeskSettings, endpoint: Endpoint, visitor: str = "") -> None:
        self._writer = writer
        self._desk = desk
        self._endpoint = endpoint
        self._visitor = visitor
        self._requests = writer.requests()
        self.next_request: Request | None = None  # Its tokens are reserved. None once the writer has finished.

    async def run(
        self,
        thread: Callable[..., Awaitable[None]] = in_thread,
        announce: Callable[[Request], None] = lambda request: None,
        interruption: asyncio.Event | None = None,
    ) -> None:
        """Makes all the calls. `thread` runs the work between them, and `announce` is told of each beforehand."""
        await thread(self.advance)
        # Only the model's time counts, so that a busy desk is not taken for an outage.
        seconds_left = settings.MODEL_TIMEOUT
        while self.next_request:
            announce(self.next_request)
            start = time.monotonic()
            completion = await self._send(self.next_request, seconds_left, interruption or asyncio.Event())
            seconds_left -= time.monotonic() - start
            try:
                await thread(self.advance, completion)
            except Exception:  # Starting the turn again would pay for the same calls again.
                logger.exception("A draft could not be checked, so the catalogue is quoted.")
                self._writer.error = "The desk failed to check it. The server's log has the cause."
                return

    def advance(self, completion: Completion | None = None) -> None:
        """Gives the writer the last request's completion, and sets `next_request`. It uses the database."""
        client.load_sdk()
        if self.next_request and completion:
            self._account_for(self.next_request, completion)
        self.next_request = None
        try:
            with translation.override(ENGLISH):
                request = self._requests.send(completion) if completion else next(self._requests)
                while refusal := token_budget.reserve(self._desk, self._visitor, request.tokens):
                    request = self._requests.send(Completion(error=refusal, was_sent=False))
        except StopIteration:
            return
        self.next_request = request

    async def _send(self, request: Request, seconds: float, interruption: asyncio.Event) -> Completion:
        if interruption.is_set():
            return Completion(error=INTERRUPTED, was_sent=False)
        call = asyncio.create_task(client.complete(self._endpoint, request, seconds))
        interrupted = asyncio.create_task(interruption.wait())
        try:
            await asyncio.wait([call, interrupted], return_when=asyncio.FIRST_COMPLETED)
            if call.done():
                return call.result()
            return Completion(error=INTERRUPTED, prompt_tokens=request.tokens)  # The provider may bill it all the same.
        finally:
            call.cancel()
            interrupted.cancel()

    def _account_for(self, request: Request, completion: Completion) -> None:
        token_budget.settle(self._desk, self._visitor, completion.tokens - request.tokens)
        if completion.was_sent and completion.error != INTERRUPTED:
            status.record_call(self._endpoint, completion.error)
