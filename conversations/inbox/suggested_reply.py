"""Drafts a reply for staff, from the same evidence and through the same check as the assistant's."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.utils.text import Truncator

from conversations.assistant.model.writer import Writer
from conversations.assistant.outcome import Outcome
from conversations.assistant.reply import Author
from conversations.chat import transcript
from conversations.customers.verification import MASKED_CODE
from conversations.exceptions import Refused
from conversations.llm import client
from conversations.llm.endpoint import current_endpoint
from conversations.models import Conversation, Message, Turn
from conversations.turns import answering
from conversations.turns.context import TurnContext
from conversations.turns.statistics import usage_of
from desk.models import DeskSettings

MESSAGES_SEARCHED = 6


@dataclass(frozen=True)
class Suggestion:
    markdown: str
    remark: str  # For staff: what it answers, and where it comes from.


def suggest_reply(conversation: Conversation) -> Suggestion:
    context = _latest_question(conversation)
    if context is None:
        raise Refused("The customer has asked nothing to draft a reply to.", 409)
    result = context.result or client.run(answering.answer(context))
    writer = context.writer
    if writer:
        with transcript.editing(conversation.pk) as conversation:  # So that the reports count its cost.
            conversation.turns.create(state=Turn.State.SUGGESTION, **usage_of(context.turn, writer))
    is_quoted = result.reply.author is Author.QUOTER
    why = _why_no_draft(writer) if writer and is_quoted else ""
    question = f"#{context.last_seq}, “{Truncator(context.question).chars(60)}”"
    if not result.reply.text:
        raise Refused(f"{why}The catalogue has nothing to quote for {question}.", 409)
    origin = "Quoted from the catalogue" if is_quoted else "Drafted by the model and checked against the catalogue"
    return Suggestion(result.reply.text, f"{why}{origin}, for {question}. Read it before you send it.")


def _latest_question(conversation: Conversation) -> TurnContext | None:
    """Begins a turn on the customer's latest message. With no model, small talk is passed over."""
    desk = DeskSettings.load()
    endpoint = current_endpoint()
    for burst in _latest_messages(conversation):
        memory = transcript.recall(conversation, burst[0].seq, desk.memory_budget)
        context = TurnContext(Turn(conversation=conversation), burst, memory, desk, endpoint, is_for_staff=True)
        result = answering.begin(context).result
        if result is None or result.reply.outcome is not Outcome.CHAT:
            return context
    return None


def _latest_messages(conversation: Conversation) -> Iterator[list[Message]]:
    """Yields the unanswered messages together, then each earlier message of the customer, newest first.

    One that gave the mailed code is left out.
    """
    unanswered = transcript.unanswered(conversation)
    if any(message.text for message in unanswered):
        yield unanswered
    earlier = (
        conversation.messages.filter(role=Message.Role.CUSTOMER)
        .exclude(pk__in=[message.pk for message in unanswered])
        .exclude(text="")
        .exclude(text__contains=MASKED_CODE)
    )
    for message in earlier.order_by("-seq")[:MESSAGES_SEARCHED]:
        yield [message]


def _why_no_draft(writer: Writer) -> str:
    return "The check stopped the model's draft. " if writer.attempts else "The model wrote no draft. "
