"""Staff take a conversation, reply in it and hand it back. Each public function is one transaction."""

from collections.abc import Sequence
from functools import partial

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from conversations.attachments import store
from conversations.chat import transcript
from conversations.chat.language import speaking
from conversations.chat.transcript import Role, State, append, editing
from conversations.customers.redaction import mask_cards
from conversations.exceptions import Refused
from conversations.models import Conversation, Message, Turn
from conversations.notifications import alerts
from conversations.realtime import broadcast
from conversations.validators import checked_client_id
from desk import audit
from desk.claims import WORKER_ID


def take_over(conversation: Conversation, user: User, from_a_colleague: bool = False) -> None:
    with editing(conversation.pk) as conversation:
        _assign(conversation, user, from_a_colleague)


def reply_as_staff(
    conversation: Conversation,
    author: User,
    text: str,
    client_id: str = "",
    warnings: Sequence[dict[str, str]] = (),
    attachments: object = None,
) -> Message:
    """Adds a staff reply, and assigns the conversation to its author."""
    ids = store.checked_ids(attachments)
    text = mask_cards(text)
    with editing(conversation.pk) as conversation:
        if client_id and (stored := transcript.sent_as(conversation, checked_client_id(client_id))):
            return stored
        files = store.take_unsent(conversation, store.uploader_for(author), ids)
        _assign(conversation, author, from_a_colleague=False)
        if conversation.first_reply_seconds is None and conversation.waiting_since:
            conversation.first_reply_seconds = round((timezone.now() - conversation.waiting_since).total_seconds())
        _stop_waiting(conversation)
        message = append(
            conversation, Role.STAFF, text, files, author=author, client_id=client_id, warnings=list(warnings)
        )
        with speaking(conversation):
            alerts.forward_reply(conversation, message)
        return message


def hand_back(conversation: Conversation, user: User | None = None) -> None:
    with editing(conversation.pk) as conversation, speaking(conversation):
        if conversation.state == State.ASSISTANT:
            return
        was_closed = conversation.state == State.CLOSED
        end_hand_over(conversation, State.ASSISTANT, user, "handed back")
        append(conversation, Role.SYSTEM, _("You are chatting with the automated assistant again."))
        if not was_closed:
            _resume_unanswered(conversation)


def end_hand_over(
    conversation: Conversation, state: str, user: User | None, outcome: str, actor: str = audit.SYSTEM
) -> None:
    """Unassigns the conversation and moves it to `state`. Call it inside `editing`."""
    if user:
        _refuse_if_a_colleague_has_it(conversation, user, may_override=True)
        conversation.alerted_at = None
    if state == State.CLOSED:
        _drop_pending_turn(conversation)
    if conversation.state in (State.WAITING, State.STAFF):
        audit.record(user.username if user else actor, "hand-over", outcome, conversation.pk)
    conversation.state = state
    conversation.assignee = None
    conversation.misses = 0
    _stop_waiting(conversation)


def _assign(conversation: Conversation, user: User, from_a_colleague: bool) -> None:
    if conversation.state == State.STAFF and conversation.assignee_id == user.pk:
        return
    _refuse_if_a_colleague_has_it(conversation, user, from_a_colleague)
    _drop_pending_turn(conversation)
    conversation.state = State.STAFF
    conversation.assignee = user
    conversation.alerted_at = None
    conversation.handed_over_at = conversation.handed_over_at or timezone.now()
    with speaking(conversation):
        text = _("{name} has joined the chat.") if user.first_name else _("A member of staff has joined the chat.")
    append(conversation, Role.SYSTEM, text.format(name=user.first_name))
    audit.record(user.username, "hand-over", "taken", conversation.pk)


def _stop_waiting(conversation: Conversation) -> None:
    conversation.waiting_since = None
    conversation.unread = 0
    conversation.asks_for_address = False


def _refuse_if_a_colleague_has_it(conversation: Conversation, user: User, may_override: bool) -> None:
    holder = conversation.assignee
    if holder is None or holder == user or not holder.is_active:
        return
    if may_override and user.has_perm("conversations.reassign_conversation"):
        return
    raise Refused(f"{holder.first_name or holder.username} has this conversation. A supervisor can take it.", 409)


def _drop_pending_turn(conversation: Conversation) -> None:
    pending = conversation.turns.filter(state=Turn.State.PENDING)
    for turn_id in pending.values_list("id", flat=True):
        transaction.on_commit(partial(broadcast.announce, broadcast.RUNNERS, broadcast.INTERRUPT, turn=turn_id))
    pending.update(state=Turn.State.DROPPED)


def _resume_unanswered(conversation: Conversation) -> None:
    """Gives the assistant what staff left unanswered, so that the customer need not ask again."""
    ids = [message.pk for message in transcript.unanswered(conversation)]
    if not ids or transcript.pending_turn(conversation):
        return
    turn = conversation.turns.create(worker=WORKER_ID)
    conversation.messages.filter(pk__in=ids).update(turn=turn)
    start = partial(broadcast.announce, broadcast.RUNNERS, broadcast.START, turn=turn.pk, worker=WORKER_ID)
    transaction.on_commit(start)
