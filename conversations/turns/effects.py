"""Applies a reply's effects: notes, order tasks, hand-over. It runs in the transaction that stores the reply."""

from dataclasses import replace

from django.utils.translation import gettext as _

from catalog.figures import Kind, find_figures
from conversations.assistant.offline.note_extraction import INTEREST, refusal_to_keep
from conversations.assistant.offline.order_intents import OWN_NOTES
from conversations.assistant.offline.plan import Handoff, OrderIntent, Outcome, Plan
from conversations.assistant.reply import Author, Reply
from conversations.chat import handoff
from conversations.chat.transcript import State
from conversations.customers import notes
from conversations.customers.redaction import MASK
from conversations.exceptions import Refused
from conversations.models import Conversation
from conversations.orders import dialogue
from conversations.orders.task_state import TaskReply
from conversations.turns import file_receipts, progress
from conversations.turns.context import TurnContext


def apply_effects(context: TurnContext, conversation: Conversation, reply: Reply) -> Reply:
    """Returns the reply, reworded to say what was done."""
    if not context.plan.question:
        return file_receipts.receipt(conversation)
    if context.file_count:
        reply = _act_on_a_message_with_files(context, conversation, reply)
    else:
        reply = _act(context, conversation, reply)
    if MASK in context.plan.question:
        warning = _("I have hidden what looked like a card number or a secret. Please don't send those in a chat.")
        reply = replace(reply, text=f"{reply.text}\n\n{warning}")
    return reply


def acknowledgement(plan: Plan, reply: Reply) -> Reply | None:
    """What is said in place of "I don't know" to a message that only tells of the customer. None for any other."""
    found_nothing = reply.outcome is Outcome.UNKNOWN and reply.author is Author.QUOTER and not plan.sources
    if not found_nothing or "?" in plan.question:
        return None
    kept = [note for note in plan.noticed if not refusal_to_keep(note.category, note.text)]
    if not any(note.category != INTEREST or note.is_retracted for note in kept):
        return None
    return Reply(_("Thank you, I've noted that. What would you like to know?"), Outcome.CHAT)


def _act(context: TurnContext, conversation: Conversation, reply: Reply) -> Reply:
    plan = context.plan
    for note in plan.noticed:
        notes.keep(conversation, note, context.last_seq)
    if plan.order_intent:
        return _move_the_task_on(context, plan.order_intent, conversation, reply)
    if thanks := _keep_a_typed_address(plan.question, conversation):
        return Reply(thanks, Outcome.CHAT)
    if noted := acknowledgement(plan, reply):
        return noted
    progress.record(conversation, context.turn, plan, reply)
    if reply.outcome is Outcome.HANDOFF:
        return _hand_over(plan, conversation, reply)
    return progress.with_offer_of_a_person(conversation, reply)


def _act_on_a_message_with_files(context: TurnContext, conversation: Conversation, reply: Reply) -> Reply:
    plan = context.plan
    is_quoted = reply.author is Author.QUOTER
    asks_something = plan.sources or plan.order_intent or plan.noticed or "?" in plan.question or "@" in plan.question
    if not asks_something:  # "Here is a photo."
        if is_quoted and reply.outcome is not Outcome.HANDOFF:
            return file_receipts.receipt(conversation)
        if reply.outcome is Outcome.UNKNOWN:  # It is no miss.
            reply = replace(reply, outcome=Outcome.CHAT)
    reply = _act(context, conversation, reply)
    if reply.outcome in (Outcome.HANDOFF, Outcome.ACTION):
        return reply
    return file_receipts.with_remarks(conversation, reply, is_quoted)


def _move_the_task_on(context: TurnContext, intent: OrderIntent, conversation: Conversation, reply: Reply) -> Reply:
    conversation.misses = 0
    if intent.goal == OWN_NOTES:
        added = _about_own_notes()
    else:
        question = context.plan.question
        added = dialogue.respond(conversation, intent, question, context.last_seq, context.refreshed_orders)
    outcome = Outcome.HANDOFF if added.has_called_a_person else reply.outcome
    text = f"{reply.text.rstrip()}\n\n{added.text}".lstrip()
    return replace(reply, text=text, outcome=outcome, buttons=added.buttons)


def _about_own_notes() -> TaskReply:
    text = _(
        "You can see, download and erase any notes that I keep about you. "
        "To have your chats erased too, ask for a person."
    )
    return TaskReply(text, ({"action": "notes", "label": _("Show my notes")},))


def _hand_over(plan: Plan, conversation: Conversation, reply: Reply) -> Reply:
    for part in plan.parts:
        if isinstance(part, Handoff) and part.note:
            conversation.private_notes.create(after_seq=conversation.last_seq, text=part.note, is_from_model=True)
    called = handoff.call_a_person(conversation)
    meanwhile = _("Until then I can go on helping.")
    return replace(reply, text=f"{reply.text} {called} {meanwhile}")


def _keep_a_typed_address(question: str, conversation: Conversation) -> str:
    """Keeps the e-mail address that a customer types while waiting for a person. Returns the thanks, or ""."""
    if conversation.state != State.WAITING or "@" not in question or "?" in question:
        return ""
    addresses = [question[each.start : each.end] for each in find_figures(question) if each.kind is Kind.EMAIL]
    if len(addresses) != 1:
        return ""
    try:
        return handoff.note_address(conversation, addresses[0])
    except Refused:
        return ""
