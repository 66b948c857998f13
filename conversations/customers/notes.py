"""Stores notes about a customer, such as their name. Each has a source and an expiry date."""

from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from conversations.assistant.language import content_roots
from conversations.assistant.memory.note_extraction import CONTACT, INFERRED, INTEREST, LANGUAGE, NAME, refusal_to_keep
from conversations.assistant.plan import ProposedNote
from conversations.customers.redaction import mask_secrets
from conversations.exceptions import Refused
from conversations.models import Conversation, CustomerNote, Message
from conversations.validators import checked_number
from desk import audit
from desk.db.locks import one_at_a_time

MAX_NOTES = 20
STATED_LASTS, INFERRED_LASTS = timedelta(days=365), timedelta(days=30)
Role = Message.Role


def notes_of(owner: str) -> QuerySet[CustomerNote]:
    living = Q(expires_at=None) | Q(expires_at__gt=timezone.now())
    return (
        CustomerNote.objects.filter(living, owner=owner).select_related("author", "source").order_by("category", "id")
    )


def interests_of(owner: str) -> list[str]:
    return list(notes_of(owner).filter(category=INTEREST).values_list("text", flat=True))


def keep(conversation: Conversation, noticed: ProposedNote, seq: int) -> None:
    """Stores or retracts a note that a turn extracted. A note that the policy refuses is dropped."""
    if noticed.is_retracted:
        about = content_roots(noticed.text)
        same = [
            note.pk
            for note in notes_of(conversation.owner).filter(category=noticed.category)
            if not (note.topic and noticed.text) or content_roots(note.text) & about
        ]
        CustomerNote.objects.filter(pk__in=same).delete()
    elif not refusal_to_keep(noticed.category, noticed.text):
        role = Role.ASSISTANT if noticed.confidence <= INFERRED else Role.CUSTOMER
        source = conversation.messages.filter(seq=seq).values_list("pk", flat=True)[0]
        _store(conversation.owner, noticed, author_role=role, author=None, source_id=source)


@transaction.atomic
def write_as_staff(owner: str, user: User, category: str, text: str, corrects: object = None) -> None:
    noticed = ProposedNote(category, " ".join(mask_secrets(text).split()), 1)
    if reason := refusal_to_keep(noticed.category, noticed.text):
        raise Refused(reason)
    corrected = _own(owner, corrects) if corrects else CustomerNote.objects.none()
    was_pinned = corrected.filter(expires_at=None).exists()
    corrected.delete()
    _store(
        owner,
        noticed,
        author_role=Role.STAFF,
        author=user,
        source_id=None,
        **({"expires_at": None} if was_pinned else {}),
    )


def pin(owner: str, note: object, is_pinned: bool) -> None:
    _own(owner, note).update(expires_at=None if is_pinned else timezone.now() + STATED_LASTS)


@transaction.atomic
def erase(owner: str, actor: str, note: object = None) -> None:
    """Deletes one note. With none it deletes all, and what was discussed so far is no longer recalled either."""
    count, _ = (_own(owner, note) if note else CustomerNote.objects.filter(owner=owner)).delete()
    if not note:
        Conversation.objects.filter(owner=owner).update(forgotten_through=F("last_seq"))
    if count:
        audit.record(actor, "erasure", "notes erased", notes=count)


def delete_expired() -> None:
    CustomerNote.objects.filter(expires_at__lte=timezone.now()).delete()


def as_json(note: CustomerNote) -> dict[str, Any]:
    fields = {
        name: getattr(note, name) for name in ("id", "category", "text", "confidence", "confirmed_at", "expires_at")
    }
    return fields | {"author": note.author_role, "source": note.source and note.source.text}


def _own(owner: str, note: object) -> QuerySet[CustomerNote]:
    return CustomerNote.objects.filter(owner=owner, pk=checked_number(note, "note", "the id of a note"))


def _store(owner: str, noticed: ProposedNote, **fields: Any) -> None:
    one_at_a_time(owner)
    is_single, is_a_guess, now = (
        noticed.category in (NAME, LANGUAGE, CONTACT),
        noticed.confidence <= INFERRED,
        timezone.now(),
    )
    topic = "" if is_single else " ".join(sorted(content_roots(noticed.text)))[:120] or noticed.text.lower()[:120]
    own = list(CustomerNote.objects.filter(owner=owner).order_by("confidence", "confirmed_at"))
    note = next((each for each in own if (each.category, each.topic) == (noticed.category, topic)), None)
    if note and is_a_guess and note.confidence > INFERRED:
        return
    if note is None and len(own) >= MAX_NOTES:
        weakest = next((each for each in own if each.topic and not each.is_pinned), None)
        if weakest is None or weakest.confidence > noticed.confidence:
            if fields["author"]:
                raise Refused(f"A customer may have {MAX_NOTES} notes. Remove or unpin one first.")
            return
        weakest.delete()
    expiry = None if note and note.is_pinned else now + (INFERRED_LASTS if is_a_guess else STATED_LASTS)
    values = {
        "text": noticed.text,
        "confidence": noticed.confidence,
        "confirmed_at": now,
        "expires_at": expiry,
    } | fields
    CustomerNote(note.pk if note else None, owner=owner, category=noticed.category, topic=topic, **values).save()
