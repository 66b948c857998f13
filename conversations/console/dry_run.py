"""Answers as a customer would be answered, but stores no conversation and has no side effect.

So it counts in no report, alerts nobody and touches no order. Its tokens do count towards the day's budget.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from conversations.assistant.drafting.writer import USUAL_CALLS, USUAL_REPLY_TOKENS
from conversations.assistant.memory.buffer import Memory
from conversations.assistant.plan import Outcome, Plan
from conversations.assistant.reply import Reply
from conversations.chat.language import speaking
from conversations.chat.source_cards import cards_for
from conversations.chat.transcript import columns_of
from conversations.customers.redaction import mask_secrets
from conversations.llm import client
from conversations.llm.endpoint import Endpoint
from conversations.models import Conversation, Message, Turn
from conversations.turns.effects import acknowledgement
from conversations.turns.model_calls import Calls
from conversations.turns.trace import Prepared, Stopwatch, trace_of
from conversations.turns.turn import Asked, choose_reply, understand_and_retrieve
from desk.models import DeskSettings


@dataclass(frozen=True)
class Question:
    text: str
    history: Memory = field(default_factory=Memory)  # All that came before. The budget cuts it.
    viewing: str = ""


@dataclass(frozen=True)
class Answer:
    question: str
    reply: dict[str, Any]  # The columns of its message.
    trace: dict[str, Any]

    @property
    def message(self) -> Message:
        return Message.unsaved_reply(self.reply, self.trace["asked_at"] + 1)


def ask(questions: Sequence[Question], desk: DeskSettings, endpoint: Endpoint | None) -> list[Answer]:
    """The model is called for all of them at once."""
    endpoint = endpoint and replace(endpoint, is_for_customers=False)
    prepared = [_prepare(question, desk, endpoint) for question in questions]
    waiting = [(work, Calls(work.writer, desk, endpoint)) for work in prepared if work.writer and endpoint]
    for _, calls in waiting:
        calls.advance()
    if waiting:
        client.run(_draft_all(waiting))
    return [_conclude(work) for work in prepared]


def usual_tokens(question: Question, desk: DeskSettings, endpoint: Endpoint) -> tuple[int, int]:
    """An estimate of the prompt and reply tokens, made without calling the model."""
    writer = _prepare(question, desk, endpoint).writer
    request = next(writer.steps(), None) if writer else None
    return (USUAL_CALLS * request.tokens, USUAL_CALLS * USUAL_REPLY_TOKENS) if request else (0, 0)


def _prepare(question: Question, desk: DeskSettings, endpoint: Endpoint | None) -> Prepared:
    earlier = question.history.messages
    # No customer has this owner, so there are no notes and no earlier conversations.
    conversation = Conversation(owner="dry run", misses=int(bool(earlier) and earlier[-1].outcome == Outcome.UNKNOWN))
    burst = [Asked(earlier[-1].seq + 1 if earlier else 1, mask_secrets(question.text), question.viewing)]
    memory = question.history.last(desk.memory_budget)
    return understand_and_retrieve(Turn(conversation=conversation), burst, memory, desk, Stopwatch(), endpoint)


async def _draft_all(waiting: list[tuple[Prepared, Calls]]) -> None:
    async def draft(work: Prepared, calls: Calls) -> None:
        with work.stopwatch.step("draft"):
            await calls.run()

    await asyncio.gather(*(draft(*each) for each in waiting))


def _conclude(work: Prepared) -> Answer:
    with speaking(work.turn.conversation, work.desk):
        plan, reply = choose_reply(work)
        trace = trace_of(work, work.writer, reply, was_outdated=False)
        trace |= {"left_out": _left_out(plan, reply), "is_a_guess": any(quote.is_weak for quote in reply.quotes)}
        reply = acknowledgement(plan, reply) or reply
        return Answer(plan.question, columns_of(reply, cards_for(reply.sources, reply.quotes)), trace)


def _left_out(plan: Plan, reply: Reply) -> str:
    if plan.order_intent:
        return "A real chat would now begin a task, such as asking for the order number. A test begins none."
    return "A real chat would now call a person. A test alerts nobody." if reply.outcome is Outcome.HANDOFF else ""
