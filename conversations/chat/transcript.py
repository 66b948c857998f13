"""Writes messages and assigns conversations; no other module does. Each public function is one transaction."""

import hashlib
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import takewhile
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from catalog.entries.queries import current_versions
from catalog.records import Record
from conversations.assistant.memory.buffer import BufferMessage, Memory, Referents
from conversations.assistant.order_intents import calls_off
from conversations.assistant.reply import Reply
from conversations.attachments import store
from conversations.chat.language import speaking
from conversations.chat.source_cards import suggestion_for
from conversations.customers.redaction import mask_cards, mask_secrets
from conversations.customers.verification import take_code
from conversations.exceptions import Refused
from conversations.models import Attachment, Conversation, Message, Turn
from conversations.notifications import alerts
from conversations.realtime import broadcast
from conversations.validators import checked_caption, checked_client_id
from desk import audit
from desk.claims import WORKER_ID
from desk.db import sql
from desk.models import DeskSettings

MAX_UNANSWERED = 20
PREVIEW_LENGTH = 160
State, Role = Conversation.State, Message.Role
_COLUMNS = [field.attname for field in Conversation._meta.concrete_fields]


class Outdated(Exception):
    """An entry changed after it was read, so the reply must be made again."""


def new_secret() -> str:
    return secrets.token_urlsafe(32)


