"""Makes the calls of one turn, within one time limit and the day's token budget."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from django.conf import settings

from conversations.assistant.model.requests import Completion, Request
from conversations.llm import client, status, token_budget
from conversations.realtime import broadcast
from conversations.turns import admission
from conversations.turns.context import TurnContext

T = TypeVar("T")

INTERRUPTED = "The customer wrote again, or a person took over."


@dataclass
class Visit:
    """The waiting customer's side of a turn. It lasts through all the drafts, so they share one time limit."""

    address: str  # The visitor's IP address, or "" if it is not known.
    interruption: asyncio.Event
    # Only the time of the model and its tools counts, so that a busy desk is not taken for an outage.
    seconds_left: float = field(default_factory=lambda: settings.MODEL_TIMEOUT)


class ModelCalls:
    """With no `visit`, the calls are staff's: nobody is shown their stage, and they use no visitor's share."""

    def __init__(self, context: TurnContext, visit: Visit | None = None) -> None:
        assert context.endpoint is not None
        self._context = context
        self._endpoint = context.endpoint
        self._is_for_a_customer = visit is not None
        self._visit = visit or Visit("", asyncio.Event())
        # With no address, as after a restart or behind an unnamed proxy, the share of the budget is the browser's.
        self._visitor = (visit.address or context.conversation.owner) if visit else ""

    async def complete(self, request: Request) -> Completion:
        if refusal := await self.in_thread(self._reserve, request):
            return Completion(error=refusal, was_sent=False)
        if self._is_for_a_customer:
            self._show_the_stage(request)
        start = time.monotonic()
        completion = await self._send(request)
        self._visit.seconds_left -= time.monotonic() - start
        await self.in_thread(self._account_for, request, completion)
        return completion

    async def in_thread(self, work: Callable[..., T], *args: Any) -> T:
        return await admission.run_after_others_from(self._visit.address, work, *args)

    async def before_the_deadline(self, work: Awaitable[T]) -> T:
        """Awaits a tool. Raises TimeoutError when the turn's time is up."""
        start = time.monotonic()
        try:
            return await asyncio.wait_for(work, self._visit.seconds_left)
        finally:
            self._visit.seconds_left -= time.monotonic() - start

    def _reserve(self, request: Request) -> str:
        """Reserves the request's tokens, or returns why it cannot be sent."""
        if self._visit.seconds_left <= 0:
            return f"No time was left of the {settings.MODEL_TIMEOUT:g} seconds."
        client.load_sdk()
        return token_budget.reserve(self._context.desk, self._visitor, request.tokens)

    def _show_the_stage(self, request: Request) -> None:
        conversation = self._context.conversation
        stage = broadcast.CHECKING if request.is_second_opinion else broadcast.WRITING
        broadcast.announce(conversation.owner, broadcast.STAGE, stage=stage, conversation=str(conversation.pk))

    async def _send(self, request: Request) -> Completion:
        interruption = self._visit.interruption
        if interruption.is_set():
            return Completion(error=INTERRUPTED, was_sent=False)
        call = asyncio.create_task(client.complete(self._endpoint, request, self._visit.seconds_left))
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
        token_budget.settle(self._context.desk, self._visitor, completion.tokens - request.tokens)
        if completion.was_sent and completion.error != INTERRUPTED:
            status.record_call(self._endpoint, completion.error)
