"""The steps of a turn: recall, understand, retrieve, draft, check, deliver. `transcript.accept` comes first."""

import asyncio
import logging
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from django.db import DatabaseError, InterfaceError
from django.utils import translation

from catalog.search.engine import search_engine
from conversations.assistant.drafting.outcome import needs_the_model, reply_of
from conversations.assistant.drafting.prompt import Voice
from conversations.assistant.drafting.requests import Request
from conversations.assistant.drafting.writer import Situation, Writer
from conversations.assistant.memory.buffer import Memory
from conversations.assistant.plan import Chat, Plan
from conversations.assistant.references.page_context import with_page_context
from conversations.assistant.reply import Reply, quoted_reply
from conversations.assistant.retrieval.plan_entries import gather_evidence
from conversations.chat import transcript
from conversations.chat.language import speaking
from conversations.chat.source_cards import cards_for
from conversations.chat.stored_traces import columns_for
from conversations.customers import notes
from conversations.llm.endpoint import Endpoint, current_endpoint
from conversations.models import Conversation, Message, Turn
from conversations.orders import lookups
from conversations.realtime import broadcast
from conversations.turns.effects import apply_side_effects
from conversations.turns.model_calls import Calls
from conversations.turns.trace import Prepared, Stopwatch, report, statistics_of, trace_of
from conversations.turns.turn_queue import Steps
from conversations.turns.understand import plan_for
from desk.db import sql
from desk.db.thread_priority import yield_if_costly
from desk.languages import ENGLISH
from desk.models import DeskSettings

logger = logging.getLogger(__name__)

FIRST_WAIT, LONGEST_WAIT = 0.25, 8  # seconds
MAX_REREADS = 5
ONLY_FILES = Plan("", (Chat("acknowledgement"),))
LONG_QUESTION = 1000  # Characters. Longer ones are costly to read, so they wait for each other.


class Asked(NamedTuple):
    """A message that is to be answered."""

    seq: int
    text: str
    viewing: str = ""
    files: int | None = None


async def take_turn(turn_id: int, interruption: asyncio.Event, pause: float, visitor: str) -> Message | bool:
    """Returns the reply; True if no reply is due; False if the customer wrote again, so the turn must restart.

    The reply is held back for `pause` seconds, in case another message follows.
    """
    earliest = time.monotonic() + pause
    steps = Steps(turn_id, visitor, on_start=interruption.clear)  # What came while it waited is about to be read.
    begun = await lookups.run_in_threads(
        partial(_begin_unless_long, turn_id, visitor, may_finish=not pause), steps.first
    )
    if begun is None:
        steps.is_long = True
        begun = await lookups.run_in_threads(partial(_begin, turn_id, visitor, may_finish=not pause), steps.first)
    assert begun is not None
    if not isinstance(begun, tuple):
        return begun
    work, calls = begun
    if calls:
        with work.stopwatch.step("draft"):
            if not await _draft_unless(interruption, calls, work.turn.conversation, steps):
                return False
    await asyncio.sleep(max(0, earliest - time.monotonic()))
    wait = FIRST_WAIT
    while True:
        try:
            return await lookups.run_in_threads(partial(conclude, work), steps.later)
        except (DatabaseError, InterfaceError):
            if not calls:
                raise
            logger.exception("Turn %s could not be stored. Its draft is kept, and will be tried again.", turn_id)
        await asyncio.sleep(wait)
        wait = min(2 * wait, LONGEST_WAIT)


def _begin_unless_long(
    turn_id: int, visitor: str, may_finish: bool
) -> tuple[Prepared, Calls | None] | Message | bool | None:
    texts = sql.values(Message, ("text",), "WHERE turn_id = %s", turn_id)
    return None if sum(len(text) for (text,) in texts) > LONG_QUESTION else _begin(turn_id, visitor, may_finish)


def _begin(turn_id: int, visitor: str, may_finish: bool) -> tuple[Prepared, Calls | None] | Message | bool:
    """Prepares the turn. One that needs no model is also finished here, which saves a switch of threads."""
    work = prepare(turn_id, Stopwatch(), current_endpoint())
    if work is None:
        return True
    if work.writer and work.endpoint:
        # With no address, as after a restart or behind an unnamed proxy, the share is the browser's.
        calls = Calls(work.writer, work.desk, work.endpoint, visitor or work.turn.conversation.owner)
        calls.advance()
        if calls.request:
            return work, calls
    return conclude(work) if may_finish else (work, None)


