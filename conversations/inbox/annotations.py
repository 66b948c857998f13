"""Private notes, tags and read marks. Only staff see them."""

from django.contrib.auth.models import User
from django.db import transaction

from conversations.chat.transcript import editing
from conversations.customers.redaction import mask_cards
from conversations.exceptions import Refused
from conversations.models import Conversation, Tag
from conversations.realtime import broadcast
from conversations.validators import storable

MAX_TAGS = 12


def add_note(conversation: Conversation, author: User, text: str) -> None:
    text = mask_cards(text)
    with editing(conversation.pk) as conversation:
        # A retry after a lost response must not add the note twice.
        conversation.private_notes.get_or_create(after_seq=conversation.last_seq, author=author, text=text)
        broadcast.announce_change(conversation, to_customer=False)


def add_tag(conversation: Conversation, name: str) -> None:
    name = " ".join(name.lower().split())[:40]
    with editing(conversation.pk) as conversation:
        if conversation.tags.count() >= MAX_TAGS:
            raise Refused(f"A conversation may have {MAX_TAGS} tags.")
        tag = Tag.objects.filter(name__iexact=name).first()
        if tag is None:
            tag, _ = Tag.objects.get_or_create(name=name)
        conversation.tags.add(tag)
        broadcast.announce_change(conversation, to_customer=False)


@transaction.atomic
def remove_tag(conversation: Conversation, name: str) -> None:
    conversation.tags.remove(*Tag.objects.filter(name=storable(name)))
    broadcast.announce_change(conversation, to_customer=False)


def mark_as_read(conversation: Conversation, reader: User) -> None:
    """Clears the unread count, unless the conversation is assigned to someone else."""
    unchanged = Conversation.objects.filter(pk=conversation.pk, last_seq=conversation.last_seq)
    if conversation.assignee_id in (None, reader.pk) and unchanged.update(unread=0):
        broadcast.announce_change(conversation, to_customer=False)
