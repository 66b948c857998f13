"""The steps of a turn: recall, understand, retrieve, draft, check, deliver. `transcript.accept` comes first."""

import asyncio
import time
from functools import partial

from catalog.search.lookup import shared_library
from conversations.assistant.prompt import Voice, build_prompt, estimate_tokens
from conversations.assistant.references.page_context import with_page_context
from conversations.assistant.reply import choose_reply, wants_a_draft
from conversations.assistant.retrieval.evidence import gather_evidence
from conversations.chat import transcript
from conversations.chat.language import speaking
from conversations.chat.source_cards import cards_for
from conversations.llm import client, token_budget
from conversations.llm.client import Draft
from conversations.models import Conversation, Message, Turn
from conversations.pipeline.side_effects import apply_side_effects
from conversations.pipeline.trace import Prepared, Stopwatch, figures_of, report, tokens_of, trace_of
from conversations.pipeline.understand import plan_for
from conversations.realtime import broadcast
from desk.db import sql
from desk.db.threads import in_thread
from desk.models import DeskSettings

MAX_REREADS = 5


async def take_turn(turn_id: int, interruption: asyncio.Event, pause: float = 0) -> Message | bool:
    """Returns the reply; True if no reply is due; False if the customer wrote again, so the turn must restart.

    The reply is held back for `pause` seconds, in case another message follows.
    """
    earliest = time.monotonic() + pause
    begun = await in_thread(_begin, turn_id, may_finish=not pause)
    if not isinstance(begun, tuple):
        return begun
    work, draft = begun
    if work.prompt:
        broadcast.announce(work.turn.conversation.owner, broadcast.STAGE, stage=broadcast.WRITING)
        with work.stopwatch.step("draft"):
            if (written := await _draft_unless(interruption, work.prompt)) is None:
                return False
        broadcast.announce(work.turn.conversation.owner, broadcast.STAGE, stage=broadcast.CHECKING)
        draft = written
    await asyncio.sleep(max(0, earliest - time.monotonic()))
    return await in_thread(conclude, work, draft)


def _begin(turn_id: int, may_finish: bool) -> tuple[Prepared, Draft] | Message | bool:
    """Prepares the turn. One that needs no model is also finished here, which saves a switch of threads."""
    work = prepare(turn_id, Stopwatch(), client.is_configured())
    if work is None:
        return True
    if work.prompt and token_budget.reserve(work.desk, estimate_tokens(work.prompt)):
        return work, Draft()
    excuse, work.prompt = Draft(error="Today's token budget is used up." if work.prompt else ""), []
    return conclude(work, excuse) if may_finish else (work, excuse)


def prepare(turn_id: int, stopwatch: Stopwatch, has_model: bool) -> Prepared | None:
    with stopwatch.step("recall"):
        turn = sql.first(Turn, "WHERE id = %s AND state = 'pending'", turn_id)
        if not (turn and (conversation := sql.first(Conversation, "WHERE id = %s", turn.conversation_id))):
            return None
        turn.conversation, desk = conversation, DeskSettings.load()
        burst = sql.values(Message, ("seq", "text", "viewing"), "WHERE turn_id = %s ORDER BY seq", turn_id)
        memory = transcript.recall(turn.conversation, burst[0][0], desk.memory_budget)
    voice, today = voice_of(desk), desk.today()
    question, (covers, _, viewing) = "\n".join(text for _, text, _ in burst), burst[-1]
    with stopwatch.step("understand"), speaking(conversation, desk):
        catalogue = shared_library().open(desk.wall_clock())
        in_view = with_page_context(memory, question, viewing, catalogue.known_as(viewing))
        plan = plan_for(question, turn.conversation, in_view, catalogue, desk, today)
    with stopwatch.step("retrieve"):
        evidence = gather_evidence(plan, memory, catalogue)
    prompt = build_prompt(plan, memory, evidence, voice, today) if has_model and wants_a_draft(plan, voice) else []
    return Prepared(turn, burst[0][0], covers, desk, memory, plan, evidence, voice, today, prompt, stopwatch)


def conclude(work: Prepared, draft: Draft) -> Message | bool:
    """Checks and delivers. If an entry changed while the model wrote, the new rows are quoted instead."""
    prompt = work.prompt
    token_budget.settle(work.desk, sum(tokens_of(prompt, draft)) - estimate_tokens(prompt))
    with speaking(work.turn.conversation, work.desk):
        for rereads in range(MAX_REREADS):
            with work.stopwatch.step("check"):
                reply = choose_reply(work.plan, work.evidence, work.voice, work.today, "" if rereads else draft.text)
            trace = trace_of(work, prompt, draft, reply, was_outdated=rereads > 0)
            figures, cards = figures_of(work.turn, trace, reply), cards_for(reply.sources, work.plan)
            try:
                is_over = transcript.deliver(
                    work.turn,
                    work.covers,
                    reply,
                    work.evidence,
                    {"trace": trace, **figures},
                    cards,
                    partial(apply_side_effects, work),
                )
            except transcript.Outdated:
                if (fresh := prepare(work.turn.pk, work.stopwatch, has_model=False)) is None:
                    return True
                work = fresh
            else:
                report(work.turn, figures, reply)
                return work.turn.reply or is_over
    return False


def voice_of(desk: DeskSettings) -> Voice:
    quotes_policies = desk.policy_wording == DeskSettings.PolicyWording.QUOTED
    return Voice(desk.name, desk.tone, desk.extra_instructions, desk.time_zone, quotes_policies)


async def _draft_unless(interruption: asyncio.Event, prompt: list[dict[str, str]]) -> Draft | None:
    writing, interrupted = asyncio.create_task(client.write(prompt)), asyncio.create_task(interruption.wait())
    try:
        await asyncio.wait([writing, interrupted], return_when=asyncio.FIRST_COMPLETED)
        return writing.result() if writing.done() else None
    finally:
        writing.cancel()
        interrupted.cancel()