def prepare(turn_id: int, stopwatch: Stopwatch, endpoint: Endpoint | None) -> Prepared | None:
    with stopwatch.step("recall"):
        turn = sql.first(Turn, "WHERE id = %s AND state = 'pending'", turn_id)
        if not (turn and (conversation := sql.first(Conversation, "WHERE id = %s", turn.conversation_id))):
            return None
        turn.conversation, desk = conversation, DeskSettings.load()
        columns = ("seq", "text", "viewing", "file_count")
        burst = [Asked(*row) for row in sql.values(Message, columns, "WHERE turn_id = %s ORDER BY seq", turn_id)]
        memory = transcript.recall(turn.conversation, burst[0].seq, desk.memory_budget)
    return understand_and_retrieve(turn, burst, memory, desk, stopwatch, endpoint)


def understand_and_retrieve(
    turn: Turn,
    burst: Sequence[Asked],
    memory: Memory,
    desk: DeskSettings,
    stopwatch: Stopwatch,
    endpoint: Endpoint | None,
) -> Prepared:
    """Writes nothing."""
    conversation, voice, today = turn.conversation, voice_of(desk), desk.today()
    question, viewing = "\n".join(each.text for each in burst if each.text), burst[-1].viewing
    files = sum(each.files or 0 for each in burst)
    with stopwatch.step("understand"), speaking(conversation, desk):
        catalogue = search_engine().open(desk.wall_clock())
        in_view = with_page_context(memory, question, viewing, catalogue.known_as(viewing))
        plan = plan_for(question, conversation, in_view, catalogue, desk, today) if question else ONLY_FILES
    with stopwatch.step("retrieve"), translation.override(ENGLISH):
        evidence, writer = gather_evidence(plan, memory, catalogue), None
        if endpoint and question and needs_the_model(plan, voice):
            is_waiting = conversation.state == Conversation.State.WAITING
            interests = partial(notes.interests_of, conversation.owner)
            situation = Situation(lookups.are_possible(), desk.keeps_notes, is_waiting, interests, files)
            writer = Writer(plan, in_view, catalogue, voice, today, situation)
    return Prepared(
        turn,
        burst[0].seq,
        burst[-1].seq,
        desk,
        memory,
        plan,
        evidence,
        today,
        writer,
        endpoint,
        stopwatch,
        files,
        in_view,
    )


def conclude(work: Prepared) -> Message | bool:
    """Delivers. If an entry changed while the model wrote, the new rows are quoted instead."""
    writer = work.writer
    with speaking(work.turn.conversation, work.desk):
        for rereads in range(MAX_REREADS):
            plan, reply = choose_reply(work)
            trace = trace_of(work, writer, reply, was_outdated=rereads > 0)
            figures = statistics_of(work.turn, trace, reply)
            cards = cards_for(reply.sources, reply.quotes)
            yield_if_costly()  # It cannot once it holds the transaction.
            try:
                is_over = transcript.deliver(
                    work.turn,
                    work.covers,
                    reply,
                    work.read,
                    {**columns_for(trace), **figures},
                    cards,
                    partial(apply_side_effects, replace(work, plan=plan)),
                )
            except transcript.Outdated:
                if (fresh := prepare(work.turn.pk, work.stopwatch, endpoint=None)) is None:
                    return True
                if writer and writer.action and fresh.covers == work.covers:  # It rests on no entry.
                    fresh.plan = replace(fresh.plan, parts=(writer.action,))
                work = replace(fresh, endpoint=work.endpoint)  # For the trace.
            else:
                report(work.turn, figures, reply)
                return work.turn.reply or is_over
    return False


def choose_reply(work: Prepared) -> tuple[Plan, Reply]:
    """The model's if it was asked, else the quoter's. Call it in the conversation's language."""
    with work.stopwatch.step("check"):
        return reply_of(work.writer) if work.writer else (work.plan, quoted_reply(work.plan, work.today))


def voice_of(desk: DeskSettings) -> Voice:
    quotes_policies = desk.policy_wording == DeskSettings.PolicyWording.QUOTED
    return Voice(desk.name, desk.tone, desk.extra_instructions, desk.time_zone, quotes_policies)


async def _draft_unless(interruption: asyncio.Event, calls: Calls, conversation: Conversation, steps: Steps) -> bool:
    def announce(request: Request) -> None:
        stage = broadcast.CHECKING if request.is_second_opinion else broadcast.WRITING
        broadcast.announce(conversation.owner, broadcast.STAGE, stage=stage, conversation=str(conversation.pk))

    writing = asyncio.create_task(calls.run(announce, steps.later))
    interrupted = asyncio.create_task(interruption.wait())
    try:
        await asyncio.wait([writing, interrupted], return_when=asyncio.FIRST_COMPLETED)
        if writing.done():
            writing.result()
        return writing.done()
    finally:
        writing.cancel()
        interrupted.cancel()
