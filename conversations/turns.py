"""One turn: recall, understand, retrieve, draft, check, deliver. `transcript.accept` came before it."""

import asyncio
from functools import partial

from catalog.lookup import shared_library
from conversations import live, llm, spending, transcript
from conversations.assistant.prompt import Voice, build_prompt, estimate_tokens
from conversations.assistant.reply import choose_reply, wants_a_draft
from conversations.assistant.retrieval import gather_evidence
from conversations.assistant.screen import with_screen
from conversations.assistant.understanding import understand
from conversations.cards import cards_for
from conversations.follow_up import follow_up, with_accepted_offer
from conversations.llm import Draft
from conversations.models import Message, Turn
from conversations.threads import in_thread
from conversations.trace import Prepared, Stopwatch, report, tokens_of, trace_of
from desk.models import DeskSettings

MAX_REREADS = 5


async def take_turn(turn_id: int, interruption: asyncio.Event) -> Message | bool:
    """The reply. True if there is to be none, and False if the customer wrote again, so that it must start over."""
    work = await in_thread(_begin, turn_id)
    if not isinstance(work, Prepared):
        return work
    live.announce(work.turn.conversation.owner, live.STAGE, stage=live.WRITING)
    with work.stopwatch.step("draft"):
        draft = await _draft_unless(interruption, work.prompt)
    if draft is None:
        return False
    live.announce(work.turn.conversation.owner, live.STAGE, stage=live.CHECKING)
    return await in_thread(conclude, work, draft)


def _begin(turn_id: int) -> Prepared | Message | bool:
    """A turn that needs no model is finished here and now."""
    work = prepare(turn_id, Stopwatch(), llm.is_configured())
    if work is None:
        return True
    if work.prompt and spending.reserve(work.desk, estimate_tokens(work.prompt)):
        return work
    excuse, work.prompt = "Today's token budget is used up." if work.prompt else "", []
    return conclude(work, Draft(error=excuse))


def prepare(turn_id: int, stopwatch: Stopwatch, has_model: bool) -> Prepared | None:
    with stopwatch.step("recall"):
        turn = Turn.objects.select_related("conversation").filter(pk=turn_id, state=Turn.State.PENDING).first()
        if turn is None:
            return None
        desk, burst = DeskSettings.load(), list(turn.messages.values_list("seq", "text", "viewing"))
        memory = transcript.recall(turn.conversation, burst[0][0], desk.memory_budget)
    voice, today = voice_of(desk), desk.today()
    question, (covers, _, viewing) = "\n".join(text for _, text, _ in burst), burst[-1]
    with stopwatch.step("understand"):
        catalogue = shared_library().open(desk.wall_clock())
        in_view = with_screen(memory, question, viewing, catalogue.known_as(viewing))
        plan = with_accepted_offer(understand(question, in_view, catalogue, today), turn.conversation, memory)
    with stopwatch.step("retrieve"):
        evidence = gather_evidence(plan, memory, catalogue)
    prompt = build_prompt(plan, memory, evidence, voice, today) if has_model and wants_a_draft(plan, voice) else []
    return Prepared(turn, burst[0][0], covers, desk, memory, plan, evidence, voice, today, prompt, stopwatch)


def conclude(work: Prepared, draft: Draft) -> Message | bool:
    """Checks and delivers. If an entry changed while the model wrote, the new rows are quoted instead."""
    prompt = work.prompt
    spending.settle(work.desk, sum(tokens_of(prompt, draft)) - estimate_tokens(prompt))
    for rereads in range(MAX_REREADS):
        with work.stopwatch.step("check"):
            reply = choose_reply(work.plan, work.evidence, work.voice, work.today, "" if rereads else draft.text)
        trace, cards = (
            trace_of(work, prompt, draft, reply, was_outdated=rereads > 0),
            cards_for(reply.sources, work.plan),
        )
        try:
            is_over = transcript.deliver(
                work.turn, work.covers, reply, work.evidence, trace, cards, partial(follow_up, work.plan)
            )
        except transcript.Outdated:
            if (fresh := prepare(work.turn.pk, work.stopwatch, has_model=False)) is None:
                return True
            work = fresh
        else:
            report(work.turn, trace, reply)
            return work.turn.reply or is_over
    return False


def voice_of(desk: DeskSettings) -> Voice:
    quotes_policies = desk.policy_wording == DeskSettings.PolicyWording.QUOTED
    return Voice(desk.name, desk.tone, desk.extra_instructions, desk.time_zone, quotes_policies)


async def _draft_unless(interruption: asyncio.Event, prompt: list[dict[str, str]]) -> Draft | None:
    writing, interrupted = asyncio.create_task(llm.write(prompt)), asyncio.create_task(interruption.wait())
    try:
        await asyncio.wait([writing, interrupted], return_when=asyncio.FIRST_COMPLETED)
        return writing.result() if writing.done() else None
    finally:
        writing.cancel()
        interrupted.cancel()
