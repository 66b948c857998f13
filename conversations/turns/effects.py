"""Applies a reply's side effects: notes, order tasks, hand-over. It runs in the transaction that stores the reply."""

from dataclasses import replace

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from catalog.figures import Kind, find_figures
from conversations.assistant import keywords
from conversations.assistant.memory.buffer import Memory, Referents
from conversations.assistant.memory.note_extraction import INTEREST, refusal_to_keep
from conversations.assistant.order_intents import OWN_NOTES
from conversations.assistant.plan import Chat, Clarify, Handoff, Outcome, Plan
from conversations.assistant.quoter.compose import OFFER
from conversations.assistant.reply import Author, Reply
from conversations.chat import handoff
from conversations.chat.misses import note_miss
from conversations.chat.transcript import Role, State
from conversations.customers import notes
from conversations.customers.redaction import MASK
from conversations.exceptions import Refused
from conversations.models import Conversation, Miss, Task
from conversations.orders import dialogue, proposals
from conversations.orders.task_state import TaskReply
from conversations.turns.trace import Prepared

MISSES_BEFORE_AN_OFFER = 2
_CANNOT_OPEN_FILES = gettext_lazy("I can't open photos or files myself, but our staff can.")
_HID_A_SECRET = gettext_lazy(
    "I have hidden what looked like a card number or a secret. Please don't send those in a chat."
)


def _own_notes() -> TaskReply:
    text = _(
        "You can see, download and erase any notes that I keep about you. "
        "To have your chats erased too, ask for a person."
    )
    return TaskReply(text, ({"action": "notes", "label": _("Show my notes")},))


def with_accepted_offer(plan: Plan, conversation: Conversation, memory: Memory) -> Plan:
    """Turns "yes" into a hand-over, if the last reply offered a person."""
    was_offered = conversation.misses >= MISSES_BEFORE_AN_OFFER or (
        conversation.misses > 0 and any(_(OFFER) in message.text for message in memory.messages[-1:])
    )
    agrees = plan.parts == (Chat("agreement"),) or keywords.in_english(plan.question) == "yes"
    return replace(plan, parts=(Handoff(),)) if was_offered and agrees else plan


def apply_side_effects(work: Prepared, conversation: Conversation, reply: Reply) -> Reply:
    if not work.plan.question:
        return _receipt_for_files(conversation)
    reply = _with_files(work, conversation, reply) if work.files else _acted_on(work, conversation, reply)
    return replace(reply, text=f"{reply.text}\n\n{_HID_A_SECRET}") if MASK in work.plan.question else reply


def _with_files(work: Prepared, conversation: Conversation, reply: Reply) -> Reply:
    plan, is_quoted = work.plan, reply.author is Author.QUOTER
    needs_more = plan.sources or plan.order_intent or plan.noticed or "?" in plan.question or "@" in plan.question
    if is_quoted and not needs_more and reply.outcome is not Outcome.HANDOFF:  # "Here is a photo."
        return _receipt_for_files(conversation)
    if not needs_more and reply.outcome is Outcome.UNKNOWN:  # Nothing was asked, so it is no miss.
        reply = replace(reply, outcome=Outcome.CHAT)
    reply = _acted_on(work, conversation, reply)
    if reply.outcome in (Outcome.HANDOFF, Outcome.ACTION):
        return reply
    if is_quoted:
        reply = replace(reply, text=f"{reply.text}\n\n{_CANNOT_OPEN_FILES}")
    if task := conversation.tasks.filter(step=Task.Step.CONFIRMATION).first():
        again = proposals.repeat(task)
        reply = replace(reply, text=f"{reply.text}\n\n{again.text}", buttons=again.buttons)
    return reply


def _receipt_for_files(conversation: Conversation) -> Reply:
    """The reply to files that come with no question."""
    task = conversation.tasks.filter(goal__in=Task.PAYING, step__in=Task.WITH_THE_CUSTOMER + Task.WITH_THE_SHOP).last()
    if task:
        again = proposals.repeat(task) if task.step == Task.Step.CONFIRMATION else TaskReply("")
        text = " ".join([_("Thank you. Our staff will see this with your request."), again.text])
        return Reply(text.strip(), Outcome.ACTION, (), (), Referents(), (), buttons=again.buttons)
    if conversation.state == State.WAITING:
        return Reply(_("Thank you. The person who takes over will see this."), Outcome.CHAT, (), (), Referents(), ())
    text = " ".join([str(_CANNOT_OPEN_FILES), _("Tell me what it is about, or ask for a person.")])
    return Reply(text, Outcome.CHAT, (), (), Referents(), (), buttons=(proposals.person_button(),))


