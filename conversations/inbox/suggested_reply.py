"""Drafts a reply for staff, from the same evidence and through the same check as the assistant's."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from django.utils import translation
from django.utils.text import Truncator

from catalog.search.engine import search_engine
from conversations.assistant.model.outcome import reply_of
from conversations.assistant.model.writer import Situation, Writer
from conversations.assistant.offline.plan import Categories, Chat, Clarify, Handoff, Items, Outcome, Plan, Quote
from conversations.assistant.offline.planning.message import understand
from conversations.assistant.offline.quoter.compose import OFFER
from conversations.assistant.protocols import Catalogue
from conversations.assistant.reply import Author, quoted_reply
from conversations.chat import transcript
from conversations.chat.language import speaking
from conversations.exceptions import Refused
from conversations.llm import client
from conversations.llm.endpoint import Endpoint, current_endpoint
from conversations.models import Conversation, Message, Turn
from conversations.turns.context import TurnContext, build, voice_of
from conversations.turns.model_calls import ModelCalls
from conversations.turns.statistics import usage_of
from desk.languages import ENGLISH
from desk.models import DeskSettings

MESSAGES_SEARCHED = 6


@dataclass(frozen=True)
class Suggestion:
    markdown: str
    remark: str  # For staff: what it answers, and where it comes from.


def suggest_reply(conversation: Conversation) -> Suggestion:
    desk = DeskSettings.load()
    endpoint = current_endpoint()
    context = _latest_question(conversation, desk)
    if context is None:
        raise Refused("The customer has asked nothing to draft a reply to.", 409)
    catalogue = search_engine().open(desk.wall_clock())
    with speaking(conversation, desk):
        plan = _only_answers(context, catalogue)
    writer = _draft(context, plan, catalogue, endpoint) if endpoint else None
    with speaking(conversation, desk):
        if writer:
            _, reply = reply_of(writer)
        else:
            reply = quoted_reply(plan, context.today)
        text = reply.text.replace(translation.gettext(OFFER), "").strip()
    is_quoted = reply.author is Author.QUOTER
    why = _why_no_draft(writer) if writer and is_quoted else ""
    question = f"#{context.last_seq}, “{Truncator(context.plan.question).chars(60)}”"
    if not text:
        raise Refused(f"{why}The catalogue has nothing to quote for {question}.", 409)
    origin = "Quoted from the catalogue" if is_quoted else "Drafted by the model and checked against the catalogue"
    return Suggestion(text, f"{why}{origin}, for {question}. Read it before you send it.")


def _latest_question(conversation: Conversation, desk: DeskSettings) -> TurnContext | None:
    """Returns the context of the customer's latest message that needs an answer, or None if there is none."""
    for burst in _latest_messages(conversation):
        context = _context_for(conversation, burst, desk)
        if _needs_an_answer(context.plan):
            return context
    return None


def _latest_messages(conversation: Conversation) -> Iterator[list[Message]]:
    """Yields the unanswered messages together, then each earlier message of the customer, newest first.

    Earlier messages that were steps of an order task are left out.
    """
    unanswered = transcript.unanswered(conversation)
    if any(message.text for message in unanswered):
        yield unanswered
    earlier = (
        conversation.messages.filter(role=Message.Role.CUSTOMER)
        .exclude(pk__in=[message.pk for message in unanswered])
        .exclude(text="")
        .exclude(turn__messages__outcome=Outcome.ACTION)
    )
    for message in earlier.order_by("-seq")[:MESSAGES_SEARCHED]:
        yield [message]


def _context_for(conversation: Conversation, burst: list[Message], desk: DeskSettings) -> TurnContext:
    memory = transcript.recall(conversation, burst[0].seq, desk.memory_budget)
    return build(Turn(conversation=conversation), burst, memory, desk, endpoint=None)


def _needs_an_answer(plan: Plan) -> bool:
    """Whether the message is more than small talk or a mere request for a person."""
    return not all(isinstance(part, Chat) or part == Handoff() for part in plan.parts)


def _only_answers(context: TurnContext, catalogue: Catalogue) -> Plan:
    """Returns the plan with only the parts that answer the customer.

    A suggestion calls nobody and begins no task, so a request about an order gets the policy.
    """
    plan = context.plan
    if plan.order_intent:
        plan = understand(plan.question, context.memory_with_page, catalogue, context.today)
    answers = (part for part in plan.parts if isinstance(part, Items | Quote | Categories | Clarify))
    return replace(context.plan, parts=tuple(answers), noticed=())


def _draft(context: TurnContext, plan: Plan, catalogue: Catalogue, endpoint: Endpoint) -> Writer:
    with translation.override(ENGLISH):
        situation = Situation(files=context.file_count, is_for_staff=True)
        writer = Writer(plan, context.memory_with_page, catalogue, voice_of(context.desk), context.today, situation)
    client.run(ModelCalls(writer, context.desk, endpoint).run())
    with transcript.editing(context.turn.conversation_id) as conversation:  # So that the reports count its cost.
        conversation.turns.create(state=Turn.State.SUGGESTION, **usage_of(context.turn, writer))
    return writer


def _why_no_draft(writer: Writer) -> str:
    return "The check stopped the model's draft. " if writer.attempts else "The model wrote no draft. "
