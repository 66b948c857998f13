"""Selects what a turn may use besides its buffer: a few notes, and the entries of earlier conversations."""

import re
from datetime import timedelta

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from conversations.assistant.language import content_roots
from conversations.assistant.memory.buffer import Referents
from conversations.assistant.offline.note_extraction import CONTACT, INTEREST, LANGUAGE, NAME
from conversations.assistant.offline.references.past_conversations import PastMention
from conversations.assistant.protocols import Catalogue
from conversations.models import Conversation, CustomerNote, Message
from desk.models import DeskSettings

NOTES_IN_A_PROMPT = 4
CHARACTERS_IN_A_PROMPT = 320
RELATED = 0.4
REPLIES_SEARCHED = 300
# Within one visit the buffer is the only memory, so that its budget means what it says.
ONE_VISIT = timedelta(hours=6)
_ASKS_FOR_IDEAS = re.compile(
    r"\b(?:recommend\w*|suggest\w*|anything (?:new|good|for me)|(?:might|would) i (?:like|enjoy))\b", re.I
)
_MENTIONS_CONTACT = re.compile(r"\b(?:contact|reach|call|e-?mail|touch|know)\b", re.I)


def relevant_notes(conversation: Conversation, question: str, catalogue: Catalogue) -> list[CustomerNote]:
    now = timezone.now()
    unexpired = CustomerNote.objects.filter(Q(expires_at=None) | Q(expires_at__gt=now), owner=conversation.owner)
    notes = list(unexpired.exclude(confirmed_at__gte=now - ONE_VISIT, source__conversation=conversation.pk))

    def matters(note: CustomerNote) -> bool:
        if note.category in (NAME, LANGUAGE) or note.is_pinned:
            return True
        if note.category == CONTACT:
            return bool(_MENTIONS_CONTACT.search(question))
        if note.category == INTEREST and _ASKS_FOR_IDEAS.search(question):
            return True
        return catalogue.similarities(note.text, [question])[0] >= RELATED

    notes.sort(key=lambda note: (note.category in (NAME, LANGUAGE), note.is_pinned, note.confidence, note.confirmed_at))
    chosen = list(filter(matters, reversed(notes)))[:NOTES_IN_A_PROMPT]
    while sum(len(str(note)) for note in chosen) > CHARACTERS_IN_A_PROMPT:
        chosen.pop()
    return chosen


def interest_behind(question: str, notes: list[CustomerNote]) -> str:
    """The stored interest that answers an open question such as "what do you recommend?"."""
    if not _ASKS_FOR_IDEAS.search(question):
        return ""
    names_a_subject = content_roots(_ASKS_FOR_IDEAS.sub("", question))
    if names_a_subject or re.search(r"\b(?:which|it|these|those|them|one)\b", question, re.I):
        return ""
    return next((note.text for note in notes if note.category == INTEREST), "")


def recalled_replies(owner: str) -> QuerySet[Message]:
    """The assistant's replies to this customer, except those that they have asked the desk to forget."""
    replies = Message.objects.filter(conversation__owner=owner, role=Message.Role.ASSISTANT)
    return replies.filter(seq__gt=F("conversation__forgotten_through"))


def past_mentions(conversation: Conversation, desk: DeskSettings) -> list[PastMention]:
    earlier = ~Q(conversation=conversation) | Q(created_at__lt=timezone.now() - ONE_VISIT)
    replies = recalled_replies(conversation.owner).filter(earlier)
    mentions: list[PastMention] = []
    for pointers, moment in replies.order_by("-id").values_list("pointers", "created_at")[:REPLIES_SEARCHED]:
        items = Referents.from_json(pointers).items
        day = moment.astimezone(desk.zone).date()
        mentions += [PastMention(ref, day, len(items) == 1) for ref in items]
    return mentions