def _acted_on(work: Prepared, conversation: Conversation, reply: Reply) -> Reply:
    plan = work.plan
    for noticed in plan.noticed:
        notes.keep(conversation, noticed, work.covers)
    if plan.order_intent:
        conversation.misses = 0
        said = (
            _own_notes()
            if plan.order_intent.goal == OWN_NOTES
            else dialogue.respond(conversation, plan.order_intent, plan.question, work.covers)
        )
        reply = replace(reply, outcome=Outcome.HANDOFF) if said.has_called_a_person else reply
        return replace(reply, text=f"{reply.text.rstrip()}\n\n{said.text}".lstrip(), buttons=said.buttons)
    if thanks := _note_a_typed_address(plan, conversation):
        return Reply(thanks, Outcome.CHAT, (), (), Referents(), ())
    if noted := acknowledgement(plan, reply):
        return noted
    _count_misses(plan, conversation, reply)
    if reply.outcome is Outcome.UNKNOWN or reply.violations:
        note_miss(conversation, work.turn.pk, Miss.Kind.REJECTED if reply.violations else Miss.Kind.UNANSWERED)
    if reply.outcome is Outcome.HANDOFF:
        for note in (part.note for part in plan.parts if isinstance(part, Handoff) and part.note):
            conversation.private_notes.create(after_seq=conversation.last_seq, text=note, is_from_model=True)
        meanwhile = _("Until then I can go on helping.")
        return replace(reply, text=f"{reply.text} {handoff.call_a_person(conversation)} {meanwhile}")
    if conversation.misses >= MISSES_BEFORE_AN_OFFER and conversation.state == State.ASSISTANT:
        text = "\n\n".join([reply.text.replace(_(OFFER), "").strip(), _("Would you like a person to help with this?")])
        return replace(reply, text=text, buttons=({"action": "person", "label": _("Yes, get me a person")},))
    return reply


def acknowledgement(plan: Plan, reply: Reply) -> Reply | None:
    """What is said in place of "I don't know" to a message that asks nothing."""
    is_lost = reply.outcome is Outcome.UNKNOWN and reply.author is Author.QUOTER and not plan.sources
    if not (is_lost and _only_tells_of_themselves(plan)):
        return None
    return Reply(_("Thank you, I've noted that. What would you like to know?"), Outcome.CHAT, (), (), Referents(), ())


def _only_tells_of_themselves(plan: Plan) -> bool:
    kept = [each for each in plan.noticed if not refusal_to_keep(each.category, each.text)]
    return "?" not in plan.question and any(each.category != INTEREST or each.is_retracted for each in kept)


def _note_a_typed_address(plan: Plan, conversation: Conversation) -> str:
    if conversation.state != State.WAITING or "@" not in plan.question or "?" in plan.question:
        return ""
    found = [plan.question[each.start : each.end] for each in find_figures(plan.question) if each.kind is Kind.EMAIL]
    try:
        return handoff.note_address(conversation, found[0]) if len(found) == 1 else ""
    except Refused:
        return ""


def _count_misses(plan: Plan, conversation: Conversation, reply: Reply) -> None:
    is_lost = any(isinstance(part, Clarify) and not part.candidates for part in plan.parts) and not plan.sources
    is_a_miss = reply.outcome is Outcome.UNKNOWN or is_lost or Chat("complaint") in plan.parts
    conversation.misses = min(conversation.misses + 1, 99) if is_a_miss else 0
    conversation.had_unanswered |= reply.outcome is Outcome.UNKNOWN
    conversation.had_rejected_draft |= bool(reply.violations)
    if is_a_miss:
        conversation.is_satisfied = False
    elif Chat("thanks") in plan.parts and conversation.rating is None:
        last = conversation.messages.filter(role=Role.ASSISTANT).exclude(outcome=Outcome.CHAT).last()
        if last and (last.outcome == Outcome.ANSWERED or (last.outcome == Outcome.ACTION and not conversation.awaits)):
            conversation.is_satisfied = last.thumb >= 0
