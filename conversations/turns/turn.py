"""One turn, from the stored message to the stored reply. `transcript.accept` has stored the message."""

import asyncio
import logging
import time
from functools import partial

from django.db import DatabaseError, InterfaceError

from conversations.assistant.model.requests import Request
from conversations.llm.endpoint import current_endpoint
from conversations.orders import dialogue, refreshing
from conversations.realtime import broadcast
from conversations.turns import admission, statistics
from conversations.turns.context import TurnContext, load
from conversations.turns.delivery import deliver
from conversations.turns.model_calls import ModelCalls
from desk.db.threads import in_thread

FIRST_RETRY_SECONDS = 0.25
LONGEST_RETRY_SECONDS = 8

logger = logging.getLogger(__name__)


async def take_turn(turn_id: int, address: str, pause: float, interruption: asyncio.Event) -> bool:
    """Answers a pending turn. Returns whether it is over, with a reply or without. If not, it must start again.

    The reply is held back for `pause` seconds, in case another message follows. `interruption` is set when one does,
    or when a person takes over.
    """
    earliest_delivery = time.monotonic() + pause
    async with admission.place_for(turn_id, address):
        interruption.clear()  # What came while the turn waited is about to be read.
        context = await in_thread(lambda: load(turn_id, current_endpoint()))
    if context is None:
        return True
    await _let_the_model_draft(context, address, interruption)
    if interruption.is_set():
        await in_thread(statistics.store_usage, context)
        return False
    if intent := context.order_intent:
        refresh = partial(dialogue.refresh_for_message, context.turn.conversation, intent, context.plan.question)
        context.refreshed_orders = await refreshing.within_the_deadline(refresh)
    await asyncio.sleep(earliest_delivery - time.monotonic())
    return await _deliver_when_the_database_answers(context, address)


async def _let_the_model_draft(context: TurnContext, address: str, interruption: asyncio.Event) -> None:
    if not (context.writer and context.endpoint):
        return
    conversation = context.turn.conversation

    def show_the_stage(request: Request) -> None:
        stage = broadcast.CHECKING if request.is_second_opinion else broadcast.WRITING
        broadcast.announce(conversation.owner, broadcast.STAGE, stage=stage, conversation=str(conversation.pk))

    # With no address, as after a restart or behind an unnamed proxy, the share of the budget is the browser's.
    calls = ModelCalls(context.writer, context.desk, context.endpoint, address or conversation.owner)
    with context.stopwatch.timing("draft"):
        await calls.run(partial(admission.run_after_others_from, address), show_the_stage, interruption)


async def _deliver_when_the_database_answers(context: TurnContext, address: str) -> bool:
    """A draft has been paid for, so it is kept until it can be stored. Any other turn can simply be run again."""
    wait = FIRST_RETRY_SECONDS
    while True:
        try:
            return await admission.run_after_others_from(address, deliver, context)
        except (DatabaseError, InterfaceError):
            if context.writer is None:
                raise
            logger.exception("Turn %s could not be stored yet. Its draft is kept.", context.turn.pk)
        await asyncio.sleep(wait)
        wait = min(2 * wait, LONGEST_RETRY_SECONDS)