def owner_of(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def owner_known_as(customer_id: str) -> str:
    """The owner of a signed-in customer. Its prefix is not hexadecimal, so no token's hash can equal it."""
    return f"id{owner_of(customer_id)[2:]}"


@contextmanager
def editing(id_: UUID) -> Iterator[Conversation]:
    """Locks the conversation in a transaction. Changed fields are saved, and open pages are told after the commit."""
    with transaction.atomic():
        conversation = sql.locked(Conversation, id_)
        if conversation is None:
            raise Refused(gettext_lazy("This conversation has been deleted."), 404)
        before = {name: getattr(conversation, name) for name in _COLUMNS}
        yield conversation
        if changes := {name: value for name in _COLUMNS if (value := getattr(conversation, name)) != before[name]}:
            sql.update(Conversation, changes, "WHERE id = %s", id_)
            broadcast.announce_change(conversation)


def append(
    conversation: Conversation, role: str, text: str, files: Sequence[Attachment] = (), **fields: Any
) -> Message:
    """Adds a message. Call it inside `editing`."""
    conversation.last_seq += 1
    conversation.updated_at = timezone.now()
    if role != Role.SYSTEM:
        preview = text or ", ".join(file.name for file in files)
        conversation.latest = " ".join(preview[: 2 * PREVIEW_LENGTH].split())[:PREVIEW_LENGTH]
        conversation.opening = conversation.opening or conversation.latest
    fields |= {"seq": conversation.last_seq, "role": role, "text": text, "file_count": len(files) or None}
    store.bind(files, message := sql.insert(Message(conversation=conversation, **fields)))
    return message


def accept(
    conversation: Conversation,
    client_id: object,
    text: object,
    viewing: str = "",
    identity: dict[str, str] | None = None,
    attachments: object = None,
) -> tuple[Message, bool]:
    """Stores a customer's message with its pending turn. Says whether it is new: a resend returns the stored one."""
    ids = store.checked_ids(attachments)
    client_id, text = checked_client_id(client_id), checked_caption(text, has_files=bool(ids))
    with editing(conversation.pk) as conversation:
        if stored := _sent_as(conversation, client_id):
            return stored, False
        files = store.take_unsent(conversation, conversation.owner, ids)
        conversation.identity = identity or conversation.identity
        if conversation.state == State.CLOSED:
            conversation.state = State.ASSISTANT
        if conversation.state != State.ASSISTANT:
            conversation.unread += 1
            conversation.waiting_since = conversation.waiting_since or timezone.now()
        text = mask_secrets(take_code(conversation, text))
        turn = None if conversation.state == State.STAFF else _turn_to_join(conversation)
        return append(conversation, Role.CUSTOMER, text, files, client_id=client_id, turn=turn, viewing=viewing), True


def recall(conversation: Conversation, before: int, budget: int) -> Memory:
    """The buffer: the last `budget` messages before this seq."""
    latest = "WHERE conversation_id = %s AND seq < %s AND role <> 'system' ORDER BY seq DESC LIMIT %s"
    columns = ("seq", "role", "text", "pointers", "viewing", "outcome", "file_count")
    found = sql.values(Message, columns, latest, conversation.pk, before, budget)
    return Memory(
        tuple(
            BufferMessage(seq, role, text, Referents.from_json(pointers), viewing, outcome, files or 0)
            for seq, role, text, pointers, viewing, outcome, files in found[::-1]
        )
    )


def messages_between(conversation: Conversation, after: int, last: int) -> list[Message]:
    clause = "WHERE conversation_id = %s AND seq > %s AND seq <= %s ORDER BY seq"
    return sql.instances(Message, clause, conversation.pk, after, last)


def pending_turn(conversation: Conversation) -> Turn | None:
    return sql.first(Turn, "WHERE conversation_id = %s AND state = 'pending'", conversation.pk)


def deliver(
    turn: Turn,
    covers: int,
    reply: Reply,
    evidence: list[Record],
    turn_fields: dict[str, Any],
    cards: list[dict[str, Any]],
    act: Callable[[Conversation, Reply], Reply] = lambda conversation, reply: reply,
) -> bool:
    """Stores the reply to the messages up to seq `covers`. Returns False if the customer has written again since.

    `act` applies the reply's side effects and may reword it. It runs in this transaction, so at most once.
    """
    with editing(turn.conversation_id) as conversation:
        if conversation.last_seq > covers and turn.messages.filter(role=Role.CUSTOMER, seq__gt=covers).exists():
            return False
        if evidence and not _still_holds(evidence):
            raise Outdated
        # Not pending any more means that a person took over, or that it has been answered.
        done = {"state": Turn.State.DONE, **turn_fields}
        if sql.update(Turn, done, "WHERE id = %s AND state = 'pending'", turn.pk):
            columns = columns_of(act(conversation, reply), cards)
            turn.reply = append(conversation, Role.ASSISTANT, turn=turn, **columns)
    return True


def columns_of(reply: Reply, cards: list[dict[str, Any]]) -> dict[str, Any]:
    return {
        "text": reply.text,
        "outcome": reply.outcome,
        "sources": cards if reply.sources else [],
        "suggestions": [suggestion_for(record, reply.suggestions) for record in reply.suggestions],
        "marks": [[mark.start, mark.end, mark.entry] for mark in reply.marks],
        "pointers": reply.pointers.to_json(),
        "buttons": list(reply.buttons),
    }


def take_over(conversation: Conversation, user: User, from_a_colleague: bool = False) -> None:
    with editing(conversation.pk) as conversation:
        _claim(conversation, user, from_a_colleague)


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
        if client_id and (stored := _sent_as(conversation, checked_client_id(client_id))):
            return stored
        files = store.take_unsent(conversation, store.uploader_for(author), ids)
        _claim(conversation, author, from_a_colleague=False)
        if conversation.first_reply_seconds is None and conversation.waiting_since:
            conversation.first_reply_seconds = round((timezone.now() - conversation.waiting_since).total_seconds())
        conversation.waiting_since, conversation.unread, conversation.asks_for_address = None, 0, False
        message = append(
            conversation, Role.STAFF, text, files, author=author, client_id=client_id, warnings=list(warnings)
        )
        with speaking(conversation):
            alerts.forward_reply(conversation, message)
        return message


def hand_back(conversation: Conversation, user: User | None = None) -> None:
    with editing(conversation.pk) as conversation, speaking(conversation):
        if conversation.state != State.ASSISTANT:
            was_closed = conversation.state == State.CLOSED
            end_hand_over(conversation, State.ASSISTANT, user, "handed back")
            append(conversation, Role.SYSTEM, _("You are chatting with the automated assistant again."))
            if not was_closed:
                _resume_unanswered(conversation)


def unanswered(conversation: Conversation) -> list[Message]:
    """The customer's messages since the last reply, whoever wrote that."""
    latest = conversation.messages.exclude(role=Role.SYSTEM).order_by("-seq")[:MAX_UNANSWERED]
    return list(takewhile(lambda message: message.role == Role.CUSTOMER, latest))[::-1]


def _resume_unanswered(conversation: Conversation) -> None:
    """Gives the assistant what staff left unanswered, so that the customer need not ask again."""
    # "No thanks" was said to a person, and does not call off an order task.
    messages = [each for each in unanswered(conversation) if not calls_off(each.text)]
    if messages and not pending_turn(conversation):
        turn = sql.insert(Turn(conversation=conversation, worker=WORKER_ID))
        conversation.messages.filter(pk__in=[message.pk for message in messages]).update(turn=turn)
        event = {"turn": turn.pk, "worker": WORKER_ID}
        transaction.on_commit(partial(broadcast.announce, broadcast.RUNNERS, broadcast.START, **event))


def end_hand_over(
    conversation: Conversation, state: str, user: User | None, outcome: str, actor: str = audit.SYSTEM
) -> None:
    """Unassigns the conversation and moves it to `state`. Call it inside `editing`."""
    if user:
        _refuse_if_anothers(conversation, user, may_override=True)
        conversation.alerted_at = None
    if state == State.CLOSED:
        _drop_pending_turn(conversation)
    if conversation.state in (State.WAITING, State.STAFF):
        audit.record(user.username if user else actor, "hand-over", outcome, conversation.pk)
    conversation.state, conversation.assignee, conversation.misses = state, None, 0
    conversation.waiting_since, conversation.unread, conversation.asks_for_address = None, 0, False


def _claim(conversation: Conversation, user: User, from_a_colleague: bool) -> None:
    if conversation.state == State.STAFF and conversation.assignee_id == user.pk:
        return
    _refuse_if_anothers(conversation, user, from_a_colleague)
    _drop_pending_turn(conversation)
    conversation.state, conversation.assignee, conversation.alerted_at = State.STAFF, user, None
    conversation.handed_over_at = conversation.handed_over_at or timezone.now()
    with speaking(conversation):
        text = _("{name} has joined the chat.") if user.first_name else _("A member of staff has joined the chat.")
    append(conversation, Role.SYSTEM, text.format(name=user.first_name))
    audit.record(user.username, "hand-over", "taken", conversation.pk)


def _refuse_if_anothers(conversation: Conversation, user: User, may_override: bool) -> None:
    holder = conversation.assignee
    is_anothers = holder is not None and holder != user and holder.is_active
    if holder and is_anothers and not (may_override and user.has_perm("conversations.reassign_conversation")):
        raise Refused(f"{holder.first_name or holder.username} has this conversation. A supervisor can take it.", 409)


def _drop_pending_turn(conversation: Conversation) -> None:
    pending = conversation.turns.filter(state=Turn.State.PENDING)
    for turn_id in pending.values_list("id", flat=True):
        transaction.on_commit(partial(broadcast.announce, broadcast.RUNNERS, broadcast.INTERRUPT, turn=turn_id))
    pending.update(state=Turn.State.DROPPED)


def _turn_to_join(conversation: Conversation) -> Turn:
    turn = pending_turn(conversation)
    if turn and turn.messages.count() >= MAX_UNANSWERED:
        raise Refused(gettext_lazy("Too many messages are waiting for an answer. Send this one after the reply."), 429)
    return turn or sql.insert(Turn(conversation=conversation, worker=WORKER_ID))


def _sent_as(conversation: Conversation, client_id: str) -> Message | None:
    sent = "WHERE conversation_id = %s AND client_id = %s AND NOT (client_id = '')"  # As its index has it.
    if not sql.values(Message, ("id",), sent, conversation.pk, client_id):
        return None
    return conversation.messages.select_related("turn", "conversation").get(client_id=client_id)


def _still_holds(evidence: list[Record]) -> bool:
    next_moment = min((record.holds_until for record in evidence if record.holds_until), default="")
    if next_moment and DeskSettings.load().wall_clock() >= next_moment:
        return False
    return current_versions(record.id for record in evidence) == {record.id: record.version for record in evidence}
