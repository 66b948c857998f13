"""Answers as a customer would be answered, but stores no conversation and has no side effect.

So it counts in no report, alerts nobody and touches no order. Its tokens do count towards the day's budget.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from conversations.assistant.memory.buffer import Memory
from conversations.assistant.model.writer import USUAL_CALLS, USUAL_REPLY_TOKENS
from conversations.assistant.offline.plan import Outcome, Plan
from conversations.assistant.reply import Reply
from conversations.chat.language import speaking
from conversations.chat.source_cards import cards_for
from conversations.chat.transcript import columns_of
from conversations.customers.redaction import mask_secrets
from conversations.llm import client
from conversations.llm.endpoint import Endpoint
from conversations.models import Conversation, Message, Turn
from conversations.turns.context import TurnContext, build
from conversations.turns.delivery import choose_reply
from conversations.turns.effects import acknowledgement
from conversations.turns.model_calls import ModelCalls
from conversations.turns.trace import trace_of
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
    """Answers each question by itself. The model is called for all of them at once."""
    return answer([context_for(question, desk, endpoint) for question in questions])


def answer(contexts: Sequence[TurnContext]) -> list[Answer]:
    if any(context.writer for context in contexts):
        client.run(_draft_all(contexts))
    return [_answer_of(context) for context in contexts]


def usual_tokens(question: Question, desk: DeskSettings, endpoint: Endpoint) -> tuple[int, int]:
    """An estimate of the prompt and reply tokens, made without calling the model."""
    writer = context_for(question, desk, endpoint).writer
    if writer is None:
        return 0, 0
    return USUAL_CALLS * writer.build_request().tokens, USUAL_CALLS * USUAL_REPLY_TOKENS


def context_for(question: Question, desk: DeskSettings, endpoint: Endpoint | None) -> TurnContext:
    if endpoint:
        endpoint = replace(endpoint, is_for_customers=False)
    # No customer has this owner, so there are no notes and no earlier conversations.
    conversation = Conversation(owner="dry run")
    message = Message(seq=1, text=mask_secrets(question.text), viewing=question.viewing)
    if question.history.messages:
        last = question.history.messages[-1]
        message.seq = last.seq + 1
        conversation.misses = 1 if last.outcome == Outcome.UNKNOWN else 0
    memory = question.history.last(desk.memory_budget)
    return build(Turn(conversation=conversation), [message], memory, desk, endpoint)


async def _draft_all(contexts: Sequence[TurnContext]) -> None:
    await asyncio.gather(*map(_draft, contexts))


async def _draft(context: TurnContext) -> None:
    if context.writer and context.endpoint:
        with context.stopwatch.timing("draft"):
            await ModelCalls(context.writer, context.desk, context.endpoint).run()


def _answer_of(context: TurnContext) -> Answer:
    with speaking(context.turn.conversation, context.desk):
        plan, reply = choose_reply(context)
        trace = trace_of(context, reply)
        trace["left_out"] = _left_out(plan, reply)
        trace["is_a_guess"] = any(quote.is_weak for quote in reply.quotes)
        reply = acknowledgement(plan, reply) or reply
        cards = cards_for(reply.sources, reply.quotes)
        return Answer(plan.question, columns_of(reply, cards), trace)


def _left_out(plan: Plan, reply: Reply) -> str:
    """Says what a real chat would have done besides answering."""
    if plan.order_intent:
        return "A real chat would now begin a task, such as asking for the order number. A test begins none."
    if reply.outcome is Outcome.HANDOFF:
        return "A real chat would now call a person. A test alerts nobody."
    return ""
