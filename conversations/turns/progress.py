"""Follows whether the assistant is helping, and offers a person when it is not."""

from dataclasses import replace

from django.utils.translation import gettext as _

from conversations.assistant.memory.buffer import Memory
from conversations.assistant.offline import keywords
from conversations.assistant.offline.plan import Chat, Clarify, Handoff, Outcome, Plan
from conversations.assistant.offline.quoter.compose import OFFER
from conversations.assistant.reply import Reply
from conversations.chat.misses import note_miss
from conversations.chat.transcript import Role, State
from conversations.models import Conversation, Miss, Turn

MISSES_BEFORE_AN_OFFER = 2
MOST_MISSES_COUNTED = 99


def record(conversation: Conversation, turn: Turn, plan: Plan, reply: Reply) -> None:
    """Updates the conversation's run of misses, and what the inbox and the reports filter it by."""
    asks_back_blindly = any(isinstance(part, Clarify) and not part.candidates for part in plan.parts)
    is_lost = asks_back_blindly and not plan.sources
    if reply.outcome is Outcome.UNKNOWN or is_lost or Chat("complaint") in plan.parts:
        conversation.misses = min(conversation.misses + 1, MOST_MISSES_COUNTED)
        conversation.is_satisfied = False
    else:
        conversation.misses = 0
        if Chat("thanks") in plan.parts and conversation.rating is None:
            _take_thanks_as_satisfaction(conversation)

    if reply.outcome is Outcome.UNKNOWN:
        conversation.had_unanswered = True
    if reply.violations:
        conversation.had_rejected_draft = True
        note_miss(conversation, turn.pk, Miss.Kind.REJECTED)
    elif reply.outcome is Outcome.UNKNOWN:
        note_miss(conversation, turn.pk, Miss.Kind.UNANSWERED)


def with_offer_of_a_person(conversation: Conversation, reply: Reply) -> Reply:
    """Adds the offer and its button after several misses in a row."""
    if conversation.misses < MISSES_BEFORE_AN_OFFER or conversation.state != State.ASSISTANT:
        return reply
    text = reply.text.replace(_(OFFER), "").strip()
    offer = _("Would you like a person to help with this?")
    button = {"action": "person", "label": _("Yes, get me a person")}
    return replace(reply, text=f"{text}\n\n{offer}", buttons=(button,))


def with_accepted_offer(plan: Plan, conversation: Conversation, memory: Memory) -> Plan:
    """Turns "yes" into a hand-over, if the last reply offered a person."""
    quoter_offered = conversation.misses > 0 and any(_(OFFER) in message.text for message in memory.messages[-1:])
    was_offered = quoter_offered or conversation.misses >= MISSES_BEFORE_AN_OFFER
    agrees = plan.parts == (Chat("agreement"),) or keywords.in_english(plan.question) == "yes"
    return replace(plan, parts=(Handoff(),)) if was_offered and agrees else plan


def _take_thanks_as_satisfaction(conversation: Conversation) -> None:
    """Thanks count if they follow an answer or a finished task, unless the customer gave that a thumbs-down."""
    last = conversation.messages.filter(role=Role.ASSISTANT).exclude(outcome=Outcome.CHAT).last()
    if last is None:
        return
    is_task_finished = last.outcome == Outcome.ACTION and not conversation.awaits
    if last.outcome == Outcome.ANSWERED or is_task_finished:
        conversation.is_satisfied = last.thumb >= 0
