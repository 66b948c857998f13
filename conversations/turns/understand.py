"""The offline answerer's plan for a message, with what needs the database: notes, tasks and earlier conversations."""

from dataclasses import replace
from datetime import date

from django.utils.translation import gettext as _

from catalog.search.engine import CatalogueReader
from conversations.assistant.memory.buffer import Memory
from conversations.assistant.memory.notes import INTEREST, NAME, ProposedNote, is_sensitive
from conversations.assistant.offline import keywords
from conversations.assistant.offline.forgetting import to_forget
from conversations.assistant.offline.given_name import given_name
from conversations.assistant.offline.note_extraction import asks_for_ideas, notice
from conversations.assistant.offline.order_intents import read_order_intent
from conversations.assistant.offline.plan import Chat, Clarify, Handoff, Items, Missing, Part, Plan, Quote, Remark
from conversations.assistant.offline.planning.message import MAX_CHARACTERS, understand
from conversations.assistant.offline.quoter.compose import OFFER
from conversations.assistant.offline.references.past_conversations import looks_back, understand_with
from conversations.assistant.outcome import Outcome
from conversations.assistant.task_intent import ABOUT_ORDERS, WITHDRAW, OrderIntent
from conversations.customers import history
from conversations.customers.verification import MASKED_CODE
from conversations.models import Conversation, Task
from conversations.orders import shop_orders, task_state
from conversations.orders.corrections import correction_to
from conversations.turns.progress import MISSES_BEFORE_AN_OFFER
from desk.models import DeskSettings


def plan_for(
    question: str,
    conversation: Conversation,
    memory: Memory,
    catalogue: CatalogueReader,
    desk: DeskSettings,
    today: date,
) -> Plan:
    phrase = None
    if desk.keeps_notes and len(question) <= MAX_CHARACTERS:
        phrase = looks_back(question, memory)
    if phrase:
        plan = understand_with(history.past_mentions(conversation, desk), phrase, memory, catalogue, today)
    else:
        plan = _with_accepted_offer(understand(question, memory, catalogue, today), conversation, memory)
    intent, rest = read_order_intent(question, conversation.awaits, MASKED_CODE)
    task = task_state.under_way(conversation) if conversation.awaits else None
    if task and (correction := correction_to(task, question, intent, catalogue)):
        intent = correction
        rest = ""
        plan = replace(plan, parts=tuple(part for part in plan.parts if part == Handoff()))
    if intent and Handoff() not in plan.parts and _can_be_run(intent, conversation):
        other_parts = understand(rest, memory, catalogue, today).parts if rest else ()
        answers = [part for part in other_parts if isinstance(part, Items | Quote)]
        plan = replace(plan, parts=(*answers, intent), references=())
    return _with_notes(plan, conversation, memory, catalogue, today) if desk.keeps_notes else plan


def _can_be_run(intent: OrderIntent, conversation: Conversation) -> bool:
    """Whether the desk can act on the intent. If not, the shop's policy is quoted."""
    if intent.goal == WITHDRAW:
        return conversation.tasks.filter(step__in=Task.WITH_THE_SHOP).exists()
    return intent.goal not in ABOUT_ORDERS or shop_orders.desk_has_orders()


def _with_notes(
    plan: Plan, conversation: Conversation, memory: Memory, catalogue: CatalogueReader, today: date
) -> Plan:
    """Adds to the plan the customer's stored notes, and the notes that this message gives or retracts."""
    forgotten = to_forget(plan.question, catalogue)
    stated_name = given_name(plan.question, catalogue)
    notes = [note for note in history.usable_notes(conversation) if note.category not in forgotten]
    proposed = [ProposedNote(category, "", is_retracted=True) for category in forgotten]
    proposed += [note for note in notice(plan, stated_name) if not is_sensitive(note, catalogue)]
    signed_name = conversation.identity.get("name", "")

    if forgotten and not stated_name:
        answers = [part for part in plan.parts if not isinstance(part, Chat | Clarify | Missing) and _is_sure(part)]
        confirmation = Chat("signed_name" if signed_name and NAME in forgotten else "forgotten")
        plan = replace(plan, parts=(confirmation, *answers))
        if NAME in forgotten:
            plan = replace(plan, customer_name="")

    interest = next((note.text for note in notes if note.category == INTEREST), "")
    if interest and asks_for_ideas(plan.question) and plan.outcome is not Outcome.HANDOFF:
        for lead in ("show me", "I need something for"):
            idea = understand(f"{lead} {interest}", memory, catalogue, today)
            if idea.item_parts:
                plan = replace(plan, parts=idea.parts)
                break

    name = plan.customer_name or next((note.text for note in notes if note.category == NAME), "")
    return replace(plan, customer_name=name or signed_name, noticed=tuple(proposed))


def _with_accepted_offer(plan: Plan, conversation: Conversation, memory: Memory) -> Plan:
    """Turns "yes" into a hand-over, if the last reply offered a person."""
    quoter_offered = conversation.misses > 0 and any(_(OFFER) in message.text for message in memory.messages[-1:])
    was_offered = quoter_offered or conversation.misses >= MISSES_BEFORE_AN_OFFER
    agrees = plan.parts == (Chat("agreement"),) or keywords.in_english(plan.question) == "yes"
    return replace(plan, parts=(Handoff(),)) if was_offered and agrees else plan


def _is_sure(part: Part) -> bool:
    """False for a weak quote or a mere closest match, such as a search for "delete my name" finds."""
    is_weak_quote = isinstance(part, Quote) and part.is_weak
    is_closest_match = isinstance(part, Items) and part.remark is Remark.CLOSEST
    return not (is_weak_quote or is_closest_match)
