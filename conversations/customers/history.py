"""Selects what a turn may use besides its buffer: a few notes, and the entries of earlier conversations."""

from datetime import timedelta

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from conversations.assistant.memory.buffer import PastMention, Referents
from conversations.assistant.memory.notes import LANGUAGE, NAME
from conversations.assistant.protocols import Catalogue
from conversations.models import Conversation, CustomerNote, Message
from desk.models import DeskSettings

NOTES_IN_A_PROMPT = 4
CHARACTERS_IN_A_PROMPT = 320
REPLIES_SEARCHED = 300
# Within one visit the buffer is the only memory, so that its budget means what it says.
ONE_VISIT = timedelta(hours=6)


def usable_notes(conversation: Conversation) -> list[CustomerNote]:
    """The customer's notes, the surest and latest first, without those that this visit has just written."""
    now = timezone.now()
    unexpired = CustomerNote.objects.filter(Q(expires_at=None) | Q(expires_at__gt=now), owner=conversation.owner)
    notes = unexpired.exclude(confirmed_at__gte=now - ONE_VISIT, source__conversation=conversation.pk)
    return list(notes.order_by("-confidence", "-confirmed_at"))


def notes_for_the_prompt(conversation: Conversation, question: str, catalogue: Catalogue) -> list[str]:
    """A few notes: the name and the language, then pinned ones, then those nearest in meaning to the question."""
    notes = usable_notes(conversation)
    if len(notes) > 1:
        nearness = {note: catalogue.similarities(note.text, [question])[0] for note in notes}
        notes.sort(key=lambda note: (note.category in (NAME, LANGUAGE), note.is_pinned, nearness[note]), reverse=True)
    lines = [str(note) for note in notes[:NOTES_IN_A_PROMPT]]
    while sum(map(len, lines)) > CHARACTERS_IN_A_PROMPT:
        lines.pop()
    signed_name = conversation.identity.get("name")
    if signed_name and all(note.category != NAME for note in notes):
        lines.append(f"Name: {signed_name}")
    return lines


def recalled_replies(owner: str) -> QuerySet[Message]:
    """The assistant's replies to this customer, except those that they have asked the desk to forget."""
    replies = Message.objects.filter(conversation__owner=owner, role=Message.Role.ASSISTANT)
    return replies.filter(seq__gt=F("conversation__forgotten_through"))


def earlier_replies(conversation: Conversation) -> QuerySet[Message]:
    """The recalled replies of the customer's earlier visits."""
    earlier = ~Q(conversation=conversation) | Q(created_at__lt=timezone.now() - ONE_VISIT)
    return recalled_replies(conversation.owner).filter(earlier)


def past_mentions(conversation: Conversation, desk: DeskSettings) -> list[PastMention]:
    """The items of earlier visits, the newest first."""
    replies = earlier_replies(conversation)
    mentions: list[PastMention] = []
    for pointers, moment in replies.order_by("-id").values_list("pointers", "created_at")[:REPLIES_SEARCHED]:
        items = Referents.from_json(pointers).items
        day = moment.astimezone(desk.zone).date()
        mentions += [PastMention(ref, day, len(items) == 1) for ref in items]
    return mentions
